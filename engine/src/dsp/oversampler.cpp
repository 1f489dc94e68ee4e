#include "engine/src/dsp/oversampler.hpp"

#include <algorithm>
#include <utility>

#include "engine/src/dsp/resampler.hpp"

namespace fermata::detail {

std::vector<float> oversample_clip(std::span<const float> mono, int sample_rate) {
  constexpr int max_seconds = 10;
  if (sample_rate >= min_cubic_sample_rate ||
      std::cmp_greater(mono.size(), max_seconds * sample_rate)) {
    return {};
  }
  const OversamplingFilter& filter = get_oversampling_filter();
  std::vector<float> padded(mono.size() + filter.size() + kernel_padding);
  std::ranges::copy(mono, padded.begin() + std::ssize(filter) / 2);
  std::vector<float> oversampled(2 * mono.size() + kernel_padding);
  oversample_twofold(filter, padded.data(), mono.size(), oversampled.data());
  return oversampled;
}

}  // namespace fermata::detail
