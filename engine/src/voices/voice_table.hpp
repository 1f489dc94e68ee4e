#pragma once

#include <cstddef>
#include <fermata/events.hpp>
#include <span>
#include <vector>

#include "engine/src/base/sparse_set.hpp"
#include "engine/src/voices/cue_voice_state.hpp"
#include "engine/src/voices/emitter_table.hpp"
#include "engine/src/voices/voice.hpp"

namespace fermata::detail {

/// Stores all voices, from play to finish event, and their changes pending until the next update.
class VoiceTable {
 public:
  /// The number of voices that can exist before any array grows.
  static constexpr std::size_t initial_capacity = 1024;

  VoiceTable(EmitterTable& emitters, std::vector<Event>& events, float units_per_metre);

  /// Call before `add_voice`. `finish_voice` releases the descriptor.
  VoiceDescriptor& acquire_descriptor(const SharedSound& sound, SceneState& scene,
                                      const Acoustics& acoustics, const Playback& playback) {
    return descriptors_.acquire_descriptor(sound, scene, acoustics, playback.get_format());
  }

  /// Adds a voice attached to `emitter`. It starts at the next `commit_changes`.
  Voice& add_voice(const Voice& voice, Slot emitter);
  void free_unused_descriptors() { descriptors_.free_unused_descriptors(); }
  /// Adds a saved voice with its original id, which must be reserved in `get_sparse_set()`.
  void restore_voice(const Voice& voice, Slot emitter, bool is_paused);
  /// Removes the voice, and queues its `voice_finished` event unless it is internal. Invalidates
  /// references to other voices; see `SparseSet`.
  void finish_voice(Voice& voice, FinishReason reason);
  void move_to_emitter(Voice& voice, Slot emitter);

  CueVoiceState& add_cue_voice_state(Voice& voice, const CueVoiceState& cue_voice_state);
  /// Null unless a cue played the voice.
  CueVoiceState* find_cue_voice_state(const Voice& voice) {
    return voice.has_cue_voice_state ? &cue_voice_states_[voice.get_slot()] : nullptr;
  }

  Voice* find_voice(VoiceId id) { return voices_.find(id); }
  /// Null for `no_slot`.
  Voice* get_voice_at(Slot slot) { return slot == no_slot ? nullptr : &voices_.at(slot); }
  std::size_t size() const { return voices_.size(); }
  /// For saving and restoring voice ids.
  SparseSet<Voice>& get_sparse_set() { return voices_; }

  /// Calls `visitor(voice)` for each voice attached to `emitter`. `visitor` may finish that voice.
  template <typename Visitor>
  void for_each_voice_on_emitter(Slot emitter, Visitor visitor) {
    for (Slot slot = emitters_.get_first_voice_slot(emitter); slot != no_slot;) {
      const Slot next_slot = voices_.at(slot).next_on_emitter;
      visitor(voices_.at(slot));
      slot = next_slot;
    }
  }

  /// Calls `visitor(voice)` for each voice of `scene`. `visitor` may finish that voice.
  template <typename Visitor>
  void for_each_voice(const SceneState& scene, Visitor visitor) {
    // Backwards, since finishing a voice can remove its emitter, which moves the last emitter.
    for (std::size_t index = scene.get_emitter_ids().size(); index-- > 0;) {
      for_each_voice_on_emitter(EmitterTable::get_slot(scene.get_emitter_ids()[index]), visitor);
    }
  }

  /// Counts the voices with a pending change that satisfy `predicate`, up to `max_count`. A false
  /// result is cached until the voice changes, so a burst of calls takes linear time. Changes to
  /// its emitter, bus or listener do not invalidate the cache.
  template <typename Predicate>
  std::size_t count_changed_voices(std::size_t max_count, Predicate predicate) {
    std::size_t count = 0;
    for (Slot index = predicate_false_count_; index < pending_changes_.size() && count < max_count;
         ++index) {
      if (predicate(voices_.at(pending_changes_[index].voice_slot))) {
        ++count;
      } else {
        swap_changes(index, predicate_false_count_++);
      }
    }
    return count;
  }

  /// Returns the record that accumulates the voice's changes until the next `commit_changes`.
  PlaybackChange& get_or_create_change(Voice& voice);
  bool will_be_paused(const Voice& voice) const;
  /// Returns the playback that would result from committing the pending change at `audio_time`.
  Playback preview_playback(const Voice& voice, double audio_time) const;
  /// Subtracts the time since the last update from the delays of new plays. Plays that are due
  /// within the output latency form a start group, which is delayed as a whole if its first play is
  /// late.
  void schedule_new_plays(const FrameTime& time);
  void commit_changes(double audio_time);
  /// The earliest start in this update's start group.
  double get_start_group_time() const { return start_group_time_; }

  /// Finishes the voices of `bus` whose stop time has been reached.
  void finish_due_voices(const BusState& bus, double audio_time);

 private:
  struct PendingChange {
    Slot voice_slot;
    /// Index in `playback_changes_`, or `no_slot` if the voice was only started, which is the
    /// common case.
    Slot playback_change_index = no_slot;
    bool is_new_play = false;
  };

  /// Returns the delay, in audio time, of a new play whose clock runs from this commit; otherwise
  /// `infinite_time`.
  double get_new_play_delay(const PendingChange& pending_change);
  void append_pending_change(Voice& voice);
  const PlaybackChange& get_playback_change(const PendingChange& pending_change) const;
  void swap_changes(Slot first_index, Slot second_index);
  /// Makes `count_changed_voices` test `voice` again.
  void invalidate_predicate_cache(const Voice& voice);
  void attach_to_emitter(Voice& voice, Slot emitter);
  void detach_from_emitter(const Voice& voice);
  /// Extends the audible range of the voice's emitter to include the voice.
  void update_emitter_range(const Voice& voice) const;

  EmitterTable& emitters_;
  std::vector<Event>& events_;
  float units_per_metre_;
  VoiceDescriptorCache descriptors_;
  SparseSet<Voice> voices_;
  /// Indexed by voice slot. Stored separately so that voices without a cue use no memory for it.
  PagedArray<CueVoiceState> cue_voice_states_;
  std::vector<PendingChange> pending_changes_;
  std::vector<PlaybackChange> playback_changes_;
  std::vector<Slot> free_playback_change_indices_;
  /// The number of leading `pending_changes_` that failed the predicate of `count_changed_voices`.
  Slot predicate_false_count_ = 0;
  /// Consecutive commits that used less than a quarter of the capacity of `pending_changes_`.
  int underused_commit_count_ = 0;
  bool was_burst_ = false;
  double start_group_time_ = infinite_time;
};

/// Updates the voice's entry in its stop queue. Call after its playback or mixer slot changes.
void update_stop_time(Voice& voice);

/// Returns the clock of the voice's bus, which is the time base of its playback.
inline const Clock& get_bus_clock(const Voice& voice) {
  return voice.get_scene()->get_bus(voice.bus).clock;
}

}  // namespace fermata::detail
