#include "decoders/src/codecs/ogg.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <new>
#include <set>
#include <string_view>
#include <utility>

#include "decoders/src/codecs/codec.hpp"
#include "engine/src/base/error_handling.hpp"

namespace fermata::detail {

namespace {

/// Twice the maximum page size, so that the range contains the last complete page.
constexpr std::int64_t ogg_tail_scan_size = std::int64_t{2} * 65'307;

/// Whether the last pages belong to a stream that has no beginning-of-stream page at the start.
bool is_chained(ByteReader& byte_reader) {
  std::set<int> first_serials;
  OggPageReader head_reader{byte_reader, 0};
  for (const ogg_page* page = head_reader.read_next_page();
       page != nullptr && ogg_page_bos(page) != 0; page = head_reader.read_next_page()) {
    first_serials.insert(ogg_page_serialno(page));
  }
  OggPageReader tail_reader{byte_reader,
                            std::max<std::int64_t>(byte_reader.get_size() - ogg_tail_scan_size, 0)};
  while (const ogg_page* page = tail_reader.read_next_page()) {
    if (!first_serials.contains(ogg_page_serialno(page))) {
      return true;
    }
  }
  return false;
}

}  // namespace

const ogg_page* OggPageReader::read_next_page() {
  for (;;) {
    // Positive: the page size. Negative: the bytes skipped. 0: more input is needed.
    const long seek_result = ogg_sync_pageseek(&sync_, &page_);
    end_offset_ += seek_result < 0 ? -seek_result : seek_result;
    if (seek_result > 0) {
      return &page_;
    }
    if (seek_result == 0) {
      const std::string chunk = byte_reader_.peek(read_offset_, 4096);
      if (chunk.empty()) {
        return nullptr;
      }
      const auto byte_count = static_cast<long>(chunk.size());
      char* const sync_buffer = ogg_sync_buffer(&sync_, byte_count);
      if (sync_buffer == nullptr) {
        throw std::bad_alloc{};
      }
      std::ranges::copy(chunk, sync_buffer);
      ogg_sync_wrote(&sync_, byte_count);
      read_offset_ += byte_count;
    }
  }
}

bool are_pages_in_order(ByteReader& byte_reader) {
  constexpr std::int64_t window_size = 16'384;
  const std::int64_t stride = std::max(byte_reader.get_size() / 16, window_size);
  std::map<int, long> last_page_numbers;
  std::optional<OggPageReader> page_reader{std::in_place, byte_reader, 0};
  std::int64_t window_start = 0;
  bool has_skipped = false;
  while (const ogg_page* page = page_reader->read_next_page()) {
    const long page_number = ogg_page_pageno(page);
    const auto [entry, is_first] =
        last_page_numbers.try_emplace(ogg_page_serialno(page), page_number);
    const long previous_number = std::exchange(entry->second, page_number);
    if (!is_first &&
        (has_skipped ? page_number <= previous_number : page_number - 1 != previous_number)) {
      return false;
    }
    if (byte_reader.get_size() > 64 * window_size &&
        page_reader->get_end_offset() > window_start + window_size) {
      window_start = std::max(window_start + stride, page_reader->get_end_offset());
      page_reader.emplace(byte_reader, window_start);
      has_skipped = true;
    }
  }
  return true;
}

std::optional<std::string> get_ogg_decode_warning(ByteReader& byte_reader, bool has_corruption) {
  OggPageReader page_reader{byte_reader,
                            std::max<std::int64_t>(byte_reader.get_size() - ogg_tail_scan_size, 0)};
  bool has_end_of_stream = true;
  while (const ogg_page* page = page_reader.read_next_page()) {
    has_end_of_stream = ogg_page_eos(page) != 0;
  }
  if (!has_end_of_stream) {
    return truncation_warning;
  }
  return has_corruption || !are_pages_in_order(byte_reader) ? std::optional{corruption_warning}
                                                            : std::nullopt;
}

std::unexpected<Error> make_chain_format_error() {
  return make_error(
      ErrorCode::unsupported_format,
      "is a chained Ogg file whose sample rate or channel count changes between links");
}

std::span<const std::uint8_t> get_vorbis_channel_order(std::size_t channel_count) {
  // Section 4.3.9 of the Vorbis I specification, which Opus follows too.
  static constexpr std::array<std::array<std::uint8_t, 8>, 8> channel_orders{{
      {0},
      {0, 1},
      {0, 2, 1},
      {0, 1, 2, 3},
      {0, 2, 1, 3, 4},
      {0, 2, 1, 5, 3, 4},
      {0, 2, 1, 6, 5, 3, 4},
      {0, 2, 1, 7, 5, 6, 3, 4},
  }};
  return std::span{channel_orders.at(channel_count - 1)}.first(channel_count);
}

CodecResult open_ogg(ByteReader& byte_reader) {
  // Each stream has a beginning-of-stream page. Skeleton or Theora cover art may precede the audio.
  std::string_view format_name = "an Ogg file without Vorbis, Opus or FLAC audio";
  OggPageReader page_reader{byte_reader, 0};
  const ogg_page* page = page_reader.read_next_page();
  if (page == nullptr || ogg_page_bos(page) == 0) {
    return make_error(ErrorCode::corrupt_file, "has a damaged or incomplete Ogg header");
  }
  for (; page != nullptr && ogg_page_bos(page) != 0; page = page_reader.read_next_page()) {
    const std::string_view body{reinterpret_cast<const char*>(page->body),
                                static_cast<std::size_t>(page->body_len)};
    if (body.starts_with("\x01vorbis")) {
      return open_vorbis(byte_reader);
    }
    if (body.starts_with("OpusHead")) {
      return open_opus(byte_reader);
    }
    if (body.starts_with("\177FLAC")) {
      if (is_chained(byte_reader)) {
        return make_error(ErrorCode::unsupported_format,
                          "is a chained Ogg FLAC file; join its links into one stream");
      }
      return open_flac(byte_reader, ogg_page_serialno(page));
    }
    if (body.starts_with("Speex")) {
      format_name = "Speex";
    }
  }
  return make_unsupported_format_error(format_name);
}

}  // namespace fermata::detail
