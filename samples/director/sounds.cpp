#include "sounds.hpp"

#include <fermata/wav_file.hpp>
#include <random>

namespace sounds {
namespace {

using tour::Instrument;
using tour::Track;

constexpr double beat_seconds = 0.5;
constexpr int beats_in_loop = 8;

Instrument make_strings() { return {{{1, 1, 0.3}, {2, 0.2, 1}}, 0.3, 2.4}; }
Instrument make_pluck() { return {{{1, 1, 3}, {2, 0.4, 6}, {3, 0.2, 9}}, 0.008, 0.45}; }
Instrument make_thud() { return {{{1, 1, 5}}, 0.004, 0.14}; }
Instrument make_tick() { return {{{1, 1, 4}, {1.47, 0.7, 5}, {2.09, 0.5, 6}}, 0.001, 0.02}; }

/// A heel impact followed by 60 short grains of gravel.
Track synthesize_footstep(unsigned seed) {
  std::mt19937 generator{seed};
  const auto generate_random = [&generator](double min_value, double max_value) {
    return std::uniform_real_distribution{min_value, max_value}(generator);
  };
  Track track{0.25, 1};
  track.add_note(
      make_thud(),
      {.midi_key = generate_random(42, 47), .amplitude = 0.4, .pitch_bend_semitones = -7});
  for (int grain_index = 0; grain_index < 60; ++grain_index) {
    const double start = generate_random(0, 0.2);
    track.add_note(make_tick(), {.start_seconds = start,
                                 .midi_key = generate_random(85, 112),
                                 .amplitude = 0.3 * (0.2 - start)});
  }
  return track;
}

Track compose_calm() {
  Track track{beats_in_loop * beat_seconds, 2};
  for (const double key : {48, 55, 64}) {
    track.add_note(make_strings(), {.start_seconds = 0, .midi_key = key, .amplitude = 0.2});
  }
  for (const double key : {45, 60, 64}) {
    track.add_note(make_strings(),
                   {.start_seconds = 4 * beat_seconds, .midi_key = key, .amplitude = 0.2});
  }
  return track;
}

Track compose_combat() {
  Track track{beats_in_loop * beat_seconds, 2};
  double start = 0;
  for (const double key : {50, 50, 53, 50, 57, 50, 58, 57, 50, 50, 53, 50, 58, 57, 53, 49}) {
    track.add_note(make_pluck(), {.start_seconds = start, .midi_key = key, .amplitude = 0.4});
    start += beat_seconds / 2;
  }
  return track;
}

Track compose_drums() {
  Track track{beats_in_loop * beat_seconds, 2};
  for (int beat_index = 0; beat_index < beats_in_loop; ++beat_index) {
    track.add_note(make_thud(), {.start_seconds = beat_index * beat_seconds,
                                 .midi_key = 43,
                                 .amplitude = 0.5,
                                 .pitch_bend_semitones = -12});
    track.add_note(make_tick(), {.start_seconds = (beat_index + 0.5) * beat_seconds,
                                 .midi_key = 115,
                                 .amplitude = 0.2,
                                 .pan = 0.4});
  }
  return track;
}

/// An ascending major chord on the MIDI key `root_key`.
Track compose_arpeggio(double root_key, double spacing_seconds, const Instrument& instrument) {
  Track track{3 * spacing_seconds + instrument.duration_seconds, 2};
  double start = 0;
  for (const double interval : {0, 4, 7, 12}) {
    track.add_note(instrument,
                   {.start_seconds = start, .midi_key = root_key + interval, .amplitude = 0.2});
    start += spacing_seconds;
  }
  return track;
}

}  // namespace

fermata::Result<void> write_tracks(const std::filesystem::path& output_directory,
                                   std::initializer_list<std::pair<const char*, Track>> files) {
  for (const auto& [name, track] : files) {
    if (auto write_result = fermata::write_wav(output_directory / name, track.get_samples(),
                                               track.get_channel_count(), Track::sample_rate);
        !write_result) {
      return write_result;
    }
  }
  return {};
}

fermata::Result<void> write_footsteps(const std::filesystem::path& output_directory) {
  return write_tracks(output_directory, {{"step1.wav", synthesize_footstep(1)},
                                         {"step2.wav", synthesize_footstep(2)},
                                         {"step3.wav", synthesize_footstep(3)},
                                         {"step4.wav", synthesize_footstep(4)}});
}

fermata::Result<void> write_combat_music(const std::filesystem::path& output_directory) {
  return write_tracks(output_directory,
                      {{"calm.wav", compose_calm()},
                       {"combat.wav", compose_combat()},
                       {"drums.wav", compose_drums()},
                       {"victory.wav", compose_arpeggio(84, beat_seconds / 4, make_pluck())}});
}

fermata::Result<void> write_playlist_tracks(const std::filesystem::path& output_directory) {
  return write_tracks(output_directory,
                      {{"morning.wav", compose_arpeggio(60, 0.15, make_strings())},
                       {"noon.wav", compose_arpeggio(67, 0.15, make_strings())},
                       {"evening.wav", compose_arpeggio(53, 0.15, make_strings())}});
}

}  // namespace sounds
