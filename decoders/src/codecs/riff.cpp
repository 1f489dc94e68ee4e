// Parses WAV and AIFF chunks, and repairs headers before libsndfile reads them.

#include <algorithm>
#include <array>
#include <string_view>

#include "decoders/src/codecs/codec.hpp"
#include "engine/src/base/error_handling.hpp"

namespace fermata::detail {
namespace {

constexpr std::int64_t pcm_encoding = 0x01;
constexpr std::int64_t extensible_encoding = 0xFFFE;
constexpr std::int64_t mp2_encoding = 0x50;
constexpr std::int64_t mp3_encoding = 0x55;

/// The smallest placeholder size that encoders write to non-seekable output, such as a pipe.
constexpr std::int64_t min_placeholder_chunk_size = 0x7F000000;

bool is_mpeg_encoding(std::int64_t encoding) {
  return encoding == mp3_encoding || encoding == mp2_encoding;
}

struct RiffChunk {
  std::int64_t body_offset = 0;
  std::int64_t size = 0;

  std::int64_t get_end_offset() const { return body_offset + size; }
};

/// WAV and AIFF have the same chunk layout, except for the byte order.
class RiffChunkReader {
 public:
  explicit RiffChunkReader(ByteReader& byte_reader)
      : byte_reader_{byte_reader},
        is_big_endian_{byte_reader.peek(0, 4) == "FORM" || byte_reader.peek(0, 4) == "RIFX"} {}

  std::int64_t read_integer(std::int64_t offset, std::size_t byte_count) const {
    std::string field_bytes = byte_reader_.peek(offset, byte_count);
    if (!is_big_endian_) {
      std::ranges::reverse(field_bytes);
    }
    std::int64_t value = 0;
    for (const char byte : field_bytes) {
      value = value * 256 + static_cast<unsigned char>(byte);
    }
    return value;
  }

  /// Whether `offset` has a valid chunk id and a size that fits in the file.
  bool is_chunk_at(std::int64_t offset) const {
    return is_valid_chunk_id(byte_reader_.peek(offset, 4)) &&
           read_chunk_header(offset).get_end_offset() <= byte_reader_.get_size();
  }

  /// Returns the first chunk with `chunk_id`, starting at the chunk at `offset`.
  std::optional<RiffChunk> find_chunk(std::string_view chunk_id, std::int64_t offset = 12) const {
    for (std::string id; is_valid_chunk_id(id = byte_reader_.peek(offset, 4));) {
      const RiffChunk chunk = read_chunk_header(offset);
      if (id == chunk_id) {
        return chunk;
      }
      offset = chunk.get_end_offset() + chunk.size % 2;
    }
    return std::nullopt;
  }

 private:
  static bool is_valid_chunk_id(std::string_view id) {
    return id.size() == 4 && std::ranges::all_of(id, [](char character) {
             return character >= ' ' && character <= '~';
           });
  }

  RiffChunk read_chunk_header(std::int64_t offset) const {
    return {offset + 8, read_integer(offset + 4, 4)};
  }

  ByteReader& byte_reader_;
  bool is_big_endian_;
};

bool is_chunk_truncated(const RiffChunk& chunk, const ByteReader& byte_reader) {
  return chunk.size < min_placeholder_chunk_size && chunk.get_end_offset() > byte_reader.get_size();
}

void read_sampler_loop(const RiffChunkReader& chunk_reader, const RiffChunk& data_chunk,
                       ContainerMetadata& metadata) {
  constexpr std::int64_t header_size = 36;
  constexpr std::int64_t loop_size = 24;
  // In RF64 the data chunk's own size field is a placeholder, so the search restarts after it.
  const std::optional<RiffChunk> sampler_chunk = chunk_reader.find_chunk("smpl").or_else([&] {
    return chunk_reader.find_chunk("smpl", data_chunk.get_end_offset() + data_chunk.size % 2);
  });
  if (sampler_chunk && sampler_chunk->size >= header_size + loop_size &&
      chunk_reader.is_chunk_at(sampler_chunk->body_offset - 8) &&
      chunk_reader.read_integer(sampler_chunk->body_offset + 28, 4) > 0) {
    const std::int64_t loop_offset = sampler_chunk->body_offset + header_size;
    metadata.loop_type = chunk_reader.read_integer(loop_offset + 4, 4);
    // The stored end is inclusive.
    metadata.loop = LoopRegion{chunk_reader.read_integer(loop_offset + 8, 4),
                               chunk_reader.read_integer(loop_offset + 12, 4) + 1};
  }
}

void read_unpadded_length(const RiffChunkReader& chunk_reader, const RiffChunk& format_chunk,
                          ContainerMetadata& metadata) {
  // MS and IMA ADPCM and GSM 6.10 state their block length. NMS ADPCM and G.721 do not.
  constexpr std::array<std::int64_t, 5> block_encodings{0x02, 0x11, 0x31, 0x38, 0x40};
  constexpr std::int64_t min_frames_per_block = 160;
  // One MPEG frame, plus one more for the encoder and decoder delay.
  constexpr std::int64_t mpeg_frames_per_block = 2'304;
  const std::optional<RiffChunk> fact_chunk = chunk_reader.find_chunk("fact");
  const std::int64_t encoding = chunk_reader.read_integer(format_chunk.body_offset, 2);
  if (fact_chunk && is_mpeg_encoding(encoding)) {
    metadata.unpadded_frame_count = chunk_reader.read_integer(fact_chunk->body_offset, 4);
    metadata.frames_per_block = mpeg_frames_per_block;
  } else if (fact_chunk && std::ranges::contains(block_encodings, encoding)) {
    metadata.unpadded_frame_count = chunk_reader.read_integer(fact_chunk->body_offset, 4);
    metadata.frames_per_block = std::max(
        format_chunk.size >= 20 ? chunk_reader.read_integer(format_chunk.body_offset + 18, 2) : 0,
        min_frames_per_block);
  }
}

}  // namespace

CodecResult open_wav(ByteReader& byte_reader) {
  if (byte_reader.peek(0, 4) == "BW64") {
    // BW64 has RF64's layout, but libsndfile knows only the older name.
    byte_reader.splice(0, 4, "RF64");
  }
  const RiffChunkReader chunk_reader{byte_reader};
  const std::optional<RiffChunk> format_chunk = chunk_reader.find_chunk("fmt ");
  std::optional<RiffChunk> data_chunk = chunk_reader.find_chunk("data");
  if (!format_chunk || !data_chunk) {
    return open_sndfile(byte_reader, {});
  }

  if (const std::optional<RiffChunk> ds64_chunk = chunk_reader.find_chunk("ds64")) {
    const std::int64_t size_field_offset = ds64_chunk->body_offset + 8;
    const bool fits_32_bits = chunk_reader.read_integer(size_field_offset + 4, 4) == 0;
    data_chunk->size = fits_32_bits ? chunk_reader.read_integer(size_field_offset, 4)
                                    : byte_reader.get_size() - data_chunk->body_offset;
    if (data_chunk->size == 0 && !chunk_reader.is_chunk_at(data_chunk->body_offset)) {
      // As below, but libsndfile needs a positive 64-bit size, so this sets it to 1 TiB.
      byte_reader.splice(size_field_offset + 5, size_field_offset + 6, "\x01");
    }
  } else if (data_chunk->size == 0 && !chunk_reader.is_chunk_at(data_chunk->body_offset)) {
    // The recorder stopped before it wrote the sizes. 0xFFFFFFFF means "to the end of the file".
    const std::string unknown_size(4, '\xFF');
    byte_reader.splice(4, 8, unknown_size);
    byte_reader.splice(data_chunk->body_offset - 4, data_chunk->body_offset, unknown_size);
    data_chunk->size = 0xFFFFFFFF;
  }
  const std::int64_t id3v1_offset = byte_reader.get_size() - 128;
  if (data_chunk->get_end_offset() > byte_reader.get_size() &&
      id3v1_offset >= data_chunk->body_offset && byte_reader.peek(id3v1_offset, 3) == "TAG") {
    byte_reader.splice(id3v1_offset, byte_reader.get_size());
  }

  const std::int64_t encoding = chunk_reader.read_integer(format_chunk->body_offset, 2);
  ContainerMetadata metadata{.is_truncated = is_chunk_truncated(*data_chunk, byte_reader)};
  read_sampler_loop(chunk_reader, *data_chunk, metadata);
  read_unpadded_length(chunk_reader, *format_chunk, metadata);
  if (is_mpeg_encoding(encoding)) {
    byte_reader.splice(data_chunk->get_end_offset(), byte_reader.get_size());
    byte_reader.splice(0, data_chunk->body_offset);
    return open_mp3(byte_reader, metadata);
  }
  const std::int64_t channel_count = chunk_reader.read_integer(format_chunk->body_offset + 2, 2);
  const std::int64_t block_align = chunk_reader.read_integer(format_chunk->body_offset + 12, 2);
  const std::int64_t bits_per_sample = chunk_reader.read_integer(format_chunk->body_offset + 14, 2);
  if (encoding == pcm_encoding && bits_per_sample == 24 && block_align == 4 * channel_count) {
    // Encoders differ on which byte is padding, and libsndfile decodes noise if it guesses wrong.
    return make_error(
        ErrorCode::unsupported_format,
        "has 24-bit samples in four bytes, with no field that identifies the padding byte");
  }
  if (encoding == extensible_encoding && format_chunk->size >= 24) {
    metadata.channel_mask =
        static_cast<std::uint32_t>(chunk_reader.read_integer(format_chunk->body_offset + 20, 4));
  }
  return open_sndfile(byte_reader, metadata);
}

CodecResult open_aiff(ByteReader& byte_reader) {
  const std::optional<RiffChunk> sound_chunk = RiffChunkReader{byte_reader}.find_chunk("SSND");
  return open_sndfile(
      byte_reader, {.is_truncated = sound_chunk && is_chunk_truncated(*sound_chunk, byte_reader)});
}

}  // namespace fermata::detail
