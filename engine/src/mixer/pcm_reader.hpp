#pragma once

#include <array>
#include <cstdint>

#include "engine/src/dsp/channel_matrix.hpp"
#include "engine/src/dsp/oversampler.hpp"
#include "engine/src/dsp/resampler.hpp"
#include "engine/src/mixer/messages.hpp"

namespace fermata::detail {

/// The maximum frame count of one read.
inline constexpr std::size_t max_read_frame_count = 2048;
/// A sound whose end would click decays to 0 over this many output frames.
inline constexpr double declick_frame_count = 64;

/// One channel of a read, with the padding that the kernels need.
using ReadBuffer = std::array<float, max_read_frame_count + kernel_padding>;
using ChannelPointers = std::array<const float*, max_channel_count>;

/// Reads a clip, a stream or a push stream by position, with loops unrolled. No call blocks, except
/// offline, where a stream is decoded on demand.
class PcmReader {
 public:
  explicit PcmReader(const PcmSource& source)
      : source_(source),
        push_buffer_(source.clip.empty() ? source.sound->get_push_buffer() : nullptr) {}

  /// One past the last position.
  std::int64_t get_end_position() const;
  /// One past the last position that can be read now, up to `requested_end`. The silence after the
  /// end can always be read.
  std::int64_t get_available_end(std::int64_t requested_end) const;
  void release_before(std::int64_t position) const;

  /// The downmix and decay tail that `read` applies.
  struct Format {
    /// Null leaves the channels as they are.
    const ChannelMatrix* downmix = nullptr;
    std::size_t channel_count = 1;
    /// Over this many frames after the end, the last one decays to 0.
    std::int64_t tail_frame_count = 0;
  };
  /// Returns each channel of `frame_count` frames, in `buffers`. Positions
  /// that are not available are silent.
  ChannelPointers read(std::int64_t first_position, std::size_t frame_count, const Format& format,
                       ReadBuffer* buffers) const;
  /// The frames of a mono clip if they are contiguous, with padding; or else null.
  const float* find_clip_frames(std::int64_t first_position, std::size_t frame_count) const;

  /// A clip's oversampled samples at a position, and the position at which their validity changes.
  struct OversampledRun {
    /// Null where the oversampled copy is invalid.
    const float* samples;
    std::int64_t end;
  };
  OversampledRun find_oversampled_run(std::int64_t position) const;

 private:
  /// The interleaved samples from an available position on, as far as they are contiguous.
  std::span<const float> get_contiguous_samples(std::int64_t position) const;
  std::int64_t get_retained_begin() const;
  /// The last frame. A channel is 0 if its step to silence is no larger than its recent
  /// sample-to-sample differences, and so causes no click.
  std::array<float, max_channel_count> compute_tail_start(std::int64_t begin,
                                                          std::int64_t end) const;

  const PcmSource& source_;
  PushBuffer* push_buffer_;
};

inline const float* PcmReader::find_clip_frames(std::int64_t first_position,
                                                std::size_t frame_count) const {
  const PlayRange& range = source_.range;
  if (source_.clip.empty() || source_.channel_count != 1 || first_position < 0 ||
      first_position >= range.get_end_position()) {
    return nullptr;
  }
  const std::int64_t frame = range.get_frame_at(first_position);
  const std::int64_t end = frame + static_cast<std::int64_t>(frame_count);
  const bool is_contiguous = end <= (first_position < range.loop_exit_position &&
                                             range.loop_exit_position != range.loop.end
                                         ? range.loop.end
                                         : range.frame_count) &&
                             static_cast<std::size_t>(end) + kernel_padding <= source_.clip.size();
  return is_contiguous ? source_.clip.data() + frame : nullptr;
}

inline PcmReader::OversampledRun PcmReader::find_oversampled_run(std::int64_t position) const {
  constexpr std::int64_t margin = oversampling_margin;
  const PlayRange& range = source_.range;
  if (position >= range.get_end_position()) {
    return {nullptr, PlayRange::infinite_position};
  }
  const std::int64_t frame = range.get_frame_at(position);
  const bool is_looping = range.loop_exit_position != range.loop.end;
  const std::int64_t remaining_frame_count =
      (is_looping && position < range.loop_exit_position ? range.loop.end : range.frame_count) -
      frame;
  if (remaining_frame_count <= margin) {
    return {nullptr, position + remaining_frame_count};
  }
  if (is_looping && position >= range.loop.end && frame < range.loop.start + margin) {
    return {nullptr, position + range.loop.start + margin - frame};
  }
  return {source_.oversampled + 2 * frame, position + remaining_frame_count - margin};
}

}  // namespace fermata::detail
