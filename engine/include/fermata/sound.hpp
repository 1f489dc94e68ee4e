#pragma once

#include <cstdint>
#include <fermata/decoder.hpp>
#include <fermata/export.hpp>
#include <fermata/seconds.hpp>
#include <memory>
#include <optional>
#include <string_view>

namespace fermata {

namespace detail {
struct SoundData;
struct HandleAccess;
}  // namespace detail

/// A shared handle to audio that can be played: a clip in memory, or a stream that is decoded as
/// it plays. Voices keep it alive, and it may outlive its engine. A default one is empty: it
/// reports zeros, and playing it is refused.
class FERMATA_API Sound {
 public:
  Sound() = default;

  /// False for an empty handle.
  explicit operator bool() const { return data_ != nullptr; }

  /// The length in frames; 0 for a push stream.
  std::int64_t frames() const;
  /// Frames per second, as in the file.
  int sample_rate() const;
  /// Channels, as in the file.
  int channels() const;
  /// The length at pitch 1.
  Seconds duration() const;
  /// The part that repeats when the sound is looped. With none, the whole sound repeats.
  std::optional<LoopRegion> loop_region() const;
  /// The same audio, shared and not copied, with another loop region. An end past the audio is
  /// clamped, and a region that holds no frame is an error.
  Result<Sound> with_loop(LoopRegion loop) const;
  /// The same in seconds. With no end, the loop runs to the end of the sound.
  Result<Sound> with_loop(Seconds start, std::optional<Seconds> end = std::nullopt) const;
  /// Whether it is decoded as it plays, or pushed.
  bool is_stream() const;
  /// The path that it was loaded by, in UTF-8 with forward slashes, or the name that it was given.
  std::string_view name() const;

  /// Handles are equal when they share one sound.
  friend bool operator==(const Sound&, const Sound&) = default;

 private:
  friend detail::HandleAccess;
  explicit Sound(std::shared_ptr<const detail::SoundData> data);

  std::shared_ptr<const detail::SoundData> data_;
};

}  // namespace fermata
