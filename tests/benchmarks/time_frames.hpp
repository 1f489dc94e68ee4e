#pragma once

#include <chrono>

#include "tests/benchmarks/comparison.hpp"
#include "tests/support/heap_statistics.hpp"

namespace fermata::bench {

/// Simulates the rest of a game frame. Sleeping would yield the core, and make the CPU cache state
/// depend on other processes.
inline void busy_wait_for(std::chrono::milliseconds duration) {
  const auto end_time = std::chrono::steady_clock::now() + duration;
  while (std::chrono::steady_clock::now() < end_time) {
  }
}

/// Times `timed_work`. `untimed_work` runs before each call, with the timer paused.
template <typename UntimedWork, typename TimedWork>
void time_frames(benchmark::State& state, UntimedWork untimed_work, TimedWork timed_work,
                 int warm_up_frame_count = 2) {
  timed_work();
  for (int frame = 0; frame < warm_up_frame_count; ++frame) {
    untimed_work();
    timed_work();
  }
  const std::size_t initial_allocation_count = test::get_thread_allocation_count();
  while (state.KeepRunning()) {
    state.PauseTiming();
    untimed_work();
    state.ResumeTiming();
    timed_work();
  }
  const std::size_t allocation_count =
      test::get_thread_allocation_count() - initial_allocation_count;
  state.counters[allocations_counter] = static_cast<double>(allocation_count);
}

}  // namespace fermata::bench
