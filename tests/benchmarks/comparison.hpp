#pragma once

#include <benchmark/benchmark.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tests/support/pulse_server.hpp"

namespace fermata::bench {

/// The threads whose CPU time is measured. With `none`, the benchmark uses manual timing.
enum class CpuTimeScope : std::uint8_t { game_thread, whole_process, none };

/// One row of the results table: the same workload on Fermata and on a baseline.
struct Comparison {
  using BenchmarkFunction = std::function<void(benchmark::State&)>;

  /// For `--benchmark_filter`, such as "mix/32".
  std::string name;
  std::string title;
  CpuTimeScope cpu_time_scope = CpuTimeScope::game_thread;
  /// Fixed, so that both implementations do the same work and render the same audio.
  int iteration_count = 1;
  /// Operations in all `iteration_count` iterations. The table shows the time per operation.
  int operation_count = 1;
  BenchmarkFunction run_fermata;
  BenchmarkFunction run_baseline;
  /// Adds a wall-clock row, for multithreaded work.
  bool shows_wall_time = false;

  /// Maximum RMS difference between Fermata's output and the baseline's.
  double level_tolerance_db = 0.25;

  std::string get_fermata_name() const { return name + "/fermata"; }
  std::string get_baseline_name() const { return name + "/baseline"; }
};

/// Optional counter: calls of `operator new` in all iterations.
inline constexpr const char* allocations_counter = "allocations";
/// Counter of rendering benchmarks: the output RMS, which must match between implementations.
inline constexpr const char* rms_counter = "level";

/// Optional counter: the 99th percentile of the iteration time divided by its median.
inline constexpr const char* p99_over_median_counter = "spread";

/// Inserts thousands separators, as in "100,000".
inline std::string format_with_commas(std::size_t value) {
  std::string text = std::to_string(value);
  for (std::size_t group_end = text.size(); group_end > 3; group_end -= 3) {
    text.insert(group_end - 3, 1, ',');
  }
  return text;
}

std::vector<Comparison> make_game_thread_comparisons();
std::vector<Comparison> make_total_cpu_comparisons();
Comparison make_latency_comparison(test::PulseServer& server);
std::vector<Comparison> make_file_comparisons();
std::vector<Comparison> make_cue_and_bank_comparisons();
std::vector<Comparison> make_save_comparisons();

}  // namespace fermata::bench
