#pragma once

#include <cmath>
#include <cstdint>

#include "engine/src/dsp/mix_kernels.hpp"

namespace fermata::detail {

/// The minimum resampling quality for a voice.
enum class ResampleQuality : std::uint8_t {
  /// Catmull-Rom up to a step of 1.25, for 3D clips of 32 kHz or more. Their tones are far below
  /// the Nyquist frequency.
  cubic,
  /// For the output of `oversample_clip`, up to a step of `max_spline_step`.
  spline,
  /// Images and aliases under -70 dB.
  sinc,
};

inline constexpr int min_cubic_sample_rate = 32'000;
inline constexpr double max_spline_step = 2;

/// No kernel reads more input frames than this before or after a position.
inline constexpr std::int64_t max_resampler_margin = 136;

/// The cheapest kernel that gives a quality at one step. None of them delays the signal.
class Resampler {
 public:
  /// `position` is that of the first output frame, in input frames.
  Resampler(ResampleQuality quality, double position, double step)
      : range_{position - std::floor(position), step, 0, quality == ResampleQuality::spline},
        first_frame_(static_cast<std::int64_t>(std::floor(position))) {
    if (step == 1 && range_.phase == 0 && !range_.is_spline) {
      return;
    }
    if (range_.is_spline || (quality == ResampleQuality::cubic && step <= 1.25)) {
      lookahead_frame_count_ = 2;
    } else {
      table_ = &get_sinc_table(step);
      lookahead_frame_count_ = static_cast<std::int64_t>(table_->tap_count / 2);
    }
    first_frame_ -= get_history_frame_count();
  }

  bool is_cubic() const { return table_ == nullptr && lookahead_frame_count_ > 0; }
  /// The input frames that it reads past a position.
  std::int64_t get_lookahead_frame_count() const { return lookahead_frame_count_; }
  /// The first input frame required.
  std::int64_t get_first_frame() const { return first_frame_; }
  std::size_t count_input_frames(std::size_t output_frame_count) const {
    const auto span = static_cast<std::size_t>(
        range_.phase + range_.step * static_cast<double>(output_frame_count - 1));
    return span + static_cast<std::size_t>(get_history_frame_count() + 1 + lookahead_frame_count_);
  }
  ResampleRange get_range(std::size_t frame_count) const {
    return {range_.phase, range_.step, frame_count, range_.is_spline};
  }

  /// Returns the frames: in `output`, or `input` itself if that needs no resampling.
  const float* resample(const float* input, std::size_t frame_count, float* output) const {
    if (lookahead_frame_count_ == 0) {
      return input;
    }
    if (table_ == nullptr) {
      resample_cubic(input, get_range(frame_count), output);
    } else {
      resample_sinc(*table_, input, get_range(frame_count), output);
    }
    return output;
  }

 private:
  /// The input frames that it reads before a position.
  std::int64_t get_history_frame_count() const {
    return table_ == nullptr ? lookahead_frame_count_ : lookahead_frame_count_ - 1;
  }

  ResampleRange range_;
  std::int64_t first_frame_;
  std::int64_t lookahead_frame_count_ = 0;
  const SincTable* table_ = nullptr;
};

}  // namespace fermata::detail
