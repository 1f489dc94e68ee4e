#pragma once

#include <memory>
#include <set>
#include <string>

#include "engine/src/content/bank_manager.hpp"
#include "engine/src/content/scene_content_state.hpp"

namespace fermata::detail {

/// Owns the loaded banks, and updates the cues, mixes and music of each scene.
class ContentSystem {
 public:
  struct Options {
    std::uint64_t seed = 0;
    int sample_rate = 0;
  };

  ContentSystem(VoiceManager& voice_manager, SoundLibrary& sounds, BackgroundLoader& loader,
                const Options& options);

  /// Creates a scene and its `SceneContentState`.
  SceneState& add_scene();
  /// Call between the voice manager's `begin_update` and `end_update`.
  void update();

  /// Logs a warning, once per `name`, that no loaded bank defines it.
  void log_unknown_name(std::string_view kind, std::string_view name);

  VoiceManager& get_voice_manager() { return voice_manager_; }
  BankManager& get_bank_manager() { return *bank_manager_; }
  DefinitionRegistry& get_registry() { return bank_manager_->get_registry(); }
  SoundLibrary& get_sound_library() { return sound_library_; }
  /// Generates the seed of each new scene.
  Random& get_seed_generator() { return seed_generator_; }
  int get_sample_rate() const { return sample_rate_; }

 private:
  VoiceManager& voice_manager_;
  SoundLibrary& sound_library_;
  std::shared_ptr<BankManager> bank_manager_;
  Random seed_generator_;
  int sample_rate_;
  std::uint64_t applied_revision_ = 0;
  /// By kind and name.
  std::set<std::pair<std::string, std::string>, std::less<>> unknown_names_;
};

}  // namespace fermata::detail
