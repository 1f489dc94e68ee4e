#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <fermata/seconds.hpp>
#include <utility>

#include "engine/src/mixer/messages.hpp"

namespace fermata::detail {

/// Audio time for the game thread. A device renders in blocks, so between blocks the time is
/// extrapolated from the wall clock. It lags slightly, since an update would otherwise take effect
/// half a block later, on average.
class LiveClock {
 public:
  /// A whole number of frames, which never decreases.
  double compute_time(const MixerFeedback& feedback,
                      std::chrono::steady_clock::time_point wall_time, int sample_rate) {
    // Limits, in seconds past the time of the next block, at which the clock stops for a stalled
    // device.
    constexpr double max_estimated_lead = 0.01;
    constexpr double max_lead = 0.05;
    constexpr double max_lag = 0.003;
    // The clock's rate while `estimate` is behind it.
    constexpr double min_rate = 0.25;
    const auto count_frames = [&](Seconds duration) { return duration.count() * sample_rate; };
    const auto rendered_frame = static_cast<double>(feedback.frame);
    const double next_frame = rendered_frame + static_cast<double>(feedback.render_frame_count);
    const double lag = std::min((next_frame - rendered_frame) / 2, max_lag * sample_rate);
    const double estimate =
        std::min(rendered_frame - lag + count_frames(wall_time - feedback.render_time),
                 next_frame + max_estimated_lead * sample_rate);
    const double min_frame = std::min(
        frame_ + min_rate * count_frames(wall_time - std::exchange(last_wall_time_, wall_time)),
        next_frame + max_lead * sample_rate);
    if (feedback.frame > 0) {
      frame_ = std::max({frame_, estimate, min_frame});
    }
    return std::floor(frame_) / sample_rate;
  }

 private:
  double frame_ = 0;
  std::chrono::steady_clock::time_point last_wall_time_ = std::chrono::steady_clock::now();
};

}  // namespace fermata::detail
