#pragma once

#include <fermata/decoder.hpp>
#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace fermata::detail {

class PushBuffer;
class MusicStreamer;

struct ClipData {
  /// Decoded audio, interleaved.
  std::vector<float> samples;
  /// From `oversample_clip`, or empty.
  std::vector<float> oversampled;
};

using ClipSamples = std::shared_ptr<const ClipData>;
/// Opens a separate decoder for each voice that plays a stream.
using DecoderOpener = std::function<Result<std::unique_ptr<Decoder>>()>;

/// Identifies a sound in a save file.
struct SoundKey {
  std::string name{};
  /// Whether `name` is a relative path inside the asset root.
  bool is_path = false;

  friend auto operator<=>(const SoundKey&, const SoundKey&) = default;
};

/// The shared data of a `Sound`. It is immutable, so any thread may read it, and owns no device
/// resources, so it may outlive its engine.
struct SoundData {
  std::string name;
  AudioInfo info;
  std::variant<ClipSamples, DecoderOpener, std::shared_ptr<PushBuffer>,
               std::shared_ptr<MusicStreamer>>
      audio;
  SoundKey key{};
  /// For a copy made by `with_loop`: the loaded sound, kept alive so that a restore can find it.
  std::shared_ptr<const SoundData> original{};

  bool is_clip() const { return std::holds_alternative<ClipSamples>(audio); }
  /// Null unless the sound is a scene's music.
  MusicStreamer* get_music_streamer() const {
    const auto* streamer = std::get_if<std::shared_ptr<MusicStreamer>>(&audio);
    return streamer == nullptr ? nullptr : streamer->get();
  }
  /// Null unless the sound is a push stream.
  PushBuffer* get_push_buffer() const {
    const auto* buffer = std::get_if<std::shared_ptr<PushBuffer>>(&audio);
    return buffer == nullptr ? nullptr : buffer->get();
  }
};

using SharedSound = std::shared_ptr<const SoundData>;

/// Returns an error message if `loop` is empty or starts outside the audio. An end past the audio
/// is valid.
std::optional<std::string> validate_loop_region(const LoopRegion& loop, const AudioInfo& info);

}  // namespace fermata::detail
