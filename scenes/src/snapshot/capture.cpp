#include "scenes/src/snapshot/capture.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "engine/src/content/content_system.hpp"
#include "scenes/src/snapshot/music_snapshot.hpp"

namespace fermata::detail::save {

namespace {

bool has_default_bus_state(const SavedBus& bus) {
  for (const Ramp& ramp : {bus.gain, bus.low_pass, bus.mix_gain, bus.mix_low_pass, bus.duck}) {
    if (ramp.start_gain != 1 || ramp.end_gain != 1) {
      return false;
    }
  }
  return !bus.reverb_send && !bus.muted && !bus.paused;
}

/// Unordered collections are sorted by name, so that equal states serialise to identical bytes.
class SnapshotBuilder {
 public:
  SnapshotBuilder(VoiceManager& voice_manager, std::span<SceneState* const> scene_states,
                  CapturePurpose purpose)
      : voice_manager_(voice_manager), scene_states_(scene_states), purpose_(purpose) {}

  StackSnapshot build_snapshot() && {
    snapshot_.last_voice_generation =
        voice_manager_.get_voices().get_sparse_set().get_last_generation();
    snapshot_.last_emitter_generation =
        voice_manager_.get_emitters().get_sparse_set().get_last_generation();
    snapshot_.last_zone_id = voice_manager_.get_scene_registry().get_last_zone_id();
    snapshot_.random_state =
        scene_states_.front()->get_content().get_content_system().get_seed_generator().state;
    for (SceneState* scene_state : scene_states_) {
      snapshot_.scenes.push_back(capture_scene(*scene_state));
    }
    return std::move(snapshot_);
  }

 private:
  using SoundIdentity = std::tuple<SoundKey, bool, std::int64_t, int, std::int64_t, std::int64_t>;

  struct DescriptorIndices {
    std::uint32_t sound_index = 0;
    std::uint32_t acoustics_index = 0;
  };

  SavedScene capture_scene(SceneState& scene_state) {
    SceneContentState& content_state = scene_state.get_content();
    SavedScene scene{.time_scale = scene_state.get_buses().get_time_scale(),
                     .random_state = content_state.get_random().state,
                     .kept_buses = capture_kept_buses(scene_state),
                     .buses = capture_buses(scene_state),
                     .cues = capture_cues(scene_state),
                     .music = capture_music(content_state),
                     .voices = capture_emitter_voices(scene_state.get_non_spatial_emitter())};
    for (const ListenerTransform& transform : scene_state.get_listeners()) {
      scene.listeners.push_back(
          {transform.get_listener(), ListenerTransform::is_roll_undefined(transform.get_listener())
                                         ? std::optional{transform.get_right_axis()}
                                         : std::nullopt});
    }
    for (const std::string& mix : content_state.get_active_mixes().get_active_names()) {
      if (content_state.get_content_system().get_registry().mixes.find_definition(mix) != nullptr) {
        scene.mixes.push_back(mix);
      }
    }
    for (const auto& [id, zone] : scene_state.get_zones().get_entries()) {
      scene.zones.push_back({zone, id.value});
    }
    scene.emitters.reserve(scene_state.get_emitter_ids().size());
    for (const EmitterId id : scene_state.get_emitter_ids()) {
      if (const Slot slot = EmitterTable::get_slot(id);
          slot != scene_state.get_non_spatial_emitter()) {
        if (SavedEmitter emitter = capture_emitter(slot);
            emitter.id != 0 || !emitter.voices.empty()) {
          scene.emitters.push_back(std::move(emitter));
        }
      }
    }
    return scene;
  }

  const std::string& get_bus_name(Bus bus) const {
    return voice_manager_.get_bus_tree()[bus].definition.name;
  }

  std::vector<SavedKeptBus> capture_kept_buses(const SceneState& scene_state) const {
    std::vector<SavedKeptBus> saved;
    if (&scene_state != scene_states_.back()) {
      for (const KeptBus& kept_bus : scene_state.get_buses().get_kept_buses()) {
        // If a bus is listed twice, the last entry applies.
        std::erase_if(saved,
                      [&](const auto& other) { return other.name == get_bus_name(kept_bus.bus); });
        saved.push_back({get_bus_name(kept_bus.bus), kept_bus.gain, kept_bus.low_pass});
      }
    }
    return saved;
  }

  std::vector<SavedBus> capture_buses(const SceneState& scene_state) const {
    std::vector<SavedBus> saved;
    for (const Bus id : voice_manager_.get_bus_tree().get_topological_order()) {
      const BusState& bus = scene_state.get_bus(id);
      const auto capture_ramp =
          [now = bus.control_clock.to_bus_time(voice_manager_.get_audio_time())](Fader fader) {
            fader.commit_change(now, false);
            return make_relative_ramp(fader.ramp, now);
          };
      saved.push_back({get_bus_name(id), capture_ramp(bus.gain), capture_ramp(bus.gain_hf),
                       capture_ramp(bus.mix_gain), capture_ramp(bus.mix_gain_hf),
                       capture_ramp(bus.duck_gain), bus.reverb_send, bus.is_muted, bus.is_paused});
    }
    std::erase_if(saved, has_default_bus_state);
    std::ranges::sort(saved, {}, &SavedBus::name);
    return saved;
  }

  std::vector<SavedCue> capture_cues(SceneState& scene_state) const {
    const DefinitionTable<CueDefinition>& cue_definitions =
        scene_state.get_content().get_content_system().get_registry().cues;
    std::vector<SavedCue> saved;
    for (auto& [index, state] : scene_state.get_content().get_cue_player().get_states()) {
      if (cue_definitions.get_definition(index) == nullptr) {
        continue;
      }
      SavedCue& cue = saved.emplace_back(
          SavedCue{.name = cue_definitions.get_name(index), .shuffle_bag = state.shuffle_bag});
      const CueLimiter& limiter = state.scheduler.get_limiter();
      if (const std::optional<CooldownStart> start = limiter.find_last_start()) {
        cue.bus = get_bus_name(start->bus);
        cue.last_play_time =
            start->time -
            scene_state.get_bus(start->bus).clock.to_bus_time(voice_manager_.get_audio_time());
        cue.last_play_level = start->level < max_gain ? std::optional{start->level} : std::nullopt;
      }
      for (const VoiceId id : limiter.get_voice_ids()) {
        cue.voice_ids.push_back(id.value);
      }
      std::ranges::sort(cue.voice_ids);
    }
    std::ranges::sort(saved, {}, &SavedCue::name);
    return saved;
  }

  SavedEmitter capture_emitter(Slot slot) {
    const EmitterTable& emitters = voice_manager_.get_emitters();
    const EmitterAttributes& attributes = emitters.get_attributes(slot);
    // A proxy whose original emitter is in a scene outside the snapshot is saved as a fixed
    // position.
    const Slot original_slot = emitters.find_slot(emitters.get_proxy_target(slot));
    const bool is_original_excluded =
        purpose_ == CapturePurpose::save && original_slot != no_slot &&
        std::ranges::find(scene_states_, &emitters.get_scene(original_slot)) == scene_states_.end();
    return {.id = emitters.get_owner(slot) == EmitterTable::Owner::game
                      ? emitters.get_id(slot).value
                      : 0,
            .original_emitter_id = is_original_excluded ? 0 : emitters.get_proxy_target(slot).value,
            .position = emitters.get_position(is_original_excluded ? original_slot : slot),
            .velocity = is_original_excluded ? glm::vec3{0} : attributes.velocity,
            .direction = attributes.direction,
            .occlusion = attributes.occlusion,
            .ray_occlusion = attributes.raycast_occlusion,
            .voices = capture_emitter_voices(slot)};
  }

  /// Returns the voices in the order in which they were attached to `emitter_slot`.
  std::vector<SavedVoice> capture_emitter_voices(Slot emitter_slot) {
    std::vector<SavedVoice> saved;
    voice_manager_.get_voices().for_each_voice_on_emitter(emitter_slot, [&](const Voice& voice) {
      if (purpose_ == CapturePurpose::save && voice.get_sound()->get_push_buffer() != nullptr) {
        voice_manager_.get_log().write(LogLevel::warning,
                                       "{} is a push stream, so its voice is not saved",
                                       voice.get_sound()->name);
      } else if (!voice.is_internal) {
        saved.push_back(capture_voice(voice));
      }
    });
    std::ranges::reverse(saved);
    return saved;
  }

  SavedVoice capture_voice(const Voice& voice) {
    const CueVoiceState* found_cue_voice_state =
        voice_manager_.get_voices().find_cue_voice_state(voice);
    const CueVoiceState cue_voice_state =
        found_cue_voice_state == nullptr ? CueVoiceState{} : *found_cue_voice_state;
    const double now = get_bus_clock(voice).to_bus_time(voice_manager_.get_audio_time());
    const bool is_replaced = cue_voice_state.fade_before_stop &&
                             voice.get_playback().get_fade_out_end_time() <= now + time_epsilon;
    Voice unscheduled_voice = voice;
    if (purpose_ == CapturePurpose::save && cue_voice_state.fade_before_stop && !is_replaced) {
      // The first update after a restore schedules the replacement again.
      Playback restored_playback = voice.get_playback();
      restored_playback.apply_change({.restored_fade = cue_voice_state.fade_before_stop},
                                     {.now = now});
      unscheduled_voice.playback_state = restored_playback.get_state();
    }
    const Playback playback = voice_manager_.get_voices().preview_playback(
        unscheduled_voice, voice_manager_.get_audio_time());
    const Playback::Snapshot playback_snapshot = playback.make_snapshot(now);
    const FinishReason stop_reason = is_replaced ? FinishReason::replaced : voice.stop_reason;
    const DescriptorIndices indices = intern_descriptor(*voice.descriptor);
    const bool is_full_length_loop =
        playback_snapshot.range.loop == LoopRegion{0, playback_snapshot.range.frame_count};
    return {
        .id = voice.id.value,
        .sound_index = indices.sound_index,
        .acoustics_index = indices.acoustics_index,
        .bus = get_bus_name(voice.bus),
        .frame = playback_snapshot.frame,
        .delay = playback_snapshot.delay,
        .loop = is_full_length_loop ? std::nullopt : std::optional{playback_snapshot.range.loop},
        .gain = playback_snapshot.gain,
        .fade = playback_snapshot.fade,
        .pitch = playback_snapshot.pitch,
        .pan = voice.pan,
        .min_distance = voice.min_distance,
        .max_distance = voice.max_distance,
        .priority = voice.priority,
        .stop_reason = playback_snapshot.is_stopping ? std::optional{stop_reason} : std::nullopt,
        .start_mode = playback_snapshot.start_mode,
        .tier = voice.tier,
        .at_cap = voice.at_cap,
        .looping = playback_snapshot.range.is_looping(),
        .paused = playback.is_paused(),
        .panned = voice.pan != 0,
        .cue_gain = cue_voice_state.gain_factor,
        .cue_pitch = cue_voice_state.pitch_factor,
        .awaits_admission = !cue_voice_state.is_admitted_at(voice_manager_.get_audio_time()),
        .loaded_sound = voice.get_sound()};
  }

  DescriptorIndices intern_descriptor(const VoiceDescriptor& descriptor) {
    const auto [entry, is_new] = descriptor_indices_.try_emplace(&descriptor);
    if (is_new) {
      entry->second = {intern_sound(*descriptor.sound), intern_acoustics(descriptor.acoustics)};
    }
    return entry->second;
  }

  std::uint32_t intern_sound(const SoundData& sound) {
    const AudioInfo& info = sound.info;
    const std::optional<LoopRegion> loop = sound.original ? info.loop : std::nullopt;
    const LoopRegion loop_bounds = loop.value_or(LoopRegion{});
    const auto [entry, is_new] =
        sound_indices_.try_emplace({sound.key, sound.is_clip(), info.frames, info.sample_rate,
                                    loop_bounds.start, loop_bounds.end},
                                   static_cast<std::uint32_t>(sound_indices_.size()));
    if (is_new) {
      snapshot_.sounds.push_back({sound.key.name, sound.key.is_path, !sound.is_clip(), info.frames,
                                  info.sample_rate, loop});
    }
    return entry->second;
  }

  std::uint32_t intern_acoustics(const Acoustics& acoustics) {
    const std::span<const CurvePoint> points = acoustics.curve.points();
    const auto [entry, is_new] = acoustics_indices_.try_emplace(
        acoustics, static_cast<std::uint32_t>(acoustics_indices_.size()));
    if (is_new) {
      snapshot_.acoustics.push_back({acoustics, {points.begin(), points.end()}});
    }
    return entry->second;
  }

  VoiceManager& voice_manager_;
  std::span<SceneState* const> scene_states_;
  CapturePurpose purpose_;
  StackSnapshot snapshot_;
  std::unordered_map<const VoiceDescriptor*, DescriptorIndices> descriptor_indices_;
  std::map<SoundIdentity, std::uint32_t> sound_indices_;
  std::unordered_map<Acoustics, std::uint32_t, AcousticsHash> acoustics_indices_;
};

}  // namespace

StackSnapshot capture_stack_snapshot(VoiceManager& voice_manager,
                                     std::span<SceneState* const> scene_states,
                                     CapturePurpose purpose) {
  return SnapshotBuilder{voice_manager, scene_states, purpose}.build_snapshot();
}

}  // namespace fermata::detail::save
