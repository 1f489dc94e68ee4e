#include <mpg123.h>

#include <algorithm>
#include <cstdio>
#include <new>

#include "decoders/src/codecs/codec.hpp"
#include "engine/src/base/c_handle.hpp"
#include "engine/src/base/error_handling.hpp"

namespace fermata::detail {
namespace {

mpg123_ssize_t read_mp3_bytes(void* user_data, void* output, std::size_t byte_count) {
  return static_cast<mpg123_ssize_t>(ByteReader::get_instance(user_data).read(output, byte_count));
}

off_t seek_mp3_bytes(void* user_data, off_t offset, int whence) {
  return static_cast<off_t>(ByteReader::get_instance(user_data).seek(offset, whence));
}

class Mp3Codec final : public Codec {
 public:
  Mp3Codec(ByteReader& byte_reader, const ContainerMetadata& metadata)
      : byte_reader_{byte_reader}, metadata_{metadata} {}

  Result<void> open() {
    if (!handle_) {
      throw std::bad_alloc{};
    }
    // With MPG123_NO_PEEK_END, libmpg123 reports no length instead of estimating it from the file
    // size.
    mpg123_param(handle_.get(), MPG123_FLAGS,
                 MPG123_QUIET | MPG123_GAPLESS | MPG123_SKIP_ID3V2 | MPG123_FORCE_FLOAT |
                     MPG123_NO_PEEK_END | MPG123_FORCE_SEEKABLE,
                 0);
    mpg123_param(handle_.get(), MPG123_RESYNC_LIMIT, 1L << 20, 0);
    mpg123_format_none(handle_.get());
    mpg123_format2(handle_.get(), 0, MPG123_MONO | MPG123_STEREO, MPG123_ENC_FLOAT_32);
    mpg123_replace_reader_handle(handle_.get(), read_mp3_bytes, seek_mp3_bytes, nullptr);

    if (!reopen_stream() || !has_contiguous_frames() || !reopen_stream()) {
      return make_unsupported_format_error("in an unknown format");
    }
    header_ = read_format();
    header_.frames = std::max<std::int64_t>(mpg123_length(handle_.get()), 0);
    header_.loop = metadata_.loop;
    if (header_.frames == 0 && metadata_.unpadded_frame_count > 0) {
      trim_to_fact_chunk();
    }
    return {};
  }

  AudioInfo get_header() const override { return header_; }

  std::optional<std::string> get_unsupported_loop_type() const override {
    return metadata_.get_unsupported_loop_type();
  }

  std::int64_t estimate_frame_count() override {
    if (header_.frames == 0 && !scanned_frame_count_) {
      scanned_frame_count_ =
          mpg123_scan(handle_.get()) == MPG123_OK ? mpg123_length(handle_.get()) : 0;
    }
    return std::max<std::int64_t>(scanned_frame_count_.value_or(header_.frames), 0);
  }

  std::size_t decode(std::span<float> output) override {
    const auto channel_count = static_cast<std::size_t>(header_.channels);
    if (is_trimmed_) {
      const std::int64_t remaining_count = std::max<std::int64_t>(header_.frames - position_, 0);
      output = output.first(
          std::min(output.size() / channel_count, static_cast<std::size_t>(remaining_count)) *
          channel_count);
    }
    std::size_t byte_count = 0;
    while (byte_count == 0 && !has_ended_ && !output.empty()) {
      const int status =
          mpg123_read(handle_.get(), output.data(), output.size_bytes(), &byte_count);
      byte_count = is_format_mismatched_ ? 0 : byte_count;
      if (status == MPG123_NEW_FORMAT) {
        const AudioInfo current_format = read_format();
        is_format_mismatched_ = current_format.channels != header_.channels ||
                                current_format.sample_rate != header_.sample_rate;
        has_format_change_ = has_format_change_ || is_format_mismatched_;
      } else {
        has_ended_ = status != MPG123_OK;
      }
    }
    const std::size_t frame_count = byte_count / sizeof(float) / channel_count;
    position_ += static_cast<std::int64_t>(frame_count);
    return frame_count;
  }

  std::int64_t get_preroll_frame_count() const override {
    // The bit reservoir spans up to 511 bytes of earlier MPEG frames, or 255 below 32 kHz. At the
    // lowest bit rates that is 9 frames of 1,152 samples, or 85 of 576. The filter bank needs two
    // more.
    return header_.sample_rate >= 32'000 ? 12 * 1152 : 88 * 576;
  }

  std::optional<std::int64_t> seek(std::int64_t frame) override {
    has_ended_ = false;
    position_ = frame;
    const std::int64_t target_frame = frame + skipped_frame_count_;
    return make_seek_result(
        (frame > 0 || reopen_stream()) &&
            (target_frame == 0 || mpg123_seek(handle_.get(), static_cast<off_t>(target_frame),
                                              SEEK_SET) == target_frame),
        frame);
  }

  bool has_timestamps() const override { return false; }

  // Past the header's length, as in concatenated files, seeks and reads count the padding
  // differently.
  bool is_seek_accurate(std::int64_t frame_count) const override {
    return header_.frames == 0 || frame_count <= header_.frames;
  }

  std::optional<std::string> get_decode_warning() override {
    return has_format_change_
               ? std::optional{"has sections with another sample rate or channel count"}
               : std::nullopt;
  }

 private:
  void trim_to_fact_chunk() {
    // Some writers count the codec's delay in the length. For the others it is part of the padding.
    constexpr std::int64_t codec_delay = 1'105;
    if (const std::int64_t padding = metadata_.get_padding_frame_count(estimate_frame_count());
        padding > 0) {
      is_trimmed_ = true;
      skipped_frame_count_ = padding >= codec_delay ? codec_delay : 0;
      header_.frames = metadata_.unpadded_frame_count;
      scanned_frame_count_.reset();
      has_ended_ = !seek(0);
    }
  }

  /// Reopens the stream at offset 0, and reads up to the first MPEG frame.
  bool reopen_stream() {
    is_format_mismatched_ = false;
    byte_reader_.seek(0, SEEK_SET);
    return mpg123_open_handle(handle_.get(), &byte_reader_) == MPG123_OK &&
           read_format().channels > 0;
  }

  AudioInfo read_format() {
    long sample_rate = 0;
    int channel_count = 0;
    mpg123_getformat(handle_.get(), &sample_rate, &channel_count, nullptr);
    return {channel_count, static_cast<int>(sample_rate)};
  }

  /// Any large file contains false MP3 frame headers, but not several contiguous frames.
  bool has_contiguous_frames() {
    constexpr int min_contiguous_count = 6;
    int contiguous_count = 0;
    std::int64_t previous_end_offset = 0;
    for (int attempt_count = 0;
         attempt_count < 4 * min_contiguous_count && contiguous_count < min_contiguous_count;
         ++attempt_count) {
      const int status = mpg123_framebyframe_next(handle_.get());
      mpg123_frameinfo frame_info{};
      if ((status != MPG123_OK && status != MPG123_NEW_FORMAT) ||
          mpg123_info(handle_.get(), &frame_info) != MPG123_OK) {
        // Accept a very short file if all of its frames are contiguous.
        return contiguous_count > 0 && contiguous_count == attempt_count &&
               byte_reader_.get_size() < 65'536;
      }
      const std::int64_t begin_offset = mpg123_framepos(handle_.get());
      // The bytes FF FF of a small negative integer match a Layer I header, so a table of them
      // would pass as contiguous frames.
      contiguous_count = frame_info.layer == 1
                             ? 0
                             : (begin_offset == previous_end_offset ? contiguous_count : 0) + 1;
      previous_end_offset = begin_offset + frame_info.framesize;
    }
    return contiguous_count == min_contiguous_count;
  }

  ByteReader& byte_reader_;
  ContainerMetadata metadata_;
  CHandle<mpg123_handle, mpg123_delete> handle_{mpg123_new(nullptr, nullptr)};
  AudioInfo header_;
  std::optional<std::int64_t> scanned_frame_count_;
  std::int64_t position_ = 0;
  std::int64_t skipped_frame_count_ = 0;
  /// Whether the audio ends at `header_.frames`, whatever follows.
  bool is_trimmed_ = false;
  bool has_ended_ = false;
  bool is_format_mismatched_ = false;
  bool has_format_change_ = false;
};

}  // namespace

CodecResult open_mp3(ByteReader& byte_reader, const ContainerMetadata& metadata) {
  return make_codec<Mp3Codec>(byte_reader, metadata);
}

}  // namespace fermata::detail
