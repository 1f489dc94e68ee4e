#include "engine/src/content/beat_grid.hpp"

#include <cmath>

namespace fermata::detail {

std::optional<Beat> find_next_beat(const MusicSegment& segment, double position, int beat_stride) {
  if (segment.tempo.frames_per_beat == 0 || segment.start == infinite_time) {
    return std::nullopt;
  }
  const PlayRange& range = segment.range;
  const double spacing_frames = segment.tempo.frames_per_beat * beat_stride;
  const auto iteration_end_frame =
      static_cast<double>(range.is_looping() ? range.loop.end : range.frame_count);
  auto unwrapped_frame = static_cast<std::int64_t>(
      std::ceil(std::max(segment.get_local_position(position), 0.0) - 1e-6));
  // Searches the remainder of the current loop iteration, then one full iteration.
  for (int iteration = 0; iteration < 2 && unwrapped_frame < range.get_end_position();
       ++iteration) {
    const auto file_frame = static_cast<double>(range.get_frame_at(unwrapped_frame));
    const double grid_index = std::max(
        std::ceil((file_frame - 0.5 - segment.tempo.first_beat_frame) / spacing_frames), 0.0);
    const double beat_frame = std::max(
        std::round(segment.tempo.first_beat_frame + grid_index * spacing_frames), file_frame);
    // A beat within 1/8 beat of the loop end duplicates the beat at the loop start.
    if (beat_frame <
        iteration_end_frame - (range.is_looping() ? segment.tempo.frames_per_beat / 8 : 0.0)) {
      return Beat{segment.get_timeline_position(static_cast<double>(unwrapped_frame) + beat_frame -
                                                file_frame),
                  static_cast<std::int64_t>(grid_index) * beat_stride};
    }
    unwrapped_frame += static_cast<std::int64_t>(iteration_end_frame - file_frame);
  }
  return std::nullopt;
}

}  // namespace fermata::detail
