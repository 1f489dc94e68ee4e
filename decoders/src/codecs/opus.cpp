#include <opusfile.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <new>

#include "decoders/src/codecs/codec.hpp"
#include "decoders/src/codecs/ogg.hpp"
#include "engine/src/base/error_handling.hpp"

namespace fermata::detail {
namespace {

constexpr int opus_sample_rate = 48'000;

/// After a seek, SILK (used at low bit rates) may not converge for as long as a tone is sustained.
constexpr int silk_preroll_frame_count = 10 * opus_sample_rate;

constexpr OpusFileCallbacks opus_file_callbacks{
    .read =
        [](void* user_data, unsigned char* output, int byte_count) {
          ByteReader& byte_reader = ByteReader::get_instance(user_data);
          const std::size_t read_count =
              byte_reader.read(output, static_cast<std::size_t>(byte_count));
          return byte_reader.get_error() ? -1 : static_cast<int>(read_count);
        },
    .seek =
        [](void* user_data, opus_int64 offset, int whence) {
          return ByteReader::get_instance(user_data).seek(offset, whence) < 0 ? -1 : 0;
        },
    .tell = [](void* user_data) -> opus_int64 {
      return ByteReader::get_instance(user_data).get_position();
    },
    .close = nullptr};

/// Makes a stream's second page, with an empty OpusTags packet.
std::string make_empty_tags_page(int serial) {
  std::array<unsigned char, 16> tags{'O', 'p', 'u', 's', 'T', 'a', 'g', 's'};
  ogg_packet packet{};
  packet.packet = tags.data();
  packet.bytes = tags.size();
  CStruct<ogg_stream_state, ogg_stream_clear> stream;
  ogg_stream_init(&stream, serial);
  ogg_page page{};
  // The first page is discarded; it only consumes the beginning-of-stream flag and page number 0.
  for (int i = 0; i < 2; ++i) {
    if (ogg_stream_packetin(&stream, &packet) != 0 || ogg_stream_flush(&stream, &page) == 0) {
      throw std::bad_alloc{};
    }
  }
  return std::string(page.header, page.header + page.header_len)
      .append(page.body, page.body + page.body_len);
}

/// Replaces the first link's comments with an empty list if they exceed 16 KiB. Returns whether it
/// did.
bool strip_large_tags(ByteReader& byte_reader, int serial) {
  OggPageReader page_reader{byte_reader, 0};
  std::int64_t begin_offset = 0;
  while (const ogg_page* page = page_reader.read_next_page()) {
    if (ogg_page_bos(page) != 0) {
      begin_offset = page_reader.get_end_offset();
    } else if (ogg_page_serialno(page) == serial && ogg_page_packets(page) > 0) {
      // The comment packet always ends at a page boundary.
      const bool is_large = page_reader.get_end_offset() - begin_offset > 16'384;
      if (is_large) {
        byte_reader.splice(begin_offset, page_reader.get_end_offset(),
                           make_empty_tags_page(serial));
      }
      return is_large;
    }
  }
  return false;
}

class OpusCodec final : public Codec {
 public:
  explicit OpusCodec(ByteReader& byte_reader) : byte_reader_{byte_reader} {}

  Result<void> open() {
    if (Result<void> open_result = open_handle(); !open_result) {
      return open_result;
    }
    header_ = {op_channel_count(file_.get(), 0), opus_sample_rate, op_pcm_total(file_.get(), -1)};
    loop_tags_ = read_loop_tags(*op_tags(file_.get(), 0), opus_sample_rate);
    for (int link = 1; link < op_link_count(file_.get()); ++link) {
      if (op_channel_count(file_.get(), link) != header_.channels) {
        return make_chain_format_error();
      }
    }
    // opusfile keeps two copies of any cover art for as long as it is open.
    if (strip_large_tags(byte_reader_, static_cast<int>(op_serialno(file_.get(), 0)))) {
      return open_handle();
    }
    return {};
  }

  AudioInfo get_header() const override { return header_; }

  std::optional<LoopRegion> get_loop(std::int64_t frame_count) const override {
    return loop_tags_.get_loop(frame_count);
  }

  std::size_t decode(std::span<float> output) override {
    int read_result = 0;
    do {
      read_result =
          op_read_float(file_.get(), output.data(), static_cast<int>(output.size()), nullptr);
      has_corruption_ = has_corruption_ || read_result < 0;
    } while (read_result == OP_HOLE);

    const auto frame_count = static_cast<std::size_t>(std::max(read_result, 0));
    const auto channel_count = static_cast<std::size_t>(header_.channels);
    const auto channel_order = get_vorbis_channel_order(channel_count);
    for (std::size_t i = 0; channel_count > 2 && i < frame_count; ++i) {
      const std::span<float> frame = output.subspan(i * channel_count, channel_count);
      std::array<float, 8> vorbis_order_frame{};
      std::ranges::copy(frame, vorbis_order_frame.begin());
      std::ranges::transform(channel_order, frame.begin(),
                             [&](auto source_index) { return vorbis_order_frame[source_index]; });
    }
    return frame_count;
  }

  // The decoder is predictive. opusfile's 80 ms of pre-roll only approximates a sequential decode.
  std::int64_t get_preroll_frame_count() const override { return opus_sample_rate / 2; }

  std::optional<std::int64_t> seek(std::int64_t frame) override {
    if (frame > 0) {
      std::array<float, 8> probe_frame{};
      if (op_pcm_seek(file_.get(), frame - 1) != 0 ||
          decode(std::span{probe_frame}.first(static_cast<std::size_t>(header_.channels))) == 0) {
        return std::nullopt;
      }
      if (!is_silk_mode_) {
        return frame;
      }
      frame -= silk_preroll_frame_count;
    }
    // Only reopening is guaranteed to reset the decoder's state.
    return frame > 0 ? make_seek_result(op_pcm_seek(file_.get(), frame) == 0, frame)
                     : make_seek_result(open_handle().has_value(), 0);
  }

  bool probe_timestamp_consistency() override { return are_pages_in_order(byte_reader_); }

  bool is_seek_accurate(std::int64_t frame_count) const override {
    return frame_count == header_.frames;
  }

  std::optional<std::string> get_decode_warning() override {
    return get_ogg_decode_warning(byte_reader_, has_corruption_);
  }

 private:
  static int record_packet_mode(void* user_data, OpusMSDecoder* /*decoder*/, void* /*output*/,
                                const ogg_packet* packet, int /*frame_count*/,
                                int /*channel_count*/, int /*format*/, int /*link*/) {
    // Configurations 0 to 15, in the top five bits, are SILK and hybrid (RFC 6716, section 3.1).
    static_cast<OpusCodec*>(user_data)->is_silk_mode_ =
        packet->bytes > 0 && packet->packet[0] < 0x80;
    return OP_DEC_USE_DEFAULT;
  }

  Result<void> open_handle() {
    byte_reader_.seek(0, SEEK_SET);
    int error = 0;
    OggOpusFile* const file =
        op_open_callbacks(&byte_reader_, &opus_file_callbacks, nullptr, 0, &error);
    if (error == OP_EIMPL) {
      return make_error(ErrorCode::unsupported_format,
                        "is Opus with a channel mapping that is not a layout of 1 to 8 speakers");
    }
    if (file == nullptr) {
      return make_error(ErrorCode::corrupt_file, "has a damaged or incomplete Opus header");
    }
    file_.reset(file);
    op_set_decode_callback(file, record_packet_mode, this);
    return {};
  }

  ByteReader& byte_reader_;
  CHandle<OggOpusFile, op_free> file_;
  AudioInfo header_;
  LoopTags loop_tags_;
  bool is_silk_mode_ = false;
  bool has_corruption_ = false;
};

}  // namespace

CodecResult open_opus(ByteReader& byte_reader) { return make_codec<OpusCodec>(byte_reader); }

}  // namespace fermata::detail
