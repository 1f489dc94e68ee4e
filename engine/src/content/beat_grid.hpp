#pragma once

#include <cstdint>
#include <optional>

#include "engine/src/assets/music_timeline.hpp"

namespace fermata::detail {

struct Beat {
  /// In timeline frames.
  double position = 0;
  /// Relative to the track's first beat. Wraps when the track loops.
  std::int64_t index = 0;
};

/// Returns the first beat at or after `position` whose index is a multiple of `beat_stride`. Beats
/// are computed from the file position, so a fractional beat length causes no drift across loops.
std::optional<Beat> find_next_beat(const MusicSegment& segment, double position, int beat_stride);

}  // namespace fermata::detail
