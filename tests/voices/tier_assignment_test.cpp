#include <cmath>
#include <random>

#include "engine/src/base/random.hpp"
#include "tests/support/load_mode_suite.hpp"
#include "tests/voices/submix_fixture.hpp"

namespace fermata::test {
namespace {

constexpr glm::vec3 left_position{-1, 0, 0};

void play_silent_voices(EngineFixture& fixture, int voice_count, PlayOptions options = {}) {
  const Sound silence = fixture.make_clip(make_constant(0, 0.1));
  options.loop = true;
  options.position = left_position;
  for (int i = 0; i < voice_count; ++i) {
    fixture.world.play(silence, options);
  }
}

TEST(TierAssignment, VoiceLevelAndCursorAreStableUnderChurnAtAnyRenderSize) {
  for (std::uint32_t seed = 1; seed <= 6; ++seed) {
    std::mt19937 random_engine{seed};
    OfflineFixture fixture{{.max_sources = 3 + static_cast<int>(seed % 3)}};
    const Sound silence = fixture.make_clip(make_constant(0, 0.07));
    const VoiceId voice =
        fixture.world.play(fixture.make_clip(make_constant(0.5F, 30)), {.position = left_position});
    VoiceId non_spatial_voice;
    for (int frame = 0; frame < 400; ++frame) {
      if (random_engine() % 3 == 0) {
        fixture.world.play(
            silence, {.gain = random_engine() % 2 == 0 ? 8.0F : 0.1F, .position = left_position});
      }
      if (random_engine() % 8 == 0) {
        fixture.world.stop(non_spatial_voice);
        non_spatial_voice = fixture.world.play(silence);
      }
      fixture.update_engine();
      fixture.render_frames(1 + random_engine() % (random_engine() % 4 == 0 ? 20 : 1500));
    }
    fixture.update_engine();
    EXPECT_NEAR(fixture.world.cursor(voice).count(), fixture.engine.stats().time.count(), 0.001)
        << seed;
    EXPECT_GT(std::ranges::min(fixture.get_left_channel().subspan(100)), 0.45F) << seed;
    EXPECT_LT(measure_peak(fixture.get_left_channel()), 0.55F) << seed;
  }
}

TEST(TierAssignment, ManyVoicesInOneSceneDoNotAttenuateVoiceInAnother) {
  for (const int voice_count : {4, 9}) {
    OfflineFixture fixture{{.max_sources = 4}};
    fixture.world.play(fixture.make_clip(make_constant(0.5F, 2)), {.position = left_position});
    fixture.world = fixture.scenes.push({.keep = {{Bus::effects}}});
    play_silent_voices(fixture, voice_count, {.gain = 0.1F});
    fixture.run_for(0.1);
    play_silent_voices(fixture, voice_count, {.gain = 8});
    fixture.run_for(0.3);
    EXPECT_GT(std::ranges::min(fixture.get_left_channel().subspan(100)), 0.45F) << voice_count;
  }
}

TEST(TierAssignment, LongFadeInContinuesAfterMoveToSubmix) {
  OfflineFixture fixture{{.max_sources = 3}};
  const BlockingVoices blocking_voices{fixture, false};
  fixture.world.play(fixture.make_clip(make_constant(0.5F, 3)), {.position = left_position});
  fixture.run_for(0.1);
  fixture.scenes.push();
  fixture.run_for(0.1);
  fixture.scenes.pop({.fade_in = 1s});
  fixture.run_for(0.5);
  blocking_voices.set_loud(true);
  const Samples output = fixture.run_for(0.4).left;
  EXPECT_NEAR(std::ranges::min(output), 0.25F, 0.01F);
  EXPECT_NEAR(output.back(), 0.45F, 0.01F);
}

TEST(TierAssignment, MusicStaysRealWhileHigherPriorityVoicesFitInSubmix) {
  for (const int voice_count : {8, 20, 200}) {
    OfflineFixture fixture{{.max_sources = 8, .max_bed_voices = 16}};
    fixture.world.play(fixture.make_sound(LoadMode::stream, make_100hz_sine(1)), {.loop = true});
    fixture.run_for(0.1);
    play_silent_voices(fixture, voice_count, {.priority = 1});
    fixture.run_for(0.1);
    const StereoAudio output = fixture.run_for(0.3);
    if (voice_count < 200) {
      EXPECT_GT(measure_min_window_peak(fixture.get_left_channel(), 300), 0.35F) << voice_count;
      EXPECT_EQ(fixture.engine.stats().virtual_voices, 0U) << voice_count;
    } else {
      EXPECT_EQ(measure_peak(output.left), 0.0F);
    }
  }
}

TEST(TierAssignment, NonSpatialClipsUseSubmix) {
  OfflineFixture fixture{{.max_sources = 8}};
  play_silent_voices(fixture, 20, {.priority = 1});
  const Sound dc_clip = fixture.make_clip(make_constant(0.01F, 0.1));
  for (int i = 0; i < 20; ++i) {
    fixture.world.play(dc_clip, {.loop = true});
  }
  fixture.run_for(0.1);
  EXPECT_NEAR(fixture.run_for(0.1).left.back(), 20 * 0.01F * half_power_gain, 1e-4F);
}

/// Random stationary looping voices (2D and 3D, clips and streams) in up to three audible scenes,
/// with 1 to 8 sources.
class StaticSceneFixture {
 public:
  explicit StaticSceneFixture(std::uint64_t seed) : random_(seed) {
    std::vector<Scene> scenes{fixture_.world};
    for (std::size_t remaining_count = random_.next_index(3); remaining_count > 0;
         --remaining_count) {
      scenes.push_back(fixture_.scenes.push({.keep = {{Bus::master}}}));
    }
    const Sound sound = fixture_.make_clip(make_constant(0, 0.01));
    const Sound stream = fixture_.make_sound(LoadMode::stream, make_constant(0, 0.01));
    for (std::size_t voice_count = 2 + random_.next_index(16); voice_count > 0; --voice_count) {
      const std::size_t scene_index = random_.next_index(scenes.size());
      const bool is_spatial = random_.next_index(5) > 0;
      const PlayOptions options{
          .gain = random_.next_float(0.2F, 1),
          .loop = true,
          .priority = random_.next_index(8) == 0 ? 1 : 0,
          .position = is_spatial ? std::optional{left_position} : std::nullopt};
      voices_.push_back(
          scenes[scene_index].play(random_.next_index(4) == 0 ? stream : sound, options));
      if (random_.next_index(2) == 0) {
        fixture_.engine.update();
      }
    }
  }

  /// Runs one update, checks the voice limits and returns each voice's tier.
  std::vector<Tier> update_and_get_tiers() {
    fixture_.engine.update();
    std::vector<Tier> tiers;
    tiers.reserve(voices_.size());
    for (const VoiceId voice : voices_) {
      tiers.push_back(fixture_.world.explain(voice).tier);
    }
    EXPECT_LE(
        std::ranges::count(tiers, Tier::source) + (std::ranges::contains(tiers, Tier::bed) ? 1 : 0),
        source_count_);
    EXPECT_LE(std::ranges::count(tiers, Tier::bed), submix_voice_count_);
    EXPECT_GE(std::ssize(tiers) - std::ranges::count(tiers, Tier::none),
              std::min<std::ptrdiff_t>(std::ssize(tiers), source_count_));
    return tiers;
  }

 private:
  detail::Random random_;
  int source_count_ = 1 + static_cast<int>(random_.next_index(8));
  int submix_voice_count_ =
      random_.next_index(4) == 0 ? 512 : static_cast<int>(random_.next_index(7));
  OfflineFixture fixture_{{.max_sources = source_count_, .max_bed_voices = submix_voice_count_}};
  std::vector<VoiceId> voices_;
};

TEST(TierAssignment, ConvergesInStaticScenes) {
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    SCOPED_TRACE(seed);
    StaticSceneFixture scenes{seed};
    for (int frame = 0; frame < 6; ++frame) {
      scenes.update_and_get_tiers();
    }
    ASSERT_EQ(scenes.update_and_get_tiers(), scenes.update_and_get_tiers());
  }
}

TEST(TierAssignment, LoudVoiceGetsSourceWhenTwoScenesFillAllSlots) {
  OfflineFixture fixture;
  play_silent_voices(fixture, 50, {.gain = 0.3F});
  fixture.world = fixture.scenes.push({.keep = {{Bus::effects}}});
  play_silent_voices(fixture, 600, {.gain = 0.01F});
  const Sound sound = fixture.make_clip(make_constant(0, 1));
  for (const float gain : {1.0F, 0.5F}) {
    fixture.run_for(0.05);
    const VoiceId voice = fixture.world.play(sound, {.gain = gain, .position = left_position});
    fixture.engine.update();
    EXPECT_EQ(fixture.world.explain(voice).tier, Tier::source) << gain;
  }
}

TEST(TierAssignment, QuietMusicKeepsSourceWithFullSubmixAndLouderFilteredClips) {
  OfflineFixture fixture{{.max_sources = 4, .max_bed_voices = 8}};
  for (int scene_index = 0; scene_index < 3; ++scene_index) {
    fixture.world = fixture.scenes.push({.keep = {{Bus::master}}});
  }
  const VoiceId music_voice =
      fixture.world.play(fixture.make_clip(make_100hz_sine(1)), {.gain = 0.01F, .bus = Bus::music});
  fixture.world.bus(Bus::dialogue).set_low_pass(0.1F);
  play_silent_voices(fixture, 20);
  play_silent_voices(fixture, 20, {.bus = Bus::dialogue});
  fixture.run_for(0.1);
  EXPECT_EQ(fixture.world.explain(music_voice).tier, Tier::source);
}

TEST(TierAssignment, LowestRankedVoiceMovesToSubmixFirst) {
  OfflineFixture fixture;
  play_silent_voices(fixture, 20, {.priority = 5});
  fixture.world = fixture.scenes.push({.keep = {{Bus::effects}}});
  play_silent_voices(fixture, 11);
  const VoiceId quiet_voice = fixture.world.play(fixture.make_clip(make_100hz_sine(1)),
                                                 {.gain = 0.01F, .position = left_position});
  fixture.run_for(0.1);
  EXPECT_EQ(fixture.world.explain(quiet_voice).tier, Tier::bed);
  EXPECT_EQ(fixture.engine.stats().bed_voices, 1U);
}

TEST(TierAssignment, LongSubmixFadeOutDoesNotDelayNewSceneVoices) {
  OfflineFixture fixture{{.max_sources = 2}};
  play_silent_voices(fixture, 5);
  fixture.world.play(fixture.make_clip(make_100hz_sine(5)),
                     {.gain = 0.9F, .position = left_position});
  fixture.run_for(0.1);
  const Scene menu_scene = fixture.scenes.push({.fade_out = 3s});
  menu_scene.play(fixture.make_clip(make_constant(0, 5)));
  fixture.run_for(0.1);
  menu_scene.play(
      fixture.make_clip(interleave_channels({make_constant(0, 1), make_constant(0.5F, 1)}), 2));
  EXPECT_LT(find_signal_start(fixture.run_for(0.2).right, 0.1F), to_frame_count(0.05));
  EXPECT_LT(measure_max_step(fixture.get_left_channel()), click_threshold);
}

TEST(TierAssignment, SubmixCursorIsCorrectAfterPitchAndOutputChangeInOneFrame) {
  OfflineFixture fixture{{.max_sources = 3}};
  const BlockingVoices blocking_voices{fixture, true};
  const VoiceId voice =
      fixture.world.play(fixture.make_clip(make_100hz_sine(3)), {.position = left_position});
  fixture.run_for(1);
  fixture.world.set_pitch(voice, 2);
  fixture.engine.set_hrtf(Hrtf::on);
  fixture.run_for(0.25);
  fixture.update_engine();
  EXPECT_NEAR(fixture.world.cursor(voice).count(), 1.5, 0.002);
  EXPECT_GT(measure_peak(fixture.run_for(0.05).left), 0.1F);
}

TEST(TierAssignment, LowPassOnQuietBusDoesNotAffectOtherSubmixVoices) {
  OfflineFixture fixture{{.max_sources = 3}};
  fixture.world.bus(Bus::dialogue).set_gain(0.001F);
  fixture.world.bus(Bus::dialogue).set_low_pass(0.05F);
  play_silent_voices(fixture, 20, {.bus = Bus::dialogue});
  fixture.world.play(fixture.make_clip(make_sine(5000, 1)), {.position = left_position});
  fixture.run_for(0.2);
  EXPECT_NEAR(measure_amplitude(fixture.run_for(0.1).left, 5000), 0.5F, 0.01F);
}

TEST(TierAssignment, SubmixMatchesSourceLevelOnSurroundSpeakers) {
  const auto measure_level_db = [](Speakers speakers, Tier tier, const glm::vec3& position) {
    EngineFixture fixture{Engine::open_offline, {.max_sources = 3, .speakers = speakers}};
    const BlockingVoices blocking_voices{fixture, tier == Tier::bed};
    fixture.world.play(fixture.make_clip(make_noise(0.1)), {.position = position});
    fixture.update_engine();
    Samples output(std::size_t{24} * 1000);
    fixture.engine.render(output);
    return to_decibels(measure_rms(output));
  };
  std::vector<glm::vec3> positions{{0, 2, 0}, {1, 1, -1}, {0, 1, 2}, {0.1F, 0, 0}};
  for (const float angle : {0.0F, 0.26F, 0.52F, 1.05F, 1.57F, 2.1F, 2.6F, 3.14F}) {
    positions.emplace_back(2 * std::sin(angle), 0, -2 * std::cos(angle));
  }
  for (const Speakers speakers : {Speakers::five_one, Speakers::seven_one}) {
    for (const glm::vec3& position : positions) {
      EXPECT_NEAR(measure_level_db(speakers, Tier::bed, position),
                  measure_level_db(speakers, Tier::source, position), 1.5)
          << position.x << ", " << position.y << ", " << position.z;
    }
  }
}

TEST(TierAssignment, LoudestVoicesStayRealAsListenerAndEmittersMove) {
  std::mt19937 random_engine{7};
  const auto make_random_offset = [&](float max_magnitude) {
    return max_magnitude * (static_cast<float>(random_engine() % 20'001) / 10'000 - 1);
  };
  OfflineFixture fixture{{.max_sources = 4, .max_bed_voices = 12}};
  const Sound silence = fixture.make_clip(make_constant(0, 0.1));
  struct VoiceRecord {
    VoiceId voice;
    EmitterId emitter;
    glm::vec3 position;
    float gain;
  };
  std::vector<VoiceRecord> records(1500);
  const auto spawn_voice = [&](VoiceRecord& record) {
    record.position = {make_random_offset(400), 0, make_random_offset(400)};
    record.gain = 1.1F + make_random_offset(1);
    record.emitter = fixture.world.add_emitter(record.position);
    record.voice =
        fixture.world.play(silence, {.gain = record.gain, .loop = true, .emitter = record.emitter});
  };
  std::ranges::for_each(records, spawn_voice);
  glm::vec3 listener_position{0};
  for (int frame = 0; frame < 150; ++frame) {
    listener_position = frame % 40 == 0
                            ? glm::vec3{make_random_offset(200), 0, make_random_offset(200)}
                            : listener_position + glm::vec3{3, 0, 1};
    fixture.world.set_listener({.position = listener_position});
    VoiceRecord& respawned_record = records[random_engine() % records.size()];
    fixture.world.stop(respawned_record.voice);
    fixture.world.remove_emitter(respawned_record.emitter);
    spawn_voice(respawned_record);
    VoiceRecord& moved_record = records[random_engine() % records.size()];
    moved_record.position =
        listener_position + glm::vec3{make_random_offset(150), 0, make_random_offset(150)};
    fixture.world.move_emitter(moved_record.emitter, moved_record.position);
    fixture.run_for(0.005);

    const auto compute_attenuated_gain = [&](const VoiceRecord& record) {
      return record.gain / std::max(glm::distance(record.position, listener_position), 1.0F);
    };
    float min_real_gain = 9;
    float max_virtual_gain = 0;
    for (const VoiceRecord& record : records) {
      if (fixture.world.explain(record.voice).tier != Tier::none) {
        min_real_gain = std::min(min_real_gain, compute_attenuated_gain(record));
      } else if (glm::distance(record.position, listener_position) < 80) {
        max_virtual_gain = std::max(max_virtual_gain, compute_attenuated_gain(record));
      }
    }
    // A real voice stays real until another is 3 dB louder.
    ASSERT_LT(max_virtual_gain, 1.42F * min_real_gain) << frame;
  }
}

}  // namespace
}  // namespace fermata::test
