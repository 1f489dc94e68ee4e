#include "scenes/src/snapshot/music_snapshot.hpp"

#include <algorithm>
#include <cmath>

#include "engine/src/content/timeline_edits.hpp"

namespace fermata::detail::save {

namespace {

/// Converts between timeline frames and save ticks. Integer tick values round-trip exactly.
class TickConverter {
 public:
  explicit TickConverter(const MusicTimeline& timeline)
      : ticks_per_frame_(ticks_per_second / timeline.sample_rate) {}

  double to_ticks(double position) const { return std::round(position * ticks_per_frame_); }
  double to_frames(double tick_count) const {
    // At an unusual sample rate a frame is not an integer number of ticks, but an integer frame
    // must still round-trip.
    const double position = tick_count / ticks_per_frame_;
    return to_ticks(std::round(position)) == tick_count ? std::round(position) : position;
  }

  Envelope to_ticks(const Envelope& envelope) const {
    return convert_envelope(envelope, &TickConverter::to_ticks);
  }
  Envelope to_frame_envelope(const Envelope& envelope) const {
    return convert_envelope(envelope, &TickConverter::to_frames);
  }

 private:
  Envelope convert_envelope(Envelope envelope,
                            double (TickConverter::*convert)(double) const) const {
    for (Envelope::Segment& segment : envelope.segments) {
      segment.begin = (this->*convert)(segment.begin);
      segment.end = (this->*convert)(segment.end);
    }
    return envelope;
  }

  double ticks_per_frame_;
};

double get_segment_duration(const MusicSegment& segment) {
  return static_cast<double>(segment.range.frame_count) /
         segment.layers.front().sound->info.sample_rate;
}

SavedMusicSegment capture_music_segment(const MusicSegment& segment,
                                        const TickConverter& converter) {
  SavedMusicSegment saved{segment.track_name,
                          get_segment_duration(segment),
                          segment.is_stinger,
                          converter.to_ticks(segment.start),
                          converter.to_ticks(segment.tempo_start),
                          converter.to_ticks(segment.gain_envelope)};
  for (const MusicLayer& stem : std::span{segment.layers}.subspan(1)) {
    saved.stem_envelopes.push_back(converter.to_ticks(stem.gain_envelope));
  }
  return saved;
}

MusicSegment restore_music_segment(const SavedMusicSegment& saved, const TrackDefinition& track,
                                   SegmentId id, const MusicState& state) {
  const TickConverter converter{state.timeline};
  MusicSegment segment = make_segment(track, id, state.timeline.sample_rate, state.intensity);
  segment.is_stinger = saved.is_stinger;
  segment.range.loop_exit_position =
      saved.is_stinger ? segment.range.loop.end : segment.range.loop_exit_position;
  segment.start = converter.to_frames(saved.start);
  segment.tempo_start = converter.to_frames(saved.tempo_start);
  segment.gain_envelope = converter.to_frame_envelope(saved.gain_envelope);
  for (std::size_t stem_index = 0;
       stem_index < std::min(saved.stem_envelopes.size(), track.stems.size()); ++stem_index) {
    segment.layers[stem_index + 1].gain_envelope =
        converter.to_frame_envelope(saved.stem_envelopes[stem_index]);
  }
  return segment;
}

PlaylistState restore_playlist_state(const SavedPlaylist& saved,
                                     const PlaylistDefinition& definition,
                                     MusicTimeline& timeline) {
  const TickConverter converter{timeline};
  PlaylistState playlist_state{
      .definition = definition,
      .shuffle_bag = saved.shuffle_bag,
      .selected_track_count = saved.selected_track_count,
      .requeued_tracks = {saved.requeued_tracks.begin(), saved.requeued_tracks.end()},
      .first_segment_id = saved.first_segment_number,
      .last_segment_id = saved.last_segment_number,
      .last_segment_start = converter.to_frames(saved.last_segment_start),
      .last_segment_end = converter.to_frames(saved.last_segment_end),
      .is_exhausted = saved.is_exhausted};
  // The last track may have changed length or been removed. The next one must follow without a gap.
  if (const MusicSegment* last_segment = find_segment(timeline, playlist_state.last_segment_id);
      last_segment != nullptr) {
    if (std::abs(last_segment->get_audio_end() - playlist_state.last_segment_end) > 1) {
      playlist_state.last_segment_start = last_segment->start;
      playlist_state.last_segment_end = last_segment->get_audio_end();
    }
  } else if (playlist_state.last_segment_id != 0) {
    playlist_state.last_segment_end = playlist_state.last_segment_start;
  }
  return playlist_state;
}

void restore_music_voice(const SavedMusicVoice& saved, SceneContentState& content_state) {
  MusicPlayer& player = content_state.get_music_player();
  player.start_voice_at(
      TickConverter{player.get_scheduler().get_state().timeline}.to_frames(saved.cursor));
  Voice& voice = *content_state.get_content_system().get_voice_manager().get_voices().find_voice(
      player.get_voice_id());
  Playback::Snapshot playback_snapshot = voice.get_playback().make_snapshot(0);
  playback_snapshot.start_mode = saved.start_mode;
  playback_snapshot.gain = Ramp::make_constant(saved.is_silent ? 0.0F : 1.0F);
  voice.playback_state = Playback::from_snapshot(playback_snapshot).get_state();
  voice.tier = saved.tier;
}

}  // namespace

SavedMusic capture_music(SceneContentState& content_state) {
  MusicPlayer& player = content_state.get_music_player();
  const MusicState& state = player.get_scheduler().get_state();
  const TickConverter converter{state.timeline};
  SavedMusic saved{.mode = state.mode,
                   .track = state.track,
                   .intensity = state.intensity,
                   .stop_fade = state.pending_stop_fade,
                   .stem_fade = state.pending_stem_fade,
                   .beat_event_cursor = converter.to_ticks(state.beat_event_cursor)};
  VoiceManager& voice_manager = content_state.get_content_system().get_voice_manager();
  if (const Voice* voice = voice_manager.get_voices().find_voice(player.get_voice_id())) {
    saved.voice = {converter.to_ticks(player.get_cursor()),
                   voice->get_playback().get_start_mode(
                       get_bus_clock(*voice).to_bus_time(voice_manager.get_audio_time())),
                   voice->tier, voice->playback_state.gain.end_gain == 0};
  }
  for (const MusicState::Request& request : state.requests) {
    const Transition& transition = request.transition;
    saved.requests.push_back({request.track, transition.fade.count(), transition.curve,
                              transition.sync, request.is_stinger});
  }
  const std::optional<PlaylistState>& playlist_state = state.playlist;
  if (playlist_state) {
    saved.playlist = {.name = playlist_state->definition.name,
                      .shuffle_bag = playlist_state->shuffle_bag,
                      .selected_track_count = playlist_state->selected_track_count,
                      .requeued_tracks = {playlist_state->requeued_tracks.begin(),
                                          playlist_state->requeued_tracks.end()},
                      .last_segment_start = converter.to_ticks(playlist_state->last_segment_start),
                      .last_segment_end = converter.to_ticks(playlist_state->last_segment_end),
                      .is_exhausted = playlist_state->is_exhausted};
  }
  for (const MusicSegment& segment : state.timeline.segments) {
    // A segment that is still loading is recreated from its request.
    if (segment.start == infinite_time) {
      continue;
    }
    saved.segments.push_back(capture_music_segment(segment, converter));
    if (playlist_state && saved.playlist) {
      const auto segment_number = static_cast<std::uint32_t>(saved.segments.size());
      saved.playlist->first_segment_number = segment.id == playlist_state->first_segment_id
                                                 ? segment_number
                                                 : saved.playlist->first_segment_number;
      saved.playlist->last_segment_number = segment.id == playlist_state->last_segment_id
                                                ? segment_number
                                                : saved.playlist->last_segment_number;
    }
  }
  return saved;
}

void restore_music(const SavedMusic& saved, SceneContentState& content_state,
                   RestoreProblemList& problems) {
  const DefinitionRegistry& definitions = content_state.get_content_system().get_registry();
  MusicScheduler& scheduler = content_state.get_music_player().get_scheduler();
  MusicState& state = scheduler.get_state();
  state.mode = saved.mode;
  state.track = saved.track;
  state.intensity = saved.intensity;
  state.pending_stop_fade = saved.stop_fade;
  state.pending_stem_fade = saved.stem_fade;
  state.beat_event_cursor = TickConverter{state.timeline}.to_frames(saved.beat_event_cursor);

  const auto find_track = [&](const std::string& name) {
    const TrackDefinition* track = definitions.tracks.find_definition(name);
    if (track == nullptr) {
      problems.add_missing_definition(RestoreProblemList::Kind::missing_track, "track", name);
    }
    return track;
  };
  for (const SavedMusicSegment& segment : saved.segments) {
    const SegmentId id = ++state.last_allocated_segment_id;
    if (const TrackDefinition* track = find_track(segment.track)) {
      const MusicSegment& restored_segment =
          state.timeline.segments.emplace_back(restore_music_segment(segment, *track, id, state));
      if (get_segment_duration(restored_segment) < segment.duration_seconds - 1e-4) {
        problems.add_problem(RestoreProblemList::Kind::shortened_sound, segment.track,
                             "the track {} is shorter than when it was saved",
                             quote_text(segment.track));
      }
    }
  }
  for (const SavedMusicRequest& request : saved.requests) {
    if (find_track(request.track) != nullptr) {
      state.requests.push_back({request.track,
                                {Seconds{request.fade}, request.curve, request.sync},
                                request.is_stinger});
    }
  }
  if (saved.playlist) {
    if (const PlaylistDefinition* definition =
            definitions.playlists.find_definition(saved.playlist->name)) {
      PlaylistState& playlist_state = state.playlist.emplace(
          restore_playlist_state(*saved.playlist, *definition, state.timeline));
      // The request for the first track was dropped, so the playlist would otherwise never start.
      if (playlist_state.last_segment_end == infinite_time &&
          state.requests.size() < saved.requests.size()) {
        playlist_state.last_segment_start = playlist_state.last_segment_end = 0;
      }
    } else {
      problems.add_missing_definition(RestoreProblemList::Kind::missing_playlist, "playlist",
                                      saved.playlist->name);
      state.mode = MusicMode::manual;
    }
  }
  const bool was_idle = saved.segments.empty() && saved.requests.empty() && !saved.playlist;
  if (scheduler.is_idle() && !was_idle) {
    state.mode = MusicMode::stopped;
    state.track.clear();
  }
  if (saved.voice) {
    restore_music_voice(*saved.voice, content_state);
  }
}

}  // namespace fermata::detail::save
