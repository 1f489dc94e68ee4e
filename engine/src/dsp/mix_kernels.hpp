#pragma once

#include <cstddef>
#include <span>

#include "engine/src/dsp/biquad.hpp"
#include "engine/src/dsp/sinc_table.hpp"

namespace fermata::detail {

// The mixer's inner loops. Each runs on the widest vectors that the processor has.

/// Kernels read and write whole vectors, so each array continues for this many finite floats.
inline constexpr std::size_t kernel_padding = 48;

/// An array that a kernel adds to, with a gain that changes linearly.
struct MixTarget {
  float* samples;
  float gain;
  /// Added for each frame.
  float gain_step;
};

/// Output frame `i` is read `phase + i * step` frames into the input. `phase` is from 0 up to 1.
struct ResampleRange {
  double phase = 0;
  double step = 1;
  std::size_t frame_count = 0;
  /// For the cubic kernels: whether the input is the coefficients of an O-MOMS spline.
  bool is_spline = false;
};

/// Resamples by Catmull-Rom, or by the spline, and adds to one or two targets. `input` starts two
/// frames early, and `range.step` is at most 2. Meanwhile it prefetches `upcoming`: with many
/// voices, waiting for each clip's memory would cost more than mixing it.
void mix_cubic(const float* input, const ResampleRange& range, std::span<const MixTarget> targets,
               std::span<const float> upcoming);
void resample_cubic(const float* input, const ResampleRange& range, float* output);
/// `input` starts `table.tap_count / 2 - 1` frames early.
void resample_sinc(const SincTable& table, const float* input, const ResampleRange& range,
                   float* output);

/// Writes two frames for each of `frame_count`. `input` starts 15 frames early.
void oversample_twofold(const OversamplingFilter& filter, const float* input,
                        std::size_t frame_count, float* output);

void mix_samples(const float* input, std::size_t frame_count, std::span<const MixTarget> targets);
/// `output` may be `input`. It needs no padding.
void apply_biquad(const BiquadCoefficients& filter, BiquadState& state, const float* input,
                  std::size_t frame_count, float* output);

/// These need no padding.
float find_peak(std::span<const float> samples);
void interleave_stereo(const float* left, const float* right, std::size_t frame_count,
                       float* output);

}  // namespace fermata::detail
