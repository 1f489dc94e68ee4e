#include <algorithm>
#include <limits>

#include "tests/support/load_mode_suite.hpp"

namespace fermata::test {
namespace {

FOR_CLIPS_AND_STREAMS(Buses);

/// All bus volumes are 1. Tones have an output amplitude of 0.1 at unity gain.
struct MixingFixture : OfflineFixture {
  explicit MixingFixture(const EngineOptions& options = {}) : OfflineFixture(options) {
    engine.set_volume(Bus::music, {1});
  }

  VoiceId play_tone(double frequency_hz, Bus bus, LoadMode load_mode = LoadMode::clip) {
    return scenes.top().play(
        make_sound(load_mode, make_sine(frequency_hz, 1, 0.1F / half_power_gain)),
        {.loop = true, .bus = bus});
  }

  /// Returns the gain of the tone at `frequency_hz`, measured after `settle_seconds`.
  float measure_gain(double frequency_hz, double settle_seconds = 0.06) {
    run_for(settle_seconds);
    return 10 * measure_amplitude(run_for(0.04).left, frequency_hz);
  }

  Bus get_bus(std::string_view name) const { return engine.find_bus(name).value_or(Bus::master); }
};

TEST_P(Buses, GainsMultiplyAlongBusHierarchy) {
  MixingFixture fixture;
  const Bank bank = value_or_throw(fixture.engine.add_bank(
      {.buses = {{.name = "guns", .parent = "weapons"}, {"weapons", "effects", 0.5F}}}));
  fixture.play_tone(500, fixture.get_bus("guns"), GetParam());
  fixture.play_tone(900, Bus::ui);
  fixture.world.bus(Bus::effects).set_gain(0.5F);
  fixture.world.bus(Bus::master).set_gain(0.8F);
  EXPECT_NEAR(fixture.measure_gain(500), 0.2F, 1e-3F);
  EXPECT_NEAR(fixture.measure_gain(900), 0.8F, 1e-3F);
  EXPECT_EQ(fixture.world.bus(Bus::effects).gain(), 0.5F);
}

TEST(Bus, GainFadeIsLinearWithoutUpdatesAndFreezesOnPause) {
  MixingFixture fixture;
  fixture.world.play(fixture.make_clip(make_constant(0.5F / half_power_gain, 3)));
  fixture.run_for(0.1);
  fixture.world.bus(Bus::master).set_gain(0, 1s);
  fixture.update_engine();
  fixture.render_frames(to_frame_count(0.4));
  fixture.scenes.push();
  fixture.run_for(1);
  fixture.scenes.pop();
  fixture.run_for(0.7);
  Samples expected_fade = make_ramp(1);
  std::ranges::transform(expected_fade, expected_fade.begin(),
                         [](float ramp_value) { return 0.5F - ramp_value; });
  EXPECT_LT(
      measure_max_difference(slice_by_time(fixture.get_left_channel(), 0.1, 0.5), expected_fade),
      1e-4F);
  EXPECT_LT(measure_max_difference(slice_by_time(fixture.get_left_channel(), 1.58, 2.1),
                                   slice_by_time(expected_fade, 0.48, 1)),
            1e-4F);
}

TEST_P(Buses, MutedVoicesAdvanceAndPausedVoicesDoNot) {
  MixingFixture fixture;
  const VoiceId muted_voice = fixture.play_tone(100, Bus::effects, GetParam());
  const VoiceId paused_voice = fixture.play_tone(100, Bus::ambience, GetParam());
  fixture.run_for(0.1025);
  fixture.world.bus(Bus::effects).set_muted(true);
  fixture.world.bus(Bus::ambience).set_paused(true);
  EXPECT_EQ(fixture.measure_gain(100, 0.26), 0.0F);
  EXPECT_EQ(fixture.engine.stats().sources_in_use, 0U);
  EXPECT_NEAR(fixture.world.cursor(muted_voice).count(), 0.4025, 1e-9);
  EXPECT_NEAR(fixture.world.cursor(paused_voice).count(), 0.1025, 1e-9);
  EXPECT_EQ(fixture.world.state(paused_voice), VoiceState::playing);
  fixture.world.bus(Bus::effects).set_muted(false);
  fixture.world.bus(Bus::ambience).set_paused(false);
  EXPECT_NEAR(fixture.measure_gain(100), 2, 0.01F);
  EXPECT_LT(fixture.rendered_audio.measure_max_step(), click_threshold / 4);
}

TEST_P(Buses, LowPassAttenuatesOnlyHighFrequenciesWithoutClick) {
  MixingFixture fixture;
  fixture.world.play(
      fixture.make_sound(GetParam(),
                         interleave_channels({make_100hz_sine(1), make_sine(8000, 1, 0.1F)}), 2),
      {.loop = true});
  fixture.run_for(0.1025);
  fixture.world.bus(Bus::effects).set_low_pass(0.05F);
  const StereoAudio filtered_audio = fixture.run_for(0.5);
  EXPECT_NEAR(measure_amplitude(slice_by_time(filtered_audio.left, 0.3, 0.5), 100), 0.5F, 0.01F);
  EXPECT_LT(measure_amplitude(slice_by_time(filtered_audio.right, 0.3, 0.5), 8000), 0.006F);
  fixture.world.bus(Bus::effects).set_low_pass(1);
  EXPECT_NEAR(measure_amplitude(slice_by_time(fixture.run_for(0.5).right, 0.3, 0.5), 8000), 0.1F,
              0.001F);
  EXPECT_LT(measure_max_step(fixture.get_left_channel()), click_threshold / 2);
}

TEST(Bus, VoiceLimitKeepsLoudestVoiceAndIgnoresOtherBuses) {
  MixingFixture fixture;
  const Bank bank = value_or_throw(fixture.engine.add_bank(
      {.buses = {{.name = "ambience", .max_voices = 1}, {"birds", "ambience"}}}));
  const VoiceId loud_voice = fixture.play_tone(500, fixture.get_bus("birds"));
  fixture.world.set_gain(fixture.play_tone(900, Bus::ambience), 0.5F);
  fixture.play_tone(1300, Bus::effects);
  EXPECT_NEAR(fixture.measure_gain(500), 1, 1e-3F);
  EXPECT_LT(fixture.measure_gain(900), 1e-3F);
  EXPECT_NEAR(fixture.measure_gain(1300), 1, 1e-3F);
  fixture.world.stop(loud_voice);
  EXPECT_NEAR(fixture.measure_gain(900), 0.5F, 1e-3F);
}

TEST(Bus, DuckingFollowsAttackAndReleaseTimes) {
  MixingFixture fixture;
  const Bank bank = value_or_throw(fixture.engine.add_bank(
      {.buses = {{.name = "music", .duck = Duck{{"dialogue"}, -20, 200ms, 600ms}}}}));
  fixture.play_tone(500, Bus::music);
  fixture.world.play(fixture.make_clip(make_100hz_sine(9)),
                     {.position = glm::vec3{500, 0, 0}, .bus = Bus::dialogue});
  EXPECT_NEAR(fixture.measure_gain(500), 1, 1e-3F);
  const VoiceId dialogue_voice = fixture.play_tone(900, Bus::dialogue);
  EXPECT_NEAR(fixture.measure_gain(500, 0.08), 0.55F, 0.01F);
  EXPECT_NEAR(fixture.measure_gain(500, 0.2), 0.1F, 1e-3F);
  fixture.world.stop(dialogue_voice);
  EXPECT_NEAR(fixture.measure_gain(500, 0.28), 0.55F, 0.01F);
  EXPECT_NEAR(fixture.measure_gain(500, 0.3), 1, 1e-3F);
}

TEST(Bus, DuckingIsTriggeredByChildBusesAndOtherScenesButNotMutedBuses) {
  MixingFixture fixture;
  const Bank bank = value_or_throw(fixture.engine.add_bank(
      {.buses = {{.name = "music", .duck = Duck{{"dialogue"}, -20, 50ms, 50ms}},
                 {"radio", "dialogue"}},
       .music = {{"theme", fixture.make_clip(make_sine(500, 1, 0.1F / half_power_gain)), true}}}));
  fixture.world.music().play("theme", {.fade = 0s});
  fixture.play_tone(900, fixture.get_bus("radio"));
  EXPECT_NEAR(fixture.measure_gain(500, 0.2), 0.1F, 1e-3F);
  fixture.world.bus(Bus::dialogue).set_muted(true);
  EXPECT_NEAR(fixture.measure_gain(500, 0.2), 1, 1e-3F);
  fixture.scenes.push({.keep = {{Bus::music}}});
  fixture.play_tone(900, Bus::dialogue);
  EXPECT_NEAR(fixture.measure_gain(500, 0.2), 0.1F, 1e-3F);
  fixture.scenes.pop();
  EXPECT_NEAR(fixture.measure_gain(500, 0.2), 1, 1e-3F);
}

TEST(Bus, NamedMixesFadeInAndOutPerScene) {
  MixingFixture fixture;
  const Bank bank = value_or_throw(fixture.engine.add_bank(
      {.mixes = {{"underwater", {{"effects", 0.2F, 0.1F}}}, {"dazed", {{"master", 0.5F}}}}}));
  fixture.play_tone(200, Bus::effects);
  fixture.play_tone(8000, Bus::effects);
  fixture.run_for(0.1);
  EXPECT_TRUE(fixture.world.enter_mix("underwater", 400ms));
  EXPECT_NEAR(fixture.measure_gain(200, 0.18), 0.6F, 0.01F);
  EXPECT_TRUE(fixture.world.enter_mix("dazed", 0s));
  EXPECT_NEAR(fixture.measure_gain(200, 0.4), 0.1F, 0.002F);
  EXPECT_LT(fixture.measure_gain(8000), 0.01F);
  fixture.scenes.push();
  fixture.play_tone(900, Bus::effects);
  EXPECT_NEAR(fixture.measure_gain(900), 1, 1e-3F);
  fixture.scenes.pop();
  EXPECT_TRUE(fixture.world.leave_mix("underwater"));
  EXPECT_NEAR(fixture.measure_gain(8000, 0.7), 0.5F, 0.005F);
  EXPECT_FALSE(fixture.world.enter_mix("underwatre"));
  EXPECT_EQ(fixture.count_log_lines("underwatre"), 1U);
}

TEST_P(Buses, PushKeepsBusPlayingWithGainAndLowPass) {
  MixingFixture fixture;
  const VoiceId music_voice = fixture.play_tone(200, Bus::music, GetParam());
  fixture.play_tone(8000, Bus::music);
  const VoiceId effect_voice = fixture.play_tone(900, Bus::effects);
  fixture.run_for(0.1);
  const PushOptions menu{.keep = {{Bus::music, 0.5F, 0.1F}}};
  fixture.scenes.push(menu);
  EXPECT_NEAR(fixture.measure_gain(200, 0.26), 0.5F, 0.005F);
  EXPECT_LT(fixture.measure_gain(8000), 0.05F);
  EXPECT_LT(fixture.measure_gain(900), 1e-3F);
  EXPECT_NEAR(fixture.world.cursor(music_voice).count(), 0.6, 1e-9);
  EXPECT_NEAR(fixture.world.cursor(effect_voice).count(), 0.1, 1e-9);
  fixture.scenes.push(menu);
  fixture.engine.set_volume(Bus::master, {0.5F});
  EXPECT_NEAR(fixture.measure_gain(200), 0.05F, 0.001F);
  fixture.scenes.push();
  EXPECT_EQ(fixture.measure_gain(200), 0.0F);
  fixture.scenes.pop_all();
  EXPECT_EQ(fixture.scenes.top(), fixture.world);
  EXPECT_NEAR(fixture.measure_gain(8000), 0.1F, 0.001F);
}

TEST_P(Buses, PushAndPopApplyFadeTimesAndResumeAtPausePosition) {
  MixingFixture fixture;
  const Samples source_samples = make_noise(4);
  fixture.world.play(fixture.make_sound(
      GetParam(), interleave_channels({source_samples, make_constant(0, 4)}), 2));
  fixture.run_for(0.2);
  const Scene menu = fixture.scenes.push({.fade_out = 1500ms});
  menu.play(
      fixture.make_clip(interleave_channels({make_constant(0, 1), make_constant(0.5F, 1)}), 2),
      {.loop = true});
  fixture.run_for(1.8);
  fixture.scenes.pop({.fade_out = 800ms, .fade_in = 400ms});
  fixture.run_for(1);
  const auto measure_gain_at = [&](double output_seconds, double source_seconds) {
    return fixture.get_left_channel()[to_frame_count(output_seconds)] /
           source_samples[to_frame_count(source_seconds)];
  };
  EXPECT_NEAR(measure_gain_at(1.4, 1.4), 0.2F, 1e-3F);
  EXPECT_NEAR(measure_gain_at(2.1, 0.3), 0.25F, 1e-3F);
  EXPECT_NEAR(fixture.get_right_channel()[to_frame_count(2.6)], 0.125F, 1e-3F);
  EXPECT_LT(measure_max_difference(slice_by_time(fixture.get_left_channel(), 2.4, 2.9),
                                   slice_by_time(source_samples, 0.6, 2)),
            1e-6F);
  EXPECT_EQ(fixture.engine.stats().sources_in_use, 1U);
}

TEST(Bus, EngineSuspensionNeedsNoUpdateAndIsIndependentOfSceneStack) {
  MixingFixture fixture;
  fixture.play_tone(500, Bus::effects);
  fixture.scenes.push();
  const VoiceId ui_voice = fixture.play_tone(900, Bus::ui);
  fixture.run_for(0.1);
  fixture.engine.set_suspended(true);
  EXPECT_EQ(measure_peak(slice_by_time(fixture.render_frames(test_sample_rate).left, 0.08, 1)),
            0.0F);
  fixture.engine.set_suspended(false);
  EXPECT_NEAR(fixture.world.cursor(ui_voice).count(), 0.1, 1e-9);
  EXPECT_NEAR(fixture.measure_gain(900), 1, 1e-3F);
  EXPECT_LT(fixture.measure_gain(500), 1e-3F);
}

TEST(Bus, StopAllFadesOutBusAndDescendants) {
  MixingFixture fixture;
  const Bank bank = value_or_throw(fixture.engine.add_bank({.buses = {{"guns", "effects"}}}));
  const VoiceId gun_voice = fixture.play_tone(500, fixture.get_bus("guns"));
  const VoiceId ui_voice = fixture.play_tone(900, Bus::ui);
  fixture.run_for(0.1);
  fixture.world.bus(Bus::effects).stop_all(200ms);
  EXPECT_NEAR(fixture.measure_gain(500, 0.08), 0.5F, 0.01F);
  EXPECT_NEAR(fixture.measure_gain(900, 0.1), 1, 1e-3F);
  EXPECT_EQ(fixture.find_finish_reason(gun_voice), FinishReason::stopped);
  fixture.world.stop_all();
  EXPECT_EQ(fixture.world.state(ui_voice), VoiceState::finished);
}

TEST(BusVolume, Spans40DecibelsAndPersistsAcrossPopAndMute) {
  MixingFixture fixture;
  EXPECT_EQ(OfflineFixture{}.engine.volume(Bus::music), Volume{0.7F});
  EXPECT_EQ(fixture.engine.volume(Bus::effects), Volume{1});
  fixture.play_tone(500, Bus::effects);
  fixture.run_for(0.1);
  fixture.scenes.push();
  fixture.engine.set_volume(Bus::effects, {0.5F});
  fixture.run_for(0.1);
  fixture.scenes.pop();
  EXPECT_NEAR(fixture.measure_gain(500), 0.1F, 1e-4F);
  fixture.engine.set_volume(Bus::effects, {0.5F, true});
  EXPECT_EQ(fixture.measure_gain(500), 0.0F);
  fixture.engine.set_volume(Bus::effects, {std::numeric_limits<float>::quiet_NaN(), false});
  EXPECT_NEAR(fixture.measure_gain(500), 0.1F, 1e-4F);
  fixture.engine.set_volume(Bus::effects, {7});
  EXPECT_NEAR(fixture.measure_gain(500), 1, 1e-3F);
  fixture.engine.set_volume(Bus::effects, {0});
  EXPECT_EQ(fixture.measure_gain(500), 0.0F);
}

TEST(BusVolume, SavedVolumeAppliesToBusLoadedLaterInNextSession) {
  const BankDefinition bank_definition{.buses = {{"birds", "ambience"}}};
  MixingFixture first_session;
  const Bank first_bank = value_or_throw(first_session.engine.add_bank(bank_definition));
  const std::filesystem::path settings_path =
      first_session.asset_directory.get_path() / "audio.toml";
  first_session.engine.set_volume(first_session.get_bus("birds"), {0.5F});
  first_session.engine.set_volume(Bus::ui, {0.5F, true});
  EXPECT_TRUE(value_or_throw(save_settings(first_session.engine.settings(), settings_path)));

  MixingFixture fixture;
  fixture.engine.set_settings(value_or_throw(load_settings(settings_path)).settings);
  const Bank bank = value_or_throw(fixture.engine.add_bank(bank_definition));
  fixture.play_tone(500, fixture.get_bus("birds"));
  fixture.play_tone(900, Bus::ui);
  EXPECT_NEAR(fixture.measure_gain(500), 0.1F, 1e-4F);
  EXPECT_LT(fixture.measure_gain(900), 1e-4F);
  EXPECT_EQ(fixture.engine.volume(Bus::ui), (Volume{0.5F, true}));
  EXPECT_FALSE(value_or_throw(save_settings(fixture.engine.settings(), settings_path)));
}

}  // namespace
}  // namespace fermata::test
