#include "tests/soak/soak.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <thread>

#include "tests/live/live_fixture.hpp"
#include "tests/support/audio_setup.hpp"
#include "tests/support/heap_statistics.hpp"
#include "tests/support/memory_file_system.hpp"

namespace fermata::test {
namespace {

using namespace std::chrono_literals;

soak::SoakStatistics run_soak_seeds(soak::SoakMode mode, std::uint64_t seed_count, int round_count,
                                    double seconds) {
  soak::SoakStatistics statistics;
  for (std::uint64_t seed = 1; seed <= seed_count; ++seed) {
    SCOPED_TRACE(seed);
    soak::SoakRunner runner{mode, seed, statistics};
    EXPECT_NO_THROW(
        for (int round = 0; round < round_count; ++round) { runner.run_round(seconds); });
  }
  return statistics;
}

TEST(Soak, RandomCallsViolateNoInvariant) {
  soak::SoakStatistics statistics = run_soak_seeds(soak::SoakMode::offline, 12, 3, 2);
  EXPECT_GT(statistics.audible_update_count, statistics.update_count / 4);
  EXPECT_GT(statistics.all_tiers_update_count, 100U);
  EXPECT_GT(statistics.awaited_voice_count, 100U);
  EXPECT_GT(statistics.event_counts[EventKind::device_changed], 0U);
  EXPECT_EQ(statistics.finish_reason_counts.size(),
            static_cast<std::size_t>(FinishReason::skipped) + 1);
}

TEST(Soak, SameSeedRendersIdenticalOutput) {
  EXPECT_EQ(run_soak_seeds(soak::SoakMode::offline, 2, 1, 2).output_hash,
            run_soak_seeds(soak::SoakMode::offline, 2, 1, 2).output_hash);
}

TEST(Soak, RandomCallsViolateNoInvariantInRealTime) {
  EXPECT_GT(
      run_soak_seeds(soak::SoakMode::live, 2, 1, 1.5).finish_reason_counts[FinishReason::ended],
      0U);
}

// Regression tests for bugs found by the soak test.

bool is_finite(std::span<const float> samples) {
  return std::ranges::all_of(samples, [](float sample) { return std::isfinite(sample); });
}

TEST(LowSampleRates, FilterAboveNyquistKeepsOutputFiniteAndAudible) {
  for (const int sample_rate : {8'000, 10'000, 11'025, 22'050, 32'000}) {
    OfflineFixture game{{.sample_rate = sample_rate}};
    game.world.add_zone({.reverb = {.hf_reference = 20'000}});
    game.world.bus(Bus::effects).set_low_pass(0.2F);
    game.world.play(game.make_clip(make_100hz_sine(1)),
                    {.loop = true, .position = glm::vec3{0, 0, -1}});
    const StereoAudio rendered_audio = game.run_for(0.5);
    ASSERT_TRUE(is_finite(rendered_audio.left)) << sample_rate;
    EXPECT_NEAR(measure_rms(rendered_audio.left), 0.25F, 0.1F) << sample_rate;
  }
}

TEST(RenderSizes, ReverbStartsInARenderOfAnyLength) {
  for (const std::size_t frame_count : {1U, 65U, 66U, 125U, 127U}) {
    OfflineFixture game;
    game.world.play(game.make_clip(make_100hz_sine(1)));
    game.run_for(0.05);
    game.world.add_zone({});
    game.update_engine();
    game.render_frames(frame_count);
    EXPECT_GT(measure_rms(game.run_for(0.05).left), 0.2F) << frame_count;
  }
}

TEST(Delays, LoopingCanBeEnabledJustBeforeAStreamStarts) {
  OfflineFixture game;
  const Samples samples = make_noise(3);
  const VoiceId voice =
      game.world.play(game.make_sound(LoadMode::stream, interleave_channels({samples, samples}), 2),
                      {.delay = 20ms});
  game.update_engine();
  game.render_frames(100);
  game.world.set_looping(voice, true);
  game.run_for(3.1);
  EXPECT_LT(measure_max_difference(samples, game.get_left_channel().subspan(to_frame_count(0.02))),
            1e-6F);
}

/// Plays `voice_count` spatial loops and asserts that some are in the submix.
void play_spatial_loops(OfflineFixture& game, const Scene& scene, int voice_count) {
  const Sound dc_loop = game.make_clip(make_constant(0.001F, 1));
  for (int i = 0; i < voice_count; ++i) {
    scene.play(dc_loop, {.loop = true, .position = glm::vec3{0, 0, -1}});
  }
  game.run_for(0.1);
  ASSERT_GT(game.engine.stats().bed_voices, 0U);
}

/// Plays a high-priority non-spatial sound and returns the frame count before it starts.
std::size_t measure_start_delay_frames(OfflineFixture& game) {
  game.scenes.top().play(game.make_clip(make_constant(0.5F, 1)), {.priority = 1});
  return find_signal_start(game.run_for(0.5).left, 0.1F);
}

TEST(LongFades, FadingOutSubmixDoesNotDelayANewVoice) {
  OfflineFixture game{{.max_sources = 1}};
  play_spatial_loops(game, game.world, 3);
  game.scenes.push({.fade_out = 5s});
  EXPECT_LT(measure_start_delay_frames(game), to_frame_count(0.05));
}

TEST(LongFades, FadingInVoiceDoesNotDelayANewVoice) {
  OfflineFixture game{{.max_sources = 2}};
  play_spatial_loops(game, game.world, 3);
  game.scenes.push();
  game.run_for(0.1);
  game.scenes.pop({.fade_in = 5s});
  game.run_for(0.1);
  EXPECT_LT(measure_start_delay_frames(game), to_frame_count(0.05));
}

TEST(LongFades, FadingOutReverbDoesNotDelayAnOutputChange) {
  OfflineFixture game;
  game.world.add_zone({});
  game.run_for(0.1);
  game.scenes.push({.fade_out = 5s});
  game.run_for(0.1);
  game.engine.set_hrtf(Hrtf::on);
  game.run_for(0.1);
  EXPECT_EQ(game.count_events(EventKind::device_changed), 1U);
}

// Fault injection.

TEST(Faults, StreamPlaysCompletelyAfterItsFileIsDeleted) {
  OfflineFixture game;
  const Samples samples = make_noise(4);
  const std::filesystem::path file =
      game.write_wav_file(interleave_channels({samples, samples}), 2);
  const VoiceId voice = game.world.play(value_or_throw(game.engine.open_stream(file)));
  game.run_for(0.1);
  if (std::error_code error;
      !std::filesystem::remove(game.asset_directory.get_path() / file, error)) {
    GTEST_SKIP() << "this system does not delete an open file";
  }
  game.run_for(4);
  EXPECT_LT(measure_max_difference(samples, game.get_left_channel()), 1e-6F);
  EXPECT_EQ(game.find_finish_reason(voice), FinishReason::ended);
}

/// Limits OpenAL to 16 sources, the minimum that OpenAL Soft 1.25 accepts, and plays 25 voices.
bool can_play_with_source_limit() {
  isolate_audio_system("sources = 16\n");
  OfflineFixture game{{.max_sources = 32}};
  const Sound dc_clip = game.make_clip(make_constant(0.05F, 0.5));
  for (int i = 0; i < 24; ++i) {
    game.world.play(dc_clip);
  }
  const float last_sample = game.run_for(0.2).left.back();
  game.engine.set_hrtf(Hrtf::on);
  game.world.add_zone({});
  game.world.play(dc_clip, {.position = glm::vec3{1, 0, 0}});
  const StereoAudio hrtf_audio = game.run_for(0.6);
  return std::abs(last_sample - 24 * 0.05F * half_power_gain) < 1e-4F &&
         measure_peak(hrtf_audio.right) > 0.05F &&
         game.count_events(EventKind::voice_finished) == 25;
}

TEST(FaultsDeathTest, WhenOpenALGrantsFewerSourcesEveryVoiceIsStillMixed) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the engine has closed.
  EXPECT_EXIT(std::exit(can_play_with_source_limit() ? 0 : 1), testing::ExitedWithCode(0), "");
}

/// Returns the heap growth in bytes during the second of two runs of `work`.
template <typename Work>
double measure_heap_growth(Work work) {
  work();
  const std::size_t initial_bytes = get_heap_bytes_in_use().value_or(0);
  work();
  return static_cast<double>(get_heap_bytes_in_use().value_or(0)) -
         static_cast<double>(initial_bytes);
}

TEST(Queues, MixerInputIsBoundedWhileTheMixerIsStalled) {
  OfflineFixture game;
  const Sound sound = game.make_sound(LoadMode::stream, make_100hz_sine(1));
  const double growth = measure_heap_growth([&] {
    for (int frame = 0; frame < 5000; ++frame) {
      const VoiceId voice = game.world.play(sound);
      game.engine.update();
      game.world.stop(voice);
    }
  });
  EXPECT_LT(growth, 4096);
  EXPECT_EQ(measure_peak(game.run_for(0.1).left), 0.0F);
}

TEST(Queues, OpenStreamsAreBoundedWhileReadsAreBlocked) {
  const auto file_system = std::make_shared<MemoryFileSystem>();
  std::atomic<bool> is_stalled = false;
  file_system->before_read = [&](const std::string& /*path*/, std::uint64_t /*offset*/) {
    is_stalled.wait(true);
    return std::size_t{65'536};
  };
  LiveFixture game{{.asset_root = ".", .file_system = file_system}};
  file_system->files["slow"] =
      read_file_bytes(game.asset_directory.get_path() / game.write_wav_file(make_100hz_sine(1)));
  const Sound sound = value_or_throw(game.engine.open_stream("slow"));
  is_stalled = true;
  for (int frame = 0; frame < 200; ++frame) {
    game.world.stop_all();
    for (int i = 0; i < 4; ++i) {
      game.world.play(sound);
    }
    game.engine.update();
    std::this_thread::sleep_for(2ms);
  }
  // Each stream that has opened the file uses a thread and 400 KB.
  EXPECT_LT(file_system->open_count, 64);
  is_stalled = false;
  is_stalled.notify_all();
  const VoiceId last_voice = game.world.snapshot().voices.back().id;
  game.run_until([&] { return game.find_finish_reason(last_voice) == FinishReason::ended; });
}

/// The engine is the last static to be constructed, so it is destroyed first.
[[noreturn]] void exit_with_everything_playing() {
  static std::vector<Sound> sounds;
  static Bank bank;
  static PushStream push_stream;
  static Loading loading;
  static Music music;
  static std::optional<SceneStack> scenes;
  static const TemporaryDirectory directory;
  isolate_audio_system();
  static Engine engine =
      value_or_throw(Engine::open({.max_sources = 4, .asset_root = directory.get_path()}));
  value_or_throw(
      write_wav(directory.get_path() / "hum.wav", make_100hz_sine(10), 1, test_sample_rate));
  sounds = {value_or_throw(engine.open_stream("hum.wav")),
            value_or_throw(engine.load_sound("hum.wav"))};
  bank = value_or_throw(engine.add_bank({.music = {{"theme", sounds[0]}}}));
  push_stream = value_or_throw(engine.open_push_stream());
  const Scene scene = scenes.emplace(engine).top();
  music = scene.music();
  music.play("theme");
  scene.add_zone({});
  scene.play(sounds[0]);
  scene.play(push_stream.sound());
  for (int i = 0; i < 20; ++i) {
    scene.play(sounds[1], {.position = glm::vec3{1, 0, 0}});
  }
  while (engine.stats().time < 200ms) {
    std::this_thread::sleep_for(10ms);
    engine.update();
  }
  loading = engine.load_in_background(std::vector<LoadRequest>(50, {"hum.wav", true}));
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the exit is the test.
  std::exit(engine.stats().bed_voices > 0 ? 0 : 1);
}

TEST(ExitDeathTest, StaticEngineIsDestroyedDuringPlaybackBeforeAllHandleTypes) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_with_everything_playing(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace fermata::test
