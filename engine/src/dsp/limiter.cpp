#include "engine/src/dsp/limiter.hpp"

#include <algorithm>
#include <cmath>

#include "engine/src/dsp/mix_kernels.hpp"

namespace fermata::detail {

namespace {

/// Longer than half a period of 50 Hz, so that bass is not distorted.
constexpr double hold_seconds = 0.0105;
constexpr double release_time_constant = 0.08;

}  // namespace

Limiter::Limiter(int sample_rate, std::size_t channel_count, std::size_t max_frame_count)
    : channel_count_(channel_count),
      delay_frame_count_(static_cast<std::size_t>(sample_rate / 1'000)),
      hold_frame_count_(static_cast<std::size_t>(hold_seconds * sample_rate)),
      release_coefficient_(1 / (release_time_constant * sample_rate)),
      delay_line_((delay_frame_count_ + max_frame_count) * channel_count),
      gain_reductions_(delay_frame_count_ + 1) {}

void Limiter::process(std::span<float> samples) {
  const std::size_t delayed_sample_count = delay_frame_count_ * channel_count_;
  const std::span<float> line = std::span{delay_line_}.first(delayed_sample_count + samples.size());
  std::ranges::copy(samples, line.subspan(delayed_sample_count).begin());
  if (active_frame_count_ == 0 && find_peak(samples) <= 1) {
    std::ranges::copy(line.first(samples.size()), samples.begin());
  } else {
    for (std::size_t first_sample = 0; first_sample < samples.size();
         first_sample += channel_count_) {
      const std::span<float> frame = samples.subspan(first_sample, channel_count_);
      float peak = 0;
      for (const float sample : frame) {
        peak = std::max(peak, std::abs(sample));
      }
      const float gain = compute_gain(peak);
      min_gain_ = std::min(min_gain_, gain);
      for (std::size_t channel = 0; channel < channel_count_; ++channel) {
        // The product can exceed 1 by a rounding error.
        frame[channel] = std::clamp(gain * line[first_sample + channel], -1.0F, 1.0F);
      }
    }
  }
  std::ranges::copy(line.subspan(samples.size()), line.begin());
}

float Limiter::compute_gain(float peak) {
  if (peak <= 1 && active_frame_count_ == 0) {
    return 1.0F;
  }
  if (++hold_position_ == hold_frame_count_) {
    hold_position_ = 0;
    previous_min_gain_ = std::exchange(current_min_gain_, 1.0F);
  }
  if (peak * current_min_gain_ > 1) {
    current_min_gain_ = 1 / peak;
  }
  // The release target is slightly above 1, so that the envelope reaches 1 in finite time.
  envelope_ = std::min(envelope_ + (1.001 - envelope_) * release_coefficient_,
                       static_cast<double>(std::min(current_min_gain_, previous_min_gain_)));
  const auto gain_reduction = static_cast<float>(1 - envelope_);
  gain_reduction_sum_ +=
      static_cast<double>(gain_reduction) -
      static_cast<double>(std::exchange(gain_reductions_[gain_reduction_index_], gain_reduction));
  gain_reduction_index_ =
      gain_reduction_index_ + 1 == gain_reductions_.size() ? 0 : gain_reduction_index_ + 1;
  active_frame_count_ = gain_reduction > 0 ? gain_reductions_.size()
                                           : std::max<std::size_t>(active_frame_count_, 1) - 1;
  if (active_frame_count_ == 0) {
    gain_reduction_sum_ = 0;
    hold_position_ = 0;
  }
  return static_cast<float>(1 - gain_reduction_sum_ / static_cast<double>(gain_reductions_.size()));
}

}  // namespace fermata::detail
