#pragma once

#include <limits>

namespace fermata::detail {

// Times are seconds in doubles, which resolve 0.001 frame after a year. "Audio time" is the
// duration that the output has played; "bus time" is the value of a `Clock`.

inline constexpr double infinite_time = std::numeric_limits<double>::infinity();

/// Much shorter than a frame, and larger than the rounding error of adding times.
inline constexpr double time_epsilon = 1e-7;

/// The timing of one `Engine::update`.
struct FrameTime {
  /// The audio time at which the update's calls take effect.
  double now = 0;
  /// Seconds since the previous update, which new delays count from. 0 offline or if over 0.1 s.
  double elapsed_seconds = 0;
  /// Both are 0 unless the output is a device.
  double output_latency = 0;
  double block_duration = 0;
  /// Whether the whole engine is suspended.
  bool is_suspended = false;
};

/// Maps audio time to the time of one bus in one scene. Stopping it freezes every cursor, fade and
/// stop time on that bus in O(1).
class Clock {
 public:
  double to_bus_time(double audio_time) const {
    return anchor_bus_time_ + (audio_time - anchor_audio_time_) * rate_;
  }

  /// Requires `is_running()`.
  double to_audio_time(double bus_time) const {
    return anchor_audio_time_ + (bus_time - anchor_bus_time_) / rate_;
  }

  /// From `audio_time` on, runs at `rate` bus seconds per second. 0 stops it.
  void set_rate(double audio_time, double rate) {
    if (rate != rate_) {
      anchor_bus_time_ = to_bus_time(audio_time);
      anchor_audio_time_ = audio_time;
      rate_ = rate;
    }
  }

  double get_rate() const { return rate_; }
  /// The audio time of the last rate change.
  double get_rate_change_time() const { return anchor_audio_time_; }
  bool is_running() const { return rate_ > 0; }

 private:
  double anchor_bus_time_ = 0;
  double anchor_audio_time_ = 0;
  double rate_ = 0;
};

}  // namespace fermata::detail
