#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "engine/src/base/clock.hpp"

namespace fermata::detail {

/// A gain as a function of music position. Unlike `Ramp` it keeps past segments, because audio that
/// was faded out at a pause is mixed again on resume.
struct Envelope {
  struct Segment {
    double begin = 0;
    double end = 0;
    float start_gain = 0.0F;
    float end_gain = 0.0F;
    /// Interpolates power instead of gain, so that simultaneous crossfades keep the total power.
    bool is_equal_power = false;

    float get_gain_at(double position) const {
      if (position >= end) {
        return end_gain;
      }
      const auto fraction = static_cast<float>((position - begin) / (end - begin));
      const float angle = fraction * std::numbers::pi_v<float> / 2;
      return is_equal_power ? std::hypot(start_gain * std::cos(angle), end_gain * std::sin(angle))
                            : start_gain + (end_gain - start_gain) * fraction;
    }
  };

  /// The gain before the first segment.
  float initial_gain = 1.0F;
  /// Sorted by `begin`. Each segment truncates the previous one.
  std::vector<Segment> segments{};

  float get_gain_at(double position) const {
    const auto next_segment = std::ranges::upper_bound(segments, position, {}, &Segment::begin);
    return next_segment == segments.begin() ? initial_gain
                                            : std::prev(next_segment)->get_gain_at(position);
  }

  float get_target_gain() const {
    return segments.empty() ? initial_gain : segments.back().end_gain;
  }

  bool is_constant(double begin, double end) const {
    return std::ranges::none_of(segments, [&](const Segment& segment) {
      return segment.begin < end && segment.end > begin;
    });
  }

  /// The position from which the gain stays 0, or `infinite_time`.
  double get_silence_start() const {
    if (get_target_gain() > 0) {
      return infinite_time;
    }
    return segments.empty() ? -infinite_time : segments.back().end;
  }

  void erase_segments_from(double position) {
    std::erase_if(segments, [&](const Segment& segment) { return segment.begin >= position; });
  }

  /// Replaces the segments from `begin` on with a fade that starts at the gain at `begin`.
  void fade_to(float target_gain, double begin, double length, bool is_equal_power = false) {
    erase_segments_from(begin);
    if (const float start_gain = get_gain_at(begin);
        start_gain != target_gain || get_target_gain() != target_gain) {
      segments.push_back({begin, begin + length, start_gain, target_gain, is_equal_power});
    }
  }

  void erase_segments_before(double position) {
    while (segments.size() > 1 && segments[1].begin <= position) {
      initial_gain = segments[1].start_gain;
      segments.erase(segments.begin());
    }
  }
};

}  // namespace fermata::detail
