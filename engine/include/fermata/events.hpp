#pragma once

#include <cstdint>
#include <fermata/export.hpp>
#include <fermata/ids.hpp>
#include <string>
#include <string_view>

namespace fermata {

/// The type of an `Event`.
enum class EventKind : std::uint8_t {
  /// A voice has finished. Each voice sends exactly one of these.
  voice_finished,
  /// A voice's buffer ran empty, as when the disk stalls. It resumes from the same frame. A null id
  /// means a device underrun: the mixer missed its deadline.
  underrun,
  /// A stream could not be read. Its voice then finishes; for a track of music, the id is null.
  stream_error,
  /// The music has passed a beat.
  beat,
  /// The music has passed a bar line. The `beat` of it follows.
  bar,
  /// The device was disconnected. Voices advance silently while the engine searches for a device.
  device_lost,
  /// A device has been opened after a loss or a change of device or HRTF. `status` describes it.
  device_changed,
};

/// Why a voice finished.
enum class FinishReason : std::uint8_t {
  ended,            ///< It reached the end of its sound.
  stopped,          ///< The game stopped it.
  replaced,         ///< Its cue was at its limit, and played again.
  dropped,          ///< It was outranked, and its `at_cap` did not let it go virtual.
  emitter_removed,  ///< It was a loop, and its emitter was removed.
  scene_ended,      ///< Its scene was popped.
  stream_error,     ///< Its stream could not be read.
  skipped,          ///< At its start, its cue was cooling down or at its limit.
};

/// Something that happened between two updates. From `Engine::events`.
struct Event {
  EventKind kind = EventKind::voice_finished;
  /// Null for an event that is not about one voice.
  VoiceId voice{};
  /// For `voice_finished`.
  FinishReason reason = FinishReason::ended;
  /// For `stream_error`: the file and the cause.
  std::string message{};
  /// For `beat` and `bar`: the bar within the track, and the beat within the bar, both from 0.
  int bar = 0;
  int beat = 0;
};

/// Returns a description of `reason`.
FERMATA_API std::string_view to_string(FinishReason reason);

}  // namespace fermata
