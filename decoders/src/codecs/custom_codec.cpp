#include <algorithm>
#include <cstdio>
#include <utility>

#include "decoders/src/codecs/codec.hpp"
#include "engine/src/base/error_handling.hpp"

namespace fermata::detail {
namespace {

/// Adapts a custom `Decoder`, so that `FrameReader` validates it like a built-in codec.
class CustomCodec final : public Codec, private ByteSource {
 public:
  explicit CustomCodec(ByteReader& byte_reader) : byte_reader_{byte_reader} {}

  /// Returns false if `factory` does not recognise the format.
  Result<bool> open(const DecoderFactory& factory) {
    return factory(*this).transform([this](std::unique_ptr<Decoder>&& decoder) {
      decoder_ = std::move(decoder);
      return decoder_ != nullptr;
    });
  }

  AudioInfo get_header() const override { return decoder_->info(); }

  std::size_t decode(std::span<float> output) override {
    const Result<std::size_t> read_result = decoder_->read(output);
    if (!read_result) {
      byte_reader_.set_error(read_result.error());
    }
    return std::min(read_result.value_or(0),
                    output.size() / static_cast<std::size_t>(get_header().channels));
  }

  std::optional<std::int64_t> seek(std::int64_t frame) override {
    return make_seek_result(decoder_->seek(frame).has_value(), frame);
  }

  std::optional<std::string> get_decode_warning() override { return std::nullopt; }

 private:
  std::uint64_t size() const override {
    return static_cast<std::uint64_t>(byte_reader_.get_size());
  }

  Result<std::size_t> read(std::uint64_t offset, std::span<std::byte> output) override {
    byte_reader_.seek(static_cast<std::int64_t>(std::min(offset, size())), SEEK_SET);
    const std::size_t read_count = byte_reader_.read(output.data(), output.size());
    if (const auto& error = byte_reader_.get_error()) {
      return std::unexpected{*error};
    }
    return read_count;
  }

  ByteReader& byte_reader_;
  std::unique_ptr<Decoder> decoder_;
};

}  // namespace

CodecResult open_custom_or_builtin_codec(ByteReader& byte_reader,
                                         std::span<const DecoderFactory> custom_decoders) {
  for (const DecoderFactory& factory : custom_decoders) {
    auto codec = std::make_unique<CustomCodec>(byte_reader);
    const Result<bool> is_format_recognized = codec->open(factory);
    if (!is_format_recognized) {
      return std::unexpected{is_format_recognized.error()};
    }
    if (*is_format_recognized) {
      return codec;
    }
    byte_reader.seek(0, SEEK_SET);
  }
  return open_codec(byte_reader);
}

}  // namespace fermata::detail
