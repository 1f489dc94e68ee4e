#pragma once

#include <cstdint>
#include <string>

namespace fermata {

/// A sound or bank definition that is missing or has changed since the save. The rest of the save
/// is still restored.
struct RestoreProblem {
  /// The problem, and how the restore handled it.
  enum class Kind : std::uint8_t {
    missing_sound,     ///< Its voices finish with `FinishReason::stream_error`.
    shortened_sound,   ///< Cursors past its new end wrap around their loop, or finish.
    missing_cue,       ///< Its voices continue; its cooldown and shuffle state are lost.
    missing_bus,       ///< Its voices move to `Bus::effects`.
    missing_mix,       ///< The mix is deactivated.
    missing_track,     ///< It is omitted from the music.
    missing_playlist,  ///< Its already scheduled tracks play to their end.
    missing_reverb,    ///< Its zones keep the values that were saved.
  };

  Kind kind = Kind::missing_sound;
  /// The sound's path or name, or the bank definition's name, as stored in the save.
  std::string name{};
  /// The name and the cause, in one line.
  std::string message{};

  friend bool operator==(const RestoreProblem&, const RestoreProblem&) = default;
};

}  // namespace fermata
