#include "engine/src/content/timeline_edits.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/src/assets/handle_access.hpp"
#include "engine/src/base/ramp.hpp"
#include "engine/src/content/beat_grid.hpp"

namespace fermata::detail {

namespace {

/// Above this count, the fade-outs of the quietest tracks are shortened, which bounds the number of
/// open files during rapid transitions.
constexpr std::size_t max_fading_track_count = 3;

float compute_stem_level(const Range& range, float intensity) {
  if (intensity >= range.high) {
    return 1.0F;
  }
  return intensity <= range.low ? 0.0F : (intensity - range.low) / (range.high - range.low);
}

double compute_fade_frames(const MusicTimeline& timeline, double fade_seconds) {
  return std::max(fade_seconds, declick_fade_seconds) * timeline.sample_rate;
}

/// Returns the timeline frames from the start of `segment` to its first beat.
double get_pickup_frames(const MusicSegment& segment) {
  return std::round(segment.tempo.first_beat_frame) / segment.sample_rate_ratio;
}

double find_next_sync_position(const MusicTimeline& timeline, Sync sync, double position,
                               double first_editable_frame) {
  const MusicSegment* tempo_segment = find_tempo_segment(timeline, first_editable_frame);
  if (sync == Sync::now || tempo_segment == nullptr || tempo_segment->tempo.frames_per_beat == 0) {
    return position;
  }
  const std::optional<Beat> beat = find_next_beat(
      *tempo_segment, position, sync == Sync::bar ? tempo_segment->tempo.beats_per_bar : 1);
  // The end of a track also counts as a bar boundary.
  const double track_end = tempo_segment->range.is_looping()
                               ? position
                               : std::max(position, tempo_segment->get_audio_end());
  return beat ? beat->position : track_end;
}

/// Returns the start position that aligns the first beat of `segment` with the next beat or bar of
/// the tempo segment.
double compute_synced_start(const MusicTimeline& timeline, const MusicSegment& segment, Sync sync,
                            double first_editable_frame) {
  const double pickup_frames = get_pickup_frames(segment);
  const double start = find_next_sync_position(timeline, sync, first_editable_frame + pickup_frames,
                                               first_editable_frame) -
                       pickup_frames;
  // A segment at the timeline's sample rate needs no resampling if it starts on an integer frame.
  return std::max(segment.sample_rate_ratio == 1 ? std::round(start) : start, first_editable_frame);
}

/// Cancels the track starts and fades at or after `first_editable_frame`. Does not remove the
/// segment `retained_id`.
void cancel_pending_transitions(MusicTimeline& timeline, SegmentId retained_id,
                                double first_editable_frame) {
  std::erase_if(timeline.segments, [&](const MusicSegment& segment) {
    return !segment.is_stinger && segment.start >= first_editable_frame &&
           segment.id != retained_id;
  });
  for (MusicSegment& segment : timeline.segments) {
    if (!segment.is_stinger) {
      segment.gain_envelope.erase_segments_from(first_editable_frame);
      segment.tempo_start =
          segment.tempo_start >= first_editable_frame ? segment.start : segment.tempo_start;
    }
  }
}

}  // namespace

MusicSegment make_segment(const TrackDefinition& track, SegmentId id, int sample_rate,
                          float intensity) {
  const SharedSound& sound = HandleAccess::get_sound_data(track.sound);
  const double source_sample_rate = sound->info.sample_rate;
  MusicSegment segment{
      .id = id,
      .track_name = track.name,
      .layers = {{sound}},
      .range = PlayRange::make_range(sound->info, track.loop),
      .tempo = {track.bpm > 0 ? source_sample_rate * 60 / track.bpm : 0.0,
                track.first_beat.count() * source_sample_rate, track.beats_per_bar},
      .sample_rate_ratio = source_sample_rate / sample_rate,
      .gain = std::min(track.gain, max_gain)};
  for (const Stem& stem : track.stems) {
    segment.layers.push_back({HandleAccess::get_sound_data(stem.sound),
                              {compute_stem_level(stem.intensity, intensity)},
                              stem.intensity});
  }
  return segment;
}

MusicSegment* find_segment(MusicTimeline& timeline, SegmentId id) {
  const auto found = std::ranges::find(timeline.segments, id, &MusicSegment::id);
  return found == timeline.segments.end() ? nullptr : &*found;
}

MusicSegment* find_playing_segment(MusicTimeline& timeline, std::string_view track,
                                   double first_editable_frame) {
  const auto found = std::ranges::find_if(timeline.segments, [&](const MusicSegment& segment) {
    return !segment.is_stinger && segment.track_name == track &&
           segment.start < first_editable_frame &&
           segment.get_end_position() > first_editable_frame;
  });
  return found == timeline.segments.end() ? nullptr : &*found;
}

const MusicSegment* find_tempo_segment(const MusicTimeline& timeline, double position) {
  const MusicSegment* tempo_segment = nullptr;
  // Fading a track back in overwrites the position from which it sets the tempo. Before the new
  // position, it is the fallback if no other segment sets the tempo.
  const MusicSegment* fallback_segment = nullptr;
  for (const MusicSegment& segment : timeline.segments) {
    if (segment.is_stinger || position < segment.start || position >= segment.get_end_position()) {
      continue;
    }
    if (position < segment.tempo_start) {
      fallback_segment = &segment;
    } else if (tempo_segment == nullptr || segment.tempo_start >= tempo_segment->tempo_start) {
      tempo_segment = &segment;
    }
  }
  return tempo_segment == nullptr ? fallback_segment : tempo_segment;
}

void schedule_stinger(MusicTimeline& timeline, SegmentId id, Sync sync,
                      double first_editable_frame) {
  MusicSegment& stinger = *find_segment(timeline, id);
  const double start = compute_synced_start(timeline, stinger, sync, first_editable_frame);
  // Identical stingers with the same start would sum coherently and only multiply the gain.
  if (std::ranges::any_of(timeline.segments, [&](const MusicSegment& segment) {
        return segment.is_stinger && segment.start == start &&
               segment.track_name == stinger.track_name;
      })) {
    std::erase_if(timeline.segments, [&](const MusicSegment& segment) { return segment.id == id; });
  } else {
    stinger.start = start;
  }
}

void schedule_crossfade(MusicTimeline& timeline, SegmentId target_id, const Transition& transition,
                        double first_editable_frame) {
  cancel_pending_transitions(timeline, target_id, first_editable_frame);
  MusicSegment& incoming = *find_segment(timeline, target_id);
  const bool is_tempo_source = incoming.tempo_start < first_editable_frame &&
                               find_tempo_segment(timeline, first_editable_frame) == &incoming;
  // After a stop there is no total power to preserve, so fade-outs in progress are not extended.
  const bool was_stopped =
      std::ranges::none_of(timeline.segments, [&](const MusicSegment& segment) {
        return !segment.is_stinger && segment.start < first_editable_frame &&
               segment.gain_envelope.get_target_gain() > 0;
      });
  const bool is_equal_power = transition.curve == FadeCurve::equal_power;
  const double fade_frames = compute_fade_frames(timeline, transition.fade.count());
  double fade_start = find_next_sync_position(timeline, transition.sync, first_editable_frame,
                                              first_editable_frame);
  if (incoming.start == infinite_time) {
    incoming.start =
        compute_synced_start(timeline, incoming, transition.sync, first_editable_frame);
    fade_start =
        incoming.start + (transition.sync == Sync::now ? 0.0 : get_pickup_frames(incoming));
    incoming.gain_envelope = {transition.fade > Seconds{0} ? 0.0F : 1.0F};
    incoming.gain_envelope.fade_to(1.0F, incoming.start, fade_frames, is_equal_power);
  } else {
    fade_start =
        incoming.gain_envelope.get_target_gain() == 0 && incoming.get_end_position() <= fade_start
            ? first_editable_frame
            : fade_start;
    incoming.gain_envelope.fade_to(1.0F, fade_start, fade_frames, is_equal_power);
  }
  incoming.tempo_start = is_tempo_source ? incoming.tempo_start : fade_start;

  std::vector<MusicSegment*> outgoing;
  for (MusicSegment& segment : timeline.segments) {
    if (!segment.is_stinger && segment.id != target_id && segment.get_end_position() > fade_start) {
      outgoing.push_back(&segment);
    }
  }
  std::ranges::sort(outgoing, std::greater{}, [&](const MusicSegment* segment) {
    return std::pair{segment->gain_envelope.get_gain_at(fade_start), segment->id};
  });
  for (std::size_t rank = 0; rank < outgoing.size(); ++rank) {
    Envelope& level = outgoing[rank]->gain_envelope;
    const double remaining_fade_frames = level.get_silence_start() - fade_start;
    const double short_fade_frames = compute_fade_frames(timeline, default_fade_seconds);
    if (rank >= max_fading_track_count || remaining_fade_frames <= short_fade_frames) {
      if (remaining_fade_frames > std::min(fade_frames, short_fade_frames)) {
        level.fade_to(0.0F, fade_start, std::min(fade_frames, short_fade_frames));
      }
    } else if (!was_stopped || remaining_fade_frames > fade_frames) {
      level.fade_to(0.0F, fade_start, fade_frames, is_equal_power);
    }
  }
}

void fade_out_all_segments(MusicTimeline& timeline, double fade_seconds,
                           double first_editable_frame) {
  std::erase_if(timeline.segments,
                [&](const MusicSegment& segment) { return segment.start >= first_editable_frame; });
  const double fade_frames = compute_fade_frames(timeline, fade_seconds);
  // Starts between the last committed frame and the first editable one, because the next transition
  // cancels any fade that starts at or after `first_editable_frame`.
  const double fade_start = first_editable_frame - 0.5;
  for (MusicSegment& segment : timeline.segments) {
    segment.gain_envelope.erase_segments_from(first_editable_frame);
    if (segment.gain_envelope.get_silence_start() > fade_start + fade_frames) {
      segment.gain_envelope.fade_to(0.0F, fade_start, fade_frames);
    }
  }
}

void set_stem_levels(MusicTimeline& timeline, float intensity, double fade_seconds,
                     double first_editable_frame) {
  for (MusicSegment& segment : timeline.segments) {
    for (MusicLayer& layer : segment.layers) {
      const float level =
          layer.intensity_range ? compute_stem_level(*layer.intensity_range, intensity) : 1.0F;
      if (segment.start >= first_editable_frame) {
        layer.gain_envelope = {level};
      } else if (level != layer.gain_envelope.get_target_gain()) {
        layer.gain_envelope.fade_to(level, first_editable_frame,
                                    compute_fade_frames(timeline, fade_seconds));
      }
    }
  }
}

bool remove_finished_segments(MusicTimeline& timeline, double position) {
  for (MusicSegment& segment : timeline.segments) {
    segment.gain_envelope.erase_segments_before(position);
    for (MusicLayer& layer : segment.layers) {
      layer.gain_envelope.erase_segments_before(position);
    }
  }
  return std::erase_if(timeline.segments, [&](const MusicSegment& segment) {
           return segment.get_end_position() <= position;
         }) > 0;
}

}  // namespace fermata::detail
