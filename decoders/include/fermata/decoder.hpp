#pragma once

#include <cstddef>
#include <cstdint>
#include <fermata/byte_source.hpp>
#include <fermata/export.hpp>
#include <fermata/result.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <span>

namespace fermata {

/// The part of a sound that repeats, in frames.
struct LoopRegion {
  std::int64_t start = 0;  ///< The first frame of the loop.
  std::int64_t end = 0;    ///< One past its last frame.

  friend bool operator==(const LoopRegion&, const LoopRegion&) = default;
};

/// The format, length and loop of decoded audio.
struct AudioInfo {
  /// Samples per frame, in WAV speaker order: FL FR FC LFE BL BR SL SR for 7.1.
  int channels = 0;
  /// Frames per second.
  int sample_rate = 0;
  /// The exact length in frames.
  std::int64_t frames = 0;
  /// The loop that the file declares, if any.
  std::optional<LoopRegion> loop{};
  /// One bit for each channel's speaker, as in WAV's `dwChannelMask`. 0 selects the default layout
  /// for the channel count. Channels without a bit are silent. Ignored for mono.
  std::uint32_t channel_mask = 0;
};

/// Limits on audio files. A file that exceeds one fails with `ErrorCode::limit_exceeded`.
struct DecodeLimits {
  /// The maximum size of a decoded clip, at 4 bytes per sample. It does not apply to streams.
  std::size_t max_clip_bytes = std::size_t{512} << 20U;
  /// The maximum channel count; at most 8.
  int max_channels = 8;
  /// The maximum sample rate, in Hz.
  int max_sample_rate = 384'000;
};

/// Decodes one file to float PCM. Calls are never concurrent, but may come from different threads.
class FERMATA_API Decoder {
 public:
  virtual ~Decoder() = default;

  /// Returns the format, length and loop, which must not change.
  virtual AudioInfo info() const = 0;

  /// Decodes the next frames into `output`, interleaved, and returns the frame count. 0 means the
  /// end of the audio.
  virtual Result<std::size_t> read(std::span<float> output) = 0;

  /// Sets the read position to exactly `frame`, from 0 to `info().frames`.
  virtual Result<void> seek(std::int64_t frame) = 0;
};

/// Creates a custom decoder for a file; it may be called from any thread. It returns null if it
/// does not recognise the format, and an error if it does but cannot decode the file. The message
/// need not name the file. `bytes` outlives the decoder, and returns short reads only at the end of
/// the file.
using DecoderFactory = std::function<Result<std::unique_ptr<Decoder>>(ByteSource& bytes)>;

}  // namespace fermata
