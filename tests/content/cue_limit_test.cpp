// Cue voice limits and cooldowns, which apply according to audibility at the listener.

#include <gmock/gmock.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "engine/src/base/random.hpp"
#include "engine/src/voices/voice_limit_tree.hpp"
#include "tests/support/load_mode_suite.hpp"

namespace fermata::test {
namespace {

constexpr float voice_level = 0.01F;

/// An engine with one cue, "shot", that plays `samples`.
struct CueFixture : OfflineFixture {
  CueFixture(LoadMode load_mode, const Samples& samples, CueDefinition cue = {}) {
    cue.name = "shot";
    cue.sounds = {make_sound(load_mode, samples)};
    bank = value_or_throw(engine.add_bank({.cues = {cue}}));
  }

  VoiceId play_cue(const CueOverrides& overrides = {}) const {
    return scenes.top().play_cue("shot", overrides);
  }
  VoiceId play_cue_at(float x, CueOverrides overrides = {}) const {
    overrides.position = glm::vec3{x, 0, -1};
    return play_cue(overrides);
  }
  std::uint64_t count_skipped_plays(Refusal refusal) const {
    const auto skipped = scenes.skipped_plays();
    const auto found = std::ranges::find(skipped, refusal, &SkippedPlay::refusal);
    return found == skipped.end() ? 0 : found->count;
  }
  std::size_t count_real_voices() const {
    return engine.stats().voices - engine.stats().virtual_voices;
  }
  /// Counts the non-silent intervals that more than 100 silent frames separate.
  std::size_t count_onsets() const {
    std::size_t count = 0;
    std::size_t silent_frame_count = frames_per_update;
    for (const float sample : get_left_channel()) {
      const bool is_silent = std::abs(sample) < 0.01F;
      count += !is_silent && silent_frame_count > 100 ? 1U : 0U;
      silent_frame_count = is_silent ? silent_frame_count + 1 : 0;
    }
    return count;
  }
  /// Returns the output peak as a count of non-spatial voices that play
  /// `make_constant(voice_level)`.
  float measure_peak_voice_count() const {
    return measure_peak(get_left_channel()) / (voice_level * half_power_gain);
  }
  void save_and_restore() {
    value_or_throw(scenes.restore(scenes.save()));
    world = scenes.top();
  }

  Bank bank;
};

FOR_CLIPS_AND_STREAMS(CueLimit);

TEST_P(CueLimit, PlaysOutOfRangeUseNeitherCooldownNorLimit) {
  for (const AtCueLimit at_limit : {AtCueLimit::replace_oldest, AtCueLimit::skip}) {
    CueFixture fixture{
        GetParam(), make_100hz_sine(0.05), {.cooldown = 120ms, .at_limit = at_limit}};
    for (int iteration = 0; iteration < 120; ++iteration) {
      for (int emitter = 0; emitter < 20; ++emitter) {
        EXPECT_TRUE(fixture.play_cue_at(5'000.0F + static_cast<float>(emitter)));
      }
      EXPECT_TRUE(fixture.play_cue({.gain = 0.0F}));
      EXPECT_TRUE(fixture.play_cue_at(0));
      EXPECT_FALSE(fixture.play_cue_at(3));
      fixture.run_for(0.125);
    }
    EXPECT_EQ(fixture.count_onsets(), 120U);
  }
}

TEST_P(CueLimit, EachLoopIsAudibleWhenListenerIsInRange) {
  for (const AtCueLimit at_limit : {AtCueLimit::replace_oldest, AtCueLimit::skip}) {
    CueFixture fixture{
        GetParam(), make_100hz_sine(1), {.play = {.loop = true}, .at_limit = at_limit}};
    std::vector<VoiceId> loop_voices;
    for (int index = 0; index < 12; ++index) {
      const glm::vec3 position{40 * index, 0, -1};
      if (index % 3 == 0) {
        loop_voices.push_back(fixture.play_cue({.emitter = fixture.world.add_emitter(position)}));
      } else if (index % 3 == 1) {
        loop_voices.push_back(fixture.play_cue({.position = position}));
      } else {
        fixture.world.set_position(loop_voices.emplace_back(fixture.play_cue()), position);
      }
    }
    for (std::size_t index = 0; index < loop_voices.size(); ++index) {
      fixture.world.set_listener({.position = {40 * index, 0, 0}});
      fixture.run_for(0.1);
      EXPECT_GT(measure_rms(fixture.run_for(0.05).left), 0.17F) << index;
      EXPECT_NE(fixture.world.explain(loop_voices[index]).tier, Tier::none);
      EXPECT_LE(fixture.count_real_voices(), 4U);
    }
    EXPECT_EQ(fixture.engine.stats().voices, loop_voices.size());
  }
}

TEST_P(CueLimit, ALoopOverTheLimitIsVirtualUntilItIsAmongTheLoudest) {
  CueFixture fixture{GetParam(),
                     make_100hz_sine(1),
                     {.play = {.loop = true, .at_cap = AtCap::drop}, .max_voices = 1}};
  const VoiceId first = fixture.play_cue_at(0);
  const VoiceId second = fixture.play_cue_at(10);
  fixture.run_for(0.1);
  fixture.save_and_restore();
  fixture.run_for(0.1);
  EXPECT_EQ(fixture.world.explain(second).reason, SilenceReason::cue_full);
  fixture.world.set_listener({.position = {10, 0, 0}});
  fixture.run_for(0.1);
  EXPECT_EQ(fixture.world.explain(first).reason, SilenceReason::cue_full);
  EXPECT_EQ(fixture.world.explain(second).reason, SilenceReason::heard);
}

TEST_P(CueLimit, RepeatedLoopsNeverAccumulate) {
  for (const AtCueLimit at_limit : {AtCueLimit::replace_oldest, AtCueLimit::skip}) {
    CueFixture fixture{
        GetParam(), make_100hz_sine(1), {.play = {.loop = true}, .at_limit = at_limit}};
    const EmitterId emitter = fixture.world.add_emitter({2, 0, 0});
    for (int frame = 0; frame < 30; ++frame) {
      fixture.play_cue();
      fixture.play_cue({.emitter = emitter});
      fixture.play_cue_at(5'000);
      fixture.run_for(0.01);
    }
    EXPECT_EQ(fixture.engine.stats().voices, 12U);
    EXPECT_EQ(fixture.count_skipped_plays(Refusal::cue_limit), 78U);
    fixture.world.stop_cue("shot");
    EXPECT_EQ(fixture.engine.stats().voices, 0U);
  }
}

TEST_P(CueLimit, MuchQuieterPlayNeverReplacesLouderVoice) {
  CueFixture fixture{GetParam(), make_100hz_sine(1)};
  const VoiceId near_voice = fixture.play_cue_at(0);
  const VoiceId first_far_voice = fixture.play_cue_at(95);
  for (int count = 0; count < 3; ++count) {
    EXPECT_TRUE(fixture.play_cue_at(95));
  }
  EXPECT_TRUE(fixture.play_cue({.gain = 0.01F, .priority = 1}));
  EXPECT_GT(measure_rms(fixture.run_for(0.2).left), 0.17F);
  EXPECT_EQ(fixture.world.state(near_voice), VoiceState::playing);
  EXPECT_EQ(fixture.find_finish_reason(first_far_voice), FinishReason::replaced);
  EXPECT_EQ(fixture.count_skipped_plays(Refusal::cue_limit), 2U);
}

TEST_P(CueLimit, OneShotsCountOnlyWhileTheyAreInRange) {
  CueFixture fixture{
      GetParam(), make_100hz_sine(2), {.max_voices = 2, .at_limit = AtCueLimit::skip}};
  for (int count = 0; count < 6; ++count) {
    EXPECT_EQ(static_cast<bool>(fixture.play_cue_at(0)), count < 2);
    EXPECT_TRUE(fixture.play_cue_at(1'000));
  }
  fixture.world.set_listener({.position = {1'000, 0, 0}});
  fixture.run_for(0.1);
  EXPECT_EQ(fixture.count_real_voices(), 2U);
  EXPECT_FALSE(fixture.play_cue_at(1'000));
  fixture.world.set_listener({.position = {2'000, 0, 0}});
  EXPECT_TRUE(fixture.play_cue_at(2'000));
}

TEST_P(CueLimit, ADelayedPlayCountsFromItsStart) {
  for (const CueDefinition& cue :
       {CueDefinition{}, {.cooldown = 500ms}, {.max_voices = 1, .at_limit = AtCueLimit::skip}}) {
    CueFixture fixture{GetParam(), make_100hz_sine(0.05), cue};
    for (int second = 6; second-- > 0;) {
      EXPECT_TRUE(fixture.play_cue({.delay = Seconds{second}}));
    }
    fixture.run_for(2.5);
    fixture.save_and_restore();
    fixture.run_for(3);
    EXPECT_EQ(fixture.count_onsets(), 6U);
  }
}

TEST_P(CueLimit, ShortDelayedPlaysThatDoNotOverlapAllPlay) {
  CueFixture fixture{
      GetParam(), make_100hz_sine(0.01), {.max_voices = 1, .at_limit = AtCueLimit::skip}};
  for (int index = 0; index < 20; ++index) {
    fixture.play_cue({.delay = index * 20ms});
  }
  fixture.run_for(0.5);
  EXPECT_EQ(fixture.count_onsets(), 20U);
}

TEST_P(CueLimit, ADelayedPlayReplacesAVoiceOnlyWhenItStarts) {
  CueFixture fixture{GetParam(), make_100hz_sine(2), {.max_voices = 1}};
  const VoiceId first = fixture.play_cue();
  for (int count = 0; count < 50; ++count) {
    fixture.play_cue({.delay = 500ms});
  }
  fixture.run_for(1);
  EXPECT_LT(measure_max_difference(slice_by_time(fixture.get_left_channel(), 0, 0.495),
                                   make_100hz_sine(2), half_power_gain),
            1e-5F);
  EXPECT_LT(measure_peak(fixture.get_left_channel()), 0.501F * half_power_gain);
  EXPECT_LT(fixture.rendered_audio.measure_max_step(), click_threshold);
  EXPECT_EQ(fixture.find_finish_reason(first), FinishReason::replaced);
  EXPECT_EQ(fixture.engine.stats().voices, 1U);
}

TEST_P(CueLimit, ADelayedPlayIsSkippedIfItStartsInACooldown) {
  CueFixture fixture{GetParam(), make_100hz_sine(0.05), {.cooldown = 300ms}};
  const VoiceId delayed = fixture.play_cue({.delay = 1s});
  const VoiceId later = fixture.play_cue({.delay = 1050ms});
  fixture.run_for(0.8);
  EXPECT_TRUE(fixture.play_cue());
  fixture.run_for(0.5);
  EXPECT_EQ(fixture.find_finish_reason(delayed), FinishReason::skipped);
  EXPECT_EQ(fixture.find_finish_reason(later), FinishReason::skipped);
  EXPECT_EQ(fixture.count_skipped_plays(Refusal::cooldown), 2U);
  EXPECT_EQ(fixture.count_onsets(), 1U);
}

TEST_P(CueLimit, UnequalDelaysNeverExceedTheLimit) {
  detail::Random random{1};
  const std::vector<std::function<Seconds(int)>> delay_functions{
      [&](int) { return Seconds{random.next_float(0, 0.03F)}; },
      [&](int) { return Seconds{random.next_float(0, 0.3F)}; },
      [](int index) { return (200 - index) * 50us; }, [](int index) { return index * 1ms; }};
  for (const AtCueLimit at_limit : {AtCueLimit::replace_oldest, AtCueLimit::skip}) {
    for (const auto& get_delay : delay_functions) {
      CueFixture fixture{GetParam(), make_constant(voice_level, 1), {.at_limit = at_limit}};
      for (int index = 0; index < 200; ++index) {
        fixture.play_cue({.delay = get_delay(index)});
      }
      fixture.run_for(0.4);
      EXPECT_NEAR(fixture.measure_peak_voice_count(), 4, 0.05);
      EXPECT_EQ(fixture.engine.stats().voices, 4U);
      EXPECT_EQ(fixture.count_skipped_plays(Refusal::cue_limit), 196U);
    }
  }
}

TEST_P(CueLimit, PlaysAreDecidedInOrderOfStartTime) {
  for (const AtCueLimit at_limit : {AtCueLimit::replace_oldest, AtCueLimit::skip}) {
    for (const double time_between_calls : {0.0, 0.02}) {
      CueFixture fixture{
          GetParam(), make_constant(voice_level, 1), {.max_voices = 1, .at_limit = at_limit}};
      const VoiceId second = fixture.play_cue({.delay = 50ms});
      fixture.run_for(time_between_calls);
      const VoiceId first = fixture.play_cue();
      fixture.run_for(0.2);
      EXPECT_NEAR(fixture.measure_peak_voice_count(), 1, 0.05);
      const bool is_skip_policy = at_limit == AtCueLimit::skip;
      EXPECT_EQ(fixture.find_finish_reason(is_skip_policy ? second : first),
                is_skip_policy ? FinishReason::skipped : FinishReason::replaced);
      EXPECT_EQ(fixture.world.state(is_skip_policy ? first : second), VoiceState::playing);
    }
  }
}

TEST_P(CueLimit, LoopsConfiguredBySettersNeverAccumulate) {
  struct SetterCase {
    bool is_looping;
    bool has_emitter;
    float gain;
    std::function<void(const Scene&, VoiceId)> apply_setter;
    std::size_t expected_count;
  };
  const std::vector<SetterCase> setter_cases{
      {true, false, 1, [](auto& scene, VoiceId id) { scene.set_position(id, {0, 0, -2}); }, 4},
      {true, true, 1, [](auto& scene, VoiceId id) { scene.set_position(id, {0, 0, -900}); }, 4},
      {false, true, 1, [](auto& scene, VoiceId id) { scene.set_looping(id, true); }, 4},
      {true, false, 0, [](auto& scene, VoiceId id) { scene.set_gain(id, 1, 1s); }, 5}};
  for (const AtCueLimit at_limit : {AtCueLimit::replace_oldest, AtCueLimit::skip}) {
    for (const double setter_delay : {0.0, 0.01}) {
      for (const SetterCase& setter_case : setter_cases) {
        CueFixture fixture{GetParam(), make_100hz_sine(1), {.at_limit = at_limit}};
        const EmitterId emitter =
            setter_case.has_emitter ? fixture.world.add_emitter({0, 0, -500}) : EmitterId{};
        for (int frame = 0; frame < 30; ++frame) {
          const VoiceId id = fixture.play_cue(
              {.gain = setter_case.gain, .loop = setter_case.is_looping, .emitter = emitter});
          fixture.run_for(setter_delay);
          setter_case.apply_setter(fixture.world, id);
          fixture.run_for(0.01);
        }
        EXPECT_EQ(fixture.engine.stats().voices,
                  setter_delay > 0 ? setter_case.expected_count : 4U);
      }
    }
  }
}

TEST_P(CueLimit, LoopPositionsWithinRoundingErrorShareALimit) {
  for (const float x : {2.0F, 2.00499F}) {
    CueFixture fixture{GetParam(), make_100hz_sine(1), {.play = {.loop = true}}};
    for (int index = 0; index < 100; ++index) {
      fixture.play_cue_at(x + static_cast<float>(index) * 2.4e-7F);
    }
    fixture.run_for(0.02);
    EXPECT_EQ(fixture.engine.stats().voices, 4U);
  }
}

TEST_P(CueLimit, PlayAttenuatedBeforeUpdateDoesNotReplaceLouderVoice) {
  const std::vector<std::function<void(CueFixture&)>> quiet_plays{
      [](CueFixture& fixture) { fixture.world.set_position(fixture.play_cue(), {0, 0, -95}); },
      [](CueFixture& fixture) { fixture.world.set_gain(fixture.play_cue(), 0.001F); },
      [](CueFixture& fixture) { fixture.world.stop(fixture.play_cue()); },
      [](CueFixture& fixture) { fixture.play_cue_at(95, {.priority = 1}); },
      [](CueFixture& fixture) { fixture.play_cue_at(95, {.loop = true, .priority = 1}); },
      [](CueFixture& fixture) {
        fixture.play_cue({.bus = Bus::ambience});
        fixture.world.bus(Bus::ambience).set_muted(true);
      },
      [](CueFixture& fixture) {
        fixture.world.bus(Bus::ambience).set_paused(true);
        fixture.play_cue({.bus = Bus::ambience});
      },
      [](CueFixture& fixture) {
        fixture.world.bus(Bus::ambience).set_gain(0.01F);
        fixture.play_cue({.bus = Bus::ambience});
      },
      [](CueFixture& fixture) {
        fixture.world.set_occlusion_query(
            [](const OcclusionRay& ray) { return ray.sound.x > 1 ? 1.0F : 0.0F; });
        fixture.play_cue_at(2);
      }};
  for (std::size_t index = 0; index < quiet_plays.size(); ++index) {
    CueFixture fixture{GetParam(), make_100hz_sine(1), {.max_voices = 1}};
    const VoiceId loud_voice = fixture.play_cue_at(0);
    fixture.run_for(0.1);
    const float expected_level = measure_rms(fixture.run_for(0.1).left);
    quiet_plays[index](fixture);
    EXPECT_NEAR(measure_rms(fixture.run_for(0.2).left), expected_level, 1e-4) << index;
    EXPECT_EQ(fixture.world.state(loud_voice), VoiceState::playing) << index;
  }
}

TEST_P(CueLimit, AVoiceOnAPausedBusBlocksNoPlayOnAnother) {
  CueFixture fixture{GetParam(),
                     make_100hz_sine(1),
                     {.cooldown = 1s, .max_voices = 1, .at_limit = AtCueLimit::skip}};
  const VoiceId paused = fixture.play_cue({.bus = Bus::ambience});
  fixture.run_for(0.1);
  fixture.world.bus(Bus::ambience).set_paused(true);
  EXPECT_TRUE(fixture.play_cue());
  fixture.run_for(0.1);
  EXPECT_NEAR(measure_rms(fixture.run_for(0.1).left), 0.25F, 1e-3);
  EXPECT_NE(fixture.world.state(paused), VoiceState::finished);
  EXPECT_FALSE(fixture.play_cue({.bus = Bus::ambience}));
}

TEST_P(CueLimit, ALongFrameKeepsTheStartTimesOfDelayedPlays) {
  CueFixture fixture{GetParam(), make_constant(voice_level, 1), {.cooldown = 100ms}};
  fixture.play_cue({.delay = 150ms});
  fixture.play_cue({.delay = 300ms});
  fixture.update_engine();
  fixture.render_frames(to_frame_count(0.35));
  fixture.run_for(0.04);
  EXPECT_FALSE(fixture.play_cue());
  fixture.run_for(0.02);
  EXPECT_NEAR(fixture.get_left_channel().back(), 2 * voice_level * half_power_gain, 1e-4);
  EXPECT_TRUE(fixture.play_cue());
}

TEST_P(CueLimit, ALongFrameKeepsTheLimit) {
  for (const AtCueLimit at_limit : {AtCueLimit::replace_oldest, AtCueLimit::skip}) {
    CueFixture fixture{GetParam(), make_constant(voice_level, 1), {.at_limit = at_limit}};
    for (int count = 0; count < 30; ++count) {
      fixture.play_cue({.delay = 110ms});
    }
    fixture.update_engine();
    fixture.render_frames(to_frame_count(0.12));
    fixture.run_for(0.2);
    EXPECT_NEAR(fixture.measure_peak_voice_count(), 4, 0.05);
    EXPECT_EQ(fixture.engine.stats().voices, 4U);
  }
}

TEST_P(CueLimit, ACancelledDelayedPlayReplacesNothing) {
  for (const bool should_restore : {false, true}) {
    CueFixture fixture{
        GetParam(), make_constant(0.5F, 1), {.play = {.loop = true}, .max_voices = 1}};
    const VoiceId first = fixture.play_cue();
    const VoiceId cancelled = fixture.play_cue({.delay = 500ms});
    fixture.run_for(0.43);
    if (should_restore) {
      fixture.save_and_restore();
    }
    fixture.world.stop(cancelled);
    fixture.run_for(0.3);
    EXPECT_LT(measure_max_difference(slice_by_time(fixture.get_left_channel(), 0.48, 0.7),
                                     make_constant(0.5F, 1), half_power_gain),
              1e-5F);
    EXPECT_EQ(fixture.world.state(first), VoiceState::playing);
    EXPECT_EQ(fixture.count_skipped_plays(Refusal::cue_limit), 0U);
  }
}

TEST_P(CueLimit, CancelledReplacementPreservesRequestedFadeOut) {
  CueFixture fixture{GetParam(), make_constant(0.5F, 2), {.max_voices = 1}};
  const VoiceId first = fixture.play_cue();
  const VoiceId cancelled = fixture.play_cue({.delay = 200ms});
  fixture.run_for(0.15);
  fixture.world.stop(first, 1s);
  fixture.run_for(0.04);
  fixture.world.stop(cancelled);
  fixture.run_for(1);
  EXPECT_NEAR(fixture.get_left_channel()[to_frame_count(0.65)], 0.25F * half_power_gain, 0.01);
  EXPECT_EQ(fixture.find_finish_reason(first), FinishReason::stopped);
}

TEST_P(CueLimit, ACancelledDelayedPlayStartsNoCooldown) {
  for (const double stop_time : {0.0, 0.05}) {
    CueFixture fixture{GetParam(), make_100hz_sine(0.05), {.cooldown = 5s}};
    const VoiceId cancelled = fixture.play_cue({.delay = 80ms});
    fixture.run_for(stop_time);
    fixture.world.stop(cancelled);
    fixture.run_for(1);
    EXPECT_TRUE(fixture.play_cue());
    fixture.run_for(0.1);
    EXPECT_EQ(fixture.count_onsets(), 1U);
  }
}

TEST_P(CueLimit, LoopsHaveACooldownForEachPosition) {
  CueFixture fixture{GetParam(), make_100hz_sine(1), {.play = {.loop = true}, .cooldown = 120ms}};
  for (int index = 0; index < 6; ++index) {
    const glm::vec3 position{40 * index, 0, -1};
    if (index % 2 == 0) {
      fixture.play_cue({.position = position});
    } else {
      fixture.world.set_position(fixture.play_cue(), position);
    }
  }
  EXPECT_FALSE(fixture.play_cue_at(0));
  for (int index = 0; index < 6; ++index) {
    fixture.world.set_listener({.position = {40 * index, 0, 0}});
    fixture.run_for(0.1);
    EXPECT_GT(measure_rms(fixture.run_for(0.05).left), 0.17F) << index;
  }
}

TEST_P(CueLimit, AMuchLouderPlayBypassesTheCooldown) {
  CueFixture fixture{GetParam(), make_100hz_sine(0.05), {.cooldown = 120ms}};
  for (int frame = 0; frame < 160; ++frame) {
    fixture.play_cue_at(95);
    if (frame == 3) {
      fixture.save_and_restore();
    }
    if (frame % 8 == 3) {
      EXPECT_TRUE(fixture.play_cue_at(0));
      EXPECT_FALSE(fixture.play_cue_at(1));
    }
    fixture.run_for(1.0 / 60);
  }
  EXPECT_EQ(fixture.count_onsets(), 20U);
}

TEST_P(CueLimit, ALoopThatStartsSilentCanFadeInLater) {
  for (const AtCueLimit at_limit : {AtCueLimit::replace_oldest, AtCueLimit::skip}) {
    CueFixture fixture{GetParam(),
                       make_100hz_sine(1),
                       {.play = {.loop = true}, .max_voices = 1, .at_limit = at_limit}};
    const VoiceId first = fixture.play_cue();
    fixture.run_for(0.1);
    fixture.world.stop(first, 500ms);
    const VoiceId second = fixture.play_cue({.gain = 0.0F});
    EXPECT_GT(measure_rms(fixture.run_for(0.1).left), 0.2F);
    fixture.world.set_gain(second, 1, 500ms);
    fixture.run_for(0.6);
    EXPECT_NEAR(measure_rms(fixture.run_for(0.1).left), 0.25F, 1e-3);
  }
}

TEST_P(CueLimit, AVoiceThatIsFadingInKeepsItsLevelUntilItIsReplaced) {
  CueFixture fixture{GetParam(), make_constant(0.5F, 2), {.max_voices = 1}};
  fixture.play_cue({.fade_in = 1s});
  fixture.run_for(0.9);
  fixture.play_cue({.delay = 90ms});
  fixture.run_for(0.2);
  EXPECT_GT(std::ranges::min(slice_by_time(fixture.get_left_channel(), 0.9, 0.984)),
            0.89F * 0.5F * half_power_gain);
  EXPECT_LT(measure_peak(fixture.get_left_channel()), 0.501F * half_power_gain);
}

TEST_P(CueLimit, PeriodicDelayedPlaysWithFadeInAreAllAudible) {
  CueFixture fixture{
      GetParam(), make_constant(0.5F, 1), {.play = {.fade_in = 10ms}, .max_voices = 1}};
  for (int index = 0; index < 8; ++index) {
    fixture.play_cue({.delay = index * 75ms});
  }
  fixture.run_for(0.7);
  for (int index = 0; index < 8; ++index) {
    EXPECT_NEAR(fixture.get_left_channel()[to_frame_count(0.075 * index + 0.06)],
                0.5F * half_power_gain, 1e-4)
        << index;
  }
}

TEST_P(CueLimit, SettersKeepTheAuthoredLevelAndPitch) {
  CueFixture fixture{
      GetParam(),
      make_sine(1'000, 4),
      {.play = {.gain = 0.5F}, .gain_db = {-18, -18}, .pitch_semitones = {-12, -12}}};
  const VoiceId voice = fixture.play_cue();
  const auto expect_output = [&](float gain, float pitch) {
    fixture.world.set_gain(voice, gain);
    fixture.world.set_pitch(voice, pitch);
    fixture.run_for(0.1);
    EXPECT_NEAR(to_decibels(measure_amplitude(fixture.run_for(0.1).left, 500 * pitch) /
                            (0.5F * half_power_gain * gain)),
                -18, 0.1);
  };
  expect_output(1, 1);
  expect_output(0.5F, 2);
  fixture.save_and_restore();
  expect_output(1, 1);

  std::string version_1_save = fixture.scenes.save();
  version_1_save.replace(version_1_save.find(R"("version":2)"), 11, R"("version":1)");
  version_1_save.replace(version_1_save.find(R"(,"cue_gain")"), std::string::npos, "}]}]}");
  value_or_throw(fixture.scenes.restore(version_1_save));
  fixture.world = fixture.scenes.top();
  expect_output(2, 1);
}

TEST(SkippedPlays, IncludeVoicesDroppedAtTheVoiceLimit) {
  OfflineFixture fixture{{.max_sources = 1, .max_bed_voices = 0}};
  const Sound sound = fixture.make_clip(make_100hz_sine(1));
  fixture.world.play(sound);
  fixture.world.play(sound, {.gain = 0.1F, .at_cap = AtCap::drop});
  fixture.run_for(0.05);
  EXPECT_THAT(fixture.scenes.skipped_plays(),
              testing::ElementsAre(testing::Field(&SkippedPlay::refusal, Refusal::no_free_source)));
}

TEST(VoiceLimitTree, MatchesLinearSearch) {
  using detail::VoiceLimitTree;
  struct Entry {
    VoiceLimitTree::Key key;
    VoiceLimitTree::Rank rank;
  };
  detail::Random random{3};
  const auto make_random_priority = [&] { return static_cast<int>(random.next_index(8)); };
  const auto make_random_rank = [&] {
    return VoiceLimitTree::Rank{random.next_float(0, 1), random.next_index(2) == 0};
  };
  VoiceLimitTree list;
  std::vector<Entry> entries;
  for (std::uint64_t iteration = 1; iteration < 3'000; ++iteration) {
    if (entries.empty() || random.next_index(100) < (iteration < 1'500 ? 60U : 40U)) {
      entries.push_back({{make_random_priority(), iteration}, make_random_rank()});
      list.add_voice(entries.back().key, VoiceId{iteration}, entries.back().rank);
      Entry& edited = entries[random.next_index(entries.size())];
      edited.rank = make_random_rank();
      list.set_rank(edited.key, edited.rank);
    } else {
      const auto removed =
          entries.begin() + static_cast<std::ptrdiff_t>(random.next_index(entries.size()));
      list.remove_voice(removed->key);
      entries.erase(removed);
    }
    const int max_priority = make_random_priority();
    const VoiceLimitTree::Rank max_rank = make_random_rank();
    const auto expected = std::ranges::find_if(entries, [&](const Entry& entry) {
      return entry.key.priority <= max_priority && entry.rank.level <= max_rank.level &&
             entry.rank.is_silent == max_rank.is_silent;
    });
    ASSERT_EQ(list.find_oldest_voice(max_priority, max_rank),
              expected == entries.end() ? VoiceId{} : VoiceId{expected->key.sequence});
    ASSERT_EQ(list.get_ranked_count(false) + list.get_ranked_count(true), entries.size());
  }
}

}  // namespace
}  // namespace fermata::test
