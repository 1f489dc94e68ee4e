#include "tests/support/signals.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <numbers>
#include <random>

namespace fermata::test {

namespace {

constexpr double two_pi = 2 * std::numbers::pi;

/// Unlike `std::max`, propagates NaN from either argument, so that measurements cannot hide it.
float max_propagating_nan(float a, float b) { return std::isnan(a) || a > b ? a : b; }

}  // namespace

std::size_t to_frame_count(double seconds, int sample_rate) {
  return static_cast<std::size_t>(std::llround(seconds * sample_rate));
}

Samples make_sine(double frequency_hz, double seconds, float amplitude, int sample_rate) {
  Samples samples(to_frame_count(seconds, sample_rate));
  for (std::size_t i = 0; i < samples.size(); ++i) {
    samples[i] =
        amplitude *
        static_cast<float>(std::sin(two_pi * frequency_hz * static_cast<double>(i) / sample_rate));
  }
  return samples;
}

Samples make_constant(float level, double seconds, int sample_rate) {
  Samples samples(to_frame_count(seconds, sample_rate), level);
  return samples;
}

Samples make_noise(double seconds, std::uint32_t seed, float amplitude) {
  std::mt19937 random{seed};
  Samples samples(to_frame_count(seconds));
  for (float& sample : samples) {
    sample = amplitude * (static_cast<float>(random() % 2000) - 999.5F) / 1000.0F;
  }
  return samples;
}

Samples make_ramp(double seconds, int sample_rate) {
  Samples samples(to_frame_count(seconds, sample_rate));
  for (std::size_t i = 0; i < samples.size(); ++i) {
    samples[i] =
        static_cast<float>(0.5 * static_cast<double>(i) / static_cast<double>(samples.size()));
  }
  return samples;
}

Samples interleave_channels(const std::vector<Samples>& channels) {
  Samples samples;
  for (std::size_t i = 0; i < channels.front().size(); ++i) {
    for (const Samples& channel : channels) {
      samples.push_back(channel.at(i));
    }
  }
  return samples;
}

std::span<const float> slice_by_time(std::span<const float> samples, double start_seconds,
                                     double end_seconds) {
  const std::size_t end = std::min(to_frame_count(end_seconds), samples.size());
  return samples.first(end).subspan(std::min(to_frame_count(start_seconds), end));
}

float measure_peak(std::span<const float> samples) {
  float max_magnitude = samples.empty() ? std::numeric_limits<float>::quiet_NaN() : 0.0F;
  for (const float sample : samples) {
    max_magnitude = max_propagating_nan(max_magnitude, std::abs(sample));
  }
  return max_magnitude;
}

float measure_rms(std::span<const float> samples) {
  double sum = 0;
  for (const float sample : samples) {
    sum += static_cast<double>(sample * sample);
  }
  return static_cast<float>(std::sqrt(sum / static_cast<double>(samples.size())));
}

float to_decibels(float ratio) { return 20 * std::log10(ratio); }

float measure_max_step(std::span<const float> samples) {
  return samples.empty() ? measure_peak(samples)
                         : measure_max_difference(samples.subspan(1), samples);
}

float measure_max_difference(std::span<const float> a, std::span<const float> b, float gain) {
  if (a.empty() || b.size() < a.size()) {
    return std::numeric_limits<float>::infinity();
  }
  float max_difference = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    max_difference = max_propagating_nan(max_difference, std::abs(a[i] - gain * b[i]));
  }
  return max_difference;
}

float measure_amplitude(std::span<const float> samples, double frequency_hz) {
  std::complex<double> sum;
  const auto sample_count = static_cast<double>(samples.size());
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const auto index = static_cast<double>(i);
    const double hann = 1 - std::cos(two_pi * index / sample_count);
    sum += hann * static_cast<double>(samples[i]) *
           std::polar(1.0, two_pi * frequency_hz * index / test_sample_rate);
  }
  return static_cast<float>(2 * std::abs(sum) / sample_count);
}

double measure_frequency(std::span<const float> samples) {
  std::vector<double> crossings;
  for (std::size_t i = 1; i < samples.size(); ++i) {
    if (samples[i - 1] < 0 && samples[i] >= 0) {
      crossings.push_back(static_cast<double>(i) -
                          static_cast<double>(samples[i] / (samples[i] - samples[i - 1])));
    }
  }
  return crossings.size() < 2 ? 0.0
                              : test_sample_rate * static_cast<double>(crossings.size() - 1) /
                                    (crossings.back() - crossings.front());
}

std::size_t find_signal_start(std::span<const float> samples, float threshold) {
  const auto found =
      std::ranges::find_if(samples, [&](float sample) { return std::abs(sample) > threshold; });
  return static_cast<std::size_t>(found - samples.begin());
}

std::size_t find_signal_end(std::span<const float> samples, float threshold) {
  std::size_t end = samples.size();
  while (end > 0 && std::abs(samples[end - 1]) <= threshold) {
    --end;
  }
  return end;
}

void StereoAudio::append_interleaved(std::span<const float> stereo) {
  for (std::size_t i = 0; i + 1 < stereo.size(); i += 2) {
    left.push_back(stereo[i]);
    right.push_back(stereo[i + 1]);
  }
}

float StereoAudio::measure_max_step() const {
  return max_propagating_nan(test::measure_max_step(left), test::measure_max_step(right));
}

}  // namespace fermata::test
