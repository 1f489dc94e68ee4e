// Benchmarks of game-thread CPU time while a real-time mixer runs.

#include <algorithm>
#include <chrono>

#include "tests/benchmarks/comparison.hpp"
#include "tests/benchmarks/fermata_players.hpp"
#include "tests/benchmarks/lower_bounds.hpp"
#include "tests/benchmarks/openal_baseline.hpp"
#include "tests/benchmarks/sfml_baseline.hpp"
#include "tests/benchmarks/time_frames.hpp"

namespace fermata::bench {

namespace {

using std::chrono::milliseconds;

/// Long enough for the audio threads to block, so that each frame includes the cost of waking them.
constexpr milliseconds short_frame_duration{2};
constexpr milliseconds full_frame_duration{1000 / frames_per_second};
/// Long enough for a suspended scene to fade out and release its sources.
constexpr milliseconds menu_duration{80};
constexpr int one_shots_per_frame = 16;
constexpr int calls_per_burst = 500;

/// Each frame stops the previous frame's voices, so that every voice is processed by one update.
template <typename Player>
void benchmark_play_and_stop(benchmark::State& state) {
  const EntitySimulation entities{EntityLayout::make_dense(one_shots_per_frame, Motion::none)};
  Player player{{.is_live = true}};
  std::vector<typename Player::Voice> voices;
  std::size_t played_count = 0;
  time_frames(
      state, [] { busy_wait_for(full_frame_duration); },
      [&] {
        for (const auto voice : voices) {
          player.stop(voice);
        }
        voices.clear();
        for (const glm::vec3& position : entities.get_positions()) {
          voices.push_back(player.play(played_count, get_voice_pitch(played_count), position));
          ++played_count;
        }
        player.update();
      });
  // The one-shots can finish during a stall, so the minimum playing count is 0.
  player.verify_playback(0);
}

/// Stops each voice immediately, which measures the two calls with no update between them.
template <typename Player>
void benchmark_play_and_stop_calls(benchmark::State& state) {
  const EntitySimulation entities{EntityLayout::make_dense(calls_per_burst, Motion::none)};
  Player player{{.is_live = true}};
  time_frames(
      state, [] { busy_wait_for(full_frame_duration); },
      [&] {
        for (std::size_t i = 0; i < calls_per_burst; ++i) {
          player.stop(player.play(i, get_voice_pitch(i % clip_count), entities.get_positions()[i]));
        }
        player.update();
      });
  player.verify_playback(0);
}

template <typename Player>
void benchmark_update(benchmark::State& state, const EntityLayout& layout,
                      const BenchmarkConfig& config) {
  EntitySimulation entities{layout};
  Player player{config, entities};
  // Enough for every voice to start, and for the setup data to be evicted from the CPU caches.
  constexpr int warm_up_frame_count = 32;
  time_frames(
      state,
      [&] {
        busy_wait_for(short_frame_duration);
        entities.advance_frame();
      },
      [&] { player.sync_entities(); }, warm_up_frame_count);
  player.verify_playback(default_source_count);
}

/// Times each frame in wall-clock time, so that blocking on the mixer is included.
template <typename Player>
void benchmark_update_jitter(benchmark::State& state, const EntityLayout& layout,
                             std::size_t source_count) {
  EntitySimulation entities{layout};
  Player player{{.is_live = true, .source_count = source_count}, entities};
  std::vector<Seconds> frame_times;
  frame_times.reserve(static_cast<std::size_t>(2 * state.max_iterations));
  time_frames(
      state,
      [&] {
        busy_wait_for(full_frame_duration);
        entities.advance_frame();
      },
      [&] {
        const auto start_time = std::chrono::steady_clock::now();
        player.sync_entities();
        frame_times.emplace_back(std::chrono::steady_clock::now() - start_time);
      });
  player.verify_playback(layout.voice_count);
  frame_times.erase(frame_times.begin(), frame_times.end() - state.max_iterations);
  std::ranges::sort(frame_times);
  state.counters[p99_over_median_counter] =
      frame_times[(frame_times.size() - 1) * 99 / 100] / frame_times[frame_times.size() / 2];
}

/// Each iteration is one frame. Frames alternately push and pop a scene.
template <typename Player>
void benchmark_push_and_pop(benchmark::State& state, const EntityLayout& layout,
                            std::size_t audible_voice_count) {
  const EntitySimulation entities{layout};
  Player player{{.is_live = true}, entities};
  bool is_in_menu = false;
  const auto toggle_menu = [&] {
    is_in_menu = !is_in_menu;
    if (is_in_menu) {
      player.push_scene();
      player.update();
    } else {
      player.pop_scene();
      player.sync_entities();
    }
  };
  player.sync_entities();
  time_frames(state, [] { busy_wait_for(menu_duration); }, toggle_menu);
  if (is_in_menu) {
    toggle_menu();
  }
  player.verify_playback(audible_voice_count);
}

Comparison make_play_and_stop_calls_comparison() {
  constexpr int frame_count = 20;
  return {.name = "play_stop_calls/" + std::to_string(calls_per_burst),
          .title = "Play and stop a one-shot",
          .iteration_count = frame_count,
          .operation_count = frame_count * calls_per_burst,
          .run_fermata = benchmark_play_and_stop_calls<FermataOneShots>,
          .run_baseline = benchmark_play_and_stop_calls<BaselineOneShots>};
}

Comparison make_play_and_stop_comparison() {
  constexpr int frame_count = 20;
  return {.name = "play_stop/" + std::to_string(one_shots_per_frame),
          .title = "The same, with a frame between",
          .iteration_count = frame_count,
          .operation_count = frame_count * one_shots_per_frame,
          .run_fermata = benchmark_play_and_stop<FermataOneShots>,
          .run_baseline = benchmark_play_and_stop<BaselineOneShots>};
}

template <typename MeasuredPlayer = FermataLoopingVoices>
Comparison make_update_comparison(const std::string& name, const std::string& title_suffix,
                                  const EntityLayout& layout, BenchmarkConfig config = {}) {
  config.is_live = true;
  constexpr int frame_count = 100;
  return {
      .name = "update_" + name + "/" + std::to_string(layout.voice_count),
      .title = "Update " + format_with_commas(layout.voice_count) + " voices, " + title_suffix,
      .iteration_count = frame_count,
      .operation_count = frame_count,
      .run_fermata =
          [=](benchmark::State& state) { benchmark_update<MeasuredPlayer>(state, layout, config); },
      .run_baseline =
          [=](benchmark::State& state) {
            benchmark_update<BaselineLoopingVoices>(state, layout, config);
          }};
}

Comparison make_update_jitter_comparison(std::size_t voice_count) {
  constexpr int frame_count = 300;
  const EntityLayout layout = EntityLayout::make_dense(voice_count, Motion::emitters);
  return {.name = "update_spread/" + std::to_string(voice_count) + "v",
          .title = "Update " + format_with_commas(voice_count) + " voices, all moving and heard",
          .iteration_count = frame_count,
          .operation_count = frame_count,
          .run_fermata =
              [=](benchmark::State& state) {
                benchmark_update_jitter<FermataLoopingVoices>(state, layout, default_source_count);
              },
          .run_baseline =
              [=](benchmark::State& state) {
                benchmark_update_jitter<BaselineLoopingVoices>(state, layout, voice_count);
              }};
}

template <typename Baseline>
Comparison make_push_and_pop_comparison(const EntityLayout& layout, std::size_t audible_voice_count,
                                        const std::string& title_suffix = "") {
  constexpr int pair_count = 6;
  return {
      .name = "push_pop/" + std::to_string(layout.voice_count),
      .title = "Push and pop " + format_with_commas(layout.voice_count) + " voices" + title_suffix,
      .iteration_count = 2 * pair_count,
      .operation_count = pair_count,
      .run_fermata =
          [=](benchmark::State& state) {
            benchmark_push_and_pop<FermataLoopingVoices>(state, layout, audible_voice_count);
          },
      .run_baseline =
          [=](benchmark::State& state) {
            benchmark_push_and_pop<Baseline>(state, layout, audible_voice_count);
          }};
}

/// Adds rows that each enable one more Fermata feature. The baseline has no counterpart for most.
void add_update_feature_comparisons(std::vector<Comparison>& rows) {
  const EntityLayout moving_emitters_layout = EntityLayout::make_sparse(100'000, Motion::emitters);
  EntityLayout mixed_ranges_layout = moving_emitters_layout;
  mixed_ranges_layout.has_mixed_ranges = true;
  rows.push_back(
      make_update_comparison("ranges", "moving, with mixed ranges", mixed_ranges_layout));
  mixed_ranges_layout.motion = Motion::listener;
  rows.push_back(
      make_update_comparison("ranges_still", "still, with mixed ranges", mixed_ranges_layout));
  rows.push_back(make_update_comparison("churn", "moving, with 100 replaced a frame",
                                        moving_emitters_layout, {.respawns_per_frame = 100}));
  rows.push_back(make_update_comparison("shuffled", "moved in a shuffled order",
                                        moving_emitters_layout,
                                        {.emitter_update_mode = EmitterUpdateMode::shuffled}));
  rows.push_back(make_update_comparison("single", "moved one call at a time",
                                        moving_emitters_layout,
                                        {.emitter_update_mode = EmitterUpdateMode::individual}));
  const EntityLayout small_layout = EntityLayout::make_sparse(1'000, Motion::emitters);
  rows.push_back(make_update_comparison("doppler", "moving, with velocities", small_layout,
                                        {.has_velocities = true}));
  rows.push_back(make_update_comparison("fade", "moving, under a bus's fade", small_layout,
                                        {.has_bus_fade = true}));
  const EntityLayout moving_listener_layout = EntityLayout::make_sparse(1'000, Motion::listener);
  for (const std::size_t zone_count : {10U, 1'000U}) {
    rows.push_back(make_update_comparison("zones" + std::to_string(zone_count),
                                          "still, in " + format_with_commas(zone_count) + " zones",
                                          moving_listener_layout, {.zone_count = zone_count}));
  }
  rows.push_back(make_update_comparison("occlusion", "still, with occlusion rays",
                                        moving_listener_layout, {.has_occlusion_query = true}));
  rows.push_back(make_update_comparison("scenes", "still, over 63 suspended scenes",
                                        moving_listener_layout, {.suspended_scene_count = 63}));
}

void add_lower_bound_comparisons(std::vector<Comparison>& rows) {
  rows.push_back(make_update_comparison<PositionCopyLowerBound>(
      "floor", "", EntityLayout::make_sparse(100'000, Motion::emitters)));
  rows.back().title = "No engine: read 100,000 ids and copy their positions";
}

}  // namespace

std::vector<Comparison> make_game_thread_comparisons() {
  const auto voice_counts = {100U, 1'000U, 10'000U, 100'000U};
  std::vector<Comparison> rows{make_play_and_stop_calls_comparison(),
                               make_play_and_stop_comparison()};
  for (const std::size_t voice_count : voice_counts) {
    rows.push_back(make_update_comparison(
        "moving", "all moving", EntityLayout::make_sparse(voice_count, Motion::emitters)));
  }
  for (const std::size_t voice_count : voice_counts) {
    rows.push_back(
        make_update_comparison("still", "only the listener moving",
                               EntityLayout::make_sparse(voice_count, Motion::listener)));
  }
  for (const std::size_t voice_count : {1'000U, 100'000U}) {
    rows.push_back(make_update_comparison("in_range", "all moving and in range",
                                          EntityLayout::make_dense(voice_count, Motion::emitters)));
  }
  add_update_feature_comparisons(rows);
  rows.push_back(make_update_jitter_comparison(256));
  rows.push_back(make_push_and_pop_comparison<BaselineLoopingVoices>(
      EntityLayout::make_dense(32, Motion::none), 32));
  rows.push_back(make_push_and_pop_comparison<SfmlLoopingVoices>(
      EntityLayout::make_dense(256, Motion::none), 256, ", against SFML"));
  rows.push_back(make_push_and_pop_comparison<BaselineLoopingVoices>(
      EntityLayout::make_sparse(100'000, Motion::none), default_source_count));
  add_lower_bound_comparisons(rows);
  return rows;
}

}  // namespace fermata::bench
