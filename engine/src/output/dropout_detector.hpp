#pragma once

#include <algorithm>

#include "engine/src/base/clock.hpp"

namespace fermata::detail {

/// Infers device buffer underruns, which cubeb does not report, from the times of the callbacks.
class DropoutDetector {
 public:
  explicit DropoutDetector(double latency) : latency_(latency) {}

  /// Call it when a callback has rendered `duration` seconds. Returns true on an underrun.
  bool record_callback(double wall_time, double duration) {
    // A device may pause after its first callbacks, during startup.
    constexpr double startup_duration = 0.25;
    // A slightly slow device clock must not accumulate lag.
    constexpr double clock_tolerance = 0.99;
    rendered_duration_ += duration;
    min_duration_ = std::min(min_duration_, duration);
    lag_ += clock_tolerance * (wall_time - last_wall_time_);
    last_wall_time_ = wall_time;
    // Some systems keep two blocks buffered, whatever latency was requested.
    const bool is_late = lag_ > std::max(latency_, 2 * min_duration_);
    lag_ = is_late ? 0.0 : std::max(lag_ - duration, 0.0);
    return is_late && rendered_duration_ > startup_duration + 2 * latency_;
  }

 private:
  double latency_;
  double last_wall_time_ = 0;
  double min_duration_ = infinite_time;
  double rendered_duration_ = 0;
  /// The estimated unfilled duration of the device's buffer, in seconds.
  double lag_ = 0;
};

}  // namespace fermata::detail
