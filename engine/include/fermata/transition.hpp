#pragma once

#include <cstdint>
#include <fermata/seconds.hpp>

namespace fermata {

/// The shape of a crossfade.
enum class FadeCurve : std::uint8_t {
  equal_power,  ///< Keeps the loudness of two different tracks.
  linear,       ///< Keeps the level of two versions of one track.
};

/// When a music transition starts. On a device, the next block of music is already committed.
enum class Sync : std::uint8_t {
  now,   ///< As soon as the new track's audio is decoded.
  beat,  ///< On the first beat after `now`. If no track with a tempo is playing, the same as `now`.
  bar,   ///< On the first bar line after `now`.
};

/// How the music changes from one track to another.
struct Transition {
  /// 0 is a cut: the new track keeps its attack.
  Seconds fade{1};
  FadeCurve curve = FadeCurve::equal_power;
  /// With `Sync::beat` or `Sync::bar`, the new track's `first_beat` is aligned to that beat or bar.
  Sync sync = Sync::now;
};

/// What selects the current track.
enum class MusicMode : std::uint8_t {
  stopped,   ///< Nothing.
  manual,    ///< `Music::play`.
  bands,     ///< `Music::set_intensity`.
  playlist,  ///< `Music::play_playlist`.
};

}  // namespace fermata
