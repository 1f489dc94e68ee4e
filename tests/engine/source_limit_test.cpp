#include <algorithm>

#include "tests/support/load_mode_suite.hpp"

namespace fermata::test {
namespace {

FOR_CLIPS_AND_STREAMS(SourceLimit);

/// Disables the submix, so that voices beyond `source_count` become virtual.
EngineOptions make_source_limit_options(int source_count) {
  return {.max_sources = source_count, .max_bed_voices = 0};
}

TEST_P(SourceLimit, VirtualizedVoiceAdvancesAndResumesSampleAccurately) {
  OfflineFixture game{make_source_limit_options(1)};
  const Samples sound = make_noise(5);
  const VoiceId voice = game.world.play(game.make_sound(GetParam(), sound));
  game.run_for(0.2);
  game.world.play(game.make_clip(make_constant(0, 3)), {.gain = 0.01F, .priority = 1});
  game.run_for(1);
  EXPECT_EQ(game.world.state(voice), VoiceState::playing);
  EXPECT_NEAR(game.world.cursor(voice).count(), 1.2, 1e-9);
  EXPECT_EQ(game.engine.stats().virtual_voices, 1U);
  game.run_for(3);
  EXPECT_EQ(measure_peak(slice_by_time(game.get_left_channel(), 0.25, 3.2)), 0.0F);
  EXPECT_LT(measure_max_difference(slice_by_time(game.get_left_channel(), 3.3, 4),
                                   slice_by_time(sound, 3.3, 4), half_power_gain),
            1e-6F);
}

TEST_P(SourceLimit, AVirtualVoiceFinishesOnTimeThroughPitchSeekAndPause) {
  OfflineFixture game{make_source_limit_options(1)};
  const VoiceId voice = game.world.play(game.make_sound(GetParam(), make_100hz_sine(2)),
                                        {.position = glm::vec3{500, 0, 0}});
  game.run_for(0.5);
  game.world.set_pitch(voice, 2);
  game.world.seek(voice, 1s);
  game.run_for(0.25);
  game.world.pause(voice);
  game.run_for(3);
  game.world.resume(voice);
  game.run_for(0.24);
  game.update_engine();
  EXPECT_EQ(game.world.state(voice), VoiceState::playing);
  game.render_frames(to_frame_count(0.01));
  game.update_engine();
  EXPECT_EQ(game.find_finish_reason(voice), FinishReason::ended);
  EXPECT_EQ(measure_peak(game.get_left_channel()), 0.0F);
}

TEST_P(SourceLimit, VoiceThatStealsASourceKeepsItsAttack) {
  OfflineFixture game{make_source_limit_options(1)};
  game.world.play(game.make_clip(make_constant(0, 1)), {.loop = true});
  game.run_for(0.1);
  const Samples sound = make_noise(0.01);
  game.world.play(game.make_sound(GetParam(), sound), {.priority = 1});
  const Samples output = game.run_for(0.1).left;
  ASSERT_LT(find_signal_start(output, 1e-6F), to_frame_count(0.01));
  EXPECT_LT(
      measure_max_difference(sound, std::span{output}.subspan(find_signal_start(output, 1e-6F)),
                             1 / half_power_gain),
      1e-6F);
}

TEST(VoicePriority, DialogueIsAudibleAndVirtualLoopResumesAtElapsedPosition) {
  OfflineFixture game{make_source_limit_options(32)};
  const Sound quiet_sound = game.make_clip(make_sine(300, 1, 0.001F));
  for (int i = 0; i < 2000; ++i) {
    game.world.play(quiet_sound, {.loop = true, .position = glm::vec3{2 + i % 40, 0, i / 40}});
  }
  const Samples distant = make_noise(1);
  game.world.play(game.make_clip(distant), {.loop = true, .position = glm::vec3{1000, 0, 0}});
  game.run_for(0.5);
  EXPECT_EQ(game.engine.stats().sources_in_use, 32U);
  game.world.play(game.make_clip(make_sine(1000, 0.5)),
                  {.gain = 0.1F, .priority = 5, .bus = Bus::dialogue});
  EXPECT_NEAR(measure_amplitude(slice_by_time(game.run_for(1).left, 0.05, 0.45), 1000),
              0.05F * half_power_gain, 1e-3F);
  game.world.set_listener({.position = {999, 0, 0}});
  game.run_for(0.5);
  EXPECT_LT(measure_max_difference(slice_by_time(game.get_right_channel(), 1.6, 1.9),
                                   slice_by_time(distant, 0.6, 1)),
            1e-4F);
  EXPECT_EQ(game.engine.stats().sources_in_use, 1U);
}

TEST(VoicePriority, HysteresisPreventsSwappingSimilarVoices) {
  OfflineFixture game{make_source_limit_options(1)};
  game.world.play(game.make_clip(make_sine(500, 1)),
                  {.loop = true, .position = glm::vec3{0, 0, -5}});
  game.world.play(game.make_clip(make_sine(900, 1)),
                  {.loop = true, .position = glm::vec3{0, 0, 5}});
  for (int frame = 0; frame < 30; ++frame) {
    game.world.set_listener({.position = {0, 0, frame % 2 == 0 ? -0.5F : 0.5F}});
    game.run_for(1.0 / 60);
  }
  EXPECT_LT(measure_amplitude(game.get_left_channel(), 900), 1e-4F);
  game.world.set_listener({.position = {0, 0, 3}});
  EXPECT_GT(measure_amplitude(game.run_for(0.3).left, 900), 0.05F);
}

TEST(VoicePriority, InaudibleVoiceUsesNoSourceAtAnyPriority) {
  OfflineFixture game{make_source_limit_options(1)};
  const Sound sound = game.make_clip(make_100hz_sine(1));
  game.world.play(sound, {.priority = 9, .position = glm::vec3{100, 0, 0}});
  game.world.play(sound, {.gain = 0, .priority = 9});
  game.world.play(sound, {.priority = 9, .delay = 5s});
  game.world.play(game.make_clip(make_sine(500, 1)));
  EXPECT_NEAR(measure_amplitude(game.run_for(0.3).left, 500), 0.5F * half_power_gain, 1e-3F);
}

TEST(VoicePriority, FadingOutVoiceDoesNotDelayANewVoice) {
  OfflineFixture game{make_source_limit_options(1)};
  const VoiceId stopped_voice = game.world.play(
      game.make_clip(interleave_channels({make_100hz_sine(1), make_constant(0, 1)}), 2));
  game.run_for(0.1025);
  game.world.stop(stopped_voice);
  game.world.play(
      game.make_clip(interleave_channels({make_constant(0, 1), make_constant(0.5F, 1)}), 2));
  game.run_for(0.1);
  EXPECT_EQ(find_signal_start(game.get_right_channel()), to_frame_count(0.1025));
  EXPECT_GT(find_signal_end(game.get_left_channel()), to_frame_count(0.1025 + 0.004));
}

TEST(VoicePriority, AtCapDropFinishesAnOutrankedVoice) {
  OfflineFixture game{make_source_limit_options(1)};
  const Sound sound = game.make_clip(make_100hz_sine(1));
  const VoiceId first = game.world.play(sound, {.at_cap = AtCap::drop});
  const VoiceId distant =
      game.world.play(sound, {.position = glm::vec3{500, 0, 0}, .at_cap = AtCap::drop});
  game.run_for(0.1);
  const VoiceId second = game.world.play(sound, {.at_cap = AtCap::drop});
  game.run_for(0.1);
  EXPECT_EQ(game.find_finish_reason(second), FinishReason::dropped);
  EXPECT_EQ(game.world.state(first), VoiceState::playing);
  game.world.play(sound, {.priority = 1});
  game.run_for(0.1);
  EXPECT_EQ(game.find_finish_reason(first), FinishReason::dropped);
  EXPECT_EQ(game.world.state(distant), VoiceState::playing);
}

TEST(VoicePriority, AtCapRefuseRejectsPlayWithoutAFreeSource) {
  OfflineFixture game{make_source_limit_options(2)};
  const Sound sound = game.make_clip(make_100hz_sine(1));
  const PlayOptions refuse_options{.priority = 9, .at_cap = AtCap::refuse};
  const VoiceId first = game.world.play(sound, refuse_options);
  game.run_for(0.1);
  EXPECT_TRUE(game.world.play(sound, refuse_options));
  EXPECT_FALSE(game.world.play(sound, refuse_options));
  EXPECT_EQ(game.world.last_refusal(), Refusal::no_free_source);
  game.run_for(0.1);
  EXPECT_FALSE(game.world.play(sound, refuse_options));
  game.world.stop(first);
  EXPECT_TRUE(game.world.play(sound, refuse_options));
  EXPECT_EQ(game.world.last_refusal(), Refusal::none);
  EXPECT_TRUE(game.scenes.push().play(sound, refuse_options));
}

TEST(VoicePriority, AtCapRefuseDoesNotStealFromAResumedScene) {
  OfflineFixture game{make_source_limit_options(1)};
  const Sound sound = game.make_clip(make_100hz_sine(1));
  const PlayOptions refuse_options{.priority = 9, .at_cap = AtCap::refuse};
  const VoiceId real_voice = game.world.play(sound, {.at_cap = AtCap::drop});
  game.run_for(0.1);
  game.scenes.push();
  game.run_for(0.1);
  const VoiceId pending_voice = game.world.play(sound, refuse_options);
  game.scenes.pop();
  EXPECT_FALSE(game.world.play(sound, refuse_options));
  game.run_for(0.1);
  EXPECT_EQ(game.find_finish_reason(pending_voice), FinishReason::dropped);
  EXPECT_EQ(game.world.state(real_voice), VoiceState::playing);
}

TEST(VoicePriority, AtCapRefuseCountsOnlyAudibleVoices) {
  OfflineFixture game{make_source_limit_options(2)};
  const Sound sound = game.make_clip(make_100hz_sine(1));
  const PlayOptions refuse_options{.at_cap = AtCap::refuse};
  std::vector<VoiceId> silent_voices(20'000);
  for (VoiceId& voice : silent_voices) {
    voice = game.world.play(sound, {.gain = 0, .at_cap = AtCap::refuse});
  }
  EXPECT_EQ(std::ranges::count(silent_voices, VoiceId{}), 0);
  game.world.stop(silent_voices[3]);
  game.world.set_gain(silent_voices[7], 1);
  const VoiceId second = game.world.play(sound, refuse_options);
  EXPECT_FALSE(game.world.play(sound, refuse_options));
  game.world.stop(silent_voices[5]);
  EXPECT_FALSE(game.world.play(sound, refuse_options));
  game.run_for(0.1);
  EXPECT_EQ(game.world.explain(silent_voices[7]).tier, Tier::source);
  EXPECT_EQ(game.world.explain(second).tier, Tier::source);
}

TEST(VoicePriority, PlayIsRejectedAboveMaxVoices) {
  OfflineFixture game{{.max_voices = 1}};
  const Sound sound = game.make_clip(make_100hz_sine(1));
  EXPECT_TRUE(game.world.play(sound));
  EXPECT_FALSE(game.world.play(sound));
  EXPECT_EQ(game.world.last_refusal(), Refusal::too_many_voices);
}

}  // namespace
}  // namespace fermata::test
