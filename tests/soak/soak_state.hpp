#pragma once

#include <array>
#include <fermata/fermata.hpp>
#include <memory>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "tests/soak/fault_injecting_file_system.hpp"
#include "tests/soak/random_input_generator.hpp"

namespace fermata::soak {

inline void check_invariant(bool condition, std::string_view description) {
  if (!condition) {
    throw std::runtime_error{"invariant violated: " + std::string{description}};
  }
}

/// The engine, handles and ids that the random calls operate on.
struct SoakState {
  /// Writes the test files to the file system, then loads sounds and a bank from it.
  SoakState(const RandomInputGenerator& initial_random,
            std::shared_ptr<FaultInjectingFileSystem> shared_file_system, Engine opened_engine);

  /// Returns the top scene 85% of the time; otherwise a suspended, popped or other stack's scene.
  Scene pick_scene();
  Bus pick_bus();
  VoiceId pick_voice() { return voices.pick_id(random); }
  EmitterId pick_emitter() { return emitters.pick_id(random); }
  /// Checks and records the `id` returned by `play` or `play_cue`.
  void record_play_result(const Scene& scene, VoiceId id);
  /// Returns a fade-out duration for a push or pop. The fade can outlast the scene's voices.
  Seconds pick_scene_fade();

  RandomInputGenerator random;
  std::shared_ptr<FaultInjectingFileSystem> file_system;
  Engine engine;
  SceneStack scenes;
  std::optional<SceneStack> other_scenes;
  std::array<Scene, 6> inactive_scenes;

  std::array<Sound, 12> sounds;
  std::array<PushStream, 2> push_streams;
  std::array<Bank, 3> banks;
  Loading loading;
  struct Save {
    std::string text;
    std::vector<VoiceId> voices;
  };
  std::array<Save, 2> saves;

  RecentIds<VoiceId> voices;
  RecentIds<EmitterId> emitters;
  RecentIds<ZoneId> zones;
  /// Voices whose `voice_finished` event has not been received.
  std::set<VoiceId> unfinished_voices;
  /// Whether a scene fade may occupy a source beyond the soak test's timeout.
  bool has_unbounded_fade = false;
};

/// One API call with random arguments. `weight` is its relative probability.
struct ApiCall {
  std::string_view name;
  double weight = 0;
  void (*invoke)(SoakState& state) = nullptr;
};

/// Returns the calls on `Scene`, `BusControl` and `Music`.
std::vector<ApiCall> get_scene_calls();
/// Returns the calls on `Engine`, `SceneStack`, sounds and banks, and file fault injection.
std::vector<ApiCall> get_engine_calls();

PlayOptions make_random_play_options(SoakState& state);

}  // namespace fermata::soak
