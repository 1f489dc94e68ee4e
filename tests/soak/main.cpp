// The long-running soak test. See scripts/soak for usage.

#include <algorithm>
#include <exception>
#include <iostream>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tests/soak/soak.hpp"
#include "tests/support/heap_statistics.hpp"

namespace {

using namespace fermata;
using namespace fermata::soak;

/// Runs rounds for `seconds`. Returns the maximum idle heap size in each tenth of the run.
std::array<std::size_t, 10> run_engine(SoakRunner& soak, double seconds) {
  std::array<std::size_t, 10> max_heap_bytes{};
  const double round_seconds = std::clamp(seconds / 20, 3.0, 20.0);
  while (soak.get_audio_time() < seconds) {
    std::size_t& current_max_bytes =
        max_heap_bytes.at(static_cast<std::size_t>(soak.get_audio_time() / seconds * 10));
    soak.run_round(round_seconds);
    current_max_bytes = std::max(current_max_bytes, test::get_heap_bytes_in_use().value_or(0));
  }
  return max_heap_bytes;
}

/// The size of the loaded sounds varies by a few MiB, so a trend needs a run of at least an hour.
void check_heap(std::span<const std::size_t> max_heap_bytes) {
  std::cout << "Maximum idle heap size in each tenth of the run, in KiB:";
  for (const std::size_t bytes : max_heap_bytes) {
    std::cout << ' ' << bytes / 1024;
  }
  std::cout << '\n';
  const std::size_t first_half_max_bytes =
      std::ranges::max(max_heap_bytes.first(max_heap_bytes.size() / 2));
  check_invariant(max_heap_bytes.back() <= first_half_max_bytes + first_half_max_bytes / 10,
                  "final heap size must be within 10% of the first half's maximum");
}

void print_statistics(const SoakStatistics& statistics) {
  std::cout << statistics.call_count << " calls in " << statistics.update_count << " frames, "
            << statistics.audible_update_count << " audible, " << statistics.all_tiers_update_count
            << " with every tier\n"
            << statistics.awaited_voice_count << " voices awaited\n";
  for (const auto& [reason, count] : statistics.finish_reason_counts) {
    std::cout << count << " finished: " << to_string(reason) << '\n';
  }
  for (const auto& [kind, name] : {std::pair{EventKind::underrun, "underruns"},
                                   {EventKind::stream_error, "stream errors"},
                                   {EventKind::device_changed, "output changes"}}) {
    std::cout << (statistics.event_counts.contains(kind) ? statistics.event_counts.at(kind) : 0)
              << ' ' << name << '\n';
  }
}

int run_command(std::vector<std::string> arguments) {
  const bool is_trace_enabled = std::erase(arguments, "--trace") > 0;
  const std::map<std::string, SoakMode> modes{
      {"offline", SoakMode::offline}, {"cheap", SoakMode::accelerated}, {"live", SoakMode::live}};
  if (arguments.size() < 2 || arguments.size() > 4 || !modes.contains(arguments[0])) {
    std::cerr << "Usage: fermata_soak offline|cheap|live SECONDS [SEED [SEEDS]] [--trace]\n";
    return 2;
  }
  const double seconds = std::stod(arguments[1]);
  const std::uint64_t first_seed = arguments.size() > 2 ? std::stoull(arguments[2]) : 1;
  const std::uint64_t seed_count = arguments.size() > 3 ? std::stoull(arguments[3]) : 1;
  SoakStatistics statistics;
  int exit_code = 0;
  for (std::uint64_t seed = first_seed; seed - first_seed < seed_count; ++seed) {
    // Flushed, so that the seed is visible after a crash.
    std::cout << "Seed " << seed << '\n' << std::flush;
    SoakRunner soak{modes.at(arguments[0]), seed, statistics,
                    is_trace_enabled ? &std::cerr : nullptr};
    try {
      const auto max_heap_bytes = run_engine(soak, seconds);
      if (seconds >= 3600 && test::get_heap_bytes_in_use()) {
        check_heap(max_heap_bytes);
      }
    } catch (const std::exception& error) {
      std::cout << "Seed " << seed << " at " << soak.get_audio_time() << " s: " << error.what()
                << '\n';
      exit_code = 1;
    }
  }
  print_statistics(statistics);
  return exit_code;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run_command({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
