#include "engine/src/assets/music_streamer.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace fermata::detail {

namespace {

/// A segment's files are opened this many seconds before it starts.
constexpr double segment_prefetch_seconds = 2;

const MusicTimelineSnapshot::StreamedSegment* find_segment(const MusicTimelineSnapshot* snapshot,
                                                           const MusicSegment& definition) {
  if (snapshot == nullptr) {
    return nullptr;
  }
  const auto found = std::ranges::find_if(snapshot->segments, [&](const auto& segment) {
    return segment.definition.id == definition.id && segment.definition.range == definition.range;
  });
  return found == snapshot->segments.end() ? nullptr : &*found;
}

}  // namespace

std::int64_t MusicTimelineSnapshot::StreamedSegment::get_local_frame(double position) const {
  const double local_position = definition.get_local_position(position);
  return local_position <= 0 ? 0
                             : std::min(static_cast<std::int64_t>(local_position),
                                        definition.range.get_end_position());
}

bool MusicTimelineSnapshot::StreamedSegment::needs_prefetch(double position,
                                                            int sample_rate) const {
  return definition.start == infinite_time ||
         definition.start <= position + segment_prefetch_seconds * sample_rate;
}

StreamProgress MusicTimelineSnapshot::get_progress(double position) const {
  std::optional<StreamProgress> min_progress;
  for (const auto& [definition, streams, has_successor] : segments) {
    for (std::size_t layer_index = 0;
         definition.start <= position && position < definition.get_end_position() &&
         layer_index < streams.size();
         ++layer_index) {
      if (const auto& stream = streams[layer_index]) {
        const StreamProgress progress =
            stream->get_progress(definition.get_local_position(position),
                                 definition.layers[layer_index].sound->info.sample_rate);
        min_progress = std::ranges::min(progress, min_progress.value_or(progress), {},
                                        &StreamProgress::fill_fraction);
      }
    }
  }
  return min_progress.value_or(StreamProgress{0, 1.0F});
}

void MusicStreamer::set_timeline(const MusicTimeline& timeline) {
  timeline_ = timeline;
  is_snapshot_stale_ = true;
  std::erase_if(failed_segment_ids_, [&](SegmentId id) {
    return !std::ranges::contains(timeline_.segments, id, &MusicSegment::id);
  });
}

const std::shared_ptr<const MusicTimelineSnapshot>& MusicStreamer::get_snapshot(double position) {
  if (!std::exchange(is_snapshot_stale_, false)) {
    return snapshot_;
  }
  auto snapshot = std::make_shared<MusicTimelineSnapshot>(timeline_.sample_rate);
  for (const MusicSegment& definition : timeline_.segments) {
    MusicTimelineSnapshot::StreamedSegment& segment = snapshot->segments.emplace_back(definition);
    segment.has_successor = std::ranges::any_of(timeline_.segments, [&](const MusicSegment& other) {
      return !other.is_stinger && std::abs(other.start - definition.get_audio_end()) < 1;
    });
    const MusicTimelineSnapshot::StreamedSegment* previous_segment =
        find_segment(snapshot_.get(), definition);
    const std::int64_t frame = segment.get_local_frame(position);
    for (std::size_t layer_index = 0; layer_index < definition.layers.size(); ++layer_index) {
      std::shared_ptr<StreamBuffer> stream =
          previous_segment == nullptr ? nullptr : previous_segment->streams[layer_index];
      const SharedSound& sound = definition.layers[layer_index].sound;
      if (!sound->is_clip() &&
          (!stream || (is_interrupted_ && !stream->can_start_at(definition.range, frame)))) {
        stream = decoder_pool_->open(sound, definition.range, frame);
      }
      if (stream && segment.needs_prefetch(position, timeline_.sample_rate)) {
        stream->activate();
      }
      segment.streams.push_back(std::move(stream));
    }
  }
  is_interrupted_ = false;
  return snapshot_ = std::move(snapshot);
}

void MusicStreamer::interrupt_playback(bool keeps_streams) {
  is_snapshot_stale_ = is_interrupted_ = true;
  if (!keeps_streams) {
    snapshot_.reset();
  }
}

void MusicStreamer::collect_load_results(double position,
                                         std::vector<SegmentLoadResult>& load_results) {
  for (const MusicTimelineSnapshot::StreamedSegment& segment : get_snapshot(position)->segments) {
    const MusicSegment& definition = segment.definition;
    if (!segment.needs_prefetch(position, timeline_.sample_rate) ||
        failed_segment_ids_.contains(definition.id)) {
      continue;
    }
    const std::int64_t prefetch_end = std::min(
        segment.get_local_frame(position) + definition.layers.front().sound->info.sample_rate / 16,
        definition.range.get_end_position());
    bool is_ready = true;
    for (const std::shared_ptr<StreamBuffer>& stream : segment.streams) {
      if (stream && stream->get_decoded_end(prefetch_end) < prefetch_end) {
        is_ready = false;
        if (stream->has_failed() && failed_segment_ids_.insert(definition.id).second) {
          load_results.push_back({definition.id, stream->get_error_message()});
        }
      }
    }
    if (is_ready && definition.start == infinite_time) {
      load_results.push_back({definition.id});
    }
  }
}

}  // namespace fermata::detail
