#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace fermata::detail {

/// A look-ahead peak limiter. It keeps the output within ±1 with 1 ms of delay, and leaves a signal
/// that is within ±1 unchanged.
class Limiter {
 public:
  Limiter(int sample_rate, std::size_t channel_count, std::size_t max_frame_count);

  /// Processes up to `max_frame_count` interleaved frames in place.
  void process(std::span<float> samples);
  /// The lowest gain since the last call.
  float take_min_gain() { return std::exchange(min_gain_, 1.0F); }

 private:
  /// The gain for the delayed frame, given the peak of the frame that has just arrived.
  float compute_gain(float peak);

  std::size_t channel_count_;
  std::size_t delay_frame_count_;
  std::size_t hold_frame_count_;
  double release_coefficient_;
  /// The delayed samples, followed by capacity for one block.
  std::vector<float> delay_line_;

  /// The lowest required gains of this hold period and the last. Together they always cover the
  /// delay.
  float current_min_gain_ = 1.0F;
  float previous_min_gain_ = 1.0F;
  std::size_t hold_position_ = 0;
  double envelope_ = 1;
  /// A moving average of the gain reduction over the delay, which forms the attack.
  std::vector<float> gain_reductions_;
  std::size_t gain_reduction_index_ = 0;
  double gain_reduction_sum_ = 0;
  /// Frames until the gain is known to be 1 again.
  std::size_t active_frame_count_ = 0;
  float min_gain_ = 1.0F;
};

}  // namespace fermata::detail
