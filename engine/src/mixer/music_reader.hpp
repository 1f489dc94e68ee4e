#pragma once

#include <array>

#include "engine/src/assets/music_streamer.hpp"
#include "engine/src/mixer/pcm_reader.hpp"

namespace fermata::detail {

/// Scratch buffers for `MusicReader::read`.
struct MusicScratch {
  std::array<ReadBuffer, 2> input{};
  ReadBuffer resampled{};
  ReadBuffer gains{};
};

/// Reads a scene's music as stereo, by position, as `PcmReader` reads one sound. All tracks, stems
/// and stingers are mixed here, so they stay on the same frame through pauses and underruns.
class MusicReader {
 public:
  explicit MusicReader(const MusicTimelineSnapshot& timeline) : timeline_(timeline) {}

  /// A failed layer is treated as silence, so that the other layers continue.
  std::int64_t get_available_end(std::int64_t first_position, std::int64_t requested_end) const;
  /// It also opens the files of the segments that start soon.
  void release_before(std::int64_t position) const;
  ChannelPointers read(std::int64_t first_position, std::size_t frame_count, MusicScratch& scratch,
                       ReadBuffer* buffers) const;

 private:
  const MusicTimelineSnapshot& timeline_;
};

}  // namespace fermata::detail
