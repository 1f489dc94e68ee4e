#pragma once

#include <deque>
#include <fermata/events.hpp>
#include <fermata/transition.hpp>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "engine/src/assets/music_timeline.hpp"
#include "engine/src/base/random.hpp"
#include "engine/src/content/definition_registry.hpp"

namespace fermata::detail {

struct PlaylistState {
  PlaylistDefinition definition{};
  ShuffleBag shuffle_bag{};
  std::size_t selected_track_count = 0;
  /// Tracks that were selected and then removed from the timeline. They are selected first.
  std::deque<std::string> requeued_tracks{};
  SegmentId first_segment_id = 0;
  /// The last scheduled segment. Its start and end are `infinite_time` until it has a start
  /// position.
  SegmentId last_segment_id = 0;
  double last_segment_start = infinite_time;
  double last_segment_end = infinite_time;
  bool is_exhausted = false;
};

/// The complete music state of a scene, as a value type.
struct MusicState {
  /// A track change or stinger that is pending until the next update and until its files are open.
  struct Request {
    std::string track{};
    Transition transition{};
    bool is_stinger = false;
    /// 0 until its segment is added to the timeline.
    SegmentId segment_id = 0;
    bool is_loaded = false;
  };

  MusicTimeline timeline{};
  MusicMode mode = MusicMode::stopped;
  std::string track{};
  float intensity = 0.0F;
  std::optional<PlaylistState> playlist{};
  std::vector<Request> requests{};
  /// Durations in seconds of the fade-out and the stem fade that the next update applies.
  std::optional<double> pending_stop_fade{};
  std::optional<double> pending_stem_fade{};
  SegmentId last_allocated_segment_id = 0;
  /// Events have been emitted for the beats before this timeline position.
  double beat_event_cursor = 0;
};

/// Schedules a scene's music on a timeline. Has no dependency on voices, clocks or threads.
class MusicScheduler {
 public:
  /// The playback position at an update, in timeline frames.
  struct SchedulerTime {
    double cursor = 0;
    double first_editable_frame = 0;
    /// Whether to defer a new segment until its files are open, so that playback does not stall.
    bool should_wait_for_load = false;
  };

  MusicScheduler(const DefinitionRegistry& registry, Random& random, int sample_rate);

  /// These three return false if the name is unknown or has no playable track.
  bool play_track(std::string_view track, const Transition& transition);
  bool play_playlist(std::string_view name, const Transition& transition);
  bool play_stinger(std::string_view track, Sync sync);
  void set_intensity(float intensity, const Transition& transition);
  void stop_playback(std::optional<double> fade_seconds);

  /// Clears the timeline and returns true if it has finished, or if a track is requested during
  /// silence. Playback must then restart at position 0.
  bool try_reset_timeline(double cursor);
  /// Applies pending requests and `load_results`. Returns true if the timeline changed.
  bool update_timeline(const SchedulerTime& scheduler_time,
                       std::span<const SegmentLoadResult> load_results, std::vector<Event>& events);

  /// Whether nothing is playing, scheduled or requested.
  bool is_idle() const;
  MusicState& get_state() { return state_; }

 private:
  void clear_stale_failures();
  const TrackDefinition* find_playable_track(std::string_view track);
  void request_track(std::string_view track, const Transition& transition);
  MusicSegment& add_segment(const TrackDefinition& track);
  /// Returns false if `request` must stay pending.
  bool apply_request(MusicState::Request& request, const SchedulerTime& scheduler_time);
  void handle_load_result(const SegmentLoadResult& load_result, const SchedulerTime& scheduler_time,
                          std::vector<Event>& events);
  const TrackDefinition* select_next_track(PlaylistState& playlist_state);
  void schedule_playlist_tracks(PlaylistState& playlist_state, const SchedulerTime& scheduler_time);
  void emit_beat_events(double cursor, std::vector<Event>& events);
  void update_current_track(double cursor);

  const DefinitionRegistry& registry_;
  Random& random_;
  MusicState state_;
  bool is_timeline_dirty_ = false;
  /// Tracks that failed to load. They are not retried until the banks change.
  std::set<std::string, std::less<>> failed_tracks_;
  std::uint64_t failed_tracks_revision_ = 0;
};

/// Returns the first defined track whose range contains `intensity`, or null. The current track
/// takes precedence, with its range widened by `intensity_hysteresis`.
const TrackDefinition* select_track_by_intensity(
    const DefinitionRegistry& registry, float intensity, std::string_view current_track_name,
    const std::set<std::string, std::less<>>& excluded_tracks);

}  // namespace fermata::detail
