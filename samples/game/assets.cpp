#include "assets.hpp"

#include <cmath>
#include <numbers>
#include <random>

#include "../director/sounds.hpp"
#include "../tour/composition.hpp"

namespace game {
namespace {

using tour::Instrument;
using tour::Track;

/// Low-frequency flutter with short high-frequency crackles.
Track compose_torch() {
  constexpr double duration_seconds = 3;
  const Instrument flutter{{{1, 1, 1}}, 0.015, 0.06};
  const Instrument crack{{{1, 1, 5}, {1.6, 0.7, 6}, {2.7, 0.5, 7}}, 0.0003, 0.006};
  std::mt19937 generator{1};
  const auto generate_random = [&generator](double min_value, double max_value) {
    return std::uniform_real_distribution{min_value, max_value}(generator);
  };
  Track track{duration_seconds, 1};
  for (int grain_index = 0; grain_index < 600; ++grain_index) {
    track.add_note(flutter, {.start_seconds = generate_random(0, duration_seconds),
                             .midi_key = generate_random(36, 66),
                             .amplitude = 0.02});
    track.add_note(crack, {.start_seconds = generate_random(0, duration_seconds),
                           .midi_key = generate_random(88, 112),
                           .amplitude = 0.01 + 0.25 * std::pow(generate_random(0, 1), 14)});
  }
  return track;
}

/// A 1 s pulse train whose fundamental frequency is `pulse_count` Hz.
Track compose_drone(int pulse_count, double midi_key, double amplitude) {
  const Instrument pulse{{{1, 1, 3}, {2.3, 0.6, 5}, {4.1, 0.35, 7}, {7.7, 0.15, 9}},
                         0.1 / pulse_count,
                         1.5 / pulse_count};
  Track track{1, 1};
  for (int pulse_index = 0; pulse_index < pulse_count; ++pulse_index) {
    const double start = static_cast<double>(pulse_index) / pulse_count;
    const double tremolo_gain = 1 + 0.2 * std::sin(6 * std::numbers::pi * start);
    track.add_note(
        pulse,
        {.start_seconds = start, .midi_key = midi_key, .amplitude = amplitude * tremolo_gain});
    // An inverted pulse cancels the DC offset, which would accumulate over the swarm's voices.
    track.add_note(pulse, {.start_seconds = start + 0.3 / pulse_count,
                           .midi_key = midi_key,
                           .amplitude = -amplitude * tremolo_gain});
  }
  return track;
}

}  // namespace

fermata::Result<void> write_assets(const std::filesystem::path& output_directory) {
  return sounds::write_footsteps(output_directory)
      .and_then([&] { return sounds::write_combat_music(output_directory); })
      .and_then([&] {
        return sounds::write_tracks(output_directory, {{"theme.wav", tour::compose_theme()},
                                                       {"menu.wav", tour::compose_menu_theme()},
                                                       {"blip.wav", tour::compose_blip()},
                                                       {"chimes.wav", tour::compose_chimes()},
                                                       {"brook.wav", tour::compose_brook()},
                                                       {"torch.wav", compose_torch()},
                                                       {"truck.wav", compose_drone(80, 57, 0.3)},
                                                       {"wasp.wav", compose_drone(200, 79, 0.25)}});
      });
}

}  // namespace game
