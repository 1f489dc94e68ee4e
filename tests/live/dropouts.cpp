// Usage: fermata_dropouts SECONDS
// Plays 256 moving voices and music at the default latency while two processes load the CPU. Counts
// the underruns that the engine reports and the gaps in the recording.

#include <cmath>
#include <iostream>
#include <string>
#include <thread>

#include "tests/support/engine_fixture.hpp"
#include "tests/support/pulse_server.hpp"
#include "tests/support/value_or_throw.hpp"

namespace fermata::test {
namespace {

constexpr int voice_count = 256;

bool count_dropouts(Seconds duration) {
  PulseServer server;
  const std::vector<std::string> busy_loop{"sh", "-c", "while :; do :; done"};
  const Process first_load{busy_loop};
  const Process second_load{busy_loop};
  EngineFixture game{Engine::open, {}};
  game.engine.set_volume(Bus::music, {1});
  const Sound theme = game.make_sound(
      LoadMode::stream,
      interleave_channels({make_100hz_sine(10, 44'100), make_100hz_sine(10, 44'100)}), 2, 44'100);
  const Bank bank = value_or_throw(game.engine.add_bank({.music = {{"theme", theme, true}}}));
  game.world.music().play("theme");
  // Silent clips cost as much to mix as any other, and leave only the music in the recording.
  std::vector<EmitterId> emitters;
  for (int index = 0; index < voice_count; ++index) {
    game.world.play(game.make_clip(make_constant(0, 1, 44'100), 1, 44'100),
                    {.pitch = 0.8F + 0.45F * static_cast<float>(index) / voice_count,
                     .loop = true,
                     .emitter = emitters.emplace_back(game.world.add_emitter({}))});
  }
  for (const Seconds start_time = game.engine.stats().time;
       game.engine.stats().time < start_time + duration; game.update_engine()) {
    for (double angle = game.engine.stats().time.count(); const EmitterId emitter : emitters) {
      angle += 0.1;
      game.world.move_emitter(emitter, {10 * std::cos(angle), 0, 10 * std::sin(angle)});
    }
    std::this_thread::sleep_for(std::chrono::milliseconds{16});
  }
  const Samples recorded = server.stop().left;
  // A gap in a sine is a run of zeros.
  std::size_t gap_count = 0;
  for (std::size_t frame = find_signal_start(recorded, 0.4F); frame + 2 < recorded.size();
       ++frame) {
    gap_count +=
        recorded[frame] != 0 && recorded[frame + 1] == 0 && recorded[frame + 2] == 0 ? 1U : 0U;
  }
  std::cout << "Underruns: " << game.engine.stats().underruns
            << "\nGaps in the recording: " << gap_count
            << "\nFinal latency: " << 1000 * game.engine.status().output_latency.count() << " ms\n";
  return gap_count == 0 && measure_peak(recorded) > 0.4F;
}

}  // namespace
}  // namespace fermata::test

int main(int argc, char** argv) try {
  return fermata::test::count_dropouts(fermata::Seconds{argc > 1 ? std::stod(argv[1]) : 600}) ? 0
                                                                                              : 1;
} catch (const std::exception& error) {
  std::cerr << "fermata_dropouts: " << error.what() << '\n';
  return 1;
}
