// Renders and measures the figures of docs/space.md, and prints them as gnuplot data blocks.

#include <array>
#include <cmath>
#include <exception>
#include <iostream>

#include "tests/spatial/measurements.hpp"
#include "tests/support/engine_fixture.hpp"

namespace fermata::test {
namespace {

StereoAudio render_steady_state(OfflineFixture& fixture, double seconds = 0.05) {
  fixture.run_for(seconds);
  return fixture.run_for(0.1);
}

EmitterId play_loop_in_front(OfflineFixture& fixture, const Samples& samples,
                             PlayOptions options = {}) {
  options.loop = true;
  options.emitter = fixture.world.add_emitter(make_position_at_azimuth(0));
  fixture.world.play(fixture.make_clip(samples), options);
  return options.emitter;
}

/// Columns: distance in metres, gain in dB.
void print_distance(const Acoustics& acoustics) {
  OfflineFixture fixture;
  const EmitterId emitter =
      play_loop_in_front(fixture, make_100hz_sine(0.1),
                         {.min_distance = 2, .max_distance = 50, .acoustics = acoustics});
  const float reference_rms = measure_stereo_rms(render_steady_state(fixture));
  for (int step = 1; step < 100; ++step) {
    const float metres = static_cast<float>(step) / 2;
    fixture.world.move_emitter(emitter, make_position_at_azimuth(0, metres));
    std::cout << metres << ' '
              << to_decibels(measure_stereo_rms(render_steady_state(fixture)) / reference_rms)
              << '\n';
  }
}

/// Columns: azimuth in degrees, interaural level difference in dB (right minus left), right ear's
/// lead in ms.
void print_hrtf() {
  OfflineFixture fixture{{.hrtf = Hrtf::on}};
  const EmitterId emitter = play_loop_in_front(fixture, make_noise(0.1));
  for (int degrees = -180; degrees <= 180; degrees += 5) {
    fixture.world.move_emitter(emitter, make_position_at_azimuth(static_cast<float>(degrees)));
    const StereoAudio rendered_audio = render_steady_state(fixture);
    std::cout << degrees << ' ' << -measure_balance_db(rendered_audio) << ' '
              << 1000 * measure_interaural_delay(rendered_audio) << '\n';
  }
}

/// Columns: approach speed in m/s, measured frequency of a 1 kHz sine.
void print_doppler(bool is_listener_moving) {
  OfflineFixture fixture;
  const EmitterId emitter = play_loop_in_front(fixture, make_sine(1000, 0.1));
  for (int speed = -240; speed <= 240; speed += 20) {
    const glm::vec3 velocity{0, 0, speed};
    if (is_listener_moving) {
      fixture.world.set_listener({.velocity = -velocity});
    } else {
      fixture.world.set_velocity(emitter, velocity);
    }
    std::cout << speed << ' ' << measure_frequency(render_steady_state(fixture).left) << '\n';
  }
}

/// Columns: time in seconds, remaining energy in dB, the preset's `decay_time`.
void print_decay(ReverbPreset preset) {
  OfflineFixture fixture;
  const Reverb reverb = Reverb::of(preset);
  fixture.world.add_zone({.reverb = reverb});
  fixture.world.play(fixture.make_clip(make_noise_burst()),
                     {.position = make_position_at_azimuth(0)});
  fixture.run_for(noise_burst_seconds + 0.01);
  const Samples curve = compute_energy_decay_curve(
      fixture.run_for(1.5 * static_cast<double>(reverb.decay_time)).left);
  for (std::size_t i = 0; i < curve.size(); i += to_frame_count(0.02)) {
    std::cout << static_cast<double>(i) / test_sample_rate << ' ' << curve[i] << ' '
              << reverb.decay_time << '\n';
  }
}

/// Columns: frequency in Hz, gain in dB.
void print_occlusion(float occlusion) {
  OfflineFixture fixture;
  const EmitterId emitter = play_loop_in_front(fixture, make_noise(0.1));
  const StereoAudio unoccluded = render_steady_state(fixture);
  fixture.world.set_occlusion(emitter, occlusion);
  // A whole number of loops later, so that the noise is the same.
  const StereoAudio occluded = render_steady_state(fixture, 1);
  for (int step = 0; step <= 50; ++step) {
    const double hertz = 50 * std::pow(400, step / 50.0);
    std::cout << hertz << ' '
              << to_decibels(measure_amplitude(occluded.left, hertz) /
                             measure_amplitude(unoccluded.left, hertz))
              << '\n';
  }
}

template <typename Print, typename... Values>
void print_data_block(const char* name, Print print, const Values&... values) {
  std::cout << '$' << name << " << END\n";
  print(values...);
  std::cout << "END\n";
}

void print_all_blocks() {
  std::cout << "version = '" << OfflineFixture{}.engine.status().openal_version << "'\n";
  print_data_block("inverse", print_distance, Acoustics{});
  print_data_block("linear", print_distance, Acoustics{.rolloff = Rolloff::linear});
  print_data_block(
      "custom", print_distance,
      Acoustics{.rolloff = Rolloff::custom, .curve = {{5, 1}, {15, 0.25F}, {30, 0.25F}}});
  print_data_block("hrtf", print_hrtf);
  print_data_block("source", print_doppler, false);
  print_data_block("listener", print_doppler, true);
  print_data_block("room", print_decay, ReverbPreset::room);
  print_data_block("hallway", print_decay, ReverbPreset::hallway);
  print_data_block("cave", print_decay, ReverbPreset::cave);
  print_data_block("hall", print_decay, ReverbPreset::concert_hall);
  print_data_block("quarter", print_occlusion, 0.25F);
  print_data_block("half", print_occlusion, 0.5F);
  print_data_block("whole", print_occlusion, 1.0F);
}

}  // namespace
}  // namespace fermata::test

int main() {
  try {
    fermata::test::print_all_blocks();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
