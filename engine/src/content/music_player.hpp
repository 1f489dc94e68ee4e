#pragma once

#include <memory>
#include <vector>

#include "engine/src/content/music_scheduler.hpp"
#include "engine/src/voices/voice_manager.hpp"

namespace fermata::detail {

/// Plays a `MusicScheduler`'s timeline through one voice on a scene's music bus.
class MusicPlayer {
 public:
  MusicPlayer(VoiceManager& voice_manager, SceneState& scene, const DefinitionRegistry& registry,
              Random& random, int sample_rate)
      : voice_manager_(voice_manager), scene_(scene), scheduler_(registry, random, sample_rate) {}

  MusicScheduler& get_scheduler() { return scheduler_; }

  /// Returns the voice that plays the timeline, or a null id.
  VoiceId get_voice_id() const { return voice_id_; }
  /// Returns the playback position in timeline frames.
  double get_cursor() const;
  /// Call between the voice manager's `begin_update` and `end_update`.
  void update();
  /// Replaces the current voice with one that plays the timeline from `position`.
  void start_voice_at(double position);

 private:
  void stop_voice();

  VoiceManager& voice_manager_;
  SceneState& scene_;
  MusicScheduler scheduler_;
  VoiceId voice_id_;
  std::shared_ptr<MusicStreamer> music_streamer_;
  std::vector<SegmentLoadResult> load_results_;
};

}  // namespace fermata::detail
