// Benchmarks of the whole process's CPU time per second of audio.

#include <chrono>
#include <thread>

#include "tests/benchmarks/comparison.hpp"
#include "tests/benchmarks/fermata_players.hpp"
#include "tests/benchmarks/game_files.hpp"
#include "tests/benchmarks/music_files.hpp"
#include "tests/benchmarks/openal_baseline.hpp"
#include "tests/support/pulse_server.hpp"

namespace fermata::bench {

namespace {

constexpr int timed_seconds = 4;
constexpr int timed_frame_count = timed_seconds * frames_per_second;
constexpr std::size_t samples_per_frame = 2 * test::test_sample_rate / frames_per_second;

/// Each iteration is one game frame: it calls `prepare`, then renders the frame's audio.
template <typename Player, typename Prepare>
void time_rendering(benchmark::State& state, Player& player, Prepare prepare,
                    std::size_t warm_up_frame_count = frames_per_second / 2) {
  test::Samples output(timed_frame_count * samples_per_frame);
  const auto run_frame = [&](std::size_t frame) {
    prepare();
    player.render(std::span{output}.subspan(frame * samples_per_frame, samples_per_frame));
  };
  for (std::size_t frame = 0; frame < warm_up_frame_count; ++frame) {
    run_frame(0);
  }
  for (std::size_t frame = 0; state.KeepRunning(); ++frame) {
    run_frame(frame);
  }
  state.counters[rms_counter] = static_cast<double>(test::measure_rms(output));
}

template <typename Player>
void benchmark_mixing(benchmark::State& state, std::size_t voice_count,
                      const BenchmarkConfig& config) {
  EntitySimulation entities{EntityLayout::make_dense(voice_count, Motion::emitters)};
  Player player{config, entities};
  time_rendering(state, player, [&] {
    entities.advance_frame();
    player.sync_entities();
  });
  player.verify_playback(voice_count);
}

/// Runs in real time, so it includes the cost of thread wake-ups. Each iteration is one frame.
template <typename Player>
void benchmark_live_mixing(benchmark::State& state, std::size_t voice_count,
                           std::size_t source_count) {
  EntitySimulation entities{EntityLayout::make_dense(voice_count, Motion::emitters)};
  Player player{{.is_live = true,
                 .source_count = source_count,
                 .uses_linear_resampler = true,
                 .has_short_period = test::PulseServer::is_installed()},
                entities};
  auto next_frame_time = std::chrono::steady_clock::now();
  const auto run_frame = [&] {
    entities.advance_frame();
    player.sync_entities();
    std::this_thread::sleep_until(next_frame_time +=
                                  std::chrono::microseconds{1'000'000 / frames_per_second});
  };
  for (int frame = 0; frame < frames_per_second / 4; ++frame) {
    run_frame();
  }
  while (state.KeepRunning()) {
    run_frame();
  }
  player.verify_playback(voice_count);
}

/// Starts one-shots continuously, at a rate that keeps about `voice_count` playing.
template <typename Player>
void benchmark_one_shots(benchmark::State& state, std::size_t voice_count,
                         const BenchmarkConfig& config) {
  constexpr std::size_t position_count = 1000;
  const EntitySimulation entities{EntityLayout::make_dense(position_count, Motion::none)};
  double mean_seconds = 0;
  for (std::size_t voice_index = 0; voice_index < position_count; ++voice_index) {
    mean_seconds += compute_voice_seconds(voice_index, config.clips) / position_count;
  }
  Player player{config};
  double due_play_count = 0;
  std::size_t played_count = 0;
  const auto play_due_one_shots = [&] {
    due_play_count += static_cast<double>(voice_count) / mean_seconds / frames_per_second;
    for (; static_cast<double>(played_count) < due_play_count; ++played_count) {
      player.play_and_forget(played_count, entities.get_positions()[played_count % position_count]);
    }
    player.update();
  };
  time_rendering(state, player, play_due_one_shots, max_effect_seconds * frames_per_second);
  player.verify_playback(voice_count / 2);
}

template <typename Player>
void benchmark_streaming(benchmark::State& state, const std::filesystem::path& file,
                         std::size_t stream_count) {
  Player player{{}, {file, stream_count}};
  time_rendering(state, player, [&] { player.refill_queues(); });
  player.verify_playback(stream_count);
}

Comparison make_rendering_comparison(const std::string& name, const std::string& title,
                                     Comparison::BenchmarkFunction run_fermata,
                                     Comparison::BenchmarkFunction run_baseline) {
  return {.name = name,
          .title = title,
          .cpu_time_scope = CpuTimeScope::whole_process,
          .iteration_count = timed_frame_count,
          .operation_count = timed_seconds,
          .run_fermata = std::move(run_fermata),
          .run_baseline = std::move(run_baseline)};
}

/// Fermata uses the default source limit; the baseline has one source per voice.
Comparison make_mixing_comparison(const std::string& name, const std::string& title_suffix,
                                  std::size_t voice_count, BenchmarkConfig fermata_config = {}) {
  fermata_config.max_submix_voice_count =
      std::max(voice_count, fermata_config.max_submix_voice_count);
  BenchmarkConfig baseline_config = fermata_config;
  baseline_config.source_count = voice_count;
  baseline_config.uses_linear_resampler = !fermata_config.uses_hrtf;
  Comparison row = make_rendering_comparison(
      name + "/" + std::to_string(voice_count),
      "Mix 1 s of " + format_with_commas(voice_count) + " voices" + title_suffix,
      [=](benchmark::State& state) {
        benchmark_mixing<FermataLoopingVoices>(state, voice_count, fermata_config);
      },
      [=](benchmark::State& state) {
        benchmark_mixing<BaselineLoopingVoices>(state, voice_count, baseline_config);
      });
  // With HRTF the submix pans between virtual speakers, so its level varies with frequency.
  row.level_tolerance_db = fermata_config.uses_hrtf ? 1.0 : row.level_tolerance_db;
  return row;
}

Comparison make_live_mixing_comparison(std::size_t voice_count) {
  return {.name = "mix_live/" + std::to_string(voice_count) + "v",
          .title = "Mix 1 s of " + format_with_commas(voice_count) + " voices, live",
          .cpu_time_scope = CpuTimeScope::whole_process,
          .iteration_count = frames_per_second,
          .run_fermata =
              [=](benchmark::State& state) {
                benchmark_live_mixing<FermataLoopingVoices>(state, voice_count,
                                                            default_source_count);
              },
          .run_baseline =
              [=](benchmark::State& state) {
                benchmark_live_mixing<BaselineLoopingVoices>(state, voice_count, voice_count);
              }};
}

Comparison make_one_shot_comparison(const std::string& name, const std::string& title_suffix,
                                    std::size_t voice_count,
                                    const BenchmarkConfig& fermata_config = {}) {
  BenchmarkConfig baseline_config = fermata_config;
  baseline_config.source_count = 4 * voice_count;
  baseline_config.uses_linear_resampler = true;
  return make_rendering_comparison(
      name + "/" + std::to_string(voice_count),
      "Mix 1 s of about " + format_with_commas(voice_count) + " one-shots" + title_suffix,
      [=](benchmark::State& state) {
        benchmark_one_shots<FermataOneShots>(state, voice_count, fermata_config);
      },
      [=](benchmark::State& state) {
        benchmark_one_shots<BaselineOneShots>(state, voice_count, baseline_config);
      });
}

Comparison make_streaming_comparison(const MusicFile& music, std::size_t stream_count) {
  const std::string voice_count_text = std::to_string(stream_count);
  return make_rendering_comparison(
      "stream_" + music.format_id() + "/x" + voice_count_text,
      "Stream 1 s of " + music.format_description() +
          (stream_count == 1 ? "" : " in " + voice_count_text + " voices"),
      [=](benchmark::State& state) {
        benchmark_streaming<FermataStreams>(state, music.get_or_create_file(), stream_count);
      },
      [=](benchmark::State& state) {
        benchmark_streaming<BaselineStreams>(state, music.get_or_create_file(), stream_count);
      });
}

void add_game_comparisons(std::vector<Comparison>& rows, const GameFiles& game) {
  const std::string title_suffix = ", from " + game.name;
  rows.push_back(
      make_mixing_comparison("game_mix/" + game.name, title_suffix, 256, {.clips = game.effects}));
  for (const std::size_t voice_count : {16U, 256U}) {
    rows.push_back(make_one_shot_comparison("game_shots/" + game.name, title_suffix, voice_count,
                                            {.clips = game.effects}));
  }
  // Linear interpolation attenuates the high frequencies of files with low sample rates.
  for (Comparison& row : std::span{rows}.last(3)) {
    row.level_tolerance_db = 1;
  }
  if (!game.music_path.empty()) {
    rows.push_back(make_rendering_comparison(
        "game_stream/" + game.name, "Stream 1 s of music" + title_suffix,
        [&game](benchmark::State& state) {
          benchmark_streaming<FermataStreams>(state, game.music_path, 1);
        },
        [&game](benchmark::State& state) {
          benchmark_streaming<BaselineStreams>(state, game.music_path, 1);
        }));
  }
}

}  // namespace

std::vector<Comparison> make_total_cpu_comparisons() {
  std::vector<Comparison> rows;
  for (const std::size_t voice_count : {8U, 32U, 64U, 256U, 1024U}) {
    rows.push_back(make_mixing_comparison("mix", "", voice_count));
  }
  rows.push_back(make_mixing_comparison("mix_walls", ", occluded and in a reverb zone", 256,
                                        {.has_occlusion_and_reverb = true}));
  for (const std::size_t voice_count : {32U, 256U, 1024U}) {
    rows.push_back(
        make_mixing_comparison("mix_hrtf", " with HRTF", voice_count, {.uses_hrtf = true}));
  }
  for (const std::size_t voice_count : {16U, 256U}) {
    rows.push_back(make_one_shot_comparison("shots", "", voice_count));
  }
  for (const std::size_t voice_count : {8U, 32U, 256U, 512U}) {
    rows.push_back(make_live_mixing_comparison(voice_count));
  }
  for (const GameFiles& game : get_game_files()) {
    add_game_comparisons(rows, game);
  }
  for (const MusicFile& music : make_short_and_long_music_files()) {
    rows.push_back(make_streaming_comparison(music, 1));
  }
  for (const FileFormat& format : {wav_format, vorbis_format}) {
    rows.push_back(make_streaming_comparison({format}, 16));
  }
  return rows;
}

}  // namespace fermata::bench
