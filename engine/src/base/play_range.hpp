#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <fermata/decoder.hpp>
#include <fermata/seconds.hpp>
#include <limits>

namespace fermata::detail {

/// Rounds to a whole frame, so that a seek needs no resampling.
inline double time_to_frame(Seconds time, int sample_rate) {
  return std::round(time.count() * sample_rate);
}

/// Maps playback positions to frames. A *position* counts frames in playback order and keeps
/// increasing across loop passes; a *frame* is an index into the file.
struct PlayRange {
  static constexpr std::int64_t infinite_position = std::numeric_limits<std::int64_t>::max();

  std::int64_t frame_count = 0;
  LoopRegion loop{};
  /// The position at which playback passes `loop.end` without wrapping.
  std::int64_t loop_exit_position = 0;

  static PlayRange make_range(std::int64_t frame_count, LoopRegion loop, bool should_loop) {
    return {frame_count, loop, should_loop ? infinite_position : loop.end};
  }
  static PlayRange make_range(const AudioInfo& audio_info, bool should_loop) {
    return make_range(audio_info.frames, audio_info.loop.value_or(LoopRegion{0, audio_info.frames}),
                      should_loop);
  }

  bool is_looping() const { return loop_exit_position == infinite_position; }
  std::int64_t get_loop_frame_count() const { return loop.end - loop.start; }

  /// One past the last position.
  std::int64_t get_end_position() const {
    return is_looping() ? infinite_position : loop_exit_position + (frame_count - loop.end);
  }

  std::int64_t get_frame_at(std::int64_t position) const {
    if (position >= loop_exit_position) {
      return loop.end + (position - loop_exit_position);
    }
    return position < loop.end ? position
                               : loop.start + (position - loop.start) % get_loop_frame_count();
  }

  /// For a fractional position. The result is clamped to `frame_count`.
  double get_frame_at(double position) const {
    const double whole_position = std::floor(position);
    const auto frame = static_cast<double>(get_frame_at(static_cast<std::int64_t>(whole_position)));
    return std::min(frame + (position - whole_position), static_cast<double>(frame_count));
  }

  /// The number of positions from `position` on that map to contiguous frames.
  std::int64_t get_contiguous_frame_count(std::int64_t position) const {
    return (position < loop_exit_position ? loop.end : frame_count) - get_frame_at(position);
  }

  /// The first position that `other`, a range of the same sound, may map to a different frame.
  std::int64_t find_divergence_position(const PlayRange& other) const {
    if (loop != other.loop) {
      return 0;
    }
    return loop_exit_position == other.loop_exit_position
               ? infinite_position
               : std::min(loop_exit_position, other.loop_exit_position);
  }

  friend bool operator==(const PlayRange&, const PlayRange&) = default;
};

}  // namespace fermata::detail
