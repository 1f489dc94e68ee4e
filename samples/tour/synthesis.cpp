#include "synthesis.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>

namespace tour {
namespace {

using std::numbers::pi;

std::size_t convert_to_frames(double seconds) {
  return static_cast<std::size_t>(std::lround(seconds * Track::sample_rate));
}

double convert_to_hertz(double midi_key) { return 440 * std::exp2((midi_key - 69) / 12); }

// Rises from 0 to 1 with zero slope at both ends, since a slope discontinuity causes a click.
double compute_raised_cosine(double x) { return 0.5 - 0.5 * std::cos(pi * std::min(x, 1.0)); }

double compute_sample(const Instrument& instrument, double phase, double progress) {
  double sum = 0;
  for (const Partial& partial : instrument.partials) {
    sum += partial.amplitude * std::exp(-partial.decay_rate * progress) *
           std::sin(partial.frequency_ratio * phase);
  }
  const double attack =
      compute_raised_cosine(progress * instrument.duration_seconds / instrument.attack_seconds);
  const double release = compute_raised_cosine(3 * (1 - progress));
  return sum * attack * release;
}

}  // namespace

Track::Track(double seconds, int channels)
    : channel_count_{channels},
      samples_(convert_to_frames(seconds) * static_cast<std::size_t>(channels)) {}

void Track::add_note(const Instrument& instrument, const Note& note) {
  const double angle = (note.pan + 1) * pi / 4;
  const std::array pan_gains{channel_count_ == 1 ? 1 : std::cos(angle), std::sin(angle)};
  const auto gains = std::span{pan_gains}.first(static_cast<std::size_t>(channel_count_));

  const std::size_t frame_count = convert_to_frames(instrument.duration_seconds);
  std::size_t index = convert_to_frames(note.start_seconds) * gains.size();
  double phase = 0;
  for (std::size_t frame = 0; frame < frame_count; ++frame) {
    const double progress = static_cast<double>(frame) / static_cast<double>(frame_count);
    const double value = note.amplitude * compute_sample(instrument, phase, progress);
    for (const double gain : gains) {
      samples_[index++ % samples_.size()] += static_cast<float>(gain * value);
    }
    phase += 2 * pi * convert_to_hertz(note.midi_key + note.pitch_bend_semitones * progress) /
             sample_rate;
  }
}

}  // namespace tour
