// Adaptive music. The code sets an intensity, and combat_music.toml maps it to a track and its
// stems.

#include <array>
#include <exception>
#include <fermata/fermata.hpp>
#include <iostream>
#include <thread>

#include "sounds.hpp"

using namespace std::chrono_literals;

int main() try {
  auto engine = sounds::write_combat_music(SAMPLE_DIRECTORY).and_then([] {
    return fermata::Engine::open({.asset_root = SAMPLE_DIRECTORY});
  });
  const auto bank = engine.and_then(
      [](fermata::Engine& opened_engine) { return opened_engine.load_bank("combat_music.toml"); });
  if (!bank) {
    std::cerr << bank.error().message << '\n';
    return 1;
  }

  const fermata::SceneStack scenes{*engine};
  const fermata::Music music = scenes.top().music();
  constexpr fermata::Transition bar_synced_transition{.fade = 300ms, .sync = fermata::Sync::bar};
  music.set_intensity(0, bar_synced_transition);

  // A game would derive the intensity from its enemy count. Here it changes with each bar.
  constexpr std::array intensity_by_bar{0.6F, 0.6F, 1.0F, 0.0F, 0.0F};
  std::size_t bar_index = 0;
  while (music.mode() != fermata::MusicMode::stopped || engine->stats().voices > 0) {
    engine->update();
    for (const fermata::Event& event : engine->events()) {
      if (event.kind != fermata::EventKind::bar || bar_index > intensity_by_bar.size()) {
        continue;
      }
      std::cout << "bar " << bar_index << ": " << music.track() << '\n' << std::flush;
      if (bar_index == intensity_by_bar.size()) {
        music.stop(1500ms);
      } else {
        const float intensity = intensity_by_bar.at(bar_index);
        const bool has_combat_ended = intensity == 0 && music.intensity() > 0;
        music.set_intensity(intensity, bar_synced_transition);
        if (has_combat_ended) {
          music.play_stinger("victory", fermata::Sync::bar);
        }
      }
      ++bar_index;
    }
    std::this_thread::sleep_for(16ms);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
