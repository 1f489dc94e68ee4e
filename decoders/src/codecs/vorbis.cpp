// Without this the header defines four callback tables that go unused.
#define OV_EXCLUDE_STATIC_CALLBACKS
#include <vorbis/vorbisfile.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <new>

#include "decoders/src/codecs/codec.hpp"
#include "decoders/src/codecs/ogg.hpp"
#include "engine/src/base/error_handling.hpp"

namespace fermata::detail {
namespace {

/// libvorbis detects an invalid codebook only on the first decode. A second attempt uses the partly
/// initialised state and divides by zero.
bool has_valid_codebooks(vorbis_info& format) {
  CStruct<vorbis_dsp_state, vorbis_dsp_clear> dsp_state;
  return vorbis_synthesis_init(&dsp_state, &format) == 0;
}

class VorbisCodec final : public Codec {
 public:
  explicit VorbisCodec(ByteReader& byte_reader) : byte_reader_{byte_reader} {}

  Result<void> open() {
    const ov_callbacks callbacks{
        .read_func = read_bytes,
        .seek_func = seek_bytes,
        .close_func = nullptr,
        .tell_func = [](void* user_data) {
          return static_cast<long>(get_instance(user_data).byte_reader_.get_position());
        }};
    if (ov_open_callbacks(this, &file_, nullptr, 0, callbacks) != 0) {
      return make_error(ErrorCode::corrupt_file, "has a damaged or incomplete Vorbis header");
    }
    const vorbis_info& first_format = *ov_info(&file_, 0);
    header_ = {first_format.channels, static_cast<int>(first_format.rate),
               ov_pcm_total(&file_, -1)};
    loop_tags_ = read_loop_tags(*ov_comment(&file_, 0), header_.sample_rate);
    for (int link = 0; link < ov_streams(&file_); ++link) {
      const vorbis_info& format = *ov_info(&file_, link);
      if (format.channels != first_format.channels || format.rate != first_format.rate) {
        return make_chain_format_error();
      }
      if (!has_valid_codebooks(*ov_info(&file_, link))) {
        return make_error(ErrorCode::corrupt_file, "has a damaged Vorbis header");
      }
      vorbis_comment_clear(ov_comment(&file_, link));
    }

    // The packet buffer has grown to the size of the comments, which may hold cover art.
    const auto serial = static_cast<int>(file_.os.serialno);
    ogg_stream_clear(&file_.os);
    if (ogg_stream_init(&file_.os, serial) != 0) {
      throw std::bad_alloc{};
    }
    // Without this seek, libvorbisfile skips a first link that is one page long.
    if (header_.frames > 0 && !seek(0)) {
      return make_error(ErrorCode::corrupt_file, "is damaged at the start of its audio");
    }
    return {};
  }

  AudioInfo get_header() const override { return header_; }

  std::optional<LoopRegion> get_loop(std::int64_t frame_count) const override {
    return loop_tags_.get_loop(frame_count);
  }

  std::size_t decode(std::span<float> output) override {
    const auto channel_count = static_cast<std::size_t>(header_.channels);
    float** channel_buffers = nullptr;
    long read_result = 0;
    do {
      read_result = ov_read_float(&file_, &channel_buffers,
                                  static_cast<int>(output.size() / channel_count), nullptr);
      has_corruption_ = has_corruption_ || read_result < 0;
    } while (read_result == OV_HOLE);
    if (read_result <= 0) {
      return 0;
    }

    const auto frame_count = static_cast<std::size_t>(read_result);
    const auto channel_order = get_vorbis_channel_order(channel_count);
    for (std::size_t channel = 0; channel < channel_count; ++channel) {
      const float* const channel_buffer = channel_buffers[channel_order[channel]];
      for (std::size_t frame = 0; frame < frame_count; ++frame) {
        output[frame * channel_count + channel] = channel_buffer[frame];
      }
    }
    return frame_count;
  }

  std::optional<std::int64_t> seek(std::int64_t frame) override {
    remaining_seek_count_ = max_seek_count;
    int link = 0;
    std::int64_t link_start_frame = 0;
    while (link + 1 < file_.links && frame > 0 &&
           frame >= link_start_frame + ov_pcm_total(&file_, link)) {
      link_start_frame += ov_pcm_total(&file_, link++);
    }
    // For a link's first page, ov_pcm_seek uses a page whose buffer it may since have refilled.
    if (frame == 0 || frame - link_start_frame <= get_first_page_frame_count(link)) {
      return make_seek_result(rewind_link(link), link_start_frame);
    }
    return make_seek_result(ov_pcm_seek(&file_, frame) == 0 && ov_pcm_tell(&file_) == frame, frame);
  }

  bool probe_timestamp_consistency() override {
    // A file cut without re-encoding may begin with audio before granule position 0. libvorbisfile
    // then corrects its position after the first one or two pages.
    float** channel_buffers = nullptr;
    std::int64_t frame_count = 0;
    for (long read_result = 1;
         read_result > 0 && frame_count < header_.sample_rate * std::int64_t{2};) {
      read_result = ov_read_float(&file_, &channel_buffers, 4096, nullptr);
      frame_count += read_result;
    }
    return frame_count == ov_pcm_tell(&file_) && are_pages_in_order(byte_reader_);
  }

  bool is_seek_accurate(std::int64_t frame_count) const override {
    return frame_count == header_.frames;
  }

  std::optional<std::string> get_decode_warning() override {
    return get_ogg_decode_warning(byte_reader_, has_corruption_);
  }

 private:
  /// In some corrupt files libvorbisfile searches for a page forever, unless a seek callback fails.
  static constexpr int max_seek_count = 5'000;

  static VorbisCodec& get_instance(void* user_data) {
    return *static_cast<VorbisCodec*>(user_data);
  }

  static std::size_t read_bytes(void* output, std::size_t item_size, std::size_t item_count,
                                void* user_data) {
    ByteReader& byte_reader = get_instance(user_data).byte_reader_;
    const std::size_t read_count = byte_reader.read(output, item_size * item_count);
    // libvorbisfile uses errno to distinguish a read error from the end of the file.
    errno = byte_reader.get_error() ? EIO : 0;
    return read_count / item_size;
  }

  static int seek_bytes(void* user_data, ogg_int64_t offset, int whence) {
    VorbisCodec& self = get_instance(user_data);
    return --self.remaining_seek_count_ < 0 || self.byte_reader_.seek(offset, whence) < 0 ? -1 : 0;
  }

  /// Seeks to the start of `link` and skips its headers. A raw seek directly to the audio would
  /// skip a one-page link, and reading the headers would load the cover art again.
  bool rewind_link(int link) {
    // Seek out of the link first; otherwise another stream's header advances to the next link.
    if (ov_raw_seek(&file_, file_.end) != 0 || ov_raw_seek(&file_, file_.offsets[link]) != 0 ||
        file_.current_link != link) {
      return false;
    }
    ogg_sync_reset(&file_.oy);
    ogg_stream_reset(&file_.os);
    file_.offset = byte_reader_.seek(file_.dataoffsets[link], SEEK_SET);
    return true;
  }

  std::int64_t get_first_page_frame_count(int link) {
    OggPageReader page_reader{byte_reader_, file_.dataoffsets[link]};
    while (const ogg_page* page = page_reader.read_next_page()) {
      if (ogg_page_serialno(page) == file_.serialnos[link] && ogg_page_granulepos(page) >= 0) {
        // Each link has two entries: its first timestamp, then its length.
        return ogg_page_granulepos(page) - file_.pcmlengths[std::ptrdiff_t{2} * link];
      }
    }
    return header_.frames;
  }

  ByteReader& byte_reader_;
  int remaining_seek_count_ = max_seek_count;
  CStruct<OggVorbis_File, ov_clear> file_;
  AudioInfo header_;
  LoopTags loop_tags_;
  bool has_corruption_ = false;
};

}  // namespace

CodecResult open_vorbis(ByteReader& byte_reader) { return make_codec<VorbisCodec>(byte_reader); }

}  // namespace fermata::detail
