#pragma once

#include <atomic>
#include <cstddef>

namespace fermata::test {

/// Counts Fermata's heap and mutex calls inside the audio callback, intercepted with the linker's
/// `--wrap` option.
struct CallbackProbe {
  static CallbackProbe& get_instance();
  /// Sets whether calls on the current thread are counted.
  static void set_in_callback(bool is_in_callback);

  std::atomic<std::size_t> callback_count = 0;
  /// Allocations and deallocations.
  std::atomic<std::size_t> heap_call_count = 0;
  std::atomic<std::size_t> lock_count = 0;
  /// The next callback sleeps for this duration before it renders.
  std::atomic<int> stall_milliseconds = 0;
};

}  // namespace fermata::test
