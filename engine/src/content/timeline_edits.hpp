#pragma once

#include <fermata/transition.hpp>
#include <string_view>

#include "engine/src/assets/music_timeline.hpp"

// Edits to a music timeline. Positions are in timeline frames. Audio before `first_editable_frame`
// is committed and must not change.

namespace fermata::detail {

/// Returns an unscheduled segment (`start == infinite_time`).
MusicSegment make_segment(const TrackDefinition& track, SegmentId id, int sample_rate,
                          float intensity);

MusicSegment* find_segment(MusicTimeline& timeline, SegmentId id);
/// Returns the segment of `track` that starts before `first_editable_frame` and ends after it, or
/// null.
MusicSegment* find_playing_segment(MusicTimeline& timeline, std::string_view track,
                                   double first_editable_frame);
/// Returns the segment that sets the tempo at `position`, or null.
const MusicSegment* find_tempo_segment(const MusicTimeline& timeline, double position);

/// Starts a stinger on the next beat or bar, or removes it if the same stinger already starts
/// there.
void schedule_stinger(MusicTimeline& timeline, SegmentId id, Sync sync,
                      double first_editable_frame);
/// Fades `target_id` to full level, starting it if it is unscheduled, and fades out all other
/// tracks.
void schedule_crossfade(MusicTimeline& timeline, SegmentId target_id, const Transition& transition,
                        double first_editable_frame);
/// Fades out every segment, and removes those that have not started.
void fade_out_all_segments(MusicTimeline& timeline, double fade_seconds,
                           double first_editable_frame);
void set_stem_levels(MusicTimeline& timeline, float intensity, double fade_seconds,
                     double first_editable_frame);

/// Removes the segments and envelope data that end by `position`. Returns true if a segment was
/// removed.
bool remove_finished_segments(MusicTimeline& timeline, double position);

}  // namespace fermata::detail
