#include <FLAC/stream_decoder.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <format>
#include <locale>
#include <new>
#include <vector>

#include "decoders/src/codecs/codec.hpp"
#include "decoders/src/codecs/loop_tags.hpp"
#include "decoders/src/codecs/ogg.hpp"
#include "engine/src/base/c_handle.hpp"
#include "engine/src/base/error_handling.hpp"

namespace fermata::detail {
namespace {

using FlacStreamDecoder = FLAC__StreamDecoder;

/// Parses the channel mask comment of RFC 9639, section 8.6.2.
std::optional<std::uint32_t> parse_channel_mask(std::string_view comment) {
  constexpr std::string_view prefix = "WAVEFORMATEXTENSIBLE_CHANNEL_MASK=0X";
  const auto to_upper = [](char letter) { return std::toupper(letter, std::locale::classic()); };
  if (!std::ranges::equal(comment.substr(0, prefix.size()), prefix, {}, to_upper)) {
    return std::nullopt;
  }
  comment.remove_prefix(prefix.size());
  std::uint32_t mask = 0;
  std::from_chars(std::to_address(comment.begin()), std::to_address(comment.end()), mask, 16);
  return mask;
}

class FlacCodec final : public Codec {
 public:
  FlacCodec(ByteReader& byte_reader, std::optional<int> ogg_serial)
      : byte_reader_{byte_reader}, ogg_serial_{ogg_serial} {}

  Result<void> open() {
    if (!decoder_) {
      throw std::bad_alloc{};
    }
    FLAC__stream_decoder_set_metadata_respond(decoder_.get(), FLAC__METADATA_TYPE_VORBIS_COMMENT);
    if (ogg_serial_) {
      FLAC__stream_decoder_set_ogg_serial_number(decoder_.get(), *ogg_serial_);
    }
    const auto init_stream =
        ogg_serial_ ? FLAC__stream_decoder_init_ogg_stream : FLAC__stream_decoder_init_stream;
    if (init_stream(decoder_.get(), on_read, on_seek, on_tell, on_length, on_eof, on_block,
                    on_metadata, on_error, this) != FLAC__STREAM_DECODER_INIT_STATUS_OK ||
        FLAC__stream_decoder_process_until_end_of_metadata(decoder_.get()) == 0) {
      return make_error(ErrorCode::corrupt_file, "has a damaged or incomplete FLAC header");
    }
    return {};
  }

  AudioInfo get_header() const override { return header_; }

  std::optional<LoopRegion> get_loop(std::int64_t frame_count) const override {
    return loop_tags_.get_loop(frame_count);
  }

  std::size_t decode(std::span<float> output) override {
    while (unread_samples_.empty()) {
      if (FLAC__stream_decoder_get_state(decoder_.get()) >= FLAC__STREAM_DECODER_END_OF_STREAM ||
          FLAC__stream_decoder_process_single(decoder_.get()) == 0) {
        return 0;
      }
    }
    const std::size_t sample_count = std::min(output.size(), unread_samples_.size());
    std::copy_n(unread_samples_.begin(), sample_count, output.begin());
    unread_samples_ = unread_samples_.subspan(sample_count);
    return sample_count / static_cast<std::size_t>(header_.channels);
  }

  std::optional<std::int64_t> seek(std::int64_t frame) override {
    unread_samples_ = {};
    has_lost_sync_ = false;
    // For a target inside the last block, libFLAC falls back to decoding from the start.
    if (header_.frames > 0) {
      frame = std::min(frame, std::max<std::int64_t>(header_.frames - 16'384, 0));
    }
    if (frame == 0) {
      return make_seek_result(FLAC__stream_decoder_reset(decoder_.get()) != 0, 0);
    }
    // Only a flush clears the error state after a failed seek.
    FLAC__stream_decoder_flush(decoder_.get());
    const auto target_frame = static_cast<FLAC__uint64>(frame);
    return make_seek_result(FLAC__stream_decoder_seek_absolute(decoder_.get(), target_frame) != 0,
                            frame);
  }

  /// Decodes a block at several offsets, so that a format change is detected at open.
  bool probe_timestamp_consistency() override {
    const std::int64_t probe_count = byte_reader_.get_size() <= std::int64_t{1} << 20U ? 16 : 6;
    // Seeking by byte offset reads far less than libFLAC's search for a frame number.
    for (std::int64_t probe_index = 1; probe_index < probe_count; ++probe_index) {
      FLAC__stream_decoder_flush(decoder_.get());
      byte_reader_.seek(byte_reader_.get_size() / probe_count * probe_index, SEEK_SET);
      const bool had_corruption = has_corruption_;
      FLAC__stream_decoder_process_single(decoder_.get());
      has_corruption_ = had_corruption;
      unread_samples_ = {};
    }
    return !byte_reader_.get_error();
  }

  std::optional<std::string> get_decode_warning() override {
    if (ogg_serial_) {
      return get_ogg_decode_warning(byte_reader_, has_corruption_);
    }
    return has_corruption_ ? std::optional{corruption_warning} : std::nullopt;
  }

 private:
  static FlacCodec& get_instance(void* user_data) { return *static_cast<FlacCodec*>(user_data); }

  static FLAC__StreamDecoderReadStatus on_read(const FlacStreamDecoder* /*flac*/,
                                               FLAC__byte* output, std::size_t* byte_count,
                                               void* user_data) {
    ByteReader& byte_reader = get_instance(user_data).byte_reader_;
    *byte_count = byte_reader.read(output, *byte_count);
    if (byte_reader.get_error()) {
      return FLAC__STREAM_DECODER_READ_STATUS_ABORT;
    }
    return *byte_count > 0 ? FLAC__STREAM_DECODER_READ_STATUS_CONTINUE
                           : FLAC__STREAM_DECODER_READ_STATUS_END_OF_STREAM;
  }

  static FLAC__StreamDecoderSeekStatus on_seek(const FlacStreamDecoder* /*flac*/,
                                               FLAC__uint64 offset, void* user_data) {
    return get_instance(user_data).byte_reader_.seek(static_cast<std::int64_t>(offset), SEEK_SET) <
                   0
               ? FLAC__STREAM_DECODER_SEEK_STATUS_ERROR
               : FLAC__STREAM_DECODER_SEEK_STATUS_OK;
  }

  static FLAC__StreamDecoderTellStatus on_tell(const FlacStreamDecoder* /*flac*/,
                                               FLAC__uint64* offset, void* user_data) {
    *offset = static_cast<FLAC__uint64>(get_instance(user_data).byte_reader_.get_position());
    return FLAC__STREAM_DECODER_TELL_STATUS_OK;
  }

  static FLAC__StreamDecoderLengthStatus on_length(const FlacStreamDecoder* /*flac*/,
                                                   FLAC__uint64* size, void* user_data) {
    *size = static_cast<FLAC__uint64>(get_instance(user_data).byte_reader_.get_size());
    return FLAC__STREAM_DECODER_LENGTH_STATUS_OK;
  }

  static FLAC__bool on_eof(const FlacStreamDecoder* /*flac*/, void* user_data) {
    return get_instance(user_data).byte_reader_.get_position() >=
                   get_instance(user_data).byte_reader_.get_size()
               ? 1
               : 0;
  }

  static FLAC__StreamDecoderWriteStatus on_block(const FlacStreamDecoder* /*flac*/,
                                                 const FLAC__Frame* block,
                                                 const FLAC__int32* const* channel_buffers,
                                                 void* user_data) {
    FlacCodec& self = get_instance(user_data);
    // Audio after a loss of sync means a gap. A loss of sync at the end is only a trailing tag.
    self.has_corruption_ = self.has_corruption_ || self.has_lost_sync_;
    return self.run_callback([&] { self.store_decoded(block->header, channel_buffers); })
               ? FLAC__STREAM_DECODER_WRITE_STATUS_CONTINUE
               : FLAC__STREAM_DECODER_WRITE_STATUS_ABORT;
  }

  static void on_metadata(const FlacStreamDecoder* /*flac*/, const FLAC__StreamMetadata* metadata,
                          void* user_data) {
    get_instance(user_data).run_callback([&] { get_instance(user_data).store_decoded(*metadata); });
  }

  static void on_error(const FlacStreamDecoder* /*flac*/, FLAC__StreamDecoderErrorStatus /*status*/,
                       void* user_data) {
    get_instance(user_data).has_lost_sync_ = true;
  }

  /// Keeps exceptions from unwinding through libFLAC.
  template <typename Action>
  bool run_callback(Action action) {
    Result<void> result = catch_exceptions([&] { return Result<void>{}.transform(action); });
    if (!result) {
      byte_reader_.set_error(std::move(result.error()));
    }
    return !byte_reader_.get_error();
  }

  void store_decoded(const FLAC__FrameHeader& block, const FLAC__int32* const* channel_buffers) {
    if (std::cmp_not_equal(block.channels, header_.channels) ||
        std::cmp_not_equal(block.sample_rate, header_.sample_rate)) {
      byte_reader_.set_error(
          {ErrorCode::unsupported_format,
           std::format("is a FLAC stream whose sample rate or channel count changes, from "
                       "{} Hz with {} channels to {} Hz with {}",
                       header_.sample_rate, header_.channels, block.sample_rate, block.channels)});
      return;
    }
    const float scale = std::ldexp(1.0F, 1 - static_cast<int>(block.bits_per_sample));
    // One call may deliver several blocks, because libFLAC replaces lost blocks with silence.
    sample_buffer_.erase(sample_buffer_.begin(),
                         sample_buffer_.end() - std::ssize(unread_samples_));
    const std::size_t start_index = sample_buffer_.size();
    sample_buffer_.resize(start_index + std::size_t{block.blocksize} * block.channels);
    for (std::size_t channel = 0; channel < block.channels; ++channel) {
      for (std::size_t frame = 0; frame < block.blocksize; ++frame) {
        sample_buffer_[start_index + frame * block.channels + channel] =
            static_cast<float>(channel_buffers[channel][frame]) * scale;
      }
    }
    unread_samples_ = sample_buffer_;
  }

  void store_decoded(const FLAC__StreamMetadata& metadata) {
    if (metadata.type == FLAC__METADATA_TYPE_STREAMINFO && header_.channels == 0) {
      const auto& stream_info = metadata.data.stream_info;
      header_ = {static_cast<int>(stream_info.channels), static_cast<int>(stream_info.sample_rate),
                 static_cast<std::int64_t>(stream_info.total_samples)};
    } else if (metadata.type == FLAC__METADATA_TYPE_VORBIS_COMMENT) {
      const auto& comments = metadata.data.vorbis_comment;
      loop_tags_ = LoopTags{header_.sample_rate};
      for (const auto& comment : std::span{comments.comments, comments.num_comments}) {
        const std::string_view text{reinterpret_cast<const char*>(comment.entry), comment.length};
        loop_tags_.parse_comment(text);
        header_.channel_mask = parse_channel_mask(text).value_or(header_.channel_mask);
      }
    }
  }

  ByteReader& byte_reader_;
  std::optional<int> ogg_serial_;
  AudioInfo header_;
  LoopTags loop_tags_;
  std::vector<float> sample_buffer_;
  std::span<const float> unread_samples_;
  bool has_lost_sync_ = false;
  bool has_corruption_ = false;
  CHandle<FlacStreamDecoder, FLAC__stream_decoder_delete> decoder_{FLAC__stream_decoder_new()};
};

}  // namespace

CodecResult open_flac(ByteReader& byte_reader, std::optional<int> ogg_serial) {
  return make_codec<FlacCodec>(byte_reader, ogg_serial);
}

}  // namespace fermata::detail
