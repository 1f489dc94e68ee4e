#include "engine/src/mixer/pcm_reader.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/src/assets/push_buffer.hpp"
#include "engine/src/assets/stream_buffer.hpp"

namespace fermata::detail {

namespace {

/// Deinterleaves `samples`, of `input_channel_count` channels, to `offset` in each buffer.
void copy_frames(std::span<const float> samples, std::size_t input_channel_count,
                 const PcmReader::Format& format, ReadBuffer* buffers, std::size_t offset) {
  const std::size_t frame_count = samples.size() / input_channel_count;
  for (std::size_t channel = 0; channel < format.channel_count; ++channel) {
    float* const output = buffers[channel].data() + offset;
    if (format.downmix == nullptr && input_channel_count == 1) {
      std::ranges::copy(samples, output);
      continue;
    }
    for (std::size_t input = 0; input < input_channel_count; ++input) {
      const float unmixed_gain = input == channel ? 1.0F : 0.0F;
      const float gain =
          format.downmix == nullptr ? unmixed_gain : (*format.downmix)[input][channel];
      // A constant stride lets the compiler vectorise the usual case.
      const auto add_channel = [&](auto stride) {
        for (std::size_t frame = 0; frame < frame_count; ++frame) {
          output[frame] += gain * samples[frame * stride + input];
        }
      };
      if (gain != 0 && input_channel_count == 2) {
        add_channel(std::integral_constant<std::size_t, 2>{});
      } else if (gain != 0) {
        add_channel(input_channel_count);
      }
    }
  }
}

}  // namespace

std::int64_t PcmReader::get_end_position() const {
  return push_buffer_ != nullptr ? push_buffer_->get_end_position()
                                 : source_.range.get_end_position();
}

std::int64_t PcmReader::get_available_end(std::int64_t requested_end) const {
  if (!source_.clip.empty()) {
    return requested_end;
  }
  const std::int64_t end = get_end_position();
  const std::int64_t available_end = push_buffer_ != nullptr
                                         ? push_buffer_->get_written_end()
                                         : source_.stream->get_decoded_end(requested_end);
  return available_end >= end ? requested_end : std::min(available_end, requested_end);
}

void PcmReader::release_before(std::int64_t position) const {
  if (push_buffer_ != nullptr) {
    push_buffer_->release_before(position);
  } else if (source_.stream != nullptr) {
    source_.stream->release_before(position);
  }
}

std::int64_t PcmReader::get_retained_begin() const {
  if (!source_.clip.empty()) {
    return 0;
  }
  return push_buffer_ != nullptr ? push_buffer_->get_retained_begin()
                                 : source_.stream->get_retained_begin();
}

std::span<const float> PcmReader::get_contiguous_samples(std::int64_t position) const {
  if (!source_.clip.empty()) {
    return source_.clip.subspan(
        static_cast<std::size_t>(source_.range.get_frame_at(position)) * source_.channel_count,
        static_cast<std::size_t>(source_.range.get_contiguous_frame_count(position)) *
            source_.channel_count);
  }
  return push_buffer_ != nullptr ? push_buffer_->get_contiguous_samples(position)
                                 : source_.stream->get_contiguous_samples(position);
}

std::array<float, max_channel_count> PcmReader::compute_tail_start(std::int64_t begin,
                                                                   std::int64_t end) const {
  constexpr std::int64_t window_frame_count = 32;
  std::array<float, max_channel_count> frame{};
  std::array<float, max_channel_count> max_steps{};
  const std::int64_t first_position = std::max(end - window_frame_count, begin);
  for (std::int64_t position = first_position; position < end; ++position) {
    const std::span<const float> next = get_contiguous_samples(position);
    for (std::size_t channel = 0; channel < source_.channel_count; ++channel) {
      const float step = std::abs(next[channel] - std::exchange(frame[channel], next[channel]));
      max_steps[channel] = position == first_position && first_position > 0
                               ? 0.0F
                               : std::max(max_steps[channel], step);
    }
  }
  std::ranges::transform(frame, max_steps, frame.begin(), [](float sample, float max_step) {
    return std::abs(sample) > max_step ? sample : 0.0F;
  });
  return frame;
}

ChannelPointers PcmReader::read(std::int64_t first_position, std::size_t frame_count,
                                const Format& format, ReadBuffer* buffers) const {
  ChannelPointers channels{};
  for (std::size_t channel = 0; channel < format.channel_count; ++channel) {
    std::fill_n(buffers[channel].begin(), frame_count, 0.0F);
    channels.at(channel) = buffers[channel].data();
  }
  const std::int64_t requested_end_position =
      first_position + static_cast<std::int64_t>(frame_count);
  const std::int64_t end = get_end_position();
  const std::int64_t available_end = get_available_end(requested_end_position);
  const std::int64_t begin = get_retained_begin();
  const std::int64_t read_end = std::min(available_end, end);
  for (std::int64_t position = std::max(first_position, begin); position < read_end;) {
    std::span<const float> run = get_contiguous_samples(position);
    run = run.first(std::min(
        run.size(), static_cast<std::size_t>(read_end - position) * source_.channel_count));
    copy_frames(run, source_.channel_count, format, buffers,
                static_cast<std::size_t>(position - first_position));
    position += static_cast<std::int64_t>(run.size() / source_.channel_count);
  }
  if (available_end > end && end > begin && format.tail_frame_count > 0) {
    const std::array<float, max_channel_count> tail_start = compute_tail_start(begin, end);
    const std::span<const float> last_frame = std::span{tail_start}.first(source_.channel_count);
    const std::int64_t tail_end = end + format.tail_frame_count;
    for (std::int64_t position = std::max(first_position, end);
         position < std::min(requested_end_position, tail_end); ++position) {
      const auto offset = static_cast<std::size_t>(position - first_position);
      copy_frames(last_frame, source_.channel_count, format, buffers, offset);
      for (std::size_t channel = 0; channel < format.channel_count; ++channel) {
        buffers[channel][offset] *= static_cast<float>(tail_end - position - 1) /
                                    static_cast<float>(format.tail_frame_count);
      }
    }
  }
  return channels;
}

}  // namespace fermata::detail
