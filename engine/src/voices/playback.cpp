#include "engine/src/voices/playback.hpp"

namespace fermata::detail {

Ramp make_relative_ramp(Ramp ramp, double time) {
  ramp.shift_times(-time);
  return ramp.is_finished(0) ? Ramp::make_constant(ramp.end_gain) : ramp;
}

Playback::Playback(const StartParameters& start)
    : format_{start.range.frame_count, start.range.loop, start.sample_rate},
      state_{.loop_exit_position = start.range.loop_exit_position,
             .position = start.range.get_frame_at(start.frame),
             .anchor_time = start.delay,
             .gain = Ramp::make_constant(start.gain),
             .pitch = start.pitch,
             .start_mode = start.frame > 0 || start.fade_in > 0 ? StartMode::from_offset
                                                                : StartMode::from_beginning} {
  if (start.fade_in > 0) {
    state_.fade = {0.0F, 1.0F, start.delay, start.delay + start.fade_in};
  }
}

Playback Playback::from_snapshot(const Snapshot& snapshot) {
  Playback playback{StartParameters{.range = snapshot.range,
                                    .sample_rate = snapshot.sample_rate,
                                    .frame = snapshot.frame,
                                    .delay = snapshot.delay,
                                    .pitch = snapshot.pitch}};
  playback.state_.gain = snapshot.gain;
  playback.state_.fade = snapshot.fade;
  playback.state_.start_mode = snapshot.start_mode;
  playback.state_.is_stopping = snapshot.is_stopping;
  return playback;
}

Playback::Snapshot Playback::make_snapshot(double time) const {
  return {
      .range = PlayRange::make_range(format_.frame_count, format_.loop, get_range().is_looping()),
      .sample_rate = format_.sample_rate,
      .frame = get_range().get_frame_at(get_position_at(time)),
      .delay = get_remaining_delay(time),
      .gain = make_relative_ramp(state_.gain, get_local_time(time)),
      .fade = make_relative_ramp(state_.fade, get_local_time(time)),
      .pitch = state_.pitch,
      .start_mode = get_start_mode(time),
      .is_stopping = state_.is_stopping};
}

void Playback::apply_change(const PlaybackChange& change, const ChangeTime& time) {
  const bool should_pause = change.paused.value_or(state_.is_paused);
  if (state_.is_paused) {
    // A voice that stays paused is resumed temporarily, so that one code path handles both states.
    shift_times(time.now);
    state_.is_paused = false;
  }
  if (has_advanced(time.now)) {
    set_cursor_at_time(get_position_at(time.now), time.now);
  }
  apply_cursor_change(change);
  apply_gain_change(change, time);
  state_.is_paused = should_pause;
  if (state_.is_paused) {
    shift_times(-time.now);
  }
}

void Playback::set_cursor_at_time(double position, double time) {
  if (position != state_.position) {
    state_.start_mode = StartMode::in_progress;
  }
  state_.position = position;
  state_.anchor_time = time;
}

double Playback::get_end_time() const {
  if (get_range().is_looping() || state_.is_paused) {
    return infinite_time;
  }
  return state_.anchor_time +
         (static_cast<double>(get_range().get_end_position()) - state_.position) / get_frame_rate();
}

void Playback::shift_times(double seconds) {
  state_.anchor_time += seconds;
  state_.gain.shift_times(seconds);
  state_.fade.shift_times(seconds);
}

void Playback::apply_cursor_change(const PlaybackChange& change) {
  const bool should_loop = change.looping.value_or(get_range().is_looping());
  const auto whole_position = static_cast<std::int64_t>(state_.position);
  if (change.seek_frame) {
    seek_to_frame(*change.seek_frame, should_loop);
  } else if (should_loop && whole_position >= state_.loop_exit_position) {
    seek_to_frame(static_cast<double>(format_.loop.start), should_loop);
  } else if (should_loop != get_range().is_looping()) {
    // Positions map to the same frames up to the next loop end, so audio decoded before it stays
    // valid.
    state_.loop_exit_position =
        should_loop ? PlayRange::infinite_position
                    : whole_position + get_range().get_contiguous_frame_count(whole_position);
  }
  state_.pitch = change.pitch.value_or(state_.pitch);
}

void Playback::seek_to_frame(double frame, bool should_loop) {
  state_.loop_exit_position =
      PlayRange::make_range(format_.frame_count, format_.loop, should_loop).loop_exit_position;
  state_.position = get_range().get_frame_at(frame);
  state_.start_mode = state_.position == 0 && state_.fade.start_gain > 0 ? StartMode::from_beginning
                                                                         : StartMode::from_offset;
  ++state_.seek_revision;
}

void Playback::apply_gain_change(const PlaybackChange& change, const ChangeTime& time) {
  const double begin = time.now;
  state_.gain = change.gain.apply_to_ramp(state_.gain, begin, time.is_audible);
  if (change.restored_fade) {
    const Ramp& restored_ramp = change.restored_fade->fade;
    state_.fade = restored_ramp.get_gain_at(begin) == state_.fade.get_gain_at(begin)
                      ? restored_ramp
                      : state_.fade.make_ramp_to(
                            restored_ramp.end_gain, begin,
                            std::max(restored_ramp.end_time - begin, default_fade_seconds));
    state_.is_stopping = change.restored_fade->is_stopping;
  }
  if (change.fade_out) {
    begin_fade_out(state_.anchor_time > begin
                       ? Ramp{0.0F, 0.0F, time.now, time.now}
                       : state_.fade.make_ramp_to(
                             0.0F, begin, std::max(*change.fade_out, declick_fade_seconds)));
  }
  if (change.stop_delay) {
    const float fade_gain = state_.fade.get_gain_at(begin);
    const double stop_time =
        std::max(time.now + *change.stop_delay,
                 begin + declick_fade_seconds * static_cast<double>(fade_gain));
    begin_fade_out({fade_gain, 0.0F, std::max(begin, stop_time - declick_fade_seconds), stop_time});
  }
}

void Playback::begin_fade_out(const Ramp& fade_out) {
  if (!state_.is_stopping || fade_out.end_time < state_.fade.end_time) {
    state_.fade = fade_out;
  }
  state_.is_stopping = true;
}

}  // namespace fermata::detail
