#pragma once

#include <fermata/export.hpp>
#include <fermata/transition.hpp>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace fermata {

namespace detail {
struct SceneControlBlock;
}  // namespace detail

/// A lightweight handle to the music of one scene, from `Scene::music`. It plays the tracks and
/// playlists of the loaded banks on the music bus, using one source with priority over every other
/// voice. A call that takes a name returns false if no bank defines the name or its file failed to
/// load. A load failure is reported once, and is not retried until a bank changes.
class FERMATA_API Music {
 public:
  /// Constructs a stale handle.
  Music() = default;

  /// Crossfades to `track` from the current gains. The selection lasts until the next
  /// `set_intensity` whose value is in a track's intensity band. Does nothing if `track` is already
  /// playing.
  bool play(std::string_view track, const Transition& transition = {}) const;

  /// Starts `playlist` immediately, using its `fade_in` if it has one. Does nothing if `playlist`
  /// is already playing.
  bool play_playlist(std::string_view playlist, const Transition& transition = {}) const;

  /// Plays a track once, over the music.
  bool play_stinger(std::string_view track, Sync sync = Sync::beat) const;

  /// Sets `intensity`, clamped to 0 to 1. Fades the stems, and selects the track whose band
  /// contains the value. That track stays selected until the intensity is 0.05 outside its band.
  void set_intensity(float intensity, const Transition& transition = {}) const;

  /// Fades out, and ends the playlist or selection by intensity band until the next request.
  /// `fade_out` defaults to the playlist's `fade_out`, or 1 s.
  void stop(std::optional<Seconds> fade_out = std::nullopt) const;

  /// Returns how tracks are currently selected.
  MusicMode mode() const;
  /// Returns the current or pending track; empty if there is none, as in a gap between tracks.
  std::string track() const;
  /// Returns the value last set by `set_intensity`.
  float intensity() const;

 private:
  friend class Scene;
  explicit Music(std::shared_ptr<detail::SceneControlBlock> control_block);

  std::shared_ptr<detail::SceneControlBlock> control_block_;
};

}  // namespace fermata
