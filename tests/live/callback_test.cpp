#include <gtest/gtest.h>

#include <array>
#include <random>

#include "tests/live/callback_probe.hpp"
#include "tests/live/recording_fixture.hpp"
#include "tests/support/load_mode_suite.hpp"
#include "tests/support/push_stream_writer.hpp"

namespace fermata::test {
namespace {

TEST(AudioCallback, NeitherAllocatesNorFreesNorLocks) {
  CallbackProbe& probe = CallbackProbe::get_instance();
  for (const Hrtf hrtf : {Hrtf::off, Hrtf::on}) {
    RecordingFixture game{{.max_sources = 8, .max_bed_voices = 24, .hrtf = hrtf}};
    const Sound stream = game.make_sound(
        LoadMode::stream, interleave_channels({make_noise(0.3, 1), make_noise(0.3, 2)}), 2, 44'100);
    const Bank bank = value_or_throw(game.engine.add_bank(
        {.music = {{"a", stream, true}, {"b", game.make_clip(make_100hz_sine(1))}}}));
    PushStreamWriter writer{game.engine, make_100hz_sine(5), {.lead = 200ms}};
    game.world.play(writer.stream.sound(), {.priority = 1});
    game.world.add_zone({.reverb = Reverb::of(ReverbPreset::cave)});
    game.world.add_zone({.centre = {20, 0, 0}});
    std::mt19937 random{1};
    for (int frame = 0; frame < 120; ++frame) {
      const EmitterId emitter = game.world.add_emitter({frame % 7 - 3, frame % 3, -1});
      game.world.set_occlusion(emitter, static_cast<float>(random() % 2));
      // The voice holds the last reference to its clip.
      const VoiceId voice = game.world.play(
          frame % 4 == 0 ? stream : game.make_clip(make_noise(0.5), 1, 22'050),
          {.gain = 8, .pitch = 0.5F + static_cast<float>(random() % 4), .emitter = emitter});
      game.world.set_listener({.position = {frame / 30 % 2 * 20, 0, 0}});
      if (frame % 25 == 0) {
        game.world.music().play(frame % 2 == 0 ? "a" : "b", {.fade = 100ms});
      }
      writer.refill_stream();
      game.run_for(0.001);
      game.world.seek(voice, 10ms);
      if (frame % 20 == 10) {
        game.scenes.push({.fade_out = 100ms});
        game.run_for(0.05);
        game.scenes.pop();
      }
    }
    EXPECT_GT(measure_peak(game.finish_recording().left), 0.5F);
  }
  EXPECT_GT(probe.callback_count, 100U);
  EXPECT_EQ(probe.heap_call_count, 0U);
  EXPECT_EQ(probe.lock_count, 0U);

  // Positive control: the probe must detect the library's allocations and locks.
  OfflineFixture offline;
  CallbackProbe::set_in_callback(true);
  offline.make_clip(make_100hz_sine(0.1));
  CallbackProbe::set_in_callback(false);
  EXPECT_GT(probe.heap_call_count.exchange(0), 0U);
  EXPECT_GT(probe.lock_count.exchange(0), 0U);
}

TEST(AudioCallback, TheLatencyGrowsAfterRepeatedLateCallbacksButNotAfterOne) {
  RecordingFixture game{{.output_latency = 90ms}};
  const VoiceId voice = game.world.play(game.make_clip(make_100hz_sine(1)), {.loop = true});
  const auto stall_once = [&] {
    const std::uint64_t underrun_count = game.engine.stats().underruns;
    CallbackProbe::get_instance().stall_milliseconds = 150;
    game.run_until([&] { return game.engine.stats().underruns > underrun_count; });
    game.run_for(0.3);
  };
  game.run_for(0.6);
  stall_once();
  EXPECT_EQ(game.count_events(EventKind::underrun), 1U);
  EXPECT_NEAR(game.engine.status().output_latency.count(), 0.09, 1e-4);
  stall_once();
  stall_once();
  game.run_until([&] { return game.engine.status().output_latency > 91ms; });
  EXPECT_NEAR(game.engine.status().output_latency.count(), 0.1, 1e-4);
  EXPECT_EQ(game.count_log_lines("output_latency is now 100 ms"), 1U);
  EXPECT_EQ(game.count_events(EventKind::device_changed), 0U);
  EXPECT_EQ(game.world.state(voice), VoiceState::playing);
}

}  // namespace
}  // namespace fermata::test
