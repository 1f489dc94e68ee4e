#include <algorithm>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <iterator>
#include <optional>

#include "tests/benchmarks/comparison.hpp"
#include "tests/benchmarks/table_reporter.hpp"
#include "tests/benchmarks/workload.hpp"
#include "tests/support/audio_setup.hpp"
#include "tests/support/engine_fixture.hpp"

// The analyser cannot see that Google Benchmark owns what is registered, and reports a leak along
// the whole path from main.
// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks)

namespace fermata::bench {

namespace {

void register_benchmark(const Comparison& row, const std::string& name,
                        const Comparison::BenchmarkFunction& function) {
  auto* const registered = benchmark::RegisterBenchmark(name.c_str(), function);
  registered->Iterations(row.iteration_count)->Unit(benchmark::kMicrosecond);
  if (row.cpu_time_scope == CpuTimeScope::whole_process) {
    registered->MeasureProcessCPUTime();
  } else if (row.cpu_time_scope == CpuTimeScope::none) {
    registered->UseManualTime();
  }
}

void run_benchmarks(std::vector<char*> arguments) {
  // Inserted first, so that the user's options override them. Random interleaving distributes
  // transient machine load over both Fermata and the baseline.
  std::string repetitions_option = "--benchmark_repetitions=9";
  std::string interleaving_option = "--benchmark_enable_random_interleaving=true";
  arguments.insert(arguments.begin() + 1, {repetitions_option.data(), interleaving_option.data()});
  auto argument_count = static_cast<int>(arguments.size());
  benchmark::Initialize(&argument_count, arguments.data());
  require_true(!benchmark::ReportUnrecognizedArguments(argument_count, arguments.data()),
               "unrecognised arguments; see --help");

  test::isolate_audio_system("[" + std::string{short_period_device} + "]\nperiod_size = 256\n");
  std::optional<test::PulseServer> server;
  if (test::PulseServer::is_installed()) {
    server.emplace(test::SinkFormat{.starts_recorder = false});
    test::PulseServer::add_sink("short", short_period_device);
    test::PulseServer::set_default_sink("out");
    test::set_environment("ALSOFT_DRIVERS", "pulse,null");
  }
  benchmark::AddCustomContext("OpenAL",
                              test::value_or_throw(Engine::open_offline()).status().openal_version);

  std::vector<Comparison> rows = make_game_thread_comparisons();
  std::ranges::move(make_total_cpu_comparisons(), std::back_inserter(rows));
  if (server) {
    rows.push_back(make_latency_comparison(*server));
  }
  std::ranges::move(make_cue_and_bank_comparisons(), std::back_inserter(rows));
  std::ranges::move(make_file_comparisons(), std::back_inserter(rows));
  std::ranges::move(make_save_comparisons(), std::back_inserter(rows));
  for (const Comparison& row : rows) {
    register_benchmark(row, row.get_fermata_name(), row.run_fermata);
    register_benchmark(row, row.get_baseline_name(), row.run_baseline);
  }

  TableReporter reporter{rows};
  const std::size_t benchmark_count = benchmark::RunSpecifiedBenchmarks(&reporter);
  benchmark::Shutdown();
  require_true(benchmark_count > 0, "no benchmark matched the filter");
  require_true(reporter.are_levels_matching(),
               "Fermata's output RMS differs from the baseline's by more than the tolerance");
}

}  // namespace

}  // namespace fermata::bench

int main(int argc, char** argv) {
  try {
    fermata::bench::run_benchmarks({argv, argv + argc});
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << "fermata_benchmarks: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}

// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)
