#pragma once

#include <ogg/ogg.h>

#include <optional>
#include <span>
#include <string>

#include "decoders/src/byte_reader.hpp"
#include "decoders/src/codecs/loop_tags.hpp"
#include "engine/src/base/c_handle.hpp"

// Ogg container functions shared by the Vorbis, Opus and FLAC codecs.
namespace fermata::detail {

/// Iterates over the complete pages of an Ogg file, without moving the `ByteReader`'s cursor.
class OggPageReader {
 public:
  OggPageReader(ByteReader& byte_reader, std::int64_t start_offset)
      : byte_reader_{byte_reader}, read_offset_{start_offset}, end_offset_{start_offset} {}

  /// The next page, valid until the next call, or null at the end of the file.
  const ogg_page* read_next_page();

  /// The byte offset of the end of the page last returned.
  std::int64_t get_end_offset() const { return end_offset_; }

 private:
  ByteReader& byte_reader_;
  CStruct<ogg_sync_state, ogg_sync_clear> sync_;
  ogg_page page_{};
  std::int64_t read_offset_;
  std::int64_t end_offset_;
};

/// Whether each stream's page numbers are sequential. They are not after corruption, or if chained
/// links share a serial number. A file over 1 MiB is only sampled.
bool are_pages_in_order(ByteReader& byte_reader);

/// `Codec::get_decode_warning` for Ogg, which has no length field but flags its last page.
std::optional<std::string> get_ogg_decode_warning(ByteReader& byte_reader, bool has_corruption);

/// The error for a chained file whose links differ in format.
std::unexpected<Error> make_chain_format_error();

/// The loop tags in a `vorbis_comment` or an `OpusTags`.
template <typename Comments>
LoopTags read_loop_tags(const Comments& comments, int sample_rate) {
  LoopTags tags{sample_rate};
  for (int i = 0; i < comments.comments; ++i) {
    tags.parse_comment(
        {comments.user_comments[i], static_cast<std::size_t>(comments.comment_lengths[i])});
  }
  return tags;
}

/// Maps each channel index in WAV order to its index in Vorbis order. `channel_count` is 1 to 8.
std::span<const std::uint8_t> get_vorbis_channel_order(std::size_t channel_count);

}  // namespace fermata::detail
