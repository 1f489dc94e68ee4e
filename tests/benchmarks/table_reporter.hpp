#pragma once

#include <cmath>
#include <format>
#include <map>
#include <ostream>
#include <span>
#include <string>

#include "tests/benchmarks/comparison.hpp"
#include "tests/support/signals.hpp"

namespace fermata::bench {

/// Prints each benchmark's median, and finally a Markdown table of Fermata against the baseline.
class TableReporter : public benchmark::ConsoleReporter {
 public:
  explicit TableReporter(std::span<const Comparison> rows)
      : ConsoleReporter(OO_None), rows_(rows) {}

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.repetitions == 1 || run.aggregate_name == "median") {
        medians_.insert_or_assign(run.run_name.function_name, run);
        ConsoleReporter::ReportRuns({run});
      }
    }
  }

  void Finalize() override {
    GetOutputStream()
        << "\n| Work | Fermata, µs | Baseline, µs | Ratio | Allocations | Level gap, dB |"
        << "\n|---|--:|--:|--:|--:|--:|\n";
    for (const Comparison& row : rows_) {
      const auto fermata_run = medians_.find(row.get_fermata_name());
      const auto baseline_run = medians_.find(row.get_baseline_name());
      if (fermata_run != medians_.end() && baseline_run != medians_.end()) {
        print_row(row, fermata_run->second, baseline_run->second);
      }
    }
    GetOutputStream() << "\nThe ratio is the baseline's time over Fermata's: above 1, Fermata is "
                         "faster.\n";
  }

  bool are_levels_matching() const { return are_levels_matching_; }

 private:
  /// Uses no decimals from 100, one from 10, and otherwise two.
  static std::string format_number(double value) {
    if (value >= 100) {
      return format_with_commas(static_cast<std::size_t>(std::llround(value)));
    }
    return std::format("{:.{}f}", value, value >= 10 ? 1 : 2);
  }

  void print_row(const Comparison& row, const Run& fermata_run, const Run& baseline_run) {
    std::string allocations_text;
    if (fermata_run.counters.contains(allocations_counter)) {
      const double allocation_count = fermata_run.counters.at(allocations_counter);
      allocations_text =
          allocation_count == 0 ? "0" : format_number(allocation_count / row.operation_count);
    }
    std::string level_text;
    if (fermata_run.counters.contains(rms_counter)) {
      const auto level_difference_db = static_cast<double>(test::to_decibels(static_cast<float>(
          fermata_run.counters.at(rms_counter) / baseline_run.counters.at(rms_counter))));
      are_levels_matching_ =
          are_levels_matching_ && std::abs(level_difference_db) <= row.level_tolerance_db;
      level_text = std::format("{:.2f}", std::abs(level_difference_db));
    }
    // Every benchmark is registered in microseconds.
    const double iterations_per_operation =
        static_cast<double>(row.iteration_count) / row.operation_count;
    const auto print_times = [&](const char* suffix, double fermata_time, double baseline_time) {
      GetOutputStream() << "| " << row.title << suffix << " | "
                        << format_number(fermata_time * iterations_per_operation) << " | "
                        << format_number(baseline_time * iterations_per_operation) << " | "
                        << format_number(baseline_time / fermata_time) << " | " << allocations_text
                        << " | " << level_text << " |\n";
    };
    const auto get_time = row.cpu_time_scope == CpuTimeScope::none ? &Run::GetAdjustedRealTime
                                                                   : &Run::GetAdjustedCPUTime;
    print_times("", (fermata_run.*get_time)(), (baseline_run.*get_time)());
    if (fermata_run.counters.contains(p99_over_median_counter)) {
      GetOutputStream() << "| The same: 99th percentile over median, not µs | "
                        << format_number(fermata_run.counters.at(p99_over_median_counter)) << " | "
                        << format_number(baseline_run.counters.at(p99_over_median_counter))
                        << " | | | |\n";
    }
    if (row.shows_wall_time) {
      print_times(", in wall time", fermata_run.GetAdjustedRealTime(),
                  baseline_run.GetAdjustedRealTime());
    }
  }

  std::span<const Comparison> rows_;
  std::map<std::string, Run> medians_;
  bool are_levels_matching_ = true;
};

}  // namespace fermata::bench
