#include "decoders/src/open_decoder.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "decoders/src/frame_reader.hpp"
#include "engine/src/base/error_handling.hpp"

namespace fermata::detail {
namespace {

/// Limits a `FrameReader` to its measured length, and reports an earlier end as an error.
class StreamDecoder final : public Decoder {
 public:
  StreamDecoder(FrameReader reader, const AudioInfo& info)
      : reader_{std::move(reader)}, info_{info} {
    reader_.set_frame_count(info.frames);
  }

  AudioInfo info() const override { return info_; }

  Result<std::size_t> read(std::span<float> output) override {
    const std::int64_t requested_frame_count =
        std::min<std::int64_t>(std::ssize(output) / info_.channels, info_.frames - position_);
    return catch_exceptions([&]() -> Result<std::size_t> {
      auto read_count = reader_.read(
          output.first(static_cast<std::size_t>(requested_frame_count * info_.channels)));
      if (read_count && std::cmp_less(*read_count, requested_frame_count)) {
        return make_error(ErrorCode::corrupt_file, "is damaged: part of its audio is missing");
      }
      position_ += read_count ? requested_frame_count : 0;
      return read_count;
    });
  }

  Result<void> seek(std::int64_t frame) override {
    return catch_exceptions([&]() -> Result<void> {
      if (frame < 0 || frame > info_.frames) {
        return make_error(ErrorCode::invalid_argument,
                          "seek target is out of range: frame " + std::to_string(frame));
      }
      position_ = frame;
      // Most codecs fail to seek to the end, and no frame is read there.
      return frame == info_.frames ? Result<void>{} : reader_.seek(frame);
    });
  }

 private:
  FrameReader reader_;
  AudioInfo info_;
  std::int64_t position_ = 0;
};

}  // namespace

Result<OpenedDecoder> open_decoder(std::unique_ptr<ByteSource> source, const DecodeLimits& limits,
                                   std::span<const DecoderFactory> custom_decoders) {
  return catch_exceptions([&] {
    return FrameReader::open(std::move(source), limits, custom_decoders)
        .and_then([](FrameReader reader) {
          std::vector<std::string> warnings;
          return reader.measure_frame_count()
              .and_then([&](std::int64_t frame_count) {
                return reader.make_audio_info(frame_count, warnings);
              })
              .and_then([&](const AudioInfo& info) {
                return reader.seek(0).transform([&] {
                  return OpenedDecoder{std::make_unique<StreamDecoder>(std::move(reader), info),
                                       std::move(warnings)};
                });
              });
        });
  });
}

Result<std::unique_ptr<Decoder>> reopen_decoder(std::unique_ptr<ByteSource> source,
                                                const AudioInfo& expected_info,
                                                std::span<const DecoderFactory> custom_decoders) {
  return catch_exceptions([&]() -> Result<std::unique_ptr<Decoder>> {
    const DecodeLimits limits{.max_sample_rate = std::numeric_limits<int>::max()};
    Result<FrameReader> reader = FrameReader::open(std::move(source), limits, custom_decoders);
    if (!reader) {
      return std::unexpected{reader.error()};
    }
    const AudioInfo& header = reader->get_header();
    if (header.channels != expected_info.channels ||
        header.sample_rate != expected_info.sample_rate) {
      return make_error(ErrorCode::corrupt_file, "has changed since it was first opened");
    }
    return std::make_unique<StreamDecoder>(std::move(*reader), expected_info);
  });
}

}  // namespace fermata::detail
