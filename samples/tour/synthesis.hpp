#pragma once

#include <span>
#include <vector>

namespace tour {

/// One sine wave of an instrument.
struct Partial {
  /// Frequency as a multiple of the note's fundamental.
  double frequency_ratio = 1;
  double amplitude = 1;
  /// The amplitude falls by a factor of exp(`decay_rate`) over the note's duration.
  double decay_rate = 0;
};

struct Instrument {
  std::vector<Partial> partials{};
  double attack_seconds = 0.01;
  /// Includes the attack and the release.
  double duration_seconds = 1;
};

struct Note {
  /// Offset from the start of the track.
  double start_seconds = 0;
  /// 60 is middle C.
  double midi_key = 60;
  double amplitude = 0.1;
  /// From -1 (left) to 1 (right), on a stereo track.
  double pan = 0;
  /// Applied linearly over the note's duration. Positive is upward.
  double pitch_bend_semitones = 0;
};

/// A PCM buffer that notes are mixed into. A note that passes the end wraps to the start, so that
/// every track loops without a click.
class Track {
 public:
  static constexpr int sample_rate = 48'000;

  /// Creates a silent track. `channel_count` is 1 or 2.
  Track(double seconds, int channels);

  void add_note(const Instrument& instrument, const Note& note);

  int get_channel_count() const { return channel_count_; }
  /// Interleaved.
  std::span<const float> get_samples() const { return samples_; }

 private:
  int channel_count_;
  std::vector<float> samples_;
};

}  // namespace tour
