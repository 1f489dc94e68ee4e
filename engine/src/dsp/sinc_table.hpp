#pragma once

#include <array>
#include <cstddef>
#include <vector>

namespace fermata::detail {

/// A polyphase Kaiser-windowed sinc filter.
struct SincTable {
  /// A multiple of 8.
  std::size_t tap_count = 0;
  std::size_t phase_count = 0;
  /// Each row of taps is followed by its differences to the next row.
  std::vector<float> rows{};
};

/// The maximum number of input frames per output frame.
inline constexpr double max_resample_step = 10;

/// By tap: its weights in the two outputs of one input frame.
using OversamplingFilter = std::array<std::array<float, 2>, 32>;

/// Gives the coefficients of the spline in `ResampleRange`.
const OversamplingFilter& get_oversampling_filter();
/// Keeps images and aliases under -70 dB at `step` input frames per output frame.
const SincTable& get_sinc_table(double step);

/// Builds the tables, so that the two functions above do not allocate on the audio thread.
void prepare_sinc_tables();

}  // namespace fermata::detail
