#pragma once

#include <cstddef>
#include <fermata/export.hpp>
#include <fermata/sound.hpp>
#include <span>
#include <string>

namespace fermata {

/// How to open a `PushStream`. A value out of range is an error.
struct PushStreamOptions {
  /// 1 to 8, in WAV speaker order.
  int channels = 1;
  /// Frames per second.
  int sample_rate = 48'000;
  /// The audio to keep queued beyond the device's own block, from 0.01 to 10 seconds. It is the
  /// longest gap between writes that causes no underrun, and it adds the same latency.
  Seconds lead{2.0 / 60};
  /// For log lines.
  std::string name = "push stream";
};

/// Audio that the game generates during playback: a synthesiser, a video, voice chat. Play its
/// `sound()` like any other, in one voice at a time; it cannot loop or seek. While that voice is
/// paused or suspended, no more frames are requested. While it is virtual, written frames are
/// consumed silently. Any one thread may write. A default-constructed stream requests no frames.
class FERMATA_API PushStream {
 public:
  PushStream() = default;
  PushStream(PushStream&& other) noexcept;
  PushStream& operator=(PushStream&& other) noexcept;
  /// Calls `finish`.
  ~PushStream();

  /// The handle to give to `Scene::play`.
  const Sound& sound() const { return sound_; }

  /// The number of frames to write now to maintain `PushStreamOptions::lead`.
  std::size_t frames_wanted() const;
  /// Frames that have been written and not yet played.
  std::size_t frames_queued() const;

  /// Queues up to `frames_wanted()` whole interleaved frames from the start of `samples`, and
  /// returns the frame count. Non-finite samples become silence.
  std::size_t write(std::span<const float> samples);

  /// Marks the end of the stream. The voice plays the queued frames, and then ends.
  void finish();

 private:
  friend detail::HandleAccess;
  explicit PushStream(Sound sound);

  Sound sound_;
};

}  // namespace fermata
