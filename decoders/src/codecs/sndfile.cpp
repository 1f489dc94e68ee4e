#include <algorithm>
#include <cstdio>

#include "decoders/src/codecs/codec.hpp"
#include "decoders/src/sndfile_open.hpp"
#include "engine/src/base/error_handling.hpp"

namespace fermata::detail {
namespace {

class SndfileCodec final : public Codec {
 public:
  SndfileCodec(ByteReader& byte_reader, const ContainerMetadata& metadata)
      : byte_reader_{byte_reader}, metadata_{metadata} {}

  Result<void> open() {
    SF_VIRTUAL_IO io{.get_filelen = [](void* user_data) -> sf_count_t {
                       return get_instance(user_data).byte_reader_.get_size();
                     },
                     .seek = [](sf_count_t offset, int whence, void* user_data) -> sf_count_t {
                       return get_instance(user_data).byte_reader_.seek(offset, whence);
                     },
                     .read = read_bytes,
                     .write = nullptr,
                     .tell = [](void* user_data) -> sf_count_t {
                       return get_instance(user_data).byte_reader_.get_position();
                     }};
    file_.reset();
    format_ = {};
    byte_reader_.seek(0, SEEK_SET);

    const std::scoped_lock lock{get_sndfile_open_mutex()};
    is_opening_ = true;
    file_.reset(sf_open_virtual(&io, SFM_READ, &format_, this));
    is_opening_ = false;
    if (!file_) {
      return make_error(
          ErrorCode::corrupt_file,
          std::string{"has a damaged header or an unsupported encoding: "} + sf_strerror(nullptr));
    }
    read_loop();
    format_.frames -= metadata_.get_padding_frame_count(format_.frames);
    position_ = 0;
    return {};
  }

  AudioInfo get_header() const override {
    return {format_.channels, format_.samplerate, format_.frames, metadata_.loop,
            metadata_.channel_mask};
  }

  std::optional<std::string> get_unsupported_loop_type() const override {
    return metadata_.get_unsupported_loop_type();
  }

  std::size_t decode(std::span<float> output) override {
    const sf_count_t frame_count = sf_readf_float(
        file_.get(), output.data(),
        std::min<sf_count_t>(std::ssize(output) / format_.channels, format_.frames - position_));
    position_ += frame_count;
    return static_cast<std::size_t>(frame_count);
  }

  std::optional<std::int64_t> seek(std::int64_t frame) override {
    // GSM and the G.72x encodings can only be read from the start.
    if (format_.seekable == SF_FALSE) {
      return make_seek_result(open().has_value(), 0);
    }
    position_ = frame;
    return make_seek_result(
        frame <= format_.frames && sf_seek(file_.get(), frame, SEEK_SET) == frame, frame);
  }

  std::optional<std::string> get_decode_warning() override {
    return metadata_.is_truncated ? std::optional{truncation_warning} : std::nullopt;
  }

 private:
  static SndfileCodec& get_instance(void* user_data) {
    return *static_cast<SndfileCodec*>(user_data);
  }

  /// For AIFF, and for WAV files whose chunks only libsndfile can parse.
  void read_loop() {
    SF_INSTRUMENT instrument{};
    if (!metadata_.loop &&
        sf_command(file_.get(), SFC_GET_INSTRUMENT, &instrument, sizeof instrument) == SF_TRUE &&
        instrument.loop_count > 0 && instrument.loops[0].mode != SF_LOOP_NONE) {
      const auto& loop = instrument.loops[0];
      metadata_.loop = LoopRegion{loop.start, loop.end};
      if (loop.mode != SF_LOOP_FORWARD) {
        metadata_.loop_type = loop.mode == SF_LOOP_ALTERNATING ? 1 : 2;
      }
    }
  }

  static sf_count_t read_bytes(void* output, sf_count_t byte_count, void* user_data) {
    SndfileCodec& self = get_instance(user_data);
    // A slow read must not block other opens. libsndfile sets its global error after the last read.
    if (self.is_opening_) {
      get_sndfile_open_mutex().unlock();
    }
    const std::size_t read_count =
        self.byte_reader_.read(output, static_cast<std::size_t>(byte_count));
    if (self.is_opening_) {
      get_sndfile_open_mutex().lock();
    }
    return static_cast<sf_count_t>(read_count);
  }

  ByteReader& byte_reader_;
  ContainerMetadata metadata_;
  std::int64_t position_ = 0;
  bool is_opening_ = false;
  SF_INFO format_{};
  SndfileHandle file_;
};

}  // namespace

CodecResult open_sndfile(ByteReader& byte_reader, const ContainerMetadata& metadata) {
  return make_codec<SndfileCodec>(byte_reader, metadata);
}

}  // namespace fermata::detail
