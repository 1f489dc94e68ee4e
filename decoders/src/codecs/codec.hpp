#pragma once

#include <fermata/decoder.hpp>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "decoders/src/byte_reader.hpp"

namespace fermata::detail {

/// A thin adapter for one codec library and one file. `FrameReader` adds full reads and exact
/// seeks, and checks the `ByteReader` for errors.
class Codec {
 public:
  Codec() = default;
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  virtual ~Codec() = default;

  /// The values in the file's header. `frames` is 0 if unknown, and the loop is not validated.
  virtual AudioInfo get_header() const = 0;

  /// The loop, not validated, for audio of `frame_count` frames.
  virtual std::optional<LoopRegion> get_loop(std::int64_t /*frame_count*/) const {
    return get_header().loop;
  }

  /// The name of the loop's type, if it is not a forward loop.
  virtual std::optional<std::string> get_unsupported_loop_type() const { return std::nullopt; }

  /// Returns 0 if the length is unknown. It may read the whole file, but does not decode.
  virtual std::int64_t estimate_frame_count() { return get_header().frames; }

  /// Decodes into `output`, whose size is a multiple of the channel count, and returns the frame
  /// count. 0 means the end of the audio or an error.
  virtual std::size_t decode(std::span<float> output) = 0;

  /// The frames to decode and discard after a seek before the output equals a sequential decode.
  virtual std::int64_t get_preroll_frame_count() const { return 0; }

  /// Seeks to `frame` or earlier, and returns the frame reached. It may fail for any `frame` but 0;
  /// the caller then seeks again.
  virtual std::optional<std::int64_t> seek(std::int64_t frame) = 0;

  /// Samples the file, and returns whether its timestamps match its audio. The caller must seek
  /// afterwards.
  virtual bool probe_timestamp_consistency() { return true; }

  /// Whether the bitstream has timestamps that confirm the position after a seek.
  virtual bool has_timestamps() const { return true; }

  /// Whether `seek` is sample-accurate, given that a sequential decode yields `frame_count` frames.
  virtual bool is_seek_accurate(std::int64_t /*frame_count*/) const { return true; }

  /// Describes any truncation, corruption or format change detected so far.
  virtual std::optional<std::string> get_decode_warning() = 0;
};

inline constexpr const char* truncation_warning = "is truncated";
inline constexpr const char* corruption_warning = "is damaged";

/// The result of a `Codec::seek` that either reaches `frame` or fails.
inline std::optional<std::int64_t> make_seek_result(bool has_succeeded, std::int64_t frame) {
  return has_succeeded ? std::optional{frame} : std::nullopt;
}

/// WAV or AIFF chunk data that libsndfile does not report.
struct ContainerMetadata {
  bool is_truncated = false;
  std::uint32_t channel_mask = 0;
  /// From the `fact` chunk of a block codec; 0 without one.
  std::int64_t unpadded_frame_count = 0;
  std::int64_t frames_per_block = 0;
  /// The first `smpl` loop.
  std::optional<LoopRegion> loop{};
  /// 0 is forward, 1 ping-pong and 2 backward.
  std::int64_t loop_type = 0;

  /// The frames to trim from `frame_count`. A `fact` chunk that would trim more than the padding is
  /// wrong, and would lose audio.
  std::int64_t get_padding_frame_count(std::int64_t frame_count) const {
    const std::int64_t padding = frame_count - unpadded_frame_count;
    return unpadded_frame_count > 0 && padding > 0 && padding < 2 * frames_per_block ? padding : 0;
  }

  std::optional<std::string> get_unsupported_loop_type() const {
    switch (loop_type) {
      case 0:
        return std::nullopt;
      case 1:
        return "ping-pong (alternating)";
      case 2:
        return "backward (reverse)";
      default:
        return "type " + std::to_string(loop_type);
    }
  }
};

using CodecResult = Result<std::unique_ptr<Codec>>;

/// Allocates a `T` and then calls its `open()`, so that C callbacks receive a stable address.
template <typename T, typename... Arguments>
CodecResult make_codec(ByteReader& byte_reader, const Arguments&... arguments) {
  auto codec = std::make_unique<T>(byte_reader, arguments...);
  if (Result<void> open_result = codec->open(); !open_result) {
    return std::unexpected{std::move(open_result.error())};
  }
  return codec;
}

/// `format_name` is the detected format, such as "AAC".
std::unexpected<Error> make_unsupported_format_error(std::string_view format_name);

/// Tries each of `custom_decoders`, and then `open_codec`.
CodecResult open_custom_or_builtin_codec(ByteReader& byte_reader,
                                         std::span<const DecoderFactory> custom_decoders);

/// Detects the format from the content and calls one of the functions below. The codec keeps a
/// reference to `byte_reader`.
CodecResult open_codec(ByteReader& byte_reader);

CodecResult open_wav(ByteReader& byte_reader);
CodecResult open_aiff(ByteReader& byte_reader);
CodecResult open_sndfile(ByteReader& byte_reader, const ContainerMetadata& metadata);
/// `ogg_serial` selects a stream of an Ogg file. Without it, the file is native FLAC.
CodecResult open_flac(ByteReader& byte_reader, std::optional<int> ogg_serial = std::nullopt);
CodecResult open_ogg(ByteReader& byte_reader);
CodecResult open_vorbis(ByteReader& byte_reader);
CodecResult open_opus(ByteReader& byte_reader);
CodecResult open_mp3(ByteReader& byte_reader, const ContainerMetadata& metadata = {});

}  // namespace fermata::detail
