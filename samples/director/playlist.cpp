// A shuffled playlist of three tracks with crossfades. The bank is defined in code.

#include <exception>
#include <fermata/fermata.hpp>
#include <iostream>
#include <random>
#include <thread>

#include "sounds.hpp"

using namespace std::chrono_literals;

namespace {

fermata::Result<fermata::Bank> add_radio_bank(fermata::Engine& engine) {
  const fermata::PlaylistDefinition radio{.name = "radio",
                                          .tracks = {"morning", "noon", "evening"},
                                          .shuffle = true,
                                          .repeat = false,
                                          .crossfade = 750ms};
  fermata::BankDefinition bank{.playlists = {radio}};
  for (const std::string& name : radio.tracks) {
    const auto sound = engine.open_stream(name + ".wav");
    if (!sound) {
      return std::unexpected(sound.error());
    }
    bank.music.push_back({.name = name, .sound = *sound});
  }
  return engine.add_bank(bank);
}

}  // namespace

int main() try {
  // With the default seed, every run would have the same order.
  auto engine = sounds::write_playlist_tracks(SAMPLE_DIRECTORY).and_then([] {
    return fermata::Engine::open({.seed = std::random_device{}(), .asset_root = SAMPLE_DIRECTORY});
  });
  const auto bank = engine.and_then(add_radio_bank);
  if (!bank) {
    std::cerr << bank.error().message << '\n';
    return 1;
  }

  const fermata::SceneStack scenes{*engine};
  const fermata::Music music = scenes.top().music();
  music.play_playlist("radio", {.fade = 0s});

  std::string displayed_track;
  while (music.mode() == fermata::MusicMode::playlist) {
    if (music.track() != displayed_track) {
      displayed_track = music.track();
      std::cout << "Now playing: " << displayed_track << '\n' << std::flush;
    }
    std::this_thread::sleep_for(16ms);
    engine->update();
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
