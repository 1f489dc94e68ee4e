// Footsteps on a moving emitter. The code sets the time and position, and footsteps.toml defines
// the sounds and their randomisation.

#include <exception>
#include <fermata/fermata.hpp>
#include <iostream>
#include <thread>

#include "sounds.hpp"

int main() try {
  auto engine = sounds::write_footsteps(SAMPLE_DIRECTORY).and_then([] {
    return fermata::Engine::open({.asset_root = SAMPLE_DIRECTORY});
  });
  // The bank's cues can be played until this handle is destroyed.
  const auto bank = engine.and_then(
      [](fermata::Engine& opened_engine) { return opened_engine.load_bank("footsteps.toml"); });
  if (!bank) {
    std::cerr << bank.error().message << '\n';
    return 1;
  }

  const fermata::SceneStack scenes{*engine};
  const fermata::Scene world = scenes.top();
  const fermata::CueId step_cue = engine->cue_id("step");
  glm::vec3 position{-3, 0, -1};
  const fermata::EmitterId walker_emitter = world.add_emitter(position);

  for (int frame = 0; frame < 240; ++frame) {
    position.x += 0.025F;
    world.move_emitter(walker_emitter, position);
    if (frame % 30 == 0) {
      // Both animations trigger the footstep. The cooldown skips the second, which is not an error.
      for (const char* animation : {"walk", "run"}) {
        const fermata::VoiceId voice = world.play_cue(step_cue, {.emitter = walker_emitter});
        std::cout << animation << ": " << (voice ? "played" : to_string(world.last_refusal()))
                  << '\n';
      }
    }
    engine->update();
    std::this_thread::sleep_for(std::chrono::milliseconds{16});
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
