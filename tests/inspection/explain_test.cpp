#include <gmock/gmock.h>

#include <cstdlib>
#include <functional>
#include <iostream>

#include "tests/support/heap_statistics.hpp"
#include "tests/support/load_mode_suite.hpp"

namespace fermata::test {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

FOR_CLIPS_AND_STREAMS(ExplainedGains);

/// Defines a bus "guns" under "effects", which ducks under "dialogue", and mixes "soft" and "deaf".
struct ExplanationFixture : OfflineFixture {
  explicit ExplanationFixture(const EngineOptions& options = {}) : OfflineFixture(options) {}

  VoiceId play_loop(PlayOptions options = {}) {
    options.loop = true;
    return world.play(tone, options);
  }

  Explanation explain_after(double seconds, VoiceId voice) {
    run_for(seconds);
    return scenes.top().explain(voice);
  }

  Sound tone = make_clip(make_sine(100, 1));
  Bank bank = value_or_throw(engine.add_bank(
      {.buses = {{.name = "guns", .parent = "effects", .gain = 0.8F, .max_voices = 2},
                 {.name = "effects", .duck = Duck{{"dialogue"}, -6, 0.01s}}},
       .mixes = {{"soft", {{"master", 0.9F}}}, {"deaf", {{"effects", 0.0F}}}},
       .cues = {{.name = "step", .sounds = {tone}, .cooldown = 1s}}}));
  Bus guns_bus = engine.find_bus("guns").value_or(Bus::master);
};

TEST_P(ExplainedGains, GainProductEqualsTheRenderedLevel) {
  // Occlusion has a high-frequency gain of 1, so that only broadband gains affect the tone.
  ExplanationFixture game{{.occlusion = {0.25F, 1.0F}}};
  const EmitterId emitter = game.world.add_emitter({0, 0, -1});
  const VoiceId voice = game.world.play(game.make_sound(GetParam(), make_sine(100, 1)),
                                        {.loop = true,
                                         .emitter = emitter,
                                         .bus = game.guns_bus,
                                         .acoustics = {.cone = {30, 60, 0.75F}}});
  game.run_for(0.1);
  const float unity_gain_amplitude = measure_amplitude(game.run_for(0.1).left, 100) / 0.8F;

  game.world.set_gain(voice, 1.5F);
  game.world.stop(voice, 100s);
  game.world.bus(Bus::effects).set_gain(0.5F);
  game.world.enter_mix("soft", 0s);
  game.world.play(game.make_clip(make_sine(3000, 1, 0.01F)), {.loop = true, .bus = Bus::dialogue});
  game.engine.set_volume(Bus::master, {0.9F});
  game.world.move_emitter(emitter, {0, 0, -2});
  game.world.set_direction(emitter, {0, 0, -1});
  game.world.set_occlusion(emitter, 0.5F);
  game.scenes.push({.keep = {{Bus::master, 0.7F}}});
  game.run_for(1.9);
  const float rendered_gain = measure_amplitude(game.run_for(0.1).left, 100) / unity_gain_amplitude;

  const Explanation explanation = game.scenes.top().explain(voice);
  EXPECT_EQ(explanation.tier, Tier::source);
  EXPECT_EQ(explanation.distance, 2.0F);
  EXPECT_NEAR(explanation.gains.product(), rendered_gain, 0.003F * rendered_gain);
  EXPECT_EQ(to_string(explanation),
            "source, -33.2 dB at 2.0 m: occluded (voice 3.5 dB, fade -0.2 dB, bus -8.0 dB, "
            "mix -0.9 dB, duck -6.0 dB, player -4.0 dB, push -3.1 dB, distance -6.0 dB, "
            "cone -2.5 dB, occlusion -6.0 dB)");
}

TEST(Explain, ReportsGainsDuringFades) {
  ExplanationFixture game;
  const VoiceId voice =
      game.world.play(game.make_clip(make_constant(0.5F / half_power_gain, 2)), {.fade_in = 1s});
  game.world.bus(Bus::master).set_gain(0, 2s);
  const float last_sample = game.run_for(0.5).left.back();
  const Gains gains = game.world.explain(voice).gains;
  EXPECT_NEAR(gains.fade, 0.5F, 1e-3F);
  EXPECT_NEAR(gains.buses.bus, 0.75F, 1e-3F);
  EXPECT_NEAR(0.5F * gains.product(), last_sample, 2e-3F);
}

/// An action that silences a voice on the bus "guns", and the expected `reason` and `bus`.
struct SilenceCase {
  SilenceReason reason;
  std::string bus;
  std::function<void(ExplanationFixture&, VoiceId)> apply;
};

TEST(Explain, ReportsEachSilenceReason) {
  using Fixture = ExplanationFixture;
  const std::vector<SilenceCase> silence_cases{
      {SilenceReason::finished, "", [](Fixture& game, VoiceId id) { game.world.stop(id); }},
      {SilenceReason::engine_suspended, "",
       [](Fixture& game, VoiceId) { game.engine.set_suspended(true); }},
      {SilenceReason::scene_suspended, "", [](Fixture& game, VoiceId) { game.scenes.push(); }},
      {SilenceReason::bus_paused, "effects",
       [](Fixture& game, VoiceId) { game.world.bus(Bus::effects).set_paused(true); }},
      {SilenceReason::paused, "", [](Fixture& game, VoiceId id) { game.world.pause(id); }},
      {SilenceReason::low_gain, "", [](Fixture& game, VoiceId id) { game.world.set_gain(id, 0); }},
      {SilenceReason::bus_muted, "master",
       [](Fixture& game, VoiceId) { game.world.bus(Bus::master).set_muted(true); }},
      {SilenceReason::not_soloed, "",
       [](Fixture& game, VoiceId) { game.world.bus(Bus::ui).set_soloed(true); }},
      {SilenceReason::low_bus_gain, "effects",
       [](Fixture& game, VoiceId) { game.world.bus(Bus::effects).set_gain(0); }},
      {SilenceReason::lowered_by_mix, "effects",
       [](Fixture& game, VoiceId) { game.world.enter_mix("deaf", 0s); }},
      {SilenceReason::player_volume, "effects",
       [](Fixture& game, VoiceId) { game.engine.set_volume(Bus::effects, {.muted = true}); }},
      {SilenceReason::lowered_by_push, "",
       [](Fixture& game, VoiceId) { game.scenes.push({.keep = {{Bus::effects, 0.0F}}}); }},
      {SilenceReason::out_of_range, "",
       [](Fixture& game, VoiceId id) { game.world.set_position(id, {100, 0, 0}); }}};
  for (const SilenceCase& silence_case : silence_cases) {
    SCOPED_TRACE(to_string(silence_case.reason));
    ExplanationFixture game;
    const VoiceId voice = game.play_loop({.bus = game.guns_bus});
    ASSERT_EQ(game.explain_after(0.05, voice).reason, SilenceReason::heard);
    silence_case.apply(game, voice);
    const Explanation explanation = game.explain_after(0.1, voice);
    EXPECT_EQ(explanation.reason, silence_case.reason) << to_string(explanation);
    EXPECT_EQ(explanation.bus, silence_case.bus);
    EXPECT_EQ(explanation.tier, Tier::none);
    EXPECT_LT(measure_peak(game.run_for(0.05).left), 1e-5F);
  }
}

TEST(Explain, ReportsWhyANewVoiceHasNotStarted) {
  ExplanationFixture game;
  EXPECT_EQ(game.world.explain(game.world.play({})).reason, SilenceReason::never_played);
  EXPECT_EQ(game.world.explain(game.play_loop()).reason, SilenceReason::not_updated);
  const VoiceId delayed_voice = game.play_loop({.delay = 0.2s});
  EXPECT_EQ(game.explain_after(0.15, delayed_voice).reason, SilenceReason::delayed);
  EXPECT_EQ(game.world.explain(game.play_loop()).reason, SilenceReason::not_updated);
  EXPECT_EQ(game.explain_after(0.1, delayed_voice).reason, SilenceReason::heard);
  EXPECT_EQ(game.explain_after(0.05, game.play_loop({.fade_in = 60s})).reason,
            SilenceReason::fading);
  EXPECT_EQ(to_string(Scene{}.explain(delayed_voice)), "finished");
}

TEST(Explain, ReportsTheCauseOfAttenuation) {
  ExplanationFixture game;
  const EmitterId emitter = game.world.add_emitter({0, 0, -1});
  game.world.set_direction(emitter, {0, 0, -1});
  const VoiceId directional_voice =
      game.play_loop({.emitter = emitter, .acoustics = {.cone = {30, 60, 0.001F}}});
  const VoiceId distant_voice =
      game.play_loop({.position = glm::vec3{200, 0, 0}, .max_distance = 500});
  const VoiceId near_voice = game.play_loop({.position = glm::vec3{2, 0, 0}, .bus = game.guns_bus});
  EXPECT_EQ(game.explain_after(0.05, directional_voice).reason, SilenceReason::facing_away);
  EXPECT_EQ(game.world.explain(distant_voice).reason, SilenceReason::distant);

  const VoiceId speech = game.play_loop({.bus = Bus::dialogue});
  EXPECT_EQ(to_string(game.explain_after(0.1, near_voice)),
            "source, -14.0 dB at 2.0 m: ducked [effects] "
            "(bus -1.9 dB, duck -6.0 dB, distance -6.0 dB)");
  game.world.stop(speech);
  game.world.set_occlusion_query([](const OcclusionRay&) { return 1.0F; });
  const Explanation occluded_explanation = game.explain_after(0.8, near_voice);
  EXPECT_EQ(occluded_explanation.reason, SilenceReason::occluded);
  EXPECT_NEAR(occluded_explanation.gains.occlusion, 0.3F, 1e-5F);
  EXPECT_NEAR(occluded_explanation.low_pass, 0.1F, 1e-5F);
}

TEST(Explain, ReportsTiersAndOutrankedVoices) {
  ExplanationFixture game{{.max_sources = 2, .max_bed_voices = 1}};
  std::vector<VoiceId> voices;
  for (const float metres : {1.0F, 3.0F, 9.0F}) {
    voices.push_back(game.play_loop({.position = glm::vec3{metres, 0, 0}}));
  }
  EXPECT_EQ(game.explain_after(0.1, voices[0]).tier, Tier::source);
  EXPECT_EQ(game.world.explain(voices[1]).tier, Tier::bed);
  EXPECT_EQ(to_string(game.world.explain(voices[2])),
            "virtual, -19.1 dB at 9.0 m: outranked (distance -19.1 dB)");
}

TEST(Explain, DoesNotReportOutrankedWhileSourcesAreFree) {
  ExplanationFixture game;
  game.play_loop({.bus = game.guns_bus});
  game.play_loop({.bus = game.guns_bus});
  const Explanation third_explanation =
      game.explain_after(0.05, game.play_loop({.gain = 0.1F, .bus = game.guns_bus}));
  EXPECT_EQ(third_explanation.reason, SilenceReason::bus_full);
  EXPECT_EQ(third_explanation.bus, "guns");

  const VoiceId distant_voice = game.play_loop({.position = glm::vec3{200, 0, 0}});
  game.run_for(0.05);
  game.world.set_position(distant_voice, {1, 0, 0});
  EXPECT_EQ(game.world.explain(distant_voice).reason, SilenceReason::not_updated);
}

TEST(Explain, ReportsAMissingDevice) {
  EngineFixture game{Engine::open, {}};
  const VoiceId voice = game.world.play(game.make_clip(make_100hz_sine(1)), {.loop = true});
  game.update_engine();
  EXPECT_EQ(to_string(game.world.explain(voice)), "source, 0.0 dB: no sound device");
}

TEST(Solo, KeepsOnlyTheBusAndItsChildrenAudibleWithoutAClick) {
  ExplanationFixture game;
  game.play_loop();
  game.world.play(game.make_clip(make_sine(200, 1, 0.1F)), {.loop = true, .bus = game.guns_bus});
  game.run_for(0.1025);
  const auto measure_levels = [&] {
    game.run_for(0.1025);
    const StereoAudio audio = game.run_for(0.1);
    return std::pair{measure_amplitude(audio.left, 100), measure_amplitude(audio.left, 200)};
  };
  const auto initial_levels = measure_levels();
  game.world.bus(game.guns_bus).set_soloed(true);
  const auto guns_solo_levels = measure_levels();
  EXPECT_LT(guns_solo_levels.first, 1e-4F);
  EXPECT_NEAR(guns_solo_levels.second, initial_levels.second, 1e-4F);
  game.world.bus(game.guns_bus).set_soloed(false);
  game.world.bus(Bus::effects).set_soloed(true);
  const auto effects_solo_levels = measure_levels();
  EXPECT_NEAR(effects_solo_levels.first, initial_levels.first, 1e-4F);
  EXPECT_NEAR(effects_solo_levels.second, initial_levels.second, 1e-4F);
  EXPECT_LT(game.rendered_audio.measure_max_step(), click_threshold);
}

TEST(SkippedPlays, AreCountedByNameAndReasonWithTheLatestFirst) {
  ExplanationFixture game;
  const EmitterId removed_emitter = game.world.add_emitter({0, 0, 0});
  game.world.remove_emitter(removed_emitter);
  game.world.play_cue("step");
  game.world.play_cue("setp");
  game.run_for(0.1);
  game.world.play(game.tone, {.emitter = removed_emitter});
  game.run_for(0.1);

  const std::size_t initial_allocation_count = get_thread_allocation_count();
  for (int repeat = 0; repeat < 1000; ++repeat) {
    game.world.play_cue("step");
  }
  EXPECT_EQ(get_thread_allocation_count(), initial_allocation_count);

  const std::vector<SkippedPlay> skipped = game.scenes.skipped_plays();
  ASSERT_THAT(skipped, ElementsAre(FieldsAre("step", Refusal::cooldown, 1000U, 0s),
                                   FieldsAre("sound1.wav", Refusal::stale_emitter, 1U, testing::_),
                                   FieldsAre("setp", Refusal::unknown_name, 1U, testing::_)));
  EXPECT_NEAR(skipped.back().age.count(), 0.2, 1e-6);
}

TEST(SkippedPlays, AreBoundedAndKeepTheSuffixOfALongName) {
  ExplanationFixture game;
  for (int number = 0; number < 2000; ++number) {
    game.world.play_cue("cue" + std::to_string(number));
  }
  game.run_for(0.05);
  const std::string suffix(62, 'x');
  game.world.play_cue("caf\xC3\xA9" + suffix);
  const std::vector<SkippedPlay> skipped = game.scenes.skipped_plays();
  EXPECT_EQ(skipped.size(), 128U);
  EXPECT_EQ(skipped.front().name, suffix);
}

TEST(Overview, ListsScenesBusesAndVoices) {
  ExplanationFixture game;
  const VoiceId gun_voice = game.play_loop({.position = glm::vec3{1, 2, 3}, .bus = game.guns_bus});
  game.play_loop({.position = glm::vec3{500, 0, 0}});
  game.world.enter_mix("soft", 0s);
  game.world.add_zone({});
  const Scene menu = game.scenes.push({.keep = {{Bus::effects}}});
  game.run_for(0.25);

  const Overview overview = game.scenes.overview();
  ASSERT_EQ(overview.scenes.size(), 2U);
  EXPECT_EQ(overview.scenes.back().scene, menu);
  EXPECT_TRUE(overview.scenes.back().voices.empty());
  const SceneOverview& world = overview.scenes.front();
  std::vector<std::string> buses;
  buses.reserve(world.buses.size());
  for (const BusOverview& bus : world.buses) {
    buses.push_back(std::string(static_cast<std::size_t>(bus.depth), '.') + bus.name + ' ' +
                    std::to_string(bus.heard) + '/' + std::to_string(bus.voices));
  }
  EXPECT_THAT(buses, ElementsAre("master 1/2", ".music 0/0", ".effects 1/2", "..guns 1/1",
                                 ".dialogue 0/0", ".ambience 0/0", ".ui 0/0"));
  EXPECT_FLOAT_EQ(world.buses[3].gains.product(), 0.72F);
  EXPECT_THAT(world.mixes, ElementsAre("soft"));
  EXPECT_EQ(world.zones.size(), 1U);
  ASSERT_EQ(world.voices.size(), 2U);
  EXPECT_EQ(world.voices[0].id, gun_voice);
  EXPECT_EQ(world.voices[0].position, glm::vec3(1, 2, 3));
  EXPECT_NEAR(world.voices[0].cursor.count(), 0.25, 1e-3);
  EXPECT_EQ(world.voices[1].explanation.reason, SilenceReason::out_of_range);
}

TEST(Overview, ReportsStreamBufferFillAndUnderrun) {
  ExplanationFixture game;
  PushStream push_stream = value_or_throw(game.engine.open_push_stream({.lead = 0.2s}));
  const VoiceId voice = game.world.play(push_stream.sound());
  game.world.play(game.make_sound(LoadMode::stream, make_100hz_sine(3)));
  const auto get_stream_fill = [&](std::size_t index) {
    const StreamFill invalid_fill{-1s, -1};
    return game.scenes.overview().scenes[0].voices.at(index).stream.value_or(invalid_fill);
  };
  EXPECT_EQ(game.explain_after(0.05, voice).reason, SilenceReason::buffering);
  ASSERT_EQ(push_stream.write(make_100hz_sine(0.2)), to_frame_count(0.2));
  EXPECT_EQ(game.explain_after(0.1, voice).reason, SilenceReason::heard);
  EXPECT_NEAR(get_stream_fill(0).buffered.count(), 0.1, 0.003);
  // The stream's capacity is its lead plus one block.
  EXPECT_NEAR(get_stream_fill(0).share, 0.45F, 0.05F);
  EXPECT_GT(get_stream_fill(1).share, 0.8F);
  EXPECT_EQ(game.explain_after(0.2, voice).reason, SilenceReason::buffering);
  EXPECT_EQ(get_stream_fill(0).share, 0.0F);
}

}  // namespace
}  // namespace fermata::test
