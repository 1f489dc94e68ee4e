#pragma once

#include <cstdint>
#include <fermata/events.hpp>
#include <fermata/voice.hpp>
#include <memory>

#include "engine/src/base/id_pool.hpp"
#include "engine/src/voices/playback.hpp"
#include "engine/src/voices/voice_descriptor_cache.hpp"

namespace fermata::detail {

/// One playing instance of a sound. It has a mixer slot only while it is real, not while it is
/// virtual.
struct Voice {
  VoiceId id{};
  VoiceDescriptor* descriptor = nullptr;
  Playback::State playback_state{};
  /// Its key in the `StopQueue` of its bus, in bus time; `infinite_time` if it is not queued.
  double stop_time = infinite_time;
  float min_distance = 1.0F;
  float max_distance = 100.0F;
  float pan = 0.0F;
  int priority = 0;

  /// Every voice is attached to an emitter, in a doubly linked list of voice slots.
  Slot emitter = no_slot;
  Slot previous_on_emitter = no_slot;
  Slot next_on_emitter = no_slot;
  /// Index in the mixer's slots, or `no_slot` while the voice is virtual.
  Slot mixer_slot = no_slot;
  /// Index in the pending changes of `VoiceTable`, or `no_slot`.
  Slot change_index = no_slot;

  Bus bus = Bus::effects;
  AtCap at_cap = AtCap::go_virtual;
  /// The reason to report if a fade-out ends the voice.
  FinishReason stop_reason = FinishReason::stopped;
  bool is_spatial : 1 = false;
  /// Whether the start delay is short enough that the start shifts with the other plays of the same
  /// update.
  bool is_in_start_group : 1 = false;
  /// Started by the engine, and omitted from events and snapshots.
  bool is_internal : 1 = false;
  /// Whether `VoiceTable::find_cue_voice_state` returns a link for the voice.
  bool has_cue_voice_state : 1 = false;
  /// Retained while the voice's clock is stopped, so that a scene pop restores the same tiers.
  Tier tier = Tier::none;
  /// Whether the mixer slot must be rewritten.
  bool is_dirty = false;

  Playback get_playback() const { return {descriptor->source_format, playback_state}; }
  const SharedSound& get_sound() const { return descriptor->sound; }
  SceneState* get_scene() const { return descriptor->scene; }
  const Acoustics& get_acoustics() const { return descriptor->acoustics; }
  bool is_submix_eligible() const { return descriptor->is_clip && at_cap != AtCap::refuse; }
  Slot get_slot() const { return IdPool<VoiceId>::get_slot(id); }
  bool is_real() const { return mixer_slot != no_slot; }
};

}  // namespace fermata::detail
