#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

namespace fermata::detail {

/// Normalised so that a0 is 1.
struct BiquadCoefficients {
  float b0 = 1.0F;
  float b1 = 0.0F;
  float b2 = 0.0F;
  float a1 = 0.0F;
  float a2 = 0.0F;
};

/// Direct form I, whose output stays continuous when the coefficients change.
struct BiquadState {
  float x1 = 0.0F;
  float x2 = 0.0F;
  float y1 = 0.0F;
  float y2 = 0.0F;
};

inline float filter_sample(const BiquadCoefficients& filter, BiquadState& state, float input) {
  const float output = filter.b0 * input + filter.b1 * state.x1 + filter.b2 * state.x2 -
                       filter.a2 * state.y2 - filter.a1 * state.y1;
  state = {input, state.x1, output, state.y1};
  return output;
}

/// The filter behind `low_pass` and occlusion. As in EFX, it is a high shelf of slope 1 whose gain
/// is `gain_hf` at 5 kHz, and the square of that far above.
class HighShelfDesigner {
 public:
  explicit HighShelfDesigner(double sample_rate)
      : cosine_(std::cos(2 * std::numbers::pi * reference_hz / sample_rate)),
        sine_(std::sin(2 * std::numbers::pi * reference_hz / sample_rate)),
        is_usable_(reference_hz <= 0.46 * sample_rate) {}

  /// Clamps `gain_hf` to the range of `design_filter`. Returns 1 if the sample rate is too low for
  /// the shelf.
  float limit_gain(float gain_hf) const { return is_usable_ ? std::max(gain_hf, 0.001F) : 1.0F; }

  BiquadCoefficients design_filter(float gain_hf) const {
    const auto gain = static_cast<double>(gain_hf);
    const double damping = std::sqrt(2 * gain) * sine_;
    const double sum = gain + 1;
    const double difference = gain - 1;
    const double scale = 1 / (sum - difference * cosine_ + damping);
    return {static_cast<float>(scale * gain * (sum + difference * cosine_ + damping)),
            static_cast<float>(scale * gain * -2 * (difference + sum * cosine_)),
            static_cast<float>(scale * gain * (sum + difference * cosine_ - damping)),
            static_cast<float>(scale * 2 * (difference - sum * cosine_)),
            static_cast<float>(scale * (sum - difference * cosine_ - damping))};
  }

 private:
  static constexpr double reference_hz = 5'000;

  double cosine_;
  double sine_;
  bool is_usable_;
};

}  // namespace fermata::detail
