#pragma once

#include <fermata/listener.hpp>
#include <fermata/reverb.hpp>
#include <fermata/sound.hpp>
#include <fermata/voice.hpp>
#include <optional>
#include <vector>

namespace fermata {

/// A fade in progress.
struct FadeSnapshot {
  /// The current level.
  float level = 0.0F;
  /// The final level.
  float target = 0.0F;
  Seconds remaining{0};

  friend bool operator==(const FadeSnapshot&, const FadeSnapshot&) = default;
};

/// The captured state of one voice.
struct VoiceSnapshot {
  VoiceId id{};
  Sound sound{};
  VoiceState state = VoiceState::playing;
  Seconds cursor{0};
  /// The remaining start delay.
  Seconds delay{0};
  /// The target gain.
  float gain = 1.0F;
  /// The fade towards `gain`, if one is in progress.
  std::optional<FadeSnapshot> gain_fade{};
  /// The fade-in, or the fade-out before a stop: a factor from 0 to 1 that multiplies the gain.
  std::optional<FadeSnapshot> fade{};
  float pitch = 1.0F;
  float pan = 0.0F;
  /// The loop region, if the voice loops.
  std::optional<LoopRegion> loop{};
  /// The position of a 3D voice.
  std::optional<glm::vec3> position{};
  /// The emitter that it follows, if any.
  EmitterId emitter{};
  float min_distance = 1.0F;
  float max_distance = 100.0F;
  int priority = 0;
  Bus bus = Bus::effects;
  Acoustics acoustics{};

  friend bool operator==(const VoiceSnapshot&, const VoiceSnapshot&) = default;
};

/// The captured state of one emitter.
struct EmitterSnapshot {
  EmitterId id{};
  glm::vec3 position{0, 0, 0};
  glm::vec3 velocity{0, 0, 0};
  /// A unit vector, or zero.
  glm::vec3 direction{0, 0, 0};
  /// The value last set by `Scene::set_occlusion`.
  float occlusion = 0.0F;

  friend bool operator==(const EmitterSnapshot&, const EmitterSnapshot&) = default;
};

/// The captured state of one reverb zone.
struct ZoneSnapshot {
  ZoneId id{};
  Zone zone{};

  friend bool operator==(const ZoneSnapshot&, const ZoneSnapshot&) = default;
};

/// The captured state of a scene. Voices and emitters are listed oldest first.
struct SceneSnapshot {
  Listener listener{};
  std::vector<VoiceSnapshot> voices{};
  std::vector<EmitterSnapshot> emitters{};
  /// Whether another scene is above it.
  bool suspended = false;
  /// The listeners after the first.
  std::vector<Listener> other_listeners{};
  std::vector<ZoneSnapshot> zones{};
  float time_scale = 1.0F;

  friend bool operator==(const SceneSnapshot&, const SceneSnapshot&) = default;
};

}  // namespace fermata
