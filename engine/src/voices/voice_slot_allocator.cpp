#include "engine/src/voices/voice_slot_allocator.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/src/assets/push_buffer.hpp"

namespace fermata::detail {

namespace {

double get_start_fade(StartMode start_mode, const Ramp& voice_fade, double bus_time) {
  const bool has_fade_in = voice_fade.get_gain_at(bus_time) == 0 &&
                           voice_fade.end_time - voice_fade.start_time >= declick_fade_seconds;
  if (start_mode == StartMode::from_beginning || has_fade_in) {
    return 0;
  }
  return start_mode == StartMode::from_offset ? declick_fade_seconds : default_fade_seconds;
}

Ramp convert_to_audio_time(const Ramp& ramp, const Clock& clock) {
  return {ramp.start_gain, ramp.end_gain, clock.to_audio_time(ramp.start_time),
          clock.to_audio_time(ramp.end_time)};
}

/// Snaps to an integer frame within 1e-4, so that rounding errors in times do not force resampling.
double get_start_position(const Voice& voice, double audio_time) {
  const double position =
      voice.get_playback().get_position_at(get_bus_clock(voice).to_bus_time(audio_time));
  return std::abs(position - std::round(position)) < 1e-4 ? std::round(position) : position;
}

double get_start_time(const Voice& voice, double audio_time) {
  const Clock& clock = get_bus_clock(voice);
  return audio_time +
         voice.get_playback().get_remaining_delay(clock.to_bus_time(audio_time)) / clock.get_rate();
}

}  // namespace

VoiceSlotAllocator::VoiceSlotAllocator(VoiceTable& voices, const BusTree& buses,
                                       StreamDecoderPool& decoders, std::size_t max_slot_count)
    : voices_(voices),
      buses_(buses),
      decoders_(decoders),
      sources_(voices, decoders, max_slot_count) {
  const auto reserve_all = [&](auto&... lists) { (lists.reserve(max_slot_count), ...); };
  reserve_all(free_slots_, positioned_candidates_, voice_ids_, slots_, revisions_,
              spatial_parameters_, assignments_, is_selected_);
}

void VoiceSlotAllocator::apply_feedback(const MixerFeedback& feedback, double feedback_time,
                                        double audio_time, std::vector<Event>& events,
                                        const Log& log) {
  for (Slot index = 0; index < feedback.slot_count; ++index) {
    const PlaybackStatus& status = feedback.statuses[index];
    Voice* const voice = voices_.find_voice(voice_ids_[index]);
    if (voice == nullptr || status.playback != slots_[index].playback) {
      continue;
    }
    SlotAssignment& assignment = assignments_[index];
    for (std::uint32_t count = assignment.status.underrun_count; count < status.underrun_count;
         ++count) {
      events.push_back({.kind = EventKind::underrun, .voice = voice->id});
      log.write(LogLevel::warning, "{}: buffer underrun; playback resumes when more audio is ready",
                voice->get_sound()->name);
    }
    assignment.status = status;
    if (status.state == PlaybackStatus::State::failed) {
      const std::string& message = assignment.source.stream->get_error_message();
      events.push_back({.kind = EventKind::stream_error, .voice = voice->id, .message = message});
      log.write(LogLevel::error, "{}", message);
    }
    apply_status(status, *voice, feedback_time, audio_time);
  }
  sources_.free_unused_sources(feedback);
}

void VoiceSlotAllocator::apply_status(const PlaybackStatus& status, Voice& voice,
                                      double feedback_time, double audio_time) {
  const auto set_cursor = [&voice](double position, double time) {
    Playback playback = voice.get_playback();
    playback.set_cursor_at_time(position, get_bus_clock(voice).to_bus_time(time));
    voice.playback_state = playback.get_state();
  };
  const SlotState& slot = slots_[voice.mixer_slot];
  const PlayRange range = voice.get_playback().get_range();
  switch (status.state) {
    case PlaybackStatus::State::pending:
      break;
    case PlaybackStatus::State::buffering:
      set_cursor(status.position, audio_time);
      break;
    case PlaybackStatus::State::playing:
      // A cursor that is set for a future time would count as a delay.
      set_cursor(std::max(status.position - std::max(feedback_time - audio_time, 0.0) *
                                                slot.source_frame_rate * slot.time_scale,
                          slot.start.position),
                 std::min(feedback_time, audio_time));
      break;
    case PlaybackStatus::State::ended:
      // The stop queue finishes the voice, unless the game has just seeked back or enabled looping.
      set_cursor(
          range.is_looping() ? status.position : static_cast<double>(range.get_end_position()),
          audio_time);
      release_slot(voice.mixer_slot, audio_time);
      break;
    case PlaybackStatus::State::failed:
      voices_.finish_voice(voice, FinishReason::stream_error);
      break;
  }
}

void VoiceSlotAllocator::assign_slots(
    std::span<const VoiceCandidate> selected_candidates,
    std::span<const VoicePrioritizer::SpatializedCandidate> spatialized_candidates,
    double audio_time) {
  release_unselected_slots(selected_candidates, spatialized_candidates, audio_time);
  source_voice_count_ = submix_voice_count_ = 0;
  for (const VoiceCandidate& selected_candidate : selected_candidates) {
    const auto& [voice, spatial_result] = spatialized_candidates[selected_candidate.index];
    if (selected_candidate.is_due) {
      ++(selected_candidate.tier == Tier::bed ? submix_voice_count_ : source_voice_count_);
      if (voice->at_cap == AtCap::refuse) {
        voice->at_cap = AtCap::go_virtual;
      }
    }
    voice->tier = selected_candidate.tier;
    if (!voice->is_real() || voice->is_dirty ||
        (voice->get_scene()->get_buses().has_gain_changes() &&
         get_bus_clock(*voice).get_rate() != slots_[voice->mixer_slot].time_scale)) {
      write_slot(*voice, audio_time);
    }
    spatial_parameters_[voice->mixer_slot] = spatial_result.parameters;
  }
  if (positioned_voice_limit_ > 0) {
    assign_positioned_sources(selected_candidates, spatialized_candidates);
  }
  sources_.close_finished_streams();
}

void VoiceSlotAllocator::release_finished_slots() {
  for (Slot index = 0; index < voice_ids_.size(); ++index) {
    if (voice_ids_[index] && voices_.find_voice(voice_ids_[index]) == nullptr) {
      release_slot(index, 0);
    }
  }
  sources_.close_finished_streams();
}

void VoiceSlotAllocator::set_stop_fade(const Voice& voice, double fade) {
  // Push stream frames consumed during a long fade could not be replayed when the voice resumes.
  if (voice.is_real() && fade > default_fade_seconds &&
      voice.get_sound()->get_push_buffer() == nullptr) {
    slots_[voice.mixer_slot].stop_fade = {slots_[voice.mixer_slot].playback, fade};
  }
}

void VoiceSlotAllocator::publish_input(TripleBuffer<MixerInput>& exchange) {
  MixerInput& input = exchange.get_back();
  input.slots.resize(slots_.size());
  for (std::size_t index = 0; index < slots_.size(); ++index) {
    if (revisions_[index] > input.serial) {
      input.slots[index] = slots_[index];
    }
  }
  input.slot_revisions = revisions_;
  input.spatial_parameters = spatial_parameters_;
  input.serial = serial_;
  if (exchange.publish()) {
    consumed_serial_ = serial_ - 1;
  }
  sources_.free_unconsumed_sources(serial_++, consumed_serial_);
}

std::optional<StreamProgress> VoiceSlotAllocator::get_stream_progress(const Voice& voice) const {
  if (voice.descriptor->is_clip || !voice.is_real() ||
      assignments_[voice.mixer_slot].status.playback == 0) {
    return std::nullopt;
  }
  const auto& [source, status, seek_revision] = assignments_[voice.mixer_slot];
  if (status.state == PlaybackStatus::State::buffering) {
    return StreamProgress{};
  }
  if (source.music) {
    return source.music->get_progress(status.position);
  }
  const int sample_rate = source.sound->info.sample_rate;
  const PushBuffer* const push_buffer = source.sound->get_push_buffer();
  return push_buffer != nullptr ? push_buffer->get_progress(sample_rate)
                                : source.stream->get_progress(status.position, sample_rate);
}

void VoiceSlotAllocator::release_unselected_slots(
    std::span<const VoiceCandidate> selected_candidates,
    std::span<const VoicePrioritizer::SpatializedCandidate> spatialized_candidates,
    double audio_time) {
  is_selected_.assign(voice_ids_.size(), 0);
  for (const VoiceCandidate& selected_candidate : selected_candidates) {
    if (const Voice& voice = *spatialized_candidates[selected_candidate.index].voice;
        voice.is_real()) {
      is_selected_[voice.mixer_slot] = 1;
    }
  }
  for (Slot index = 0; index < voice_ids_.size(); ++index) {
    if (is_selected_[index] == 0 && voice_ids_[index]) {
      release_slot(index, audio_time);
    }
  }
}

void VoiceSlotAllocator::assign_positioned_sources(
    std::span<const VoiceCandidate> selected_candidates,
    std::span<const VoicePrioritizer::SpatializedCandidate> spatialized_candidates) {
  positioned_candidates_.clear();
  for (const VoiceCandidate& selected_candidate : selected_candidates) {
    const Voice& voice = *spatialized_candidates[selected_candidate.index].voice;
    const bool was_positioned = slots_[voice.mixer_slot].requests_positioned_source;
    const bool is_eligible = voice.is_spatial && selected_candidate.tier == Tier::source;
    if (is_eligible || was_positioned) {
      VoiceCandidate& candidate = positioned_candidates_.emplace_back(selected_candidate);
      candidate.previous_tier = was_positioned ? Tier::source : Tier::none;
      candidate.is_due = selected_candidate.is_due && is_eligible;
      candidate.index = voice.mixer_slot;
    }
  }
  std::size_t remaining_count =
      select_for_tier(Tier::source, positioned_candidates_, positioned_voice_limit_).size();
  for (const VoiceCandidate& candidate : positioned_candidates_) {
    const bool is_positioned = remaining_count > 0 && candidate.is_due;
    remaining_count -= std::min<std::size_t>(remaining_count, 1);
    if (std::exchange(slots_[candidate.index].requests_positioned_source, is_positioned) !=
        is_positioned) {
      revisions_[candidate.index] = serial_;
    }
  }
}

void VoiceSlotAllocator::acquire_slot(Voice& voice) {
  if (free_slots_.empty()) {
    free_slots_.push_back(static_cast<Slot>(voice_ids_.size()));
    const auto append_to_all = [](auto&... lists) { (lists.emplace_back(), ...); };
    append_to_all(voice_ids_, slots_, revisions_, spatial_parameters_, assignments_);
  }
  voice.mixer_slot = free_slots_.back();
  free_slots_.pop_back();
  voice_ids_[voice.mixer_slot] = voice.id;
  slots_[voice.mixer_slot].requests_positioned_source = false;
  update_stop_time(voice);
}

void VoiceSlotAllocator::release_slot(Slot index, double audio_time) {
  SlotState& slot = slots_[index];
  SlotAssignment& assignment = assignments_[index];
  if (Voice* const voice = voices_.find_voice(voice_ids_[index])) {
    if (get_bus_clock(*voice).is_running()) {
      voice->tier = Tier::none;
    } else {
      set_stop_fade(*voice, voice->get_scene()->get_buses().get_transition_fade());
    }
    // A long fade-out reads past the resume position, so resuming requires new streams.
    const bool has_long_fade = slot.stop_fade.playback == slot.playback;
    if (assignment.source.stream && has_long_fade) {
      sources_.cache_stream(
          *voice, voice->playback_state.seek_revision,
          sources_.acquire_stream(*voice, get_start_position(*voice, audio_time)));
    } else if (assignment.source.stream) {
      sources_.cache_stream(*voice, assignment.seek_revision, assignment.source.stream);
    } else if (assignment.source.music && has_long_fade) {
      voice->get_sound()->get_music_streamer()->interrupt_playback(false);
    }
    voice->mixer_slot = no_slot;
    update_stop_time(*voice);
  }
  sources_.release_source(std::exchange(assignment.source, {}), serial_,
                          slot.stop_fade.playback == slot.playback);
  voice_ids_[index] = {};
  slot.playback = 0;
  revisions_[index] = serial_;
  free_slots_.push_back(index);
}

void VoiceSlotAllocator::write_slot(Voice& voice, double audio_time) {
  const bool was_real = voice.is_real();
  if (!was_real) {
    acquire_slot(voice);
  }
  if (!was_real || !try_continue_playback(voice, audio_time)) {
    start_playback(voice, was_real, audio_time);
  }
  const Playback playback = voice.get_playback();
  const Clock& clock = get_bus_clock(voice);
  const PcmSourceOwner& source = assignments_[voice.mixer_slot].source;
  SlotState& slot = slots_[voice.mixer_slot];
  slot.source = {*source.sound, source.stream.get(), source.music.get(), playback.get_range()};
  slot.gain = convert_to_audio_time(playback.get_gain_ramp(), clock);
  slot.fade = convert_to_audio_time(playback.get_fade_ramp(), clock);
  slot.source_frame_rate = playback.get_frame_rate();
  slot.time_scale = clock.get_rate();
  slot.scene = voice.get_scene()->get_id();
  slot.bus = voice.bus;
  slot.is_spatial = voice.is_spatial;
  slot.is_music = buses_.is_in_subtree(voice.bus, Bus::music);
  revisions_[voice.mixer_slot] = serial_;
  voice.is_dirty = false;
}

bool VoiceSlotAllocator::try_continue_playback(const Voice& voice, double audio_time) {
  SlotState& slot = slots_[voice.mixer_slot];
  SlotAssignment& assignment = assignments_[voice.mixer_slot];
  PcmSourceOwner& source = assignment.source;
  const PlayRange range = voice.get_playback().get_range();
  const double position = get_start_position(voice, audio_time);
  if (slot.is_spatial != voice.is_spatial ||
      assignment.seek_revision != voice.playback_state.seek_revision) {
    return false;
  }
  if (range != slot.source.range) {
    // A live mixer may be one block ahead, and already past the first frame at which the ranges
    // differ.
    const auto mixer_position = static_cast<std::int64_t>(
        position + block_duration_ * slot.source_frame_rate * slot.time_scale);
    if (range.find_divergence_position(slot.source.range) < mixer_position ||
        (source.stream && !decoders_.change_range(*source.stream, range, mixer_position))) {
      return false;
    }
  }
  if (get_bus_clock(voice).get_rate() != slot.time_scale && slot.start.time > audio_time) {
    slot.start.time = get_start_time(voice, audio_time);
  }
  if (source.music) {
    const auto& program = voice.get_sound()->get_music_streamer()->get_snapshot(position);
    if (program != source.music) {
      sources_.release_source(std::exchange(source, {source.sound, nullptr, program, serial_}),
                              serial_);
    }
  }
  return true;
}

void VoiceSlotAllocator::start_playback(const Voice& voice, bool was_real, double audio_time) {
  SlotState& slot = slots_[voice.mixer_slot];
  SlotAssignment& assignment = assignments_[voice.mixer_slot];
  if (was_real) {
    const bool is_seek = assignment.seek_revision != voice.playback_state.seek_revision;
    slot.stop_fade = {slot.playback, is_seek ? declick_fade_seconds : default_fade_seconds};
    if (assignment.source.stream) {
      sources_.cache_stream(voice, assignment.seek_revision, assignment.source.stream);
    }
    sources_.release_source(std::move(assignment.source), serial_);
  }
  slot.playback = ++last_playback_id_;
  slot.start = make_start_parameters(voice, was_real, audio_time);
  assignment = {.source = {.sound = voice.get_sound(), .first_serial = serial_},
                .seek_revision = voice.playback_state.seek_revision};
  if (MusicStreamer* const timeline = voice.get_sound()->get_music_streamer()) {
    timeline->interrupt_playback(true);
    assignment.source.music = timeline->get_snapshot(slot.start.position);
  } else if (std::holds_alternative<DecoderOpener>(voice.get_sound()->audio)) {
    assignment.source.stream = sources_.acquire_stream(voice, slot.start.position);
  }
}

StartParameters VoiceSlotAllocator::make_start_parameters(const Voice& voice, bool was_real,
                                                          double audio_time) const {
  const Playback playback = voice.get_playback();
  const Clock& clock = get_bus_clock(voice);
  const double bus_time = clock.to_bus_time(audio_time);
  const StartMode start_mode = playback.get_start_mode(bus_time);
  const bool has_clock_changed = clock.get_rate_change_time() == audio_time;
  const bool is_resuming = !was_real && (has_clock_changed || !playback.has_advanced(bus_time));
  return {.time = get_start_time(voice, audio_time),
          .position = get_start_position(voice, audio_time),
          .fade_seconds = std::max(
              get_start_fade(start_mode, playback.get_fade_ramp(), bus_time),
              has_clock_changed ? voice.get_scene()->get_buses().get_transition_fade() : 0.0),
          .preserves_start_position = start_mode != StartMode::in_progress || is_resuming ||
                                      voice.get_sound()->get_push_buffer() != nullptr,
          .group_time = voice.is_in_start_group ? voices_.get_start_group_time() : infinite_time};
}

}  // namespace fermata::detail
