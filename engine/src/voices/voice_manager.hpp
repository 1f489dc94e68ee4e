#pragma once

#include <cstddef>
#include <fermata/status.hpp>
#include <span>
#include <vector>

#include "engine/src/base/log.hpp"
#include "engine/src/voices/push_stream_tracker.hpp"
#include "engine/src/voices/rejected_play_log.hpp"
#include "engine/src/voices/scene_mix_writer.hpp"
#include "engine/src/voices/scene_registry.hpp"
#include "engine/src/voices/voice_control.hpp"
#include "engine/src/voices/voice_prioritizer.hpp"
#include "engine/src/voices/voice_slot_allocator.hpp"

namespace fermata::detail {

/// Returns the maximum number of simultaneous real voices.
inline std::size_t get_max_slot_count(const EngineOptions& options) {
  return static_cast<std::size_t>(options.max_sources) +
         static_cast<std::size_t>(options.max_bed_voices);
}

/// Starts voices, and runs the steps of each update on the game thread. It owns the components
/// that perform them.
class VoiceManager {
 public:
  VoiceManager(const EngineOptions& options, const Status& status, Log& log);
  VoiceManager(const VoiceManager&) = delete;
  VoiceManager& operator=(const VoiceManager&) = delete;
  ~VoiceManager();

  SceneState& add_scene();
  /// Finishes the scene's voices and removes its emitters. `fade_out` is in seconds.
  void remove_scene(SceneState& scene, double fade_out = 0);
  void set_suspended(bool suspended) { frame_time_.is_suspended = suspended; }
  bool is_suspended() const { return frame_time_.is_suspended; }

  void set_output(const Status& status, std::size_t positioned_voice_limit);
  bool has_output() const { return has_output_; }
  std::size_t get_max_voice_count() const { return max_voice_count_; }
  /// Removes references to the ids of finished voices, which a restore may reuse.
  void purge_finished_voice_ids();

  /// On rejection, returns a null id and sets the scene's last refusal. `cue` is the originating
  /// cue, or null.
  VoiceId play_sound(SceneState& scene, const SharedSound& sound, PlayOptions options,
                     const CueGroup* cue = nullptr);
  /// Starts an engine-internal voice at frame `position` of a sound of unbounded length.
  VoiceId play_internal_sound(SceneState& scene, const SharedSound& sound,
                              const PlayOptions& options, double position);
  /// Returns the reason that `play_sound` would reject the play, and logs it if it is a usage
  /// error. Clamps rounding errors in `options`.
  Refusal validate_play(const SceneState& scene, const SoundData* sound, PlayOptions& options,
                        const CueGroup* cue);
  /// Identifies a voice and its cue or sound in a log message.
  RejectedCallSubject describe_voice(const Voice& voice);

  /// Advances to `audio_time`. `feedback` is null if the mixer has rendered nothing new.
  void advance_time(double audio_time, const MixerFeedback* feedback);
  /// Updates proxy emitters, bus clocks and bus gains, and schedules new plays.
  void begin_update();
  /// Commits voice changes, finishes due voices, selects the real voices and publishes the
  /// `MixerInput`.
  void end_update(TripleBuffer<MixerInput>& exchange);
  /// Replaces the published events with the pending events.
  void publish_events();

  SceneRegistry& get_scene_registry() { return scene_registry_; }
  SceneSpan get_scenes() const { return scene_registry_.get_scenes(); }
  BusTree& get_bus_tree() { return scene_registry_.get_bus_tree(); }
  const BusTree& get_bus_tree() const { return scene_registry_.get_bus_tree(); }
  VoiceControl& get_voice_control() { return voice_control_; }
  const VoiceSpatializer& get_spatializer() const { return spatializer_; }
  std::vector<Event>& get_pending_events() { return pending_events_; }
  VoiceTable& get_voices() { return voices_; }
  EmitterTable& get_emitters() { return emitters_; }
  VoicePrioritizer& get_prioritizer() { return prioritizer_; }
  const VoiceSlotAllocator& get_slots() const { return slots_; }
  StreamDecoderPool& get_decoders() { return decoders_; }
  const SpatialSettings& get_spatial_settings() const { return spatializer_.get_settings(); }
  const VoiceLimits& get_voice_limits() const { return voice_limits_; }
  RejectedPlayLog& get_rejected_play_log() { return rejected_play_log_; }
  /// The limiter's lowest gain in the last render, in dB below 1.
  float get_limiter_reduction_db() const;
  Log& get_log() const { return log_; }
  const FrameTime& get_frame_time() const { return frame_time_; }
  /// Audio time, as of the last update or render.
  double get_audio_time() const { return frame_time_.now; }
  std::span<const Event> get_published_events() const { return published_events_; }

 private:
  Voice& add_voice(SceneState& scene, const SharedSound& sound, const PlayOptions& options,
                   double unbounded_start_position);
  void update_ducking(std::span<const VoiceCandidate> selected_candidates);
  void finish_dropped_voices();

  Log& log_;
  std::size_t max_voice_count_;
  VoiceLimits voice_limits_;
  int sample_rate_;
  bool is_offline_;
  bool has_output_ = true;
  float limiter_gain_ = 1.0F;
  StreamDecoderPool decoders_;
  FrameTime frame_time_;
  std::vector<Event> pending_events_;
  std::vector<Event> published_events_;

  SceneRegistry scene_registry_;
  EmitterTable emitters_;
  VoiceTable voices_;
  VoiceControl voice_control_;
  VoiceSpatializer spatializer_;
  VoicePrioritizer prioritizer_;
  VoiceSlotAllocator slots_;
  PushStreamTracker push_streams_;
  SceneMixWriter scene_mix_writer_;
  RejectedPlayLog rejected_play_log_;
};

}  // namespace fermata::detail
