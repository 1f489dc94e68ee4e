#include <array>
#include <cmath>
#include <cstdlib>

#include "tests/support/load_mode_suite.hpp"

namespace fermata::test {
namespace {

FOR_CLIPS_AND_STREAMS(VoicePlayback);

TEST_P(VoicePlayback, StereoOutputEqualsInput) {
  OfflineFixture game;
  const Samples left = make_noise(0.7013, 1);
  const Samples right = make_noise(0.7013, 2);
  const VoiceId voice =
      game.world.play(game.make_sound(GetParam(), interleave_channels({left, right}), 2));
  game.run_for(1);
  EXPECT_LT(measure_max_difference(left, game.get_left_channel()), 1e-6F);
  EXPECT_LT(measure_max_difference(right, game.get_right_channel()), 1e-6F);
  EXPECT_EQ(find_signal_end(game.get_left_channel(), 1e-6F), left.size());
  EXPECT_EQ(game.find_finish_reason(voice), FinishReason::ended);
  EXPECT_EQ(game.engine.stats().sources_in_use, 0U);
}

TEST_P(VoicePlayback, MonoIsHalfPowerPerChannelAndKeepsItsAttack) {
  OfflineFixture game;
  game.world.play(game.make_sound(GetParam(), {0.5F, -0.25F, 0.125F}), {.gain = 2});
  game.run_for(0.1);
  const Samples expected{half_power_gain, -half_power_gain / 2, half_power_gain / 4, 0};
  EXPECT_LT(measure_max_difference(expected, game.get_left_channel()), 1e-6F);
  EXPECT_LT(measure_max_difference(expected, game.get_right_channel()), 1e-6F);
}

TEST_P(VoicePlayback, DelayIsSampleAccurateWithoutUpdates) {
  OfflineFixture game;
  const VoiceId voice = game.world.play(game.make_sound(GetParam(), make_constant(0.5F, 0.1)),
                                        {.delay = Seconds{12'345.0 / test_sample_rate}});
  game.update_engine();
  game.render_frames(4000);
  EXPECT_EQ(game.world.cursor(voice), 0s);
  EXPECT_EQ(game.engine.stats().sources_in_use, 0U);
  game.render_frames(20'000);
  EXPECT_EQ(find_signal_start(game.get_left_channel()), 12'345U);
  EXPECT_NEAR(game.get_left_channel()[12'345], 0.5F * half_power_gain, 1e-6F);
  EXPECT_EQ(find_signal_end(game.get_left_channel()), 12'345U + 4800 + declick_frame_count);
}

TEST_P(VoicePlayback, VoiceStoppedOrPausedBeforeItsStartIsSilent) {
  OfflineFixture game;
  const Sound sound = game.make_sound(GetParam(), make_constant(0.5F, 0.1));
  const VoiceId stopped = game.world.play(sound, {.delay = 102ms});
  const VoiceId paused = game.world.play(sound, {.delay = 102ms});
  game.run_for(0.1);
  game.world.stop(stopped, 1s);
  game.world.pause(paused);
  game.run_for(0.2);
  EXPECT_EQ(measure_peak(game.get_left_channel()), 0.0F);
  EXPECT_EQ(game.find_finish_reason(stopped), FinishReason::stopped);
  game.world.resume(paused);
  game.run_for(0.1);
  EXPECT_EQ(find_signal_start(game.get_left_channel()), to_frame_count(0.302));
}

TEST_P(VoicePlayback, CallsTakeEffectAtTheNextUpdate) {
  OfflineFixture game;
  const Samples sound = make_noise(0.2);
  game.world.play(game.make_sound(GetParam(), sound));
  game.render_frames(4800);
  game.run_for(0.3);
  EXPECT_LT(measure_max_difference(slice_by_time(game.get_left_channel(), 0.1, 0.3), sound,
                                   half_power_gain),
            1e-6F);
}

TEST_P(VoicePlayback, StartOffsetAndSeekAreSampleAccurate) {
  OfflineFixture game;
  const Samples sound = make_noise(3);
  const VoiceId voice = game.world.play(game.make_sound(GetParam(), sound), {.start_at = 2s});
  game.run_for(0.2);
  EXPECT_NEAR(game.world.cursor(voice).count(), 2.2, 1e-9);
  game.world.seek(voice, 500ms);
  EXPECT_EQ(game.world.cursor(voice), 500ms);
  game.run_for(0.3);
  EXPECT_LT(measure_max_difference(slice_by_time(game.get_left_channel(), 0.01, 0.2),
                                   slice_by_time(sound, 2.01, 3), half_power_gain),
            1e-6F);
  EXPECT_LT(measure_max_difference(slice_by_time(game.get_left_channel(), 0.21, 0.4),
                                   slice_by_time(sound, 0.51, 3), half_power_gain),
            1e-6F);
  game.world.seek(voice, 99s);
  game.update_engine();
  EXPECT_EQ(game.find_finish_reason(voice), FinishReason::ended);
}

TEST_P(VoicePlayback, PausedVoiceReleasesItsSourceAndResumesAtTheSameFrame) {
  OfflineFixture game;
  const Samples sound = make_noise(1);
  const VoiceId voice = game.world.play(game.make_sound(GetParam(), sound));
  game.run_for(0.3);
  game.world.pause(voice);
  EXPECT_EQ(game.world.state(voice), VoiceState::paused);
  game.run_for(2);
  EXPECT_EQ(game.engine.stats().sources_in_use, 0U);
  EXPECT_EQ(measure_peak(slice_by_time(game.get_left_channel(), 0.38, 2.3)), 0.0F);
  game.world.resume(voice);
  game.run_for(1);
  EXPECT_LT(measure_max_difference(slice_by_time(game.get_left_channel(), 2.38, 3),
                                   slice_by_time(sound, 0.38, 1), half_power_gain),
            1e-6F);
  EXPECT_EQ(game.find_finish_reason(voice), FinishReason::ended);
}

TEST_P(VoicePlayback, PitchChangesFrequencyAndLength) {
  OfflineFixture game;
  const VoiceId voice =
      game.world.play(game.make_sound(GetParam(), make_sine(400, 2)), {.pitch = 0.5F});
  EXPECT_NEAR(measure_frequency(game.run_for(1).left), 200, 0.1);
  game.world.set_pitch(voice, 6);
  EXPECT_NEAR(measure_frequency(slice_by_time(game.run_for(0.5).left, 0.01, 0.2)), 2400, 1);
  EXPECT_NEAR(static_cast<double>(find_signal_end(game.get_left_channel())),
              1.25 * test_sample_rate + declick_frame_count, 2);
  EXPECT_EQ(game.count_events(EventKind::underrun), 0U);
}

TEST_P(VoicePlayback, PitchJumpFromMinimumToMaximumDoesNotUnderrun) {
  OfflineFixture game;
  const VoiceId voice = game.world.play(
      game.make_sound(GetParam(), interleave_channels({make_100hz_sine(1), make_100hz_sine(1)}), 2),
      {.pitch = 1e-9F, .loop = true});
  game.run_for(0.5);
  game.world.set_pitch(voice, 1e9F);
  EXPECT_NEAR(measure_frequency(slice_by_time(game.run_for(1).left, 0.01, 1)), 100 * max_pitch,
              0.5);
  EXPECT_EQ(game.count_events(EventKind::underrun), 0U);
}

TEST_P(VoicePlayback, ResamplingIsCubicOrBetter) {
  OfflineFixture game;
  game.world.play(game.make_sound(GetParam(), make_sine(1000, 1, 0.5F, 44'100), 1, 44'100));
  const Samples output = game.run_for(0.9).left;
  // A pure sine satisfies this recurrence, so the residual is noise and distortion.
  const auto twice_cosine =
      static_cast<float>(2 * std::cos(6.283185307 * measure_frequency(output) / test_sample_rate));
  Samples residual;
  for (std::size_t i = 1000; i + 1 < output.size(); ++i) {
    residual.push_back(output[i + 1] + output[i - 1] - twice_cosine * output[i]);
  }
  EXPECT_LT(to_decibels(measure_rms(residual) / measure_rms(output)), -85);
}

TEST_P(VoicePlayback, IntroAndHundredLoopIterationsAreSampleAccurate) {
  OfflineFixture game;
  const Samples sound = make_noise(3.5);
  game.world.play(
      game.make_sound(GetParam(), sound),
      {.loop = true,
       .loop_region = LoopRegion{test_sample_rate, std::int64_t{3} * test_sample_rate}});
  game.update_engine();
  game.render_frames(limiter_delay_frames);
  ASSERT_LT(measure_max_difference(game.run_for(1).left, sound, half_power_gain), 1e-6F);
  for (int iteration = 0; iteration < 100; ++iteration) {
    game.rendered_audio = {};
    ASSERT_LT(
        measure_max_difference(game.run_for(2).left, slice_by_time(sound, 1, 3), half_power_gain),
        1e-6F)
        << iteration;
  }
}

TEST_P(VoicePlayback, ALoopOfThreeFramesRepeatsThem) {
  OfflineFixture game;
  const Samples sound{0.1F, 0.2F, 0.3F, 0.4F, 0.5F};
  game.world.play(game.make_sound(GetParam(), sound),
                  {.loop = true, .loop_region = LoopRegion{2, 99}});
  game.run_for(3);
  Samples expected{0.1F, 0.2F};
  while (expected.size() < game.get_left_channel().size()) {
    expected.insert(expected.end(), {0.3F, 0.4F, 0.5F});
  }
  EXPECT_LT(measure_max_difference(game.get_left_channel(), expected, half_power_gain), 1e-6F);
}

TEST_P(VoicePlayback, DisablingLoopPlaysToTheEndWithoutDiscontinuity) {
  OfflineFixture game;
  const Samples sound = make_noise(1);
  const VoiceId voice =
      game.world.play(game.make_sound(GetParam(), sound),
                      {.loop = true, .loop_region = LoopRegion{0, test_sample_rate / 2}});
  game.run_for(1.2);
  EXPECT_NEAR(game.world.cursor(voice).count(), 0.2, 1e-9);
  game.world.set_looping(voice, false);
  game.run_for(1);
  EXPECT_LT(
      measure_max_difference(slice_by_time(game.get_left_channel(), 1, 2), sound, half_power_gain),
      1e-5F);
  EXPECT_EQ(game.find_finish_reason(voice), FinishReason::ended);
}

TEST_P(VoicePlayback, DisablingLoopIsSeamlessAtTheSourceLimitAndNearTheLoopEnd) {
  const Samples sound = make_noise(3);
  for (const auto& [loop_off_time, source_count] : {std::pair{2.5, 1}, {3.99, 2}}) {
    OfflineFixture game{{.max_sources = source_count}};
    const VoiceId voice = game.world.play(game.make_sound(GetParam(), sound),
                                          {.loop = true, .loop_region = LoopRegion{0, 96'000}});
    game.run_for(loop_off_time);
    game.world.set_looping(voice, false);
    game.run_for(5.1 - loop_off_time);
    EXPECT_LT(measure_max_difference(slice_by_time(game.get_left_channel(), 2, 5), sound,
                                     half_power_gain),
              1e-5F)
        << loop_off_time;
  }
}

TEST_P(VoicePlayback, ASeekToTheStartKeepsTheAttack) {
  OfflineFixture game;
  const Samples sound = make_noise(1);
  const VoiceId voice = game.world.play(game.make_sound(GetParam(), sound));
  game.run_for(0.1);
  game.world.pause(voice);
  game.run_for(0.1);
  game.world.seek(voice, 0s);
  game.world.resume(voice);
  game.run_for(0.2);
  EXPECT_LT(measure_max_difference(slice_by_time(game.get_left_channel(), 0.2, 0.3), sound,
                                   half_power_gain),
            1e-6F);
}

TEST_P(VoicePlayback, EightChannelsAtMaximumPitchDoNotUnderrun) {
  OfflineFixture game;
  game.world.play(
      game.make_sound(GetParam(),
                      interleave_channels(std::vector<Samples>(8, make_sine(10, 1, 0.1F))), 8),
      {.pitch = max_pitch, .loop = true});
  game.update_engine();
  game.render_frames(test_sample_rate);
  game.update_engine();
  EXPECT_GT(measure_peak(game.get_left_channel()), 0.1F);
  EXPECT_LT(game.rendered_audio.measure_max_step(), click_threshold);
  EXPECT_EQ(game.count_events(EventKind::underrun), 0U);
}

TEST_P(VoicePlayback, FadesAreLinearPerSample) {
  OfflineFixture game;
  const VoiceId voice = game.world.play(
      game.make_sound(GetParam(), make_constant(0.5F / half_power_gain, 2)), {.fade_in = 200ms});
  game.run_for(0.3);
  game.world.set_gain(voice, 0.5F, 100ms);
  game.run_for(0.2);
  game.world.stop(voice, 200ms);
  game.run_for(0.1);
  EXPECT_EQ(game.world.state(voice), VoiceState::playing);
  game.run_for(0.2);
  Samples expected = make_ramp(0.2);
  expected.resize(to_frame_count(0.3), 0.5F);
  for (const float attenuation : make_ramp(0.1)) {
    expected.push_back(0.5F - attenuation / 2);
  }
  expected.resize(to_frame_count(0.5), 0.25F);
  for (const float attenuation : make_ramp(0.2)) {
    expected.push_back(0.25F - attenuation / 2);
  }
  expected.resize(to_frame_count(0.8), 0.0F);
  EXPECT_LT(measure_max_difference(slice_by_time(game.get_left_channel(), 0.006, 0.79),
                                   slice_by_time(expected, 0.006, 1)),
            1e-4F);
  EXPECT_EQ(game.find_finish_reason(voice), FinishReason::stopped);
}

TEST_P(VoicePlayback, SoundReplaysUnmodifiedAfterAFadeOut) {
  OfflineFixture game{{.max_sources = 1}};
  const Samples samples = make_noise(1);
  const Sound sound = game.make_sound(GetParam(), samples);
  const VoiceId first = game.world.play(sound);
  game.run_for(0.1);
  game.world.stop(first, 300ms);
  game.run_for(0.4);
  game.world.play(sound);
  game.run_for(1.1);
  EXPECT_LT(measure_max_difference(slice_by_time(game.get_left_channel(), 0.5, 1.5), samples,
                                   half_power_gain),
            1e-6F);
}

TEST_P(VoicePlayback, RepeatedStopDoesNotAffectLaterVoices) {
  OfflineFixture game{{.max_sources = 2}};
  const VoiceId first = game.world.play(game.make_sound(GetParam(), make_100hz_sine(1)));
  game.run_for(0.1);
  game.world.stop(first);
  game.world.stop(first);
  game.world.play(game.make_sound(GetParam(), make_sine(500, 1, 0.3F)));
  game.world.play(game.make_sound(GetParam(), make_sine(900, 1, 0.3F)));
  game.world.stop(first);
  game.run_for(0.1);
  const Samples output = game.run_for(0.3).left;
  EXPECT_NEAR(measure_amplitude(output, 500), 0.3F * half_power_gain, 0.001F);
  EXPECT_NEAR(measure_amplitude(output, 900), 0.3F * half_power_gain, 0.001F);
  EXPECT_EQ(game.find_finish_reason(first), FinishReason::stopped);
}

TEST_P(VoicePlayback, OneSoundPlaysInTwoVoicesAtOnce) {
  OfflineFixture game;
  const Samples samples = make_noise(2);
  const Sound sound = game.make_sound(GetParam(), samples);
  game.world.play(sound, {.pan = -1});
  game.world.play(sound, {.pan = 1, .delay = 500ms});
  game.run_for(3);
  EXPECT_LT(measure_max_difference(samples, game.get_left_channel()), 1e-4F);
  EXPECT_LT(measure_max_difference(samples, slice_by_time(game.get_right_channel(), 0.5, 3)),
            1e-4F);
}

TEST(Mix, LimiterKeepsManyVoicesWithinFullScale) {
  OfflineFixture game;
  const Sound sound = game.make_clip(make_noise(0.5, 1, 1.0F));
  game.run_for(0.1);
  for (int i = 0; i < 200; ++i) {
    game.world.play(sound, {.gain = i == 0 ? 1e30F : 1.0F});
  }
  const float output_peak = measure_peak(game.run_for(0.6).left);
  EXPECT_LE(output_peak, 1.0F);
  EXPECT_GT(output_peak, 0.5F);
}

TEST(Mix, WithoutTheLimiterThereIsNoDelay) {
  OfflineFixture game{{.limiter = false}};
  game.world.play(game.make_clip({2.0F}));
  EXPECT_NEAR(game.run_for(0.1).left[0], 2 * half_power_gain, 1e-6F);
}

TEST(Mix, IdenticalCallsRenderIdenticalOutputInTwoEngines) {
  std::array<OfflineFixture, 2> games{OfflineFixture{{.max_sources = 4}},
                                      OfflineFixture{{.max_sources = 4}}};
  for (int frame = 0; frame < 30; ++frame) {
    for (OfflineFixture& game : games) {
      const auto x = static_cast<float>(frame);
      game.world.play(
          game.make_sound(frame % 2 == 0 ? LoadMode::clip : LoadMode::stream, make_noise(0.3)),
          {.pitch = 0.8F + x / 50, .position = glm::vec3{10 - x, 0, 1}});
      game.run_for(0.02);
    }
  }
  EXPECT_GT(measure_peak(games[0].get_left_channel()), 0.05F);
  EXPECT_TRUE(games[0].rendered_audio.left == games[1].rendered_audio.left);
  EXPECT_TRUE(games[0].rendered_audio.right == games[1].rendered_audio.right);
}

TEST(Mix, OpenalVersionMatchesTheEnvironmentVariable) {
  const char* expected = std::getenv("FERMATA_EXPECT_OPENAL");  // NOLINT(concurrency-mt-unsafe)
  const OfflineFixture game;
  const std::string& version = game.engine.status().openal_version;
  EXPECT_NE(version.find(expected == nullptr ? "ALSOFT" : expected), std::string::npos) << version;
}

}  // namespace
}  // namespace fermata::test
