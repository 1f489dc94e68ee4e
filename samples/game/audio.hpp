#pragma once

#include <fermata/fermata.hpp>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "world.hpp"

namespace game {

/// All of the game's audio. Call `get_engine().update()` once per frame, even while paused.
class GameAudio {
 public:
  /// Applies the player's settings, loads game.toml, and starts the level's sounds.
  static fermata::Result<GameAudio> create(fermata::Engine engine,
                                           fermata::Result<std::filesystem::path> settings_file,
                                           const World& world);

  /// Call after each `World::advance`.
  void sync_with_world(const World& world) const;

  void open_pause_menu();
  void open_settings();
  /// Pops the menu page's scene, which resumes the scene below it.
  void close_page();
  void play_click() const;
  fermata::Result<bool> save_settings() const;

  std::string save_state() const;
  fermata::Result<void> restore_state(std::string_view saved_state);

  fermata::Engine& get_engine() { return engine_; }
  const fermata::SceneStack& get_scenes() const { return scenes_; }

 private:
  GameAudio(fermata::Engine engine, fermata::Bank bank,
            fermata::Result<std::filesystem::path> settings_file);
  void start_level_sounds(const World& world);

  fermata::Engine engine_;
  fermata::SceneStack scenes_{engine_};
  fermata::Bank bank_;
  fermata::Result<std::filesystem::path> settings_file_;
  fermata::EmitterId truck_emitter_;
  std::vector<fermata::EmitterId> wasp_emitters_;
};

}  // namespace game
