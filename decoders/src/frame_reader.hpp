#pragma once

#include <fermata/byte_source.hpp>
#include <fermata/decoder.hpp>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "decoders/src/codecs/codec.hpp"

namespace fermata::detail {

/// Adds full reads, finite samples, exact seeks and length measurement to a `Codec`, for both clips
/// and streams. After a `ByteSource` error, every call returns that error.
class FrameReader {
 public:
  /// Fails if the channel count or the sample rate exceeds `limits`.
  static Result<FrameReader> open(std::unique_ptr<ByteSource> source, const DecodeLimits& limits,
                                  std::span<const DecoderFactory> custom_decoders);

  /// See `Codec::get_header`.
  const AudioInfo& get_header() const { return header_; }

  /// See `Codec::estimate_frame_count`.
  std::int64_t estimate_frame_count() { return codec_->estimate_frame_count(); }

  /// The next frame to be read.
  std::int64_t get_position() const { return position_; }

  /// Fills `output` with whole frames and returns their count, which is lower only at the end of
  /// the audio.
  Result<std::size_t> read(std::span<float> output);

  /// Seeks to `frame`, or to the end if the audio is shorter.
  Result<void> seek(std::int64_t frame);

  /// Measures the length, decoding only the end if possible. It may stop counting at `frame_limit`.
  Result<std::int64_t> measure_frame_count(
      std::int64_t frame_limit = std::numeric_limits<std::int64_t>::max());

  /// If the file's timestamps disagree with `frame_count`, later seeks decode from the start.
  void set_frame_count(std::int64_t frame_count) {
    is_seek_accurate_ = codec_->is_seek_accurate(frame_count);
  }

  /// Validates the channel mask and the loop for the measured `frame_count`, and appends to
  /// `warnings`. Fails if `frame_count` is 0.
  Result<AudioInfo> make_audio_info(std::int64_t frame_count, std::vector<std::string>& warnings);

 private:
  FrameReader(std::unique_ptr<ByteReader> byte_reader, std::unique_ptr<Codec> codec);

  Result<void> seek_with_preroll(std::int64_t frame);
  Result<void> discard_until(std::int64_t frame);

  std::unique_ptr<ByteReader> byte_reader_;
  std::unique_ptr<Codec> codec_;
  AudioInfo header_;
  std::int64_t position_ = 0;
  bool is_seek_accurate_ = true;
};

}  // namespace fermata::detail
