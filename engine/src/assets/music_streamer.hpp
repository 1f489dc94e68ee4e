#pragma once

#include <memory>
#include <set>
#include <vector>

#include "engine/src/assets/music_timeline.hpp"
#include "engine/src/assets/stream_decoder_pool.hpp"

namespace fermata::detail {

/// An immutable copy of a `MusicTimeline`, with its streams, for the audio thread.
struct MusicTimelineSnapshot {
  struct StreamedSegment {
    MusicSegment definition;
    /// Indexed by layer; null for a clip.
    std::vector<std::shared_ptr<StreamBuffer>> streams{};
    /// Whether another segment starts at its end, which then needs no declick ramp.
    bool has_successor = false;

    /// Converts a timeline `position` to the segment's local frame, clamped to its range.
    std::int64_t get_local_frame(double position) const;
    /// Whether its files should be open at `position`.
    bool needs_prefetch(double position, int sample_rate) const;
  };

  /// Returns the progress of the least-filled stream that is playing at `position`.
  StreamProgress get_progress(double position) const;

  int sample_rate = 0;
  std::vector<StreamedSegment> segments{};
};

/// Opens the streams of a scene's `MusicTimeline`, and builds its snapshots. Game thread only.
class MusicStreamer {
 public:
  MusicStreamer(MusicTimeline timeline, StreamDecoderPool& decoder_pool)
      : timeline_(std::move(timeline)), decoder_pool_(&decoder_pool) {}

  void set_timeline(const MusicTimeline& timeline);
  /// Rebuilds a stale snapshot for playback at `position`, reusing streams where possible.
  const std::shared_ptr<const MusicTimelineSnapshot>& get_snapshot(double position);
  /// Makes the next snapshot start a new playback. `keeps_streams` is false if a long fade-out
  /// still reads the current streams.
  void interrupt_playback(bool keeps_streams);
  /// Appends a result for each unscheduled segment that is ready, and for each new failure.
  void collect_load_results(double position, std::vector<SegmentLoadResult>& load_results);

 private:
  MusicTimeline timeline_;
  StreamDecoderPool* decoder_pool_;
  std::shared_ptr<const MusicTimelineSnapshot> snapshot_;
  bool is_snapshot_stale_ = true;
  bool is_interrupted_ = false;
  std::set<SegmentId> failed_segment_ids_;
};

}  // namespace fermata::detail
