#pragma once

#include <span>
#include <vector>

namespace fermata::detail {

/// An oversampled clip is zero-padded, so it is invalid within this many frames of a loop boundary.
inline constexpr int oversampling_margin = 16;

/// A copy of a mono clip at twice its rate, as the coefficients of a cubic spline, from two before
/// its first frame on. The spline resamples with images under -50 dB, in a third of a sinc filter's
/// time. It is empty for a clip at 32 kHz or more, or one that is too long for a sound effect.
std::vector<float> oversample_clip(std::span<const float> mono, int sample_rate);

}  // namespace fermata::detail
