#include "composition.hpp"

#include <array>
#include <cstddef>
#include <random>

namespace tour {
namespace {

Instrument make_pad() { return {{{1, 1, 0.5}, {2, 0.3, 1}, {3, 0.1, 2}}, 0.5, 3.2}; }
Instrument make_harp() {
  return {{{1, 1, 4}, {2, 0.35, 7}, {3, 0.12, 11}, {4, 0.05, 16}}, 0.012, 1.6};
}
Instrument make_bell() { return {{{1, 1, 4}, {3, 0.2, 9}, {5, 0.05, 18}}, 0.008, 2.4}; }
Instrument make_bubble() { return {{{1, 1, 3}}, 0.006, 0.06}; }
Instrument make_whistle() { return {{{1, 1, 0.5}, {2, 0.04, 1}}, 0.025, 0.11}; }
Instrument make_marimba() { return {{{1, 1, 5}, {4, 0.15, 14}}, 0.006, 0.35}; }

}  // namespace

Track compose_theme() {
  constexpr double bar_seconds = 2.4;
  // Cmaj7, Am7, Fmaj7, G6.
  constexpr std::array<std::array<double, 4>, 4> chords{
      {{48, 55, 59, 64}, {45, 55, 60, 64}, {41, 53, 57, 64}, {43, 55, 59, 64}}};
  constexpr std::array<std::size_t, 8> arpeggio{0, 1, 2, 3, 2, 1, 3, 2};

  Track track{bar_seconds * chords.size(), 2};
  double time = 0;
  for (const auto& chord : chords) {
    for (const double key : chord) {
      track.add_note(make_pad(), {.start_seconds = time, .midi_key = key, .amplitude = 0.06});
    }
    for (const std::size_t note_index : arpeggio) {
      const double pan = 0.3 * (static_cast<double>(note_index) - 1.5);
      track.add_note(make_harp(), {.start_seconds = time,
                                   .midi_key = chord.at(note_index) + 12,
                                   .amplitude = 0.14,
                                   .pan = pan});
      time += bar_seconds / arpeggio.size();
    }
  }
  return track;
}

Track compose_chimes() {
  constexpr std::array<std::array<double, 2>, 8> strikes{
      {{0, 84}, {0.35, 91}, {0.55, 88}, {1.2, 93}, {1.65, 86}, {1.85, 91}, {2.5, 81}, {3.05, 88}}};
  Track track{3.6, 1};
  for (const auto& [start, key] : strikes) {
    track.add_note(make_bell(), {.start_seconds = start, .midi_key = key, .amplitude = 0.2});
  }
  return track;
}

// Models running water as many short bubble resonances, each with a rising pitch.
Track compose_brook() {
  constexpr double duration_seconds = 4;
  std::mt19937 generator{1};
  const auto generate_random = [&generator](double min_value, double max_value) {
    return std::uniform_real_distribution{min_value, max_value}(generator);
  };
  Track track{duration_seconds, 1};
  for (int bubble_index = 0; bubble_index < 500; ++bubble_index) {
    track.add_note(make_bubble(),
                   {.start_seconds = generate_random(0, duration_seconds),
                    .midi_key = generate_random(70, 98),
                    .amplitude = 0.16 * generate_random(0.1, 1) * generate_random(0.1, 1),
                    .pitch_bend_semitones = generate_random(3, 9)});
  }
  return track;
}

Track compose_bird() {
  Track track{1.8, 1};
  for (const double start : {0.0, 0.16, 0.32}) {
    track.add_note(
        make_whistle(),
        {.start_seconds = start, .midi_key = 96, .amplitude = 0.14, .pitch_bend_semitones = 4});
  }
  for (const double start : {0.7, 0.9}) {
    track.add_note(
        make_whistle(),
        {.start_seconds = start, .midi_key = 103, .amplitude = 0.11, .pitch_bend_semitones = -5});
  }
  return track;
}

Track compose_menu_theme() {
  Track track{3.2, 2};
  double start = 0;
  double pan = -0.4;
  for (const double key : {57, 64, 69, 72}) {
    track.add_note(make_pad(),
                   {.start_seconds = start, .midi_key = key, .amplitude = 0.08, .pan = pan});
    start += 0.8;
    pan = -pan;
  }
  return track;
}

Track compose_blip() {
  Track track{0.5, 1};
  track.add_note(make_marimba(), {.start_seconds = 0, .midi_key = 72, .amplitude = 0.3});
  track.add_note(make_marimba(), {.start_seconds = 0.09, .midi_key = 79, .amplitude = 0.3});
  return track;
}

}  // namespace tour
