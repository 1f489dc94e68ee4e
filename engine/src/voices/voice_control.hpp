#pragma once

#include "engine/src/voices/voice_table.hpp"

namespace fermata::detail {

/// The operations on playing voices and their emitters. Arguments must be validated. Changes of
/// playback take effect in the next update.
class VoiceControl {
 public:
  VoiceControl(VoiceTable& voices, EmitterTable& emitters, const FrameTime& time, int sample_rate)
      : voices_(voices), emitters_(emitters), time_(time), sample_rate_(sample_rate) {}

  /// `fade_out` is in seconds.
  void stop_voice(Voice& voice, double fade_out, FinishReason reason);
  void set_paused(Voice& voice, bool is_paused) {
    voices_.get_or_create_change(voice).paused = is_paused;
  }
  void set_looping(Voice& voice, bool loops) {
    voices_.get_or_create_change(voice).looping = loops;
  }
  void seek_voice(Voice& voice, Seconds time);
  /// The random factors of the voice's cue multiply `gain` and `pitch`, as they do an override.
  void set_gain(Voice& voice, float gain, double fade_seconds);
  void set_pitch(Voice& voice, float pitch);
  static void set_pan(Voice& voice, float pan);
  /// Attaches `voice` to an exclusive emitter at `position`.
  void set_voice_position(Voice& voice, const glm::vec3& position);

  /// Both include the pending changes.
  bool is_looping(const Voice& voice) const;
  Seconds get_cursor(const Voice& voice) const;

  /// Clamps `pitch` to the resampler's range, so that a voice advances at the same rate whether
  /// real or virtual.
  float clamp_pitch(const SoundData& sound, float pitch) const;

  /// Fades out the emitter's looping voices, and removes the emitter when its last voice finishes.
  void release_emitter(Slot emitter);
  /// Copies each proxy emitter's values from its target, or releases it if the target is gone.
  void sync_proxy_emitters();

 private:
  VoiceTable& voices_;
  EmitterTable& emitters_;
  const FrameTime& time_;
  int sample_rate_;
};

}  // namespace fermata::detail
