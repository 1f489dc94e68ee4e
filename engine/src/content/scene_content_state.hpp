#pragma once

#include <set>
#include <string>

#include "engine/src/content/active_mixes.hpp"
#include "engine/src/content/cue_player.hpp"
#include "engine/src/content/music_player.hpp"

namespace fermata::detail {

class ContentSystem;

/// The cue, music and mix state of one scene. All timing uses the scene's clocks, so a pause
/// freezes cooldowns, crossfades and playlist gaps.
class SceneContentState {
 public:
  SceneContentState(ContentSystem& content_system, SceneState& scene, std::uint64_t seed);

  ContentSystem& get_content_system() { return content_system_; }
  CuePlayer& get_cue_player() { return cue_player_; }
  MusicPlayer& get_music_player() { return music_player_; }
  Random& get_random() { return random_; }
  ActiveMixes& get_active_mixes() { return active_mixes_; }

  /// Copies the current parameters of bank reverbs to the zones that reference them.
  void apply_bank_reverbs();
  /// Stops all voices on `bus` and its descendants, and the music if they include `Bus::music`.
  void stop_bus(Bus bus, double fade_out);

 private:
  ContentSystem& content_system_;
  SceneState& scene_;
  Random random_;
  CuePlayer cue_player_;
  MusicPlayer music_player_;
  ActiveMixes active_mixes_;
};

}  // namespace fermata::detail
