#include "tests/spatial/measurements.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <functional>
#include <glm/trigonometric.hpp>
#include <numbers>
#include <numeric>

namespace fermata::test {

glm::vec3 make_position_at_azimuth(float degrees, float metres) {
  return metres * glm::vec3{std::sin(glm::radians(degrees)), 0, -std::cos(glm::radians(degrees))};
}

Samples make_sine_sum(std::span<const double> frequencies, double seconds) {
  Samples sum(to_frame_count(seconds));
  for (const double frequency : frequencies) {
    std::ranges::transform(sum, make_sine(frequency, seconds, 0.1F), sum.begin(), std::plus{});
  }
  return sum;
}

float measure_windowed_amplitude(std::span<const float> samples, double hertz) {
  // Blackman-Harris.
  constexpr std::array window_coefficients{0.35875, -0.48829, 0.14128, -0.01168};
  std::complex<double> sum;
  const auto sample_count = static_cast<double>(samples.size());
  for (std::size_t index = 0; index < samples.size(); ++index) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(index);
    double weight = 0;
    for (std::size_t term_index = 0; term_index < window_coefficients.size(); ++term_index) {
      weight += window_coefficients.at(term_index) *
                std::cos(angle * static_cast<double>(term_index) / sample_count);
    }
    sum += weight * static_cast<double>(samples[index]) *
           std::polar(1.0, angle * hertz / test_sample_rate);
  }
  return static_cast<float>(2 * std::abs(sum) / sample_count / window_coefficients[0]);
}

Samples make_noise_burst() {
  Samples samples = make_noise(noise_burst_seconds, 1, 0.5F);
  const float frequency_coefficient =
      2 * std::sin(std::numbers::pi_v<float> * 1000 / test_sample_rate);
  constexpr float damping = 0.7F;
  for (int pass = 0; pass < 3; ++pass) {
    float low_pass_state = 0;
    float band_pass_state = 0;
    for (float& sample : samples) {
      low_pass_state += frequency_coefficient * band_pass_state;
      band_pass_state +=
          frequency_coefficient * (sample - low_pass_state - damping * band_pass_state);
      sample = band_pass_state;
    }
  }
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const float progress = static_cast<float>(i) / static_cast<float>(samples.size());
    samples[i] *= std::sin(std::numbers::pi_v<float> * progress);
  }
  return samples;
}

Samples compute_energy_decay_curve(std::span<const float> tail) {
  const auto compute_energy = [](float sample) { return std::pow(static_cast<double>(sample), 2); };
  const double total_energy =
      std::transform_reduce(tail.begin(), tail.end(), 0.0, std::plus{}, compute_energy);
  Samples curve(tail.size());
  double remaining_energy = 0;
  for (std::size_t i = tail.size(); i-- > 0;) {
    remaining_energy += compute_energy(tail[i]);
    curve[i] = static_cast<float>(10 * std::log10(remaining_energy / total_energy));
  }
  return curve;
}

double measure_rt60(std::span<const float> tail) {
  const Samples curve = compute_energy_decay_curve(tail);
  const auto find_crossing = [&](float threshold_db) {
    return std::ranges::find_if(curve, [&](float energy_db) { return energy_db <= threshold_db; });
  };
  return 2.0 * static_cast<double>(find_crossing(-35) - find_crossing(-5)) / test_sample_rate;
}

double measure_interaural_delay(const StereoAudio& audio) {
  constexpr int max_lag = test_sample_rate / 1000;
  int best_lag = 0;
  double max_correlation = 0;
  for (int lag = -max_lag; lag <= max_lag; ++lag) {
    const double correlation =
        std::inner_product(audio.right.begin() + max_lag, audio.right.end() - max_lag,
                           audio.left.begin() + max_lag + lag, 0.0);
    if (correlation > max_correlation) {
      best_lag = lag;
      max_correlation = correlation;
    }
  }
  return static_cast<double>(best_lag) / test_sample_rate;
}

float measure_balance_db(const StereoAudio& audio) {
  constexpr float rms_epsilon = 1e-9F;
  return to_decibels((measure_rms(audio.left) + rms_epsilon) /
                     (measure_rms(audio.right) + rms_epsilon));
}

float measure_stereo_rms(const StereoAudio& audio) {
  return std::hypot(measure_rms(audio.left), measure_rms(audio.right));
}

}  // namespace fermata::test
