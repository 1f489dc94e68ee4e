#pragma once

#include <glm/vec3.hpp>

#include "tests/support/signals.hpp"

// Signals and measurements shared by the spatial tests and the plots of docs/space.md.

namespace fermata::test {

/// Returns the point at distance `metres`, `degrees` clockwise from an unrotated listener's forward
/// axis.
glm::vec3 make_position_at_azimuth(float degrees, float metres = 1.0F);

/// Returns the sum of sines of amplitude 0.1 each.
Samples make_sine_sum(std::span<const double> frequencies, double seconds);

/// The amplitude of one frequency at 48 kHz, through a window whose side lobes are under -90 dB.
float measure_windowed_amplitude(std::span<const float> samples, double hertz);

inline constexpr double noise_burst_seconds = 0.05;
/// Returns noise band-limited to about one octave around 1 kHz, where a reverb's `decay_time`
/// applies.
Samples make_noise_burst();

/// Returns the Schroeder curve: the remaining energy at each sample, in dB relative to the total.
Samples compute_energy_decay_curve(std::span<const float> tail);
/// Returns RT60 in seconds, extrapolated from the decay between -5 and -35 dB (T30).
double measure_rt60(std::span<const float> tail);

/// Returns the left channel's lag behind the right in seconds, within ±1 ms.
double measure_interaural_delay(const StereoAudio& audio);
/// Returns the left channel's RMS relative to the right's, in dB.
float measure_balance_db(const StereoAudio& audio);
/// Returns the square root of the summed power of both channels.
float measure_stereo_rms(const StereoAudio& audio);

}  // namespace fermata::test
