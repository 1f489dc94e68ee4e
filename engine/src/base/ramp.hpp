#pragma once

#include <algorithm>

#include "engine/src/base/clock.hpp"

namespace fermata::detail {

/// The fade for a pause, a stop or virtualisation.
inline constexpr double default_fade_seconds = 0.025;
/// The shortest fade that does not click. Used where a transient must be preserved.
inline constexpr double declick_fade_seconds = 0.005;

/// A gain that is linear between `start_time` and `end_time`, and constant outside them.
struct Ramp {
  float start_gain = 1.0F;
  float end_gain = 1.0F;
  double start_time = -infinite_time;
  double end_time = -infinite_time;

  static Ramp make_constant(float gain) { return {gain, gain}; }

  float get_gain_at(double time) const {
    if (is_finished(time)) {
      return end_gain;
    }
    if (time <= start_time) {
      return start_gain;
    }
    return start_gain + (end_gain - start_gain) *
                            static_cast<float>((time - start_time) / (end_time - start_time));
  }

  /// The gain for prioritisation. A rising ramp gives its target, so that a voice fading in becomes
  /// real.
  float get_peak_gain(double time) const { return std::max(get_gain_at(time), end_gain); }

  /// Returns a ramp that starts from this ramp's gain at `time`.
  Ramp make_ramp_to(float target_gain, double time, double duration) const {
    return {get_gain_at(time), target_gain, time, time + duration};
  }

  /// As `make_ramp_to`, but keeps a ramp that reaches `target_gain` no later. Games request the
  /// same fade on every frame, which must not postpone its end.
  Ramp retarget_ramp(float target_gain, double time, double duration) const {
    return end_gain == target_gain && end_time <= time + duration + time_epsilon
               ? *this
               : make_ramp_to(target_gain, time, duration);
  }

  bool is_finished(double time) const { return time + time_epsilon >= end_time; }
  bool is_active(double time) const {
    return time + time_epsilon >= start_time && !is_finished(time);
  }

  /// The time of the next slope change, or `infinite_time`.
  double get_next_breakpoint(double time) const {
    if (is_finished(time)) {
      return infinite_time;
    }
    return is_active(time) ? end_time : start_time;
  }

  void shift_times(double seconds) {
    start_time += seconds;
    end_time += seconds;
  }

  friend bool operator==(const Ramp&, const Ramp&) = default;
};

}  // namespace fermata::detail
