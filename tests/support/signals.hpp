#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

// Test signals, and measurements of one channel of audio.

namespace fermata::test {

using Samples = std::vector<float>;

inline constexpr int test_sample_rate = 48'000;
/// Length of the ramp to 0 that follows a sound whose last sample would click.
inline constexpr std::size_t declick_frame_count = 64;
/// The limiter's 1 ms lookahead at `test_sample_rate`.
inline constexpr std::size_t limiter_delay_frames = 48;
/// For a 100 Hz sine of amplitude 0.5, a larger step between neighbouring samples is a click.
inline constexpr float click_threshold = 0.02F;
inline constexpr float half_power_gain = 0.70710678F;

std::size_t to_frame_count(double seconds, int sample_rate = test_sample_rate);

/// Starts at phase 0.
Samples make_sine(double frequency_hz, double seconds, float amplitude = 0.5F,
                  int sample_rate = test_sample_rate);
/// Amplitude 0.5. This is the signal that `click_threshold` is defined for.
inline Samples make_100hz_sine(double seconds, int sample_rate = test_sample_rate) {
  return make_sine(100, seconds, 0.5F, sample_rate);
}
Samples make_constant(float level, double seconds, int sample_rate = test_sample_rate);
/// Deterministic white noise. It does not repeat, so a comparison detects a one-frame offset.
Samples make_noise(double seconds, std::uint32_t seed = 1, float amplitude = 0.2F);
/// A linear ramp from 0 to 0.5, so a sample's value identifies its frame index.
Samples make_ramp(double seconds, int sample_rate = test_sample_rate);
Samples interleave_channels(const std::vector<Samples>& channels);

/// Returns the samples in [`start_seconds`, `end_seconds`), clamped to the size of `samples`.
std::span<const float> slice_by_time(std::span<const float> samples, double start_seconds,
                                     double end_seconds);
float measure_peak(std::span<const float> samples);
float measure_rms(std::span<const float> samples);
float to_decibels(float ratio);
/// Returns the maximum absolute difference between adjacent samples.
float measure_max_step(std::span<const float> samples);
/// Returns the maximum of `|a[i] - gain * b[i]|`, or infinity if `a` is empty or longer than `b`.
float measure_max_difference(std::span<const float> a, std::span<const float> b, float gain = 1.0F);
/// Returns the amplitude at `frequency_hz`, from a Hann-windowed single-bin DFT.
float measure_amplitude(std::span<const float> samples, double frequency_hz);
/// Returns the frequency in Hz, estimated from rising zero crossings.
double measure_frequency(std::span<const float> samples);
/// Returns the index of the first sample whose magnitude exceeds `threshold`, or `samples.size()`.
std::size_t find_signal_start(std::span<const float> samples, float threshold = 1e-4F);
/// Returns the index after the last sample whose magnitude exceeds `threshold`, or 0.
std::size_t find_signal_end(std::span<const float> samples, float threshold = 1e-4F);

/// Deinterleaved stereo samples.
struct StereoAudio {
  Samples left;
  Samples right;

  void append_interleaved(std::span<const float> stereo);
  float measure_max_step() const;
};

}  // namespace fermata::test
