#include <cmath>

#include "tests/live/recording_fixture.hpp"
#include "tests/spatial/measurements.hpp"
#include "tests/support/load_mode_suite.hpp"

namespace fermata::test {
namespace {

FOR_CLIPS_AND_STREAMS(LiveSpatial);

TEST_P(LiveSpatial, HrtfIsSwitchedWhilePlaying) {
  RecordingFixture fixture;
  const VoiceId voice = fixture.world.play(fixture.make_sound(GetParam(), make_100hz_sine(1)),
                                           {.loop = true, .position = glm::vec3{1, 0, 0}});
  std::size_t change_count = 0;
  for (const Hrtf hrtf : {Hrtf::on, Hrtf::off, Hrtf::on}) {
    fixture.run_for(0.15);
    fixture.engine.set_hrtf(hrtf);
    ++change_count;
    fixture.run_until(
        [&] { return fixture.count_events(EventKind::device_changed) == change_count; });
    EXPECT_EQ(fixture.engine.status().hrtf, hrtf == Hrtf::on);
  }
  fixture.run_for(0.4);
  EXPECT_EQ(fixture.world.state(voice), VoiceState::playing);
  EXPECT_EQ(fixture.count_events(EventKind::device_lost), 0U);
  const StereoAudio rendered_audio = fixture.finish_recording();
  EXPECT_GT(measure_peak(rendered_audio.right), 0.1F);
  const std::size_t end_frame = find_signal_end(rendered_audio.right, 0.1F);
  const auto measure_final_rms = [&](const Samples& channel) {
    return measure_rms(std::span{channel}.first(end_frame).last(to_frame_count(0.2)));
  };
  EXPECT_GT(
      to_decibels(measure_final_rms(rendered_audio.left) / measure_final_rms(rendered_audio.right)),
      -6);
  EXPECT_LT(rendered_audio.measure_max_step(), click_threshold);
}

TEST_P(LiveSpatial, OcclusionReverbAndTimeScaleChangesDoNotClick) {
  RecordingFixture fixture;
  fixture.world.add_zone({.reverb = Reverb::of(ReverbPreset::cave)});
  fixture.world.add_zone({.centre = {50, 0, 0}, .reverb = Reverb::of(ReverbPreset::hangar)});
  const EmitterId emitter = fixture.world.add_emitter({25, 0, -50});
  fixture.world.play(fixture.make_sound(GetParam(), make_100hz_sine(1)),
                     {.loop = true, .emitter = emitter, .min_distance = 60});
  for (const float amount : {1.0F, 0.0F}) {
    fixture.run_for(0.15);
    fixture.world.set_occlusion(emitter, amount);
    fixture.run_for(0.4);
    fixture.world.set_listener({.position = {50 * amount, 0, 0}});
    fixture.run_for(0.15);
    fixture.world.set_time_scale(1 - amount / 2);
    fixture.run_for(0.15);
    fixture.scenes.push();
    fixture.run_for(0.15);
    fixture.scenes.pop();
  }
  // The engine is destroyed while the reverb is audible.
  fixture.run_for(0.3);
  const StereoAudio rendered_audio = fixture.finish_recording();
  EXPECT_GT(measure_peak(rendered_audio.right), 0.3F);
  EXPECT_LT(rendered_audio.measure_max_step(), click_threshold);
  EXPECT_LT(std::abs(rendered_audio.right.back()), 1e-6F);
}

}  // namespace
}  // namespace fermata::test
