#include <array>
#include <string_view>

#include "decoders/src/codecs/codec.hpp"
#include "engine/src/base/error_handling.hpp"

namespace fermata::detail {
namespace {

using namespace std::string_view_literals;

struct FormatSignature {
  std::size_t offset;
  std::string_view magic;
  std::string_view name;
};

/// Unsupported formats that are common in game assets. Detecting them lets the error name the
/// format, and keeps them from the MP3 frame search.
constexpr auto unsupported_signatures = std::to_array<FormatSignature>({
    {0, "version https://git-lfs", "a Git LFS pointer (run `git lfs pull` to fetch the audio)"},
    {4, "ftyp", "AAC or other audio in an MP4/M4A container"},
    {0, "\xFF\xF0", "AAC"},
    {0, "\xFF\xF1", "AAC"},
    {0, "\xFF\xF8", "AAC"},
    {0, "\xFF\xF9", "AAC"},
    {0, "ADIF", "AAC"},
    {0, "\x1A\x45\xDF\xA3", "WebM or Matroska"},
    {0, "\x30\x26\xB2\x75", "WMA"},
    {0, "\x00\x00\x01\xBA"sv, "an MPEG video"},
    {8, "AVI ", "an AVI video"},
    {8, "XWMA", "xWMA"},
    {0, "caff", "a Core Audio (CAF) file"},
    {0, "wvpk", "WavPack"},
    {0, "MAC ", "Monkey's Audio"},
    {0, "MThd", "MIDI"},
    {8, "RMID", "MIDI"},
    {0, "FSB5", "an FMOD bank"},
    {0, "BKHD", "a Wwise bank"},
    {0, "PK\x03\x04", "a zip archive"},
    {0, "Extended Module:", "a tracker module (XM)"},
    {0, "IMPM", "a tracker module (IT)"},
    {44, "SCRM", "a tracker module (S3M)"},
    {20, "!Scream!", "a tracker module (STM)"},
    {44, "PTMF", "a tracker module (PTM)"},
    {0, "MTM\x10", "a tracker module (MTM)"},
    {0, "MMD", "a tracker module (MED)"},
    {0, "MO3", "a tracker module (MO3)"},
    {0, "OKTASONG", "a tracker module (OKT)"},
    {0, "MAS_UTrack", "a tracker module (ULT)"},
    {1080, "M.K.", "a tracker module (MOD)"},
    {1080, "M!K!", "a tracker module (MOD)"},
    {1080, "FLT4", "a tracker module (MOD)"},
    {1080, "FLT8", "a tracker module (MOD)"},
    {1081, "CHN", "a tracker module (MOD)"},
});

constexpr std::size_t signature_scan_size = 1084;

bool has_magic_at(std::string_view header, std::size_t offset, std::string_view magic) {
  return offset <= header.size() && header.substr(offset).starts_with(magic);
}

std::optional<std::string_view> find_unsupported_format_name(std::string_view header) {
  for (const FormatSignature& signature : unsupported_signatures) {
    if (has_magic_at(header, signature.offset, signature.magic)) {
      return signature.name;
    }
  }
  // "10CH" to "32CH": the two letters alone would match one MP3 in 65,536.
  if (has_magic_at(header, 1082, "CH") && header.find_first_not_of("0123456789", 1080) == 1082) {
    return "a tracker module (MOD)";
  }
  return std::nullopt;
}

/// A FLAC frame has the sync code of an MPEG-2 ADTS frame. Only in ADTS does the length field lead
/// to another sync code, or to the end of the file.
bool is_headerless_flac(ByteReader& byte_reader, std::string_view header) {
  if (header.size() < 6 || !(header.starts_with("\xFF\xF8") || header.starts_with("\xFF\xF9"))) {
    return false;
  }
  const auto get_byte = [&](std::size_t index) {
    return static_cast<unsigned char>(header[index]);
  };
  const int adts_length = (get_byte(3) % 4) * 2048 + get_byte(4) * 8 + get_byte(5) / 32;
  return adts_length < 7 || (adts_length != byte_reader.get_size() &&
                             byte_reader.peek(adts_length, 3) != header.substr(0, 3));
}

/// Tag editors prepend ID3v2 to any format, sometimes with padding that the tag size excludes.
void skip_id3v2_tags(ByteReader& byte_reader) {
  std::int64_t start_offset = 0;
  for (std::string tag = byte_reader.peek(0, 10); tag.size() == 10 && tag.starts_with("ID3");
       tag = byte_reader.peek(start_offset, 10)) {
    std::int64_t size = 0;
    for (const char size_byte : tag.substr(6)) {
      size = size * 128 + (size_byte & 0x7F);
    }
    const bool has_footer = tag[3] == 4 && (tag[5] & 0x10) != 0;
    start_offset += size + (has_footer ? 20 : 10);

    const std::string following_bytes = byte_reader.peek(start_offset, 8192);
    const std::size_t padding_size = following_bytes.find_first_not_of('\0');
    if (padding_size != std::string::npos && !find_unsupported_format_name(following_bytes)) {
      start_offset += static_cast<std::int64_t>(padding_size);
    }
  }
  if (start_offset > 0) {
    byte_reader.splice(0, start_offset);
  }
}

}  // namespace

std::unexpected<Error> make_unsupported_format_error(std::string_view format_name) {
  return make_error(ErrorCode::unsupported_format,
                    "is " + std::string{format_name} +
                        ", not one of WAV, AIFF, FLAC, Ogg Vorbis, Ogg Opus and MP3");
}

CodecResult open_codec(ByteReader& byte_reader) {
  if (byte_reader.get_size() == 0) {
    return make_error(ErrorCode::corrupt_file, "is an empty file");
  }
  skip_id3v2_tags(byte_reader);

  const std::string header = byte_reader.peek(0, signature_scan_size);
  // libsndfile detects the format from the first four bytes, and must not receive its other
  // formats.
  if (has_magic_at(header, 8, "WAVE") &&
      (header.starts_with("RIF") || header.starts_with("RF64") || header.starts_with("BW64"))) {
    return open_wav(byte_reader);
  }
  if (header.starts_with("FORM") && has_magic_at(header, 8, "AIF")) {
    return open_aiff(byte_reader);
  }
  if (header.starts_with("fLaC")) {
    return open_flac(byte_reader);
  }
  if (header.starts_with("OggS")) {
    return open_ogg(byte_reader);
  }
  if (is_headerless_flac(byte_reader, header)) {
    return make_error(ErrorCode::unsupported_format,
                      "is FLAC without its stream header; encode it again as a complete FLAC file");
  }
  if (const auto name = find_unsupported_format_name(header)) {
    return make_unsupported_format_error(*name);
  }
  // MP3 has no signature, and may start with non-audio bytes.
  return open_mp3(byte_reader);
}

}  // namespace fermata::detail
