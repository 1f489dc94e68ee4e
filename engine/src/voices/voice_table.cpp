#include "engine/src/voices/voice_table.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace fermata::detail {

namespace {

constexpr int shrink_after_commit_count = 600;
constexpr PlaybackChange start_only_change{.paused = false};

double get_voice_end_time(const Voice& voice, const Playback& playback) {
  // A real voice ends when the mixer reports it, since the predicted end time can be inaccurate.
  return voice.is_real() && !playback.is_at_end() ? infinite_time : playback.get_end_time();
}

void set_stop_time(Voice& voice, double time) {
  voice.get_scene()->get_buses().get_stop_queue(voice.bus).reschedule_voice(voice.id,
                                                                            voice.stop_time, time);
  voice.stop_time = time;
}

}  // namespace

VoiceTable::VoiceTable(EmitterTable& emitters, std::vector<Event>& events, float units_per_metre)
    : emitters_(emitters), events_(events), units_per_metre_(units_per_metre) {
  voices_.reserve(initial_capacity);
  cue_voice_states_.reserve(initial_capacity);
  pending_changes_.reserve(initial_capacity);
  playback_changes_.reserve(initial_capacity);
  free_playback_change_indices_.reserve(initial_capacity);
}

Voice& VoiceTable::add_voice(const Voice& voice, Slot emitter) {
  Voice& added_voice = voices_.insert(voice);
  attach_to_emitter(added_voice, emitter);
  append_pending_change(added_voice);
  pending_changes_.back().is_new_play = true;
  return added_voice;
}

void VoiceTable::restore_voice(const Voice& voice, Slot emitter, bool is_paused) {
  Voice& added_voice = voices_.restore_value(voice);
  attach_to_emitter(added_voice, emitter);
  append_pending_change(added_voice);
  if (is_paused) {
    get_or_create_change(added_voice).paused = true;
  }
}

void VoiceTable::finish_voice(Voice& voice, FinishReason reason) {
  if (!voice.is_internal) {
    events_.push_back({EventKind::voice_finished, voice.id, reason});
  }
  set_stop_time(voice, infinite_time);
  invalidate_predicate_cache(voice);
  if (const Slot index = voice.change_index; index != no_slot) {
    if (pending_changes_[index].playback_change_index != no_slot) {
      free_playback_change_indices_.push_back(pending_changes_[index].playback_change_index);
    }
    voices_.at(pending_changes_.back().voice_slot).change_index = index;
    pending_changes_[index] = pending_changes_.back();
    pending_changes_.pop_back();
  }
  if (const CueVoiceState* cue_voice_state = find_cue_voice_state(voice);
      cue_voice_state != nullptr && cue_voice_state->group != nullptr) {
    --cue_voice_state->group->voice_count;
    cue_voice_state->limit_tree->remove_voice(cue_voice_state->limit_tree_key);
  }
  detach_from_emitter(voice);
  descriptors_.release_descriptor(*voice.descriptor);
  voices_.erase(voice);
}

CueVoiceState& VoiceTable::add_cue_voice_state(Voice& voice, const CueVoiceState& cue_voice_state) {
  cue_voice_states_.resize(
      std::max<std::size_t>(cue_voice_states_.size(), voice.get_slot() + std::size_t{1}));
  voice.has_cue_voice_state = true;
  return cue_voice_states_[voice.get_slot()] = cue_voice_state;
}

void VoiceTable::move_to_emitter(Voice& voice, Slot emitter) {
  detach_from_emitter(voice);
  attach_to_emitter(voice, emitter);
  voice.is_dirty = true;
  invalidate_predicate_cache(voice);
}

void VoiceTable::swap_changes(Slot first_index, Slot second_index) {
  std::swap(voices_.at(pending_changes_[first_index].voice_slot).change_index,
            voices_.at(pending_changes_[second_index].voice_slot).change_index);
  std::swap(pending_changes_[first_index], pending_changes_[second_index]);
}

void VoiceTable::invalidate_predicate_cache(const Voice& voice) {
  if (voice.change_index < predicate_false_count_) {
    swap_changes(voice.change_index, --predicate_false_count_);
  }
}

void VoiceTable::append_pending_change(Voice& voice) {
  voice.change_index = static_cast<Slot>(pending_changes_.size());
  pending_changes_.push_back({voice.get_slot()});
}

const PlaybackChange& VoiceTable::get_playback_change(const PendingChange& pending_change) const {
  return pending_change.playback_change_index == no_slot
             ? start_only_change
             : playback_changes_[pending_change.playback_change_index];
}

PlaybackChange& VoiceTable::get_or_create_change(Voice& voice) {
  invalidate_predicate_cache(voice);
  const bool has_pending_change = voice.change_index != no_slot;
  if (!has_pending_change) {
    append_pending_change(voice);
  }
  Slot& index = pending_changes_[voice.change_index].playback_change_index;
  if (index == no_slot) {
    if (free_playback_change_indices_.empty()) {
      free_playback_change_indices_.push_back(static_cast<Slot>(playback_changes_.size()));
      playback_changes_.emplace_back();
    }
    index = free_playback_change_indices_.back();
    free_playback_change_indices_.pop_back();
    playback_changes_[index] = has_pending_change ? start_only_change : PlaybackChange{};
  }
  return playback_changes_[index];
}

bool VoiceTable::will_be_paused(const Voice& voice) const {
  const bool is_paused = voice.playback_state.is_paused;
  return voice.change_index == no_slot
             ? is_paused
             : get_playback_change(pending_changes_[voice.change_index]).paused.value_or(is_paused);
}

Playback VoiceTable::preview_playback(const Voice& voice, double audio_time) const {
  Playback playback = voice.get_playback();
  if (voice.change_index != no_slot) {
    playback.apply_change(get_playback_change(pending_changes_[voice.change_index]),
                          {.now = get_bus_clock(voice).to_bus_time(audio_time)});
  }
  return playback;
}

double VoiceTable::get_new_play_delay(const PendingChange& pending_change) {
  const Voice& voice = voices_.at(pending_change.voice_slot);
  const Clock& clock = get_bus_clock(voice);
  return pending_change.is_new_play && clock.is_running() && !will_be_paused(voice)
             ? voice.get_playback().get_remaining_delay(0) / clock.get_rate()
             : infinite_time;
}

void VoiceTable::schedule_new_plays(const FrameTime& time) {
  // A play delayed by one frame plus the output latency is excluded from the group, even after a
  // long frame.
  const double max_group_delay = time.elapsed_seconds + 0.75 * time.output_latency;
  if (max_group_delay == 0) {
    return;
  }
  double min_delay = infinite_time;
  for (const PendingChange& pending_change : pending_changes_) {
    min_delay = std::min(min_delay, get_new_play_delay(pending_change));
  }
  const double group_elapsed = std::min(time.elapsed_seconds, min_delay);
  start_group_time_ = time.now + min_delay - group_elapsed;
  for (const PendingChange& pending_change : pending_changes_) {
    if (const double delay = get_new_play_delay(pending_change); delay != infinite_time) {
      Voice& voice = voices_.at(pending_change.voice_slot);
      voice.is_in_start_group = delay < max_group_delay;
      Playback playback = voice.get_playback();
      playback.shorten_delay((voice.is_in_start_group ? group_elapsed : time.elapsed_seconds) *
                             get_bus_clock(voice).get_rate());
      voice.playback_state = playback.get_state();
    }
  }
}

void VoiceTable::commit_changes(double audio_time) {
  for (const PendingChange& pending_change : pending_changes_) {
    Voice& voice = voices_.at(pending_change.voice_slot);
    const PlaybackChange& playback_change = get_playback_change(pending_change);
    const Clock& clock = get_bus_clock(voice);
    const bool is_audible =
        voice.is_real() && clock.is_running() && !playback_change.paused.value_or(false);
    Playback playback = voice.get_playback();
    playback.apply_change(playback_change, {clock.to_bus_time(audio_time), is_audible});
    voice.playback_state = playback.get_state();
    voice.change_index = no_slot;
    voice.is_dirty = true;
    update_stop_time(voice);
    if (playback_change.gain.immediate_gain || playback_change.gain.fade) {
      update_emitter_range(voice);
    }
  }
  // Releases the memory after a burst, such as a level starting many voices in one frame.
  const bool is_underused =
      pending_changes_.capacity() > 4 * std::max(pending_changes_.size(), initial_capacity);
  underused_commit_count_ = is_underused ? underused_commit_count_ + 1 : 0;
  const bool is_burst = pending_changes_.size() > 16 * initial_capacity;
  const bool is_burst_start = !std::exchange(was_burst_, is_burst) && is_burst;
  pending_changes_.clear();
  playback_changes_.clear();
  free_playback_change_indices_.clear();
  predicate_false_count_ = 0;
  if (is_burst_start || underused_commit_count_ == shrink_after_commit_count) {
    const auto shrink_list = [](auto& list) {
      list.shrink_to_fit();
      list.reserve(initial_capacity);
    };
    shrink_list(pending_changes_);
    shrink_list(playback_changes_);
    shrink_list(free_playback_change_indices_);
  }
}

void update_stop_time(Voice& voice) {
  const Playback playback = voice.get_playback();
  set_stop_time(voice,
                std::min(get_voice_end_time(voice, playback), playback.get_fade_out_end_time()));
}

void VoiceTable::finish_due_voices(const BusState& bus, double audio_time) {
  const double bus_time = bus.clock.to_bus_time(audio_time);
  while (Voice* voice = find_voice(bus.stop_queue.find_first_due(bus_time))) {
    const Playback playback = voice->get_playback();
    const bool has_faded_out =
        playback.get_fade_out_end_time() <= get_voice_end_time(*voice, playback);
    finish_voice(*voice, has_faded_out ? voice->stop_reason : FinishReason::ended);
  }
}

void VoiceTable::attach_to_emitter(Voice& voice, Slot emitter) {
  Slot& first_voice_slot = emitters_.get_first_voice_slot(emitter);
  voice.emitter = emitter;
  voice.previous_on_emitter = no_slot;
  voice.next_on_emitter = first_voice_slot;
  if (first_voice_slot != no_slot) {
    voices_.at(first_voice_slot).previous_on_emitter = voice.get_slot();
  }
  first_voice_slot = voice.get_slot();
  update_emitter_range(voice);
}

void VoiceTable::detach_from_emitter(const Voice& voice) {
  Slot& first_voice_slot = emitters_.get_first_voice_slot(voice.emitter);
  (voice.previous_on_emitter == no_slot ? first_voice_slot
                                        : voices_.at(voice.previous_on_emitter).next_on_emitter) =
      voice.next_on_emitter;
  if (voice.next_on_emitter != no_slot) {
    voices_.at(voice.next_on_emitter).previous_on_emitter = voice.previous_on_emitter;
  }
  if (first_voice_slot != no_slot) {
    return;
  }
  if (emitters_.get_owner(voice.emitter) == EmitterTable::Owner::voices) {
    emitters_.remove_emitter(voice.emitter);
  } else {
    emitters_.clear_audible_range(voice.emitter);
  }
}

void VoiceTable::update_emitter_range(const Voice& voice) const {
  constexpr float unbounded = std::numeric_limits<float>::infinity();
  if (!voice.is_spatial || voice.get_acoustics().fixed_to_listener) {
    emitters_.extend_audible_range(voice.emitter, {unbounded, unbounded});
    return;
  }
  const Ramp& gain = voice.playback_state.gain;
  const float reference_distance =
      voice.get_acoustics().rolloff == Rolloff::inverse ? voice.min_distance : voice.max_distance;
  // Culling by attenuated gain is valid only for a voice that competes by gain alone and is
  // virtualized at the limit.
  const bool is_cullable_by_gain =
      voice.is_submix_eligible() && voice.priority <= 0 && voice.at_cap == AtCap::go_virtual;
  emitters_.extend_audible_range(voice.emitter,
                                 {voice.max_distance * units_per_metre_,
                                  is_cullable_by_gain ? std::max(gain.start_gain, gain.end_gain) *
                                                            reference_distance * units_per_metre_
                                                      : unbounded});
}

}  // namespace fermata::detail
