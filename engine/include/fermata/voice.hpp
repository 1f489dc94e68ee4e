#pragma once

#include <cstdint>
#include <fermata/acoustics.hpp>
#include <fermata/bus.hpp>
#include <fermata/decoder.hpp>
#include <fermata/export.hpp>
#include <fermata/ids.hpp>
#include <fermata/seconds.hpp>
#include <glm/vec3.hpp>
#include <optional>
#include <string_view>

namespace fermata {

/// The maximum gain of a voice (+24 dB). A higher value is clamped.
inline constexpr float max_gain = 16.0F;
/// The range of pitch. A positive value outside it is clamped, as is one that would play more than
/// ten frames of the sound for each frame of output.
inline constexpr float min_pitch = 0.01F;
inline constexpr float max_pitch = 10.0F;

/// How a voice is rendered.
enum class Tier : std::uint8_t {
  none,    ///< Virtual: silent, but its cursor advances.
  bed,     ///< In the submix of clips, which counts as one source.
  source,  ///< Among the `max_sources` most important. Under HRTF, 16 get an OpenAL source each.
};

/// What an audible voice does when neither a source nor a submix slot is free.
enum class AtCap : std::uint8_t {
  /// It is virtual while it is outranked, and fades back in when a slot is free.
  go_virtual,
  /// It finishes when it is outranked.
  drop,
  /// It starts only on a free source: `play` refuses it if there is none, and it is dropped if
  /// there is none when it first becomes audible. If it is outranked later, it goes virtual.
  refuse,
};

/// How to play a sound. If a value is out of range, NaN or infinite, the play is refused.
struct PlayOptions {
  /// Linear, 0 or more.
  float gain = 1.0F;
  /// The speed of playback, above 0. 2 is an octave up.
  float pitch = 1.0F;
  /// Plays up to the loop's end, then repeats the loop until stopped.
  bool loop = false;
  /// A higher priority gets a source first, regardless of gain. At equal priority, the louder voice
  /// does.
  int priority = 0;
  /// A fixed world position. With neither this nor `emitter` the sound is non-spatial: stereo plays
  /// unchanged, and mono at a gain of 0.707 per channel. A 3D sound is downmixed to mono.
  std::optional<glm::vec3> position{};
  /// An emitter to follow, instead of `position`.
  EmitterId emitter{};
  /// Full volume within this many metres, above 0. Beyond it, `acoustics.rolloff` applies.
  float min_distance = 1.0F;
  /// Silent from this many metres on.
  float max_distance = 100.0F;
  /// The bus that controls its gain and clock. The default is the same for streams.
  Bus bus = Bus::effects;
  /// For a non-spatial sound: -1 is left, 1 is right. A value outside that range is clamped.
  float pan = 0.0F;
  /// The start delay, which does not elapse while the voice is paused. It counts from the
  /// `Stats::time` of the last update, or from the next update if that is over 100 ms later.
  Seconds delay{0};
  /// The start offset in the sound.
  Seconds start_at{0};
  /// The duration of the fade-in from silence.
  Seconds fade_in{0};
  /// Replaces the sound's own loop region. An end past the audio is clamped.
  std::optional<LoopRegion> loop_region{};
  AtCap at_cap = AtCap::go_virtual;
  /// The cone's direction, for a sound at a `position`. Zero is omnidirectional.
  glm::vec3 direction{0, 0, 0};
  Acoustics acoustics{};

  friend bool operator==(const PlayOptions&, const PlayOptions&) = default;
};

/// A voice's own state. Suspending its scene, or losing its source, does not change it.
enum class VoiceState : std::uint8_t { playing, paused, finished };

/// Why `play` or `play_cue` returned a null id.
enum class Refusal : std::uint8_t {
  none,                ///< It was not refused.
  empty_sound,         ///< The `Sound` handle is empty.
  invalid_option,      ///< An option is out of range; the log names it.
  stale_emitter,       ///< The emitter has been removed.
  stale_scene,         ///< The scene has been popped, or its engine destroyed.
  no_free_source,      ///< `at_cap` is `AtCap::refuse`, and every source is in use.
  unknown_name,        ///< No loaded bank has the cue.
  cooldown,            ///< The cue played too recently.
  cue_limit,           ///< The cue's `max_voices` are playing, and none could be replaced.
  push_stream_in_use,  ///< The push stream is playing in another voice.
  too_many_voices,     ///< `EngineOptions::max_voices` voices exist.
};

/// Returns a description of `refusal`.
FERMATA_API std::string_view to_string(Refusal refusal);

}  // namespace fermata
