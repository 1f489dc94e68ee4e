#include <algorithm>
#include <cmath>

#include "tests/spatial/spatial_fixture.hpp"

namespace fermata::test {
namespace {

FOR_EACH_PLAYBACK_PATH(HrtfOutput);
FOR_EACH_PLAYBACK_PATH(Surround);
FOR_CLIPS_AND_STREAMS(NonSpatialHrtf);
FOR_CLIPS_AND_STREAMS(SurroundFiles);

TEST_P(HrtfOutput, ProducesInterauralTimeAndLevelDifferences) {
  SpatialFixture fixture{GetParam(), {.hrtf = Hrtf::on}};
  ASSERT_TRUE(fixture.engine.status().hrtf);
  const EmitterId emitter = fixture.play_loop_at(unit_forward, make_noise(0.1));
  const StereoAudio front = fixture.render_steady_state();
  EXPECT_NEAR(measure_balance_db(front), 0, 1);
  EXPECT_NEAR(measure_interaural_delay(front), 0, 30e-6);
  for (const float side : {-1.0F, 1.0F}) {
    // A head of 8.75 cm radius gives 0.26 and 0.66 ms.
    for (const auto& [degrees, delay] : {std::pair{30.0F, 0.26e-3}, {90.0F, 0.66e-3}}) {
      fixture.world.move_emitter(emitter, make_position_at_azimuth(side * degrees));
      fixture.suspend_scene_for(0.05);
      const StereoAudio rendered_audio = fixture.render_steady_state();
      EXPECT_LT(side * measure_balance_db(rendered_audio), -5) << side * degrees;
      EXPECT_NEAR(measure_interaural_delay(rendered_audio), side * delay, 0.12e-3)
          << side * degrees;
    }
  }
}

TEST_P(HrtfOutput, OrbitingOrTeleportingEmitterDoesNotClick) {
  SpatialFixture fixture{GetParam(), {.hrtf = Hrtf::on}};
  const EmitterId emitter = fixture.play_loop_at(unit_forward, make_100hz_sine(0.1));
  fixture.render_sweep(30, [&](float progress) {
    fixture.world.move_emitter(emitter, make_position_at_azimuth(360 * progress));
  });
  for (const float degrees : {90.0F, -90.0F, 180.0F, 0.0F}) {
    fixture.world.move_emitter(emitter, make_position_at_azimuth(degrees));
    fixture.run_for(0.0525);
  }
  EXPECT_GT(measure_peak(fixture.rendered_audio.left), 0.1F);
  EXPECT_LT(fixture.rendered_audio.measure_max_step(), click_threshold);
}

TEST_P(HrtfOutput, HrtfSwitchPreservesCursorAndDoesNotClick) {
  SpatialFixture fixture{GetParam()};
  fixture.world.add_zone({.reverb = {.gain = 0.1F}});
  const VoiceId voice = fixture.play_samples(make_100hz_sine(2), {.position = glm::vec3{1, 0, 0}});
  fixture.run_for(0.2025);
  EXPECT_FALSE(fixture.engine.status().hrtf);
  std::size_t change_count = 0;
  for (const Hrtf hrtf : {Hrtf::on, Hrtf::off, Hrtf::on, Hrtf::automatic}) {
    fixture.engine.set_hrtf(hrtf);
    const StereoAudio rendered_audio = fixture.render_steady_state(0.2);
    EXPECT_EQ(fixture.engine.status().hrtf, hrtf == Hrtf::on);
    EXPECT_EQ(fixture.count_events(EventKind::device_changed), ++change_count);
    EXPECT_EQ(measure_balance_db(rendered_audio) > -6, hrtf == Hrtf::on)
        << measure_balance_db(rendered_audio);
    EXPECT_GT(measure_rms(rendered_audio.right), 0.05F);
  }
  EXPECT_NEAR(fixture.world.cursor(voice).count(), 1.4025, 0.02);
  fixture.run_for(0.55);
  EXPECT_EQ(fixture.world.state(voice), VoiceState::playing);
  fixture.run_for(0.1);
  EXPECT_EQ(fixture.find_finish_reason(voice), FinishReason::ended);
  EXPECT_GT(measure_stereo_rms(fixture.render_steady_state()), 1e-5F)
      << "expected a reverb tail after the HRTF switch";
  EXPECT_LT(fixture.rendered_audio.measure_max_step(), click_threshold);
}

TEST_P(HrtfOutput, HrtfSwitchPreservesCursorInSuspendedScene) {
  SpatialFixture fixture{GetParam()};
  const VoiceId voice = fixture.play_samples(make_noise(1), {.position = glm::vec3{1, 0, 0}});
  fixture.run_for(0.3);
  fixture.scenes.push();
  fixture.run_for(0.1);
  fixture.engine.set_hrtf(Hrtf::on);
  EXPECT_LT(measure_stereo_rms(fixture.run_for(0.2)), 1e-7F);
  fixture.scenes.pop();
  EXPECT_NEAR(fixture.world.cursor(voice).count(), 0.3, 1e-3);
  EXPECT_GT(measure_interaural_delay(fixture.render_steady_state()), 0.5e-3);
}

TEST_P(HrtfOutput, HrtfSwitchOnEveryFrameKeepsVoicePlaying) {
  SpatialFixture fixture{GetParam()};
  fixture.play_loop_at(unit_forward, make_100hz_sine(0.1));
  const StereoAudio before = fixture.render_steady_state();
  for (int frame = 0; frame < 10; ++frame) {
    fixture.engine.set_hrtf(frame % 2 == 0 ? Hrtf::on : Hrtf::off);
    fixture.run_for(0.0125);
  }
  EXPECT_NEAR(measure_gain_change_db(low_frequency_hz, fixture.render_steady_state(0.2), before), 0,
              0.1F);
  EXPECT_LT(fixture.rendered_audio.measure_max_step(), click_threshold);
}

TEST_P(NonSpatialHrtf, MonoAndStereoSoundsBypassHrtf) {
  SpatialFixture fixture{PlaybackPath::clip, {.hrtf = Hrtf::on}};
  const std::array frequencies{100.0, 1000.0, 4000.0, 8000.0, 15'000.0};
  const Samples tones = make_sine_sum(frequencies, 0.3);
  fixture.world.play(fixture.make_sound(GetParam(), tones));
  const StereoAudio mono = fixture.render_steady_state();
  fixture.run_for(0.2);
  fixture.world.play(
      fixture.make_sound(GetParam(), interleave_channels({tones, make_constant(0, 0.3)}), 2));
  const StereoAudio stereo = fixture.render_steady_state();
  for (const double frequency : frequencies) {
    EXPECT_NEAR(to_decibels(measure_amplitude(mono.left, frequency) / (0.1F * half_power_gain)), 0,
                0.1F);
    EXPECT_NEAR(to_decibels(measure_amplitude(mono.right, frequency) / (0.1F * half_power_gain)), 0,
                0.1F);
    EXPECT_NEAR(to_decibels(measure_amplitude(stereo.left, frequency) / 0.1F), 0, 0.1F);
  }
  EXPECT_LT(measure_peak(stereo.right), 1e-6F);
}

TEST_P(NonSpatialHrtf, APannedSoundBypassesHrtf) {
  SpatialFixture fixture{PlaybackPath::clip, {.hrtf = Hrtf::on}};
  fixture.world.play(fixture.make_sound(GetParam(), make_noise(0.3)), {.pan = 1});
  const StereoAudio audio = fixture.render_steady_state();
  EXPECT_LT(measure_peak(audio.left), 1e-6F);
  EXPECT_NEAR(measure_peak(audio.right), 0.2F, 0.001F);
}

TEST(HrtfStatus, MatchesRenderedOutput) {
  // OpenAL Soft 1.19 has no HRTF at these rates, and 1.25 has.
  for (const int sample_rate : {22'050, 32'000}) {
    SpatialFixture fixture{PlaybackPath::clip, {.sample_rate = sample_rate, .hrtf = Hrtf::on}};
    fixture.play_loop_at({1, 0, 0}, make_noise(0.1));
    const double delay =
        measure_interaural_delay(fixture.render_steady_state()) * test_sample_rate / sample_rate;
    EXPECT_EQ(delay > 0.5e-3, fixture.engine.status().hrtf) << delay;
  }
}

/// Returns the steady-state RMS of each output channel.
std::vector<float> measure_channel_levels(SpatialFixture& fixture) {
  const auto channel_count = static_cast<std::size_t>(fixture.engine.status().channels);
  Samples frames(to_frame_count(0.1) * channel_count);
  for (int pass = 0; pass < 2; ++pass) {
    fixture.update_engine();
    fixture.engine.render(frames);
  }
  std::vector<float> levels;
  for (std::size_t channel = 0; channel < channel_count; ++channel) {
    Samples channel_samples;
    for (std::size_t i = channel; i < frames.size(); i += channel_count) {
      channel_samples.push_back(frames[i]);
    }
    levels.push_back(measure_rms(channel_samples));
  }
  return levels;
}

constexpr std::size_t lfe_channel_index = 3;

TEST_P(Surround, SpatialVoiceIsLoudestOnNearestSpeaker) {
  using AzimuthChannelPairs = std::vector<std::pair<float, std::ptrdiff_t>>;
  for (const auto& [speakers, expected_channels] :
       {std::pair{Speakers::five_one, AzimuthChannelPairs{{-40, 0}, {40, 1}, {-120, 4}, {120, 5}}},
        {Speakers::seven_one,
         AzimuthChannelPairs{{-30, 0}, {30, 1}, {-150, 4}, {150, 5}, {-90, 6}, {90, 7}}}}) {
    SpatialFixture fixture{GetParam(), {.speakers = speakers}};
    ASSERT_EQ(fixture.engine.status().channels, speakers == Speakers::five_one ? 6 : 8);
    const EmitterId emitter = fixture.play_loop_at(unit_forward, make_sine(1000, 0.1));
    for (const auto& [degrees, channel] : expected_channels) {
      fixture.world.move_emitter(emitter, make_position_at_azimuth(degrees));
      const std::vector<float> levels = measure_channel_levels(fixture);
      EXPECT_EQ(std::ranges::max_element(levels) - levels.begin(), channel) << degrees;
      EXPECT_GT(std::ranges::max(levels), 0.1F) << degrees;
      EXPECT_LT(levels[lfe_channel_index], 1e-6F);
    }
  }
}

TEST_P(SurroundFiles, NonSpatialSoundKeepsItsChannels) {
  for (const auto& [speakers, channel_count] : {std::pair{Speakers::five_one, 2U},
                                                {Speakers::five_one, 6U},
                                                {Speakers::seven_one, 2U},
                                                {Speakers::seven_one, 8U}}) {
    SpatialFixture fixture{PlaybackPath::clip, {.speakers = speakers}};
    std::vector<Samples> planes;
    for (unsigned channel = 1; channel <= channel_count; ++channel) {
      planes.push_back(make_sine(low_frequency_hz, 0.3, 0.05F * static_cast<float>(channel)));
    }
    fixture.world.play(fixture.make_sound(GetParam(), interleave_channels(planes),
                                          static_cast<int>(channel_count)));
    const std::vector<float> levels = measure_channel_levels(fixture);
    for (std::size_t channel = 0; channel < levels.size(); ++channel) {
      EXPECT_NEAR(levels[channel], channel < channel_count ? measure_rms(planes[channel]) : 0,
                  1e-3F)
          << channel << " of " << channel_count;
    }
  }
}

TEST(HrtfStatus, HrtfRequestLeavesSurroundOutputUnchanged) {
  SpatialFixture fixture{PlaybackPath::clip, {.speakers = Speakers::five_one}};
  fixture.play_loop_at(make_position_at_azimuth(120), make_100hz_sine(0.1));
  const std::vector<float> before = measure_channel_levels(fixture);
  fixture.engine.set_hrtf(Hrtf::on);
  measure_channel_levels(fixture);
  EXPECT_LT(measure_max_difference(measure_channel_levels(fixture), before), 1e-3F);
  EXPECT_FALSE(fixture.engine.status().hrtf);
  EXPECT_EQ(fixture.engine.status().channels, 6);
}

}  // namespace
}  // namespace fermata::test
