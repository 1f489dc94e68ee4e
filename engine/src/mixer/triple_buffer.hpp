#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <concepts>

namespace fermata::detail {

/// Passes the latest value from one thread to another. It is wait-free, and a newer value replaces
/// an unread one, so no backlog accumulates during a stall.
template <typename Value>
class TripleBuffer {
 public:
  /// Calls `initialize` with each of the three values.
  explicit TripleBuffer(std::invocable<Value&> auto initialize) {
    std::ranges::for_each(values_, initialize);
  }

  /// For the writer. It holds what was published two or more calls ago.
  Value& get_back() { return values_.at(back_); }
  /// Returns whether the previous value had been consumed. If not, it never will be.
  bool publish() {
    const unsigned middle = middle_.exchange(back_ | unread_flag, std::memory_order_acq_rel);
    back_ = middle & ~unread_flag;
    return (middle & unread_flag) == 0;
  }

  /// For the reader. Returns whether `get_front` is now a newer value.
  bool consume() {
    if ((middle_.load(std::memory_order_relaxed) & unread_flag) == 0) {
      return false;
    }
    front_ = middle_.exchange(front_, std::memory_order_acq_rel) & ~unread_flag;
    return true;
  }
  const Value& get_front() const { return values_.at(front_); }

 private:
  static constexpr unsigned unread_flag = 4;

  std::array<Value, 3> values_{};
  unsigned back_ = 0;
  std::atomic<unsigned> middle_ = 1;
  unsigned front_ = 2;
};

}  // namespace fermata::detail
