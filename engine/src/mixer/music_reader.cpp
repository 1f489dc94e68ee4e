#include "engine/src/mixer/music_reader.hpp"

#include <algorithm>
#include <cmath>

namespace fermata::detail {

namespace {

using Segment = MusicTimelineSnapshot::StreamedSegment;

/// A segment whose file fails fades out over this many of the last frames that were decoded.
constexpr std::int64_t failure_fade_frame_count = 256;

struct PositionRange {
  std::int64_t begin;
  std::int64_t end;
};

/// The subrange of `range` in which a segment is audible. It includes the resampler's ringing past
/// both ends, so that adjacent segments sum to a continuous signal.
PositionRange get_audible_range(const MusicSegment& definition, PositionRange range) {
  const double margin =
      static_cast<double>(Resampler{ResampleQuality::sinc, 0.5, definition.sample_rate_ratio}
                              .get_lookahead_frame_count()) /
      definition.sample_rate_ratio;
  const auto clamp_to_range = [&](double position) {
    return static_cast<std::int64_t>(std::clamp(
        std::ceil(position), static_cast<double>(range.begin), static_cast<double>(range.end)));
  };
  return {clamp_to_range(definition.start - margin),
          clamp_to_range(std::min(definition.get_audio_end() + margin + declick_frame_count,
                                  definition.gain_envelope.get_silence_start()))};
}

PcmSource get_layer_source(const Segment& segment, std::size_t layer_index) {
  return {*segment.definition.layers[layer_index].sound, segment.streams[layer_index].get(),
          nullptr, segment.definition.range};
}

/// The first local position that a failed layer did not decode, or `infinite_position` if no layer
/// has failed.
std::int64_t find_failure_position(const Segment& segment) {
  std::int64_t position = PlayRange::infinite_position;
  for (const auto& stream : segment.streams) {
    if (stream && stream->has_failed()) {
      position = std::min(position, stream->get_decoded_end());
    }
  }
  return position;
}

/// Adds `range` of one layer to the stereo `outputs`, which start at `range.begin`.
void mix_layer(const Segment& segment, std::size_t layer_index, PositionRange range,
               MusicScratch& scratch, std::array<float*, 2> outputs) {
  const MusicSegment& definition = segment.definition;
  const Envelope& layer_envelope = definition.layers[layer_index].gain_envelope;
  const auto begin = static_cast<double>(range.begin);
  const auto end = static_cast<double>(range.end);
  const auto frame_count = static_cast<std::size_t>(range.end - range.begin);
  const std::int64_t failure_position = find_failure_position(segment);
  const auto compute_gain = [&](double position) {
    const double remaining_frame_count =
        static_cast<double>(failure_position) - definition.get_local_position(position);
    return definition.gain * definition.gain_envelope.get_gain_at(position) *
           layer_envelope.get_gain_at(position) *
           static_cast<float>(
               std::clamp(remaining_frame_count / failure_fade_frame_count, 0.0, 1.0));
  };
  const bool is_gain_constant = definition.gain_envelope.is_constant(begin, end) &&
                                layer_envelope.is_constant(begin, end) &&
                                failure_position == PlayRange::infinite_position;
  if (is_gain_constant && compute_gain(begin) == 0) {
    return;
  }
  for (std::size_t frame = 0; !is_gain_constant && frame < frame_count; ++frame) {
    scratch.gains[frame] = compute_gain(begin + static_cast<double>(frame));
  }

  const PcmSource source = get_layer_source(segment, layer_index);
  const ChannelMatrix downmix = make_channel_matrix(source.sound->info, 2);
  const Resampler resampler{ResampleQuality::sinc, definition.get_local_position(begin),
                            definition.sample_rate_ratio};
  const ChannelPointers channels = PcmReader{source}.read(
      resampler.get_first_frame(), resampler.count_input_frames(frame_count),
      {&downmix, 2,
       segment.has_successor ? 0
                             : std::llround(declick_frame_count * definition.sample_rate_ratio)},
      scratch.input.data());
  for (std::size_t channel = 0; channel < 2; ++channel) {
    const float* const samples =
        resampler.resample(channels.at(channel), frame_count, scratch.resampled.data());
    float* const output = outputs.at(channel);
    if (is_gain_constant) {
      mix_samples(samples, frame_count, std::array{MixTarget{output, compute_gain(begin), 0}});
    }
    for (std::size_t frame = 0; !is_gain_constant && frame < frame_count; ++frame) {
      output[frame] += scratch.gains[frame] * samples[frame];
    }
  }
}

}  // namespace

std::int64_t MusicReader::get_available_end(std::int64_t first_position,
                                            std::int64_t requested_end) const {
  // The lookahead includes the failure fade, so that a failure is detected in time to fade out.
  constexpr std::int64_t lookahead = max_resampler_margin + failure_fade_frame_count;
  std::int64_t available_end = requested_end;
  for (const Segment& segment : timeline_.segments) {
    const auto [begin, end] =
        get_audible_range(segment.definition, {first_position, requested_end});
    const std::int64_t required_end = segment.get_local_frame(static_cast<double>(end)) + lookahead;
    for (std::size_t layer_index = 0; begin < end && layer_index < segment.streams.size();
         ++layer_index) {
      const PcmSource source = get_layer_source(segment, layer_index);
      const std::int64_t local_end = PcmReader{source}.get_available_end(required_end);
      if (local_end < required_end && find_failure_position(segment) > local_end) {
        const double position =
            segment.definition.get_timeline_position(static_cast<double>(local_end - lookahead));
        available_end =
            std::min(available_end, std::max(static_cast<std::int64_t>(position), begin));
      }
    }
  }
  return available_end;
}

void MusicReader::release_before(std::int64_t position) const {
  for (const Segment& segment : timeline_.segments) {
    for (const auto& stream : segment.streams) {
      if (stream && segment.needs_prefetch(static_cast<double>(position), timeline_.sample_rate)) {
        stream->activate();
        stream->release_before(segment.get_local_frame(static_cast<double>(position)));
      }
    }
  }
}

ChannelPointers MusicReader::read(std::int64_t first_position, std::size_t frame_count,
                                  MusicScratch& scratch, ReadBuffer* buffers) const {
  std::fill_n(buffers[0].begin(), frame_count, 0.0F);
  std::fill_n(buffers[1].begin(), frame_count, 0.0F);
  for (const Segment& segment : timeline_.segments) {
    const auto [begin, end] = get_audible_range(
        segment.definition,
        {first_position, first_position + static_cast<std::int64_t>(frame_count)});
    const auto max_frame_count = static_cast<std::int64_t>(
        static_cast<double>(max_read_frame_count - 2 * max_resampler_margin) /
        segment.definition.sample_rate_ratio);
    for (std::int64_t position = begin; position < end; position += max_frame_count) {
      const std::int64_t offset = position - first_position;
      for (std::size_t layer_index = 0; layer_index < segment.streams.size(); ++layer_index) {
        mix_layer(segment, layer_index, {position, std::min(end, position + max_frame_count)},
                  scratch, {buffers[0].data() + offset, buffers[1].data() + offset});
      }
    }
  }
  return {buffers[0].data(), buffers[1].data()};
}

}  // namespace fermata::detail
