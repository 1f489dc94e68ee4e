#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace fermata::detail {

/// The fill level of a stream's buffer.
struct StreamProgress {
  double buffered_seconds = 0;
  /// Relative to the target fill level, from 0 to 1.
  float fill_fraction = 0.0F;
};

/// A ring buffer of interleaved frames, indexed by position modulo the capacity. The caller tracks
/// which positions are valid.
class SampleRing {
 public:
  SampleRing() = default;
  SampleRing(std::int64_t capacity, int channel_count)
      : capacity_(capacity),
        channel_count_(static_cast<std::size_t>(channel_count)),
        samples_(get_sample_count(capacity)) {}

  std::int64_t get_capacity() const { return capacity_; }
  std::size_t get_sample_count(std::int64_t frame_count) const {
    return static_cast<std::size_t>(frame_count) * channel_count_;
  }

  /// The samples from `position` to where the storage wraps.
  std::span<float> get_contiguous_samples(std::int64_t position) {
    return std::span{samples_}.subspan(get_sample_count(position % capacity_));
  }

  void copy_samples(std::int64_t position, std::span<float> output) {
    const std::span<const float> contiguous_samples = get_contiguous_samples(position);
    const std::size_t count_before_wrap = std::min(contiguous_samples.size(), output.size());
    std::ranges::copy(contiguous_samples.first(count_before_wrap), output.begin());
    std::ranges::copy(std::span{samples_}.first(output.size() - count_before_wrap),
                      output.subspan(count_before_wrap).begin());
  }

 private:
  std::int64_t capacity_ = 0;
  std::size_t channel_count_ = 0;
  std::vector<float> samples_;
};

}  // namespace fermata::detail
