#include "engine/src/content/music_player.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace fermata::detail {

namespace {

/// During a playlist gap, the voice is virtual until this long before the next track.
constexpr double gap_preroll_seconds = 2;
/// Delay of a stinger during a playlist gap, which lets the voice become real and fade in.
constexpr double gap_stinger_delay_seconds = 0.08;

}  // namespace

double MusicPlayer::get_cursor() const {
  const Voice* voice = voice_manager_.get_voices().find_voice(voice_id_);
  return voice == nullptr ? 0.0
                          : voice->get_playback().get_position_at(
                                get_bus_clock(*voice).to_bus_time(voice_manager_.get_audio_time()));
}

void MusicPlayer::update() {
  if (scheduler_.try_reset_timeline(get_cursor())) {
    stop_voice();
  }
  if (scheduler_.is_idle()) {
    stop_voice();
    return;
  }
  if (!voice_id_) {
    start_voice_at(0);
  }
  Voice& voice = *voice_manager_.get_voices().find_voice(voice_id_);
  const MusicTimeline& timeline = scheduler_.get_state().timeline;
  const double position = get_cursor();
  const bool is_in_gap = voice.playback_state.gain.end_gain == 0;
  const std::size_t first_event_index = voice_manager_.get_pending_events().size();
  // A real-time mixer can advance by one block before it receives this update.
  const double edit_latency_seconds =
      is_in_gap ? gap_stinger_delay_seconds
                : voice_manager_.get_frame_time().block_duration * get_bus_clock(voice).get_rate();
  const MusicScheduler::SchedulerTime scheduler_time{
      position, std::ceil(position + edit_latency_seconds * timeline.sample_rate), voice.is_real()};
  music_streamer_->collect_load_results(position, load_results_);
  // A new segment's files can open synchronously; iterating applies that result in this update.
  for (bool is_first_iteration = true; is_first_iteration || !load_results_.empty();
       is_first_iteration = false) {
    const bool has_changed = scheduler_.update_timeline(scheduler_time, load_results_,
                                                        voice_manager_.get_pending_events());
    load_results_.clear();
    if (has_changed) {
      music_streamer_->set_timeline(timeline);
      voice.is_dirty = true;
      music_streamer_->collect_load_results(position, load_results_);
    }
  }
  for (const Event& event :
       std::span{voice_manager_.get_pending_events()}.subspan(first_event_index)) {
    if (event.kind == EventKind::stream_error) {
      voice_manager_.get_log().write(LogLevel::error, "{}", event.message);
    }
  }

  const double preroll_end = position + gap_preroll_seconds * timeline.sample_rate;
  const bool has_music = std::ranges::any_of(timeline.segments, [&](const MusicSegment& part) {
    return part.start < preroll_end || part.start == infinite_time;
  });
  if (has_music == is_in_gap) {
    voice_manager_.get_voices().get_or_create_change(voice).gain.request_change(
        has_music ? 1.0F : 0.0F, 0);
  }
}

void MusicPlayer::start_voice_at(double position) {
  stop_voice();
  const MusicTimeline& timeline = scheduler_.get_state().timeline;
  music_streamer_ = std::make_shared<MusicStreamer>(timeline, voice_manager_.get_decoders());
  const AudioInfo info{2, timeline.sample_rate};
  voice_id_ = voice_manager_.play_internal_sound(
      scene_, std::make_shared<const SoundData>(SoundData{"music", info, music_streamer_}),
      {.priority = std::numeric_limits<int>::max(), .bus = Bus::music}, position);
}

void MusicPlayer::stop_voice() {
  if (Voice* voice = voice_manager_.get_voices().find_voice(std::exchange(voice_id_, {}))) {
    voice_manager_.get_voice_control().stop_voice(*voice, 0, FinishReason::stopped);
  }
  music_streamer_.reset();
}

}  // namespace fermata::detail
