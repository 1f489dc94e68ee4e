#pragma once

#include <unordered_map>
#include <vector>

#include "engine/src/content/cue_scheduler.hpp"
#include "engine/src/content/cue_variant.hpp"
#include "engine/src/content/definition_registry.hpp"

namespace fermata::detail {

/// The runtime state of one cue in one scene.
struct CueState {
  CueState(VoiceManager& voice_manager, SceneState& scene, std::size_t cue_index,
           const std::string& name)
      : scheduler(voice_manager, scene, cue_index, name) {}

  CueScheduler scheduler;
  ShuffleBag shuffle_bag;
  /// The bus that the definition names, resolved at registry revision `cached_bus_revision`.
  Bus cached_bus = Bus::effects;
  std::uint64_t cached_bus_revision = 0;
};

/// Plays cues in one scene, subject to their cooldowns and voice limits.
class CuePlayer {
 public:
  CuePlayer(VoiceManager& voice_manager, SceneState& scene, const DefinitionRegistry& registry,
            Random& random)
      : voice_manager_(voice_manager), scene_(scene), registry_(registry), random_(random) {}

  /// `cue_index` is a registry index. Returns a null id if the play is refused, and stores the
  /// reason in the scene's `last_refusal`.
  VoiceId play_cue(std::size_t cue_index, const CueOverrides& overrides);
  void stop_cue(std::size_t cue_index, double fade_out);
  /// Call when a voice of this scene starts looping, or a looping voice is given a fixed position.
  /// Ignores voices that were not played by a cue.
  void request_readmission(const Voice& voice);
  /// Admits or skips the plays that are about to start. Call between the voice manager's
  /// `begin_update` and `end_update`.
  void update(bool have_banks_changed);

  /// A loaded bank must define `cue_index`.
  CueState& get_state(std::size_t cue_index);
  std::unordered_map<std::size_t, CueState>& get_states() { return states_; }
  /// Registers a restored voice that has a cue link. A loaded bank must define `cue_index`.
  void restore_voice(std::size_t cue_index, const Voice& voice);

 private:
  Refusal try_play(std::size_t cue_index, const CueOverrides& overrides, VoiceId& voice_id);
  Bus resolve_bus(const CueDefinition& cue, CueState& state) const;
  /// Includes the cue's scheduler in the next update, and returns it. The cue must have a state.
  CueScheduler& activate_scheduler(std::size_t cue_index);

  VoiceManager& voice_manager_;
  SceneState& scene_;
  const DefinitionRegistry& registry_;
  Random& random_;
  std::unordered_map<std::size_t, CueState> states_;
  /// Ascending indices of the cues whose schedulers may have pending plays.
  std::vector<std::size_t> active_cue_indices_;
};

}  // namespace fermata::detail
