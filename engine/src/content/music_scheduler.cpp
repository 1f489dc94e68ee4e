#include "engine/src/content/music_scheduler.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/src/base/ramp.hpp"
#include "engine/src/content/beat_grid.hpp"
#include "engine/src/content/timeline_edits.hpp"

namespace fermata::detail {

namespace {

constexpr float intensity_hysteresis = 0.05F;
/// Playlist tracks are scheduled this far ahead, so playback continues if the game thread stalls.
constexpr double playlist_lookahead_seconds = 10;
/// Bounds the cost of very short tracks and of unbounded stinger requests.
constexpr std::size_t max_segment_count = 24;

bool is_intensity_in_range(const std::optional<Range>& range, float intensity, float margin) {
  // The epsilon keeps the boundary inclusive despite rounding in `margin`.
  const float tolerance = margin > 0 ? margin + 1e-6F : 0.0F;
  return range && intensity >= range->low - tolerance && intensity <= range->high + tolerance;
}

bool is_track_change(const MusicState::Request& request) { return !request.is_stinger; }

}  // namespace

const TrackDefinition* select_track_by_intensity(
    const DefinitionRegistry& registry, float intensity, std::string_view current_track_name,
    const std::set<std::string, std::less<>>& excluded_tracks) {
  if (const TrackDefinition* current_track = registry.tracks.find_definition(current_track_name);
      current_track != nullptr &&
      is_intensity_in_range(current_track->intensity, intensity, intensity_hysteresis)) {
    return current_track;
  }
  std::optional<std::size_t> selected_index;
  for (std::size_t index = 0; index < registry.tracks.size(); ++index) {
    const TrackDefinition* track = registry.tracks.get_definition(index);
    if (track != nullptr && is_intensity_in_range(track->intensity, intensity, 0) &&
        !excluded_tracks.contains(track->name) &&
        (!selected_index ||
         registry.tracks.get_sort_key(index) < registry.tracks.get_sort_key(*selected_index))) {
      selected_index = index;
    }
  }
  return selected_index ? registry.tracks.get_definition(*selected_index) : nullptr;
}

MusicScheduler::MusicScheduler(const DefinitionRegistry& registry, Random& random, int sample_rate)
    : registry_(registry), random_(random), state_{.timeline = {sample_rate}} {}

bool MusicScheduler::play_track(std::string_view track, const Transition& transition) {
  if (find_playable_track(track) == nullptr) {
    return false;
  }
  if (state_.track != track || state_.playlist) {
    state_.playlist.reset();
    request_track(track, transition);
  }
  state_.mode = MusicMode::manual;
  return true;
}

bool MusicScheduler::play_playlist(std::string_view name, const Transition& transition) {
  const PlaylistDefinition* playlist = registry_.playlists.find_definition(name);
  if (playlist == nullptr || (state_.playlist && state_.playlist->definition.name == name)) {
    return playlist != nullptr;
  }
  PlaylistState playlist_state;
  playlist_state.definition = *playlist;
  const TrackDefinition* first_track = select_next_track(playlist_state);
  if (first_track == nullptr) {
    return false;
  }
  Transition initial_transition = transition;
  if (playlist->fade_in > Seconds{0}) {
    initial_transition.fade = playlist->fade_in;
    initial_transition.curve = state_.track.empty() ? FadeCurve::linear : initial_transition.curve;
  }
  request_track(first_track->name, initial_transition);
  state_.playlist = std::move(playlist_state);
  state_.mode = MusicMode::playlist;
  return true;
}

bool MusicScheduler::play_stinger(std::string_view track, Sync sync) {
  if (find_playable_track(track) == nullptr) {
    return false;
  }
  if (std::ranges::any_of(state_.requests, [&](const MusicState::Request& queued_request) {
        return queued_request.is_stinger && queued_request.track == track &&
               queued_request.transition.sync == sync;
      })) {
    return true;
  }
  if (state_.timeline.segments.size() + state_.requests.size() >= max_segment_count) {
    return false;
  }
  state_.requests.push_back({std::string{track}, {.sync = sync}, true});
  return true;
}

void MusicScheduler::set_intensity(float intensity, const Transition& transition) {
  if (std::exchange(state_.intensity, intensity) != intensity) {
    state_.pending_stem_fade = transition.fade.count();
  }
  clear_stale_failures();
  const std::string_view current_track_name =
      state_.mode == MusicMode::bands ? state_.track : std::string_view{};
  if (const TrackDefinition* track =
          select_track_by_intensity(registry_, intensity, current_track_name, failed_tracks_);
      track != nullptr && play_track(track->name, transition)) {
    state_.mode = MusicMode::bands;
  }
}

void MusicScheduler::stop_playback(std::optional<double> fade_seconds) {
  const auto is_fading_out = [](const MusicSegment& segment) {
    return segment.gain_envelope.get_target_gain() == 0;
  };
  // Repeated calls without `fade_seconds` must not shorten the playlist's `fade_out`.
  if (!fade_seconds && state_.mode == MusicMode::stopped && state_.requests.empty() &&
      (state_.pending_stop_fade || std::ranges::all_of(state_.timeline.segments, is_fading_out))) {
    return;
  }
  const double duration =
      fade_seconds.value_or(state_.playlist ? state_.playlist->definition.fade_out.count() : 1.0);
  state_.pending_stop_fade = std::min(duration, state_.pending_stop_fade.value_or(duration));
  state_.requests.clear();
  state_.playlist.reset();
  state_.track.clear();
  state_.mode = MusicMode::stopped;
}

bool MusicScheduler::try_reset_timeline(double cursor) {
  const auto is_playing_or_imminent = [&](const MusicSegment& segment) {
    return segment.get_end_position() > cursor &&
           segment.start < cursor + 0.25 * state_.timeline.sample_rate;
  };
  const bool is_finished =
      state_.pending_stop_fade == 0.0 || (state_.timeline.segments.empty() && !state_.playlist);
  if (!is_finished && (std::ranges::none_of(state_.requests, is_track_change) ||
                       std::ranges::any_of(state_.timeline.segments, is_playing_or_imminent))) {
    return false;
  }
  state_.timeline.segments.clear();
  state_.pending_stop_fade.reset();
  state_.beat_event_cursor = 0;
  for (MusicState::Request& request : state_.requests) {
    request.segment_id = 0;
  }
  return true;
}

bool MusicScheduler::update_timeline(const SchedulerTime& scheduler_time,
                                     std::span<const SegmentLoadResult> load_results,
                                     std::vector<Event>& events) {
  emit_beat_events(scheduler_time.cursor, events);
  for (const SegmentLoadResult& load_result : load_results) {
    handle_load_result(load_result, scheduler_time, events);
  }
  if (const auto fade_seconds = std::exchange(state_.pending_stop_fade, std::nullopt)) {
    fade_out_all_segments(state_.timeline, *fade_seconds, scheduler_time.first_editable_frame);
    is_timeline_dirty_ = true;
  }
  std::vector<MusicState::Request>& requests = state_.requests;
  for (auto request = requests.begin(); request != requests.end();) {
    request = apply_request(*request, scheduler_time) ? requests.erase(request) : request + 1;
  }
  is_timeline_dirty_ |=
      std::erase_if(state_.timeline.segments, [&](const MusicSegment& segment) {
        return segment.start == infinite_time &&
               std::ranges::find(requests, segment.id, &MusicState::Request::segment_id) ==
                   requests.end();
      }) > 0;
  if (const auto fade_seconds = std::exchange(state_.pending_stem_fade, std::nullopt)) {
    set_stem_levels(state_.timeline, state_.intensity, *fade_seconds,
                    scheduler_time.first_editable_frame);
    is_timeline_dirty_ = true;
  }
  if (std::ranges::none_of(requests, is_track_change)) {
    if (state_.playlist) {
      schedule_playlist_tracks(*state_.playlist, scheduler_time);
    }
    update_current_track(scheduler_time.cursor);
  }
  is_timeline_dirty_ |= remove_finished_segments(state_.timeline, scheduler_time.cursor - 1);
  return std::exchange(is_timeline_dirty_, false);
}

bool MusicScheduler::is_idle() const {
  return state_.timeline.segments.empty() && state_.requests.empty() && !state_.playlist;
}

void MusicScheduler::clear_stale_failures() {
  if (std::exchange(failed_tracks_revision_, registry_.revision) != registry_.revision) {
    failed_tracks_.clear();
  }
}

const TrackDefinition* MusicScheduler::find_playable_track(std::string_view track) {
  clear_stale_failures();
  return failed_tracks_.contains(track) ? nullptr : registry_.tracks.find_definition(track);
}

void MusicScheduler::request_track(std::string_view track, const Transition& transition) {
  std::erase_if(state_.requests, is_track_change);
  state_.requests.push_back({std::string{track}, transition});
  state_.track = track;
}

MusicSegment& MusicScheduler::add_segment(const TrackDefinition& track) {
  is_timeline_dirty_ = true;
  return state_.timeline.segments.emplace_back(make_segment(
      track, ++state_.last_allocated_segment_id, state_.timeline.sample_rate, state_.intensity));
}

bool MusicScheduler::apply_request(MusicState::Request& request,
                                   const SchedulerTime& scheduler_time) {
  MusicSegment* segment = find_segment(state_.timeline, request.segment_id);
  if (segment == nullptr && !request.is_stinger) {
    // A track that is still playing fades back in from its current position and is not reopened.
    segment =
        find_playing_segment(state_.timeline, request.track, scheduler_time.first_editable_frame);
    const bool is_reusable =
        segment != nullptr && (!state_.playlist || segment->gain_envelope.get_target_gain() > 0);
    segment = is_reusable ? segment : nullptr;
    request.is_loaded = is_reusable;
  }
  if (segment == nullptr) {
    const TrackDefinition* track = find_playable_track(request.track);
    if (track == nullptr) {
      return true;
    }
    segment = &add_segment(*track);
    request.segment_id = segment->id;
  }
  if (request.is_stinger) {
    segment->is_stinger = true;
    segment->range.loop_exit_position = segment->range.loop.end;
  }
  if (scheduler_time.should_wait_for_load && !request.is_loaded) {
    return false;
  }
  is_timeline_dirty_ = true;
  const SegmentId id = segment->id;
  if (request.is_stinger) {
    schedule_stinger(state_.timeline, id, request.transition.sync,
                     scheduler_time.first_editable_frame);
    return true;
  }
  schedule_crossfade(state_.timeline, id, request.transition, scheduler_time.first_editable_frame);
  if (state_.playlist) {
    segment = find_segment(state_.timeline, id);
    state_.playlist->first_segment_id = state_.playlist->last_segment_id = id;
    state_.playlist->last_segment_start = segment->start;
    state_.playlist->last_segment_end = segment->get_audio_end();
  }
  return true;
}

void MusicScheduler::handle_load_result(const SegmentLoadResult& load_result,
                                        const SchedulerTime& scheduler_time,
                                        std::vector<Event>& events) {
  MusicSegment* segment = find_segment(state_.timeline, load_result.segment_id);
  const auto pending_request =
      std::ranges::find(state_.requests, load_result.segment_id, &MusicState::Request::segment_id);
  if (segment == nullptr || !load_result.error_message) {
    if (pending_request != state_.requests.end()) {
      pending_request->is_loaded = true;
    }
    return;
  }
  if (failed_tracks_.insert(segment->track_name).second) {
    events.push_back({.kind = EventKind::stream_error, .message = *load_result.error_message});
  }
  is_timeline_dirty_ = true;
  const double start = segment->start;
  const bool is_stinger = segment->is_stinger;
  if (start >= scheduler_time.first_editable_frame) {
    std::erase_if(state_.timeline.segments,
                  [&](const MusicSegment& other) { return other.id == load_result.segment_id; });
  } else {
    segment->gain_envelope.fade_to(0.0F, scheduler_time.first_editable_frame,
                                   default_fade_seconds * state_.timeline.sample_rate);
  }
  if (!state_.playlist || is_stinger) {
    return;
  }
  PlaylistState& playlist_state = *state_.playlist;
  if (pending_request != state_.requests.end()) {
    if (const TrackDefinition* next_track = select_next_track(playlist_state)) {
      *pending_request = {next_track->name, pending_request->transition};
    }
    return;
  }
  // Requeues the later tracks, so that they are rescheduled from the failed segment's position.
  const auto is_scheduled_later = [&](const MusicSegment& other) {
    return !other.is_stinger && other.start > start &&
           other.start >= scheduler_time.first_editable_frame;
  };
  auto insert_position = playlist_state.requeued_tracks.begin();
  for (const MusicSegment& later_segment : state_.timeline.segments) {
    if (is_scheduled_later(later_segment)) {
      insert_position =
          playlist_state.requeued_tracks.insert(insert_position, later_segment.track_name) + 1;
    }
  }
  std::erase_if(state_.timeline.segments, is_scheduled_later);
  playlist_state.is_exhausted = false;
  playlist_state.last_segment_id = 0;
  playlist_state.last_segment_start = playlist_state.last_segment_end =
      std::max(start, scheduler_time.first_editable_frame) -
      playlist_state.definition.rest.count() * state_.timeline.sample_rate;
}

const TrackDefinition* MusicScheduler::select_next_track(PlaylistState& playlist_state) {
  const std::vector<std::string>& tracks = playlist_state.definition.tracks;
  // Two shuffle cycles include every track, from any starting point in a cycle.
  for (std::size_t remaining_attempt_count =
           playlist_state.requeued_tracks.size() + 2 * tracks.size();
       remaining_attempt_count > 0; --remaining_attempt_count) {
    std::string name;
    if (!playlist_state.requeued_tracks.empty()) {
      name = std::move(playlist_state.requeued_tracks.front());
      playlist_state.requeued_tracks.pop_front();
    } else if (playlist_state.definition.repeat ||
               playlist_state.selected_track_count < tracks.size()) {
      name = tracks[playlist_state.definition.shuffle
                        ? playlist_state.shuffle_bag.draw_index(tracks.size(), random_)
                        : playlist_state.selected_track_count % tracks.size()];
      ++playlist_state.selected_track_count;
    }
    if (const TrackDefinition* track = find_playable_track(name);
        track != nullptr && !track->loop) {
      return track;
    }
  }
  playlist_state.is_exhausted = true;
  return nullptr;
}

void MusicScheduler::schedule_playlist_tracks(PlaylistState& playlist_state,
                                              const SchedulerTime& scheduler_time) {
  const double sample_rate = state_.timeline.sample_rate;
  const PlaylistDefinition& playlist = playlist_state.definition;
  const double gap_frames = std::round(playlist.rest.count() * sample_rate);
  const double lookahead_end =
      scheduler_time.cursor +
      (playlist_lookahead_seconds + playlist.crossfade.count()) * sample_rate;
  playlist_state.is_exhausted =
      playlist_state.is_exhausted || playlist_state.last_segment_end == infinite_time;
  while (!playlist_state.is_exhausted &&
         playlist_state.last_segment_end + gap_frames < lookahead_end &&
         state_.timeline.segments.size() < max_segment_count) {
    const TrackDefinition* track = select_next_track(playlist_state);
    if (track == nullptr) {
      break;
    }
    MusicSegment& segment = add_segment(*track);
    const double track_frames =
        static_cast<double>(segment.range.frame_count) / segment.sample_rate_ratio;
    const double overlap_frames = std::floor(
        std::min({playlist.crossfade.count() * sample_rate, track_frames / 2,
                  (playlist_state.last_segment_end - playlist_state.last_segment_start) / 2}));
    const double start = playlist_state.last_segment_end + gap_frames - overlap_frames;
    // Only a gapless transition needs a fractional start frame.
    segment.start = segment.tempo_start =
        std::max(gap_frames + overlap_frames > 0 ? std::round(start) : start,
                 scheduler_time.first_editable_frame);
    const double fade_in_frames =
        gap_frames > 0 ? playlist.fade_in.count() * sample_rate : overlap_frames;
    if (fade_in_frames > 0) {
      segment.gain_envelope = {0.0F};
      segment.gain_envelope.fade_to(1.0F, segment.start, fade_in_frames, overlap_frames > 0);
    }
    if (MusicSegment* previous_segment =
            find_segment(state_.timeline, playlist_state.last_segment_id);
        previous_segment != nullptr && overlap_frames > 0) {
      previous_segment->gain_envelope.fade_to(0.0F, segment.start, overlap_frames, true);
    }
    playlist_state.last_segment_id = segment.id;
    playlist_state.last_segment_start = segment.start;
    playlist_state.last_segment_end = segment.get_audio_end();
  }
}

void MusicScheduler::emit_beat_events(double cursor, std::vector<Event>& events) {
  // After a stall, skips beats that are older than the lookahead.
  double search_start = std::max(state_.beat_event_cursor,
                                 cursor - playlist_lookahead_seconds * state_.timeline.sample_rate);
  while (search_start < cursor) {
    double search_end = cursor;
    for (const MusicSegment& segment : state_.timeline.segments) {
      search_end = segment.tempo_start > search_start ? std::min(search_end, segment.tempo_start)
                                                      : search_end;
    }
    const MusicSegment* tempo_segment = find_tempo_segment(state_.timeline, search_start);
    const std::optional<Beat> beat =
        tempo_segment == nullptr ? std::nullopt : find_next_beat(*tempo_segment, search_start, 1);
    if (!beat || beat->position >= std::min(search_end - (search_end < cursor ? 1 : 0),
                                            tempo_segment->get_end_position())) {
      search_start = search_end;
      continue;
    }
    Event event{.kind = EventKind::bar,
                .bar = static_cast<int>(beat->index / tempo_segment->tempo.beats_per_bar),
                .beat = static_cast<int>(beat->index % tempo_segment->tempo.beats_per_bar)};
    if (event.beat == 0) {
      events.push_back(event);
    }
    event.kind = EventKind::beat;
    events.push_back(event);
    search_start = beat->position + 1 / tempo_segment->sample_rate_ratio;
  }
  state_.beat_event_cursor = std::max(search_start, state_.beat_event_cursor);
}

void MusicScheduler::update_current_track(double cursor) {
  if (state_.mode == MusicMode::stopped) {
    return;
  }
  const MusicSegment* tempo_segment = find_tempo_segment(state_.timeline, cursor);
  const MusicSegment* latest_segment = nullptr;
  for (const MusicSegment& segment : state_.timeline.segments) {
    if (!segment.is_stinger && segment.get_end_position() > cursor &&
        segment.gain_envelope.get_target_gain() > 0 &&
        (latest_segment == nullptr || segment.tempo_start >= latest_segment->tempo_start)) {
      latest_segment = &segment;
    }
  }
  // A playlist's first track is current from its request; later tracks are current from their
  // start.
  const MusicSegment* first_segment =
      state_.playlist ? find_segment(state_.timeline, state_.playlist->first_segment_id) : nullptr;
  const bool is_first_track_pending =
      first_segment != nullptr && first_segment->tempo_start > cursor;
  if (!is_first_track_pending) {
    const MusicSegment* current_segment = state_.playlist ? tempo_segment : latest_segment;
    state_.track.assign(current_segment == nullptr ? std::string_view{}
                                                   : current_segment->track_name);
  }
  if (latest_segment == nullptr && state_.mode != MusicMode::bands &&
      (!state_.playlist || state_.playlist->is_exhausted)) {
    state_.playlist.reset();
    state_.mode = MusicMode::stopped;
  }
}

}  // namespace fermata::detail
