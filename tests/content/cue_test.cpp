#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "engine/src/content/cue_variant.hpp"
#include "tests/support/heap_statistics.hpp"
#include "tests/support/load_mode_suite.hpp"

namespace fermata::test {
namespace {

using testing::HasSubstr;

/// Defines one cue, "step", with three variants of constant output level 0.1, 0.2 and 0.3.
struct StepCueFixture : OfflineFixture {
  explicit StepCueFixture(CueDefinition cue, const EngineOptions& options = {})
      : OfflineFixture(options) {
    cue.name = "step";
    for (const float level : {0.1F, 0.2F, 0.3F}) {
      cue.sounds.push_back(make_clip(make_constant(level / half_power_gain, 0.1)));
    }
    bank = value_or_throw(engine.add_bank({.cues = {cue}}));
  }

  /// Plays the cue to its end, and returns the variant in the output: 1, 2 or 3.
  long play_and_identify_variant() {
    world.play_cue("step");
    return std::lround(measure_peak(run_for(0.12).left) * 10);
  }

  Bank bank;
};

TEST(ShuffleBag, DrawsEachIndexOncePerCycleWithoutConsecutiveRepeats) {
  for (std::size_t size = 1; size <= 6; ++size) {
    detail::Random random{size};
    detail::ShuffleBag bag;
    std::size_t previous_index = size;
    for (int round = 0; round < 200; ++round) {
      std::set<std::size_t> drawn_indices;
      for (std::size_t i = 0; i < size; ++i) {
        const std::size_t index = bag.draw_index(size, random);
        ASSERT_TRUE(index < size && (size == 1 || index != previous_index));
        drawn_indices.insert(previous_index = index);
      }
      ASSERT_EQ(drawn_indices.size(), size);
    }
  }
}

TEST(Random, MatchesSplitMix64ReferenceValues) {
  detail::Random random{1234567};
  EXPECT_EQ(random.next_uint64(), 6457827717110365317U);
  EXPECT_EQ(random.next_uint64(), 3203168211198807973U);
}

TEST(Cue, GainAndPitchVariationSpanTheirRanges) {
  const CueDefinition cue{.sounds = {Sound{}}, .gain_db = {-6, 0}, .pitch_semitones = {-12, 12}};
  detail::Random random{1};
  detail::ShuffleBag bag;
  std::vector<float> gains;
  std::vector<float> pitches;
  for (int i = 0; i < 2000; ++i) {
    const detail::CueVariant variant = detail::choose_variant(cue, bag, random);
    gains.push_back(2 * variant.gain_factor);
    pitches.push_back(variant.pitch_factor);
  }
  EXPECT_NEAR(std::ranges::min(gains), 1.002F, 0.005F);
  EXPECT_NEAR(std::ranges::max(gains), 2, 0.005F);
  EXPECT_NEAR(std::ranges::min(pitches), 0.5F, 0.005F);
  EXPECT_NEAR(std::ranges::max(pitches), 2, 0.005F);
}

TEST(Cue, VariantSequenceIsIndependentOfRefusedPlaysAndOtherScenes) {
  const auto collect_variants = [](std::uint64_t seed, bool has_extra_calls) {
    StepCueFixture fixture{{.cooldown = 100ms}, {.seed = seed}};
    std::vector<long> variants;
    for (int i = 0; i < 12; ++i) {
      if (has_extra_calls) {
        fixture.world.play_cue("step", {.gain = -1.0F});
        fixture.scenes.push().play_cue("step");
        fixture.scenes.pop();
      }
      fixture.world.play_cue("step");
      for (int skip_count = has_extra_calls ? 5 : 0; skip_count > 0; --skip_count) {
        fixture.world.play_cue("step");
      }
      variants.push_back(fixture.play_and_identify_variant());
    }
    return variants;
  };
  EXPECT_EQ(collect_variants(1, false), collect_variants(1, true));
  EXPECT_NE(collect_variants(1, false), collect_variants(2, false));
}

TEST(Cue, ShufflePlaysEveryVariantInEachCycle) {
  StepCueFixture fixture{{.shuffle = true}};
  for (int round = 0; round < 3; ++round) {
    EXPECT_EQ((std::set{fixture.play_and_identify_variant(), fixture.play_and_identify_variant(),
                        fixture.play_and_identify_variant()}),
              (std::set{1L, 2L, 3L}));
  }
}

TEST(Cue, CooldownFreezesOnPause) {
  StepCueFixture fixture{{.cooldown = 500ms}};
  EXPECT_TRUE(fixture.world.play_cue("step"));
  fixture.run_for(0.3);
  fixture.scenes.push();
  fixture.run_for(1);
  fixture.scenes.pop();
  fixture.run_for(0.15);
  EXPECT_FALSE(fixture.world.play_cue("step"));
  EXPECT_EQ(fixture.world.last_refusal(), Refusal::cooldown);
  fixture.run_for(0.05);
  EXPECT_TRUE(fixture.world.play_cue("step"));
  EXPECT_TRUE(fixture.log.empty());
}

TEST(Cue, BurstInOneFrameKeepsNewestVoicesUpToLimit) {
  StepCueFixture fixture{{}};
  std::vector<VoiceId> voices(200);
  std::ranges::generate(voices, [&] { return fixture.world.play_cue("step"); });
  fixture.run_for(0.05);
  EXPECT_EQ(fixture.engine.stats().sources_in_use, 4U);
  EXPECT_EQ(fixture.find_finish_reason(voices[195]), FinishReason::replaced);
  EXPECT_EQ(fixture.world.state(voices[196]), VoiceState::playing);
  EXPECT_LE(measure_peak(fixture.get_left_channel()), 1.0F);
  fixture.world.stop_cue("step");
  EXPECT_EQ(fixture.engine.stats().voices, 0U);
}

TEST(Cue, LimitSkipsOrReplacesByPriorityAndAudibility) {
  const StepCueFixture skip_fixture{{.max_voices = 1, .at_limit = AtCueLimit::skip}};
  EXPECT_TRUE(skip_fixture.world.play_cue("step"));
  EXPECT_FALSE(skip_fixture.world.play_cue("step"));
  EXPECT_EQ(skip_fixture.world.last_refusal(), Refusal::cue_limit);

  StepCueFixture fixture{{.max_voices = 2}};
  const VoiceId high_priority_voice = fixture.world.play_cue("step", {.priority = 5});
  const VoiceId near_voice = fixture.world.play_cue("step", {.position = glm::vec3{1, 0, 0}});
  EXPECT_TRUE(fixture.world.play_cue("step", {.position = glm::vec3{900, 0, 0}}));
  EXPECT_EQ(fixture.world.state(near_voice), VoiceState::playing);
  EXPECT_FALSE(fixture.world.play_cue("step", {.priority = -1}));
  EXPECT_TRUE(fixture.world.play_cue("step"));
  fixture.update_engine();
  EXPECT_EQ(fixture.world.state(near_voice), VoiceState::finished);
  EXPECT_EQ(fixture.world.state(high_priority_voice), VoiceState::playing);
}

TEST(Cue, LoweredLimitAppliesFromNextPlay) {
  StepCueFixture fixture{{.play = {.loop = true}, .max_voices = 6}};
  const VoiceId high_priority_voice = fixture.world.play_cue("step", {.priority = 1});
  for (int i = 0; i < 5; ++i) {
    fixture.world.play_cue("step");
  }
  BankDefinition edited_definition = fixture.bank.definition();
  edited_definition.cues.at(0).max_voices = 2;
  fixture.bank = value_or_throw(fixture.engine.add_bank(edited_definition));
  fixture.run_for(0.1);
  EXPECT_EQ(fixture.engine.stats().voices, 6U);
  EXPECT_TRUE(fixture.world.play_cue("step"));
  fixture.run_for(0.1);
  EXPECT_EQ(fixture.engine.stats().voices, 2U);
  EXPECT_EQ(fixture.world.state(high_priority_voice), VoiceState::playing);
}

TEST(Cue, SkippedPlaysDoNotAllocateOrLog) {
  for (const CueDefinition& cue :
       {CueDefinition{.cooldown = 1s}, {.max_voices = 1, .at_limit = AtCueLimit::skip}}) {
    StepCueFixture fixture{cue};
    const CueId id = fixture.engine.cue_id("step");
    const auto play_burst = [&] {
      for (int i = 0; i < 500; ++i) {
        fixture.world.play_cue(id, {.position = glm::vec3{1, 0, 0}});
        fixture.world.play_cue("step");
      }
    };
    play_burst();
    fixture.run_for(0.02);
    const std::size_t initial_allocation_count = get_thread_allocation_count();
    play_burst();
    EXPECT_EQ(get_thread_allocation_count(), initial_allocation_count);
    EXPECT_EQ(fixture.engine.stats().voices, 1U);
    EXPECT_TRUE(fixture.log.empty());
  }
}

TEST(Cue, StopCueFadesOutOnlyVoicesOfThatCue) {
  OfflineFixture fixture;
  const Sound constant_sound = fixture.make_clip(make_constant(0.1F / half_power_gain, 1));
  const Bank bank = value_or_throw(
      fixture.engine.add_bank({.cues = {{"hum", {constant_sound}, {.loop = true}}}}));
  fixture.world.play_cue("hum");
  fixture.world.play_cue("hum");
  fixture.world.play(constant_sound, {.loop = true});
  fixture.run_for(0.1);
  fixture.world.stop_cue(fixture.engine.cue_id("hum"), 400ms);
  fixture.run_for(0.6);
  EXPECT_NEAR(fixture.get_left_channel()[to_frame_count(0.3)], 0.2F, 1e-3F);
  EXPECT_NEAR(fixture.get_left_channel().back(), 0.1F, 1e-5F);
  EXPECT_EQ(fixture.engine.stats().voices, 1U);
}

TEST(Cue, GainAndPitchVariationApplyToOutput) {
  OfflineFixture fixture;
  const Bank bank = value_or_throw(
      fixture.engine.add_bank({.cues = {{.name = "beep",
                                         .sounds = {fixture.make_clip(make_sine(500, 1))},
                                         .gain_db = {-20, -20},
                                         .pitch_semitones = {12, 12}}}}));
  fixture.world.play_cue("beep", {.gain = 0.5F});
  EXPECT_NEAR(measure_amplitude(slice_by_time(fixture.run_for(0.4).left, 0.1, 0.3), 1000),
              0.025F * half_power_gain, 1e-4F);
}

TEST(Cue, EveryPlayOptionCanBeOverridden) {
  const PlayOptions expected{.gain = 2,
                             .pitch = 3,
                             .loop = true,
                             .priority = 4,
                             .position = glm::vec3{5},
                             .emitter = {6},
                             .min_distance = 7,
                             .max_distance = 8,
                             .bus = Bus::ui,
                             .pan = 0.5F,
                             .delay = 9s,
                             .start_at = 10s,
                             .fade_in = 11s,
                             .loop_region = LoopRegion{12, 13},
                             .at_cap = AtCap::drop,
                             .direction = glm::vec3{14}};
  EXPECT_EQ(detail::apply_overrides({}, {.gain = expected.gain,
                                         .pitch = expected.pitch,
                                         .loop = expected.loop,
                                         .priority = expected.priority,
                                         .position = expected.position,
                                         .emitter = expected.emitter,
                                         .min_distance = expected.min_distance,
                                         .max_distance = expected.max_distance,
                                         .bus = expected.bus,
                                         .pan = expected.pan,
                                         .delay = expected.delay,
                                         .start_at = expected.start_at,
                                         .fade_in = expected.fade_in,
                                         .loop_region = expected.loop_region,
                                         .at_cap = expected.at_cap,
                                         .direction = expected.direction}),
            expected);
}

TEST(Cue, UnsetOverridesKeepDefinitionValues) {
  const StepCueFixture fixture{
      {.play = {.gain = 0.5F, .loop = true, .min_distance = 3}, .bus = "ambience"}};
  fixture.world.play_cue("step", {.pitch = 2.0F, .emitter = fixture.world.add_emitter({1, 2, 3})});
  const VoiceSnapshot voice = fixture.world.snapshot().voices.at(0);
  EXPECT_EQ(voice.gain, 0.5F);
  EXPECT_EQ(voice.pitch, 2.0F);
  EXPECT_TRUE(voice.loop && voice.position);
  EXPECT_EQ(voice.min_distance, 3.0F);
  EXPECT_EQ(voice.bus, Bus::ambience);
}

TEST(Bank, CueIdResolvesToLatestLoadedDefinition) {
  OfflineFixture fixture;
  const CueId id = fixture.engine.cue_id("hit");
  EXPECT_FALSE(fixture.world.play_cue(id));
  EXPECT_FALSE(fixture.world.play_cue("hit"));
  EXPECT_FALSE(fixture.world.play_cue(CueId{}));
  EXPECT_EQ(fixture.world.last_refusal(), Refusal::unknown_name);
  EXPECT_EQ(fixture.count_log_lines("\"hit\""), 1U);
  const auto play_and_measure_level = [&] {
    fixture.world.play_cue(id);
    return measure_peak(fixture.run_for(0.2).left) / half_power_gain;
  };
  Bank base_bank = value_or_throw(
      fixture.engine.add_bank({.cues = {{"hit", {fixture.make_clip(make_constant(0.1F, 0.1))}}}}));
  Bank override_bank = value_or_throw(
      fixture.engine.add_bank({.cues = {{"hit", {fixture.make_clip(make_constant(0.2F, 0.1))}}}}));
  EXPECT_NEAR(play_and_measure_level(), 0.2F, 1e-6F);
  override_bank = {};
  EXPECT_NEAR(play_and_measure_level(), 0.1F, 1e-6F);
  base_bank = {};
  EXPECT_EQ(play_and_measure_level(), 0.0F);
  EXPECT_EQ(fixture.engine.stats().clip_bytes, 0U);
}

TEST(Bank, ReloadPreservesPlaybackAndFailedReloadKeepsDefinitions) {
  OfflineFixture fixture;
  const Samples source_samples = make_noise(2);
  const std::string file = fixture.write_wav_file(source_samples).string();
  const auto write_bank_file = [&](const std::string& extra_toml) {
    fixture.asset_directory.write_file(
        "banks/level.toml",
        "[bus.weather]\n[cue.wind]\nfiles = '../" + file + "'\nbus = 'weather'\n" + extra_toml);
  };
  write_bank_file("");
  const Bank bank = value_or_throw(fixture.engine.load_bank("banks/level.toml"));
  fixture.world.play_cue("wind");
  fixture.run_for(0.3);
  EXPECT_FALSE(value_or_throw(bank.reload()));
  write_bank_file("gain_db = -20\n");
  EXPECT_TRUE(value_or_throw(bank.reload()));
  fixture.run_for(0.3);
  write_bank_file("gian_db = 0\n");
  EXPECT_THAT(bank.reload().error().message,
              testing::AllOf(HasSubstr("level.toml:5"), HasSubstr("gain_db")));
  fixture.run_for(0.3);
  EXPECT_LT(measure_max_difference(fixture.get_left_channel(), source_samples, half_power_gain),
            1e-6F);
  fixture.world.play_cue("wind");
  EXPECT_NEAR(fixture.world.snapshot().voices.at(1).gain, 0.1F, 1e-6F);
  EXPECT_THAT(fixture.engine.load_bank("absent.toml").error().message, HasSubstr("absent.toml"));
}

TEST(Bank, ReloadAppliesChangedMusicFilesAndTrackOrder) {
  OfflineFixture fixture;
  const std::filesystem::path file = fixture.write_wav_file(make_100hz_sine(1));
  const auto format_track_toml = [&](const std::string& name) {
    return "[music." + name + "]\nfile = '" + file.string() + "'\nintensity = [0, 1]\n";
  };
  fixture.asset_directory.write_file("music.toml", format_track_toml("a"));
  const Bank bank = value_or_throw(fixture.engine.load_bank("music.toml"));
  EXPECT_FALSE(value_or_throw(bank.reload()));
  value_or_throw(write_wav(fixture.asset_directory.get_path() / file, make_100hz_sine(2), 1,
                           test_sample_rate));
  EXPECT_TRUE(value_or_throw(bank.reload()));
  EXPECT_EQ(bank.definition().music.at(0).sound.frames(), 2 * test_sample_rate);
  fixture.asset_directory.write_file("music.toml", format_track_toml("b") + format_track_toml("a"));
  EXPECT_TRUE(value_or_throw(bank.reload()));
  fixture.world.music().set_intensity(0.5F);
  EXPECT_EQ(fixture.world.music().track(), "b");
}

TEST(Bank, RemainsValidAfterEngineIsDestroyed) {
  const Bank bank = StepCueFixture{{}}.bank;
  EXPECT_EQ(bank.definition().cues.size(), 1U);
  EXPECT_FALSE(value_or_throw(bank.reload()));
}

}  // namespace
}  // namespace fermata::test
