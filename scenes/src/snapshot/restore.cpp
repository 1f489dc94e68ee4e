#include "scenes/src/snapshot/restore.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <utility>

#include "engine/src/base/error_handling.hpp"
#include "scenes/src/snapshot/music_snapshot.hpp"
#include "scenes/src/snapshot/saved_ids.hpp"
#include "scenes/src/snapshot/sound_resolver.hpp"

namespace fermata::detail::save {

namespace {

/// Returns an error if `ids` conflict with scenes outside `replaced_scenes`, or exceed a limit.
std::optional<Error> validate_restore(const SavedIds& ids, VoiceManager& voice_manager,
                                      std::span<SceneState* const> replaced_scenes) {
  const auto is_in_other_stack = [&](const SceneState* scene_state) {
    return std::ranges::find(replaced_scenes, scene_state) == replaced_scenes.end();
  };
  const auto make_id_conflict_error = [](std::string_view kind, std::uint64_t id) {
    return Error{
        ErrorCode::invalid_argument,
        std::format("restore failed: {} id {} conflicts with an id that another SceneStack of this "
                    "engine uses; destroy that stack or call restore on it",
                    kind, id)};
  };
  for (const VoiceId id : ids.voices) {
    SparseSet<Voice>& voices = voice_manager.get_voices().get_sparse_set();
    const Slot slot = SparseSet<Voice>::get_slot(id);
    if (voices.contains_slot(slot) && is_in_other_stack(voices.at(slot).get_scene())) {
      return make_id_conflict_error("voice", id.value);
    }
  }
  EmitterTable& emitters = voice_manager.get_emitters();
  for (const EmitterId id : ids.emitters) {
    const Slot slot = EmitterTable::get_slot(id);
    if (emitters.get_sparse_set().contains_slot(slot) &&
        is_in_other_stack(&emitters.get_scene(slot))) {
      return make_id_conflict_error("emitter", id.value);
    }
  }
  std::size_t voice_count = ids.voices.size();
  std::size_t emitter_count = ids.emitters.size();
  for (const auto& scene_state : voice_manager.get_scenes()) {
    if (!is_in_other_stack(scene_state.get())) {
      continue;
    }
    const auto zone = std::ranges::find_if(
        ids.zones, [&](ZoneId id) { return scene_state->get_zones().contains(id); });
    if (zone != ids.zones.end()) {
      return make_id_conflict_error("zone", zone->value);
    }
    voice_manager.get_voices().for_each_voice(
        *scene_state, [&](const Voice& voice) { voice_count += voice.is_internal ? 0 : 1; });
    for (const EmitterId id : scene_state->get_emitter_ids()) {
      emitter_count +=
          emitters.get_owner(EmitterTable::get_slot(id)) == EmitterTable::Owner::game ? 1U : 0U;
    }
  }
  if (voice_count > voice_manager.get_max_voice_count() ||
      emitter_count > EmitterTable::max_game_emitter_count) {
    return Error{ErrorCode::limit_exceeded,
                 std::format("restore failed: the engine would have {} voices and {} emitters, but "
                             "max_voices is {} and the emitter limit is {}",
                             voice_count, emitter_count, voice_manager.get_max_voice_count(),
                             EmitterTable::max_game_emitter_count)};
  }
  return std::nullopt;
}

ListenerTransform restore_listener(const SavedListener& saved, Handedness handedness) {
  // Version 1 has no `right`; it derived the roll from `forward` and `up` even if nearly parallel.
  const glm::dvec3 right_axis = glm::cross(glm::dvec3{saved.forward}, glm::dvec3{saved.up});
  const glm::vec3 right =
      saved.right_axis
          ? *saved.right_axis
          : glm::vec3{glm::normalize(handedness == Handedness::right ? right_axis : -right_axis)};
  return {saved, right, handedness};
}

/// Version 1 stores only the gain and pitch with the cue factors applied. The inferred factors are
/// exact if the cue's range is a single value or the play had no overrides.
CueVoiceState infer_cue_factors(const Voice& voice, const CueDefinition& cue) {
  const float gain_ratio =
      cue.play.gain > 0 ? voice.playback_state.gain.end_gain / cue.play.gain : 1.0F;
  return {.gain_factor = std::clamp(gain_ratio, convert_decibels_to_gain(cue.gain_db.low),
                                    convert_decibels_to_gain(cue.gain_db.high)),
          .pitch_factor = std::clamp(voice.playback_state.pitch / cue.play.pitch,
                                     convert_semitones_to_pitch(cue.pitch_semitones.low),
                                     convert_semitones_to_pitch(cue.pitch_semitones.high))};
}

/// Reserves the slots of the saved ids for its lifetime.
class ScopedIdReservation {
 public:
  ScopedIdReservation(VoiceManager& voice_manager, const StackSnapshot& snapshot,
                      const SavedIds& ids)
      : voice_manager_(voice_manager), snapshot_(snapshot) {
    voice_manager.get_voices().get_sparse_set().begin_restore(ids.voices);
    voice_manager.get_emitters().get_sparse_set().begin_restore(ids.emitters);
  }
  ScopedIdReservation(const ScopedIdReservation&) = delete;
  ScopedIdReservation& operator=(const ScopedIdReservation&) = delete;
  ~ScopedIdReservation() {
    voice_manager_.get_voices().get_sparse_set().end_restore(snapshot_.last_voice_generation);
    voice_manager_.get_emitters().get_sparse_set().end_restore(snapshot_.last_emitter_generation);
    voice_manager_.get_scene_registry().reserve_zone_ids_through(
        std::min(snapshot_.last_zone_id, max_zone_id_counter));
  }

 private:
  VoiceManager& voice_manager_;
  const StackSnapshot& snapshot_;
};

class SnapshotRestorer {
 public:
  SnapshotRestorer(const StackSnapshot& snapshot, ContentSystem& content_system)
      : snapshot_(snapshot),
        content_system_(content_system),
        voice_manager_(content_system.get_voice_manager()),
        sounds_(resolve_sounds(snapshot.sounds, content_system.get_sound_library(), problems_)) {
    for (const SavedAcoustics& acoustics : snapshot.acoustics) {
      acoustics_.push_back(acoustics.to_acoustics());
    }
    for (const Bus bus : voice_manager_.get_bus_tree().get_topological_order()) {
      buses_by_name_.emplace(voice_manager_.get_bus_tree()[bus].definition.name, bus);
    }
  }

  std::vector<RestoreProblem> replace_scenes(std::vector<SceneState*>& scene_states, SavedIds ids) {
    end_scenes(scene_states);
    remove_pending_events(ids.voices);
    ids.voices.clear();
    for (const SavedScene& scene : snapshot_.scenes) {
      scene.for_each_voice([&](const SavedVoice& voice) {
        if (sounds_[voice.sound_index]) {
          ids.voices.push_back({voice.id});
        } else {
          voice_manager_.get_pending_events().push_back(
              {EventKind::voice_finished, VoiceId{voice.id}, FinishReason::stream_error});
        }
      });
    }
    const ScopedIdReservation id_reservation{voice_manager_, snapshot_, ids};
    for (const SavedScene& scene : snapshot_.scenes) {
      SceneState& scene_state = content_system_.add_scene();
      if (!scene_states.empty()) {
        scene_states.back()->get_buses().suspend_clocks(
            scene_state.get_buses(), resolve_kept_buses(snapshot_.scenes[scene_states.size() - 1]));
      }
      scene_states.push_back(&scene_state);
      restore_scene(scene, scene_state);
    }
    content_system_.get_seed_generator().state = snapshot_.random_state;
    return problems_.take_problems();
  }

 private:
  using Kind = RestoreProblemList::Kind;

  void end_scenes(std::vector<SceneState*>& scene_states) {
    for (; !scene_states.empty(); scene_states.pop_back()) {
      voice_manager_.remove_scene(*scene_states.back());
    }
    voice_manager_.purge_finished_voice_ids();
  }

  /// A game discards an id at its finish event, so pending events for restored ids must be removed.
  void remove_pending_events(std::vector<VoiceId>& restored_ids) {
    std::vector<Event>& events = voice_manager_.get_pending_events();
    if (!events.empty()) {
      std::ranges::sort(restored_ids);
      std::erase_if(events, [&](const Event& event) {
        return std::ranges::binary_search(restored_ids, event.voice);
      });
    }
  }

  std::optional<Bus> find_bus(const std::string& name) {
    if (const auto found = buses_by_name_.find(name); found != buses_by_name_.end()) {
      return found->second;
    }
    problems_.add_missing_definition(Kind::missing_bus, "bus", name);
    return std::nullopt;
  }

  void restore_scene(const SavedScene& scene, SceneState& scene_state) {
    scene_state.get_buses().set_time_scale(scene.time_scale);
    scene_state.get_content().get_random().state = scene.random_state;
    scene_state.get_listener_set().listener_count = scene.listeners.size();
    for (std::size_t i = 0; i < scene.listeners.size(); ++i) {
      scene_state.get_listener_set().listeners.at(i) = restore_listener(
          scene.listeners[i], voice_manager_.get_spatial_settings().coordinates.handedness);
    }
    restore_buses(scene, scene_state);
    restore_zones(scene, scene_state);
    for (const SavedVoice& voice : scene.voices) {
      restore_voice(voice, scene_state, scene_state.get_non_spatial_emitter());
    }
    for (const SavedEmitter& emitter : scene.emitters) {
      restore_emitter(emitter, scene_state);
    }
    restore_cues(scene, scene_state);
    restore_music(scene.music, scene_state.get_content(), problems_);
  }

  std::vector<KeptBus> resolve_kept_buses(const SavedScene& scene) {
    std::vector<KeptBus> kept_buses;
    for (const SavedKeptBus& kept_bus : scene.kept_buses) {
      if (const std::optional<Bus> bus = find_bus(kept_bus.name)) {
        kept_buses.push_back({*bus, kept_bus.gain, kept_bus.low_pass});
      }
    }
    return kept_buses;
  }

  /// A new scene's clocks are at 0, which is also the origin of the snapshot's times.
  void restore_buses(const SavedScene& scene, SceneState& scene_state) {
    for (const SavedBus& saved : scene.buses) {
      if (const std::optional<Bus> bus = find_bus(saved.name)) {
        scene_state.get_buses().set_parameters(*bus, {{saved.gain},
                                                      {saved.low_pass},
                                                      {saved.mix_gain},
                                                      {saved.mix_low_pass},
                                                      {saved.duck},
                                                      saved.reverb_send,
                                                      saved.muted,
                                                      saved.paused});
      }
    }
    ActiveMixes::MixNameSet mixes;
    for (const std::string& mix : scene.mixes) {
      if (content_system_.get_registry().mixes.find_definition(mix) != nullptr) {
        mixes.insert(mix);
      } else {
        problems_.add_missing_definition(Kind::missing_mix, "mix", mix);
      }
    }
    scene_state.get_content().get_active_mixes().set_active_names(std::move(mixes));
  }

  void restore_zones(const SavedScene& scene, SceneState& scene_state) {
    for (const SavedZone& zone : scene.zones) {
      scene_state.get_zones().set_zone(
          ZoneId{zone.id}, zone, voice_manager_.get_spatial_settings().coordinates.units_per_metre);
      const std::string& name = zone.bank_reverb;
      if (!name.empty() &&
          content_system_.get_registry().reverbs.find_definition(name) == nullptr) {
        problems_.add_missing_definition(Kind::missing_reverb, "reverb", name);
      }
    }
    scene_state.get_content().apply_bank_reverbs();
  }

  void restore_cues(const SavedScene& scene, SceneState& scene_state) {
    const DefinitionTable<CueDefinition>& cue_definitions = content_system_.get_registry().cues;
    for (const SavedCue& saved : scene.cues) {
      const std::size_t index =
          cue_definitions.find_index(saved.name).value_or(cue_definitions.size());
      const CueDefinition* cue = cue_definitions.get_definition(index);
      if (cue == nullptr) {
        problems_.add_missing_definition(Kind::missing_cue, "cue", saved.name);
        continue;
      }
      CuePlayer& player = scene_state.get_content().get_cue_player();
      CueState& state = player.get_state(index);
      state.shuffle_bag = saved.shuffle_bag;
      if (saved.last_play_time > -infinite_time) {
        state.scheduler.get_limiter().restore_start({find_bus(saved.bus).value_or(Bus::effects),
                                                     saved.last_play_time,
                                                     saved.last_play_level.value_or(max_gain)});
      }
      for (const std::uint64_t id : saved.voice_ids) {
        // A voice whose sound is missing has not been restored.
        if (Voice* voice = voice_manager_.get_voices().find_voice({id});
            voice != nullptr && voice->get_scene() == &scene_state) {
          link_to_cue(*voice, *cue);
          player.restore_voice(index, *voice);
        }
      }
    }
  }

  void link_to_cue(Voice& voice, const CueDefinition& cue) {
    VoiceTable& voices = voice_manager_.get_voices();
    if (voices.find_cue_voice_state(voice) == nullptr) {
      voices.add_cue_voice_state(
          voice, snapshot_.version == 1 ? infer_cue_factors(voice, cue) : CueVoiceState{});
    }
  }

  void restore_emitter(const SavedEmitter& saved, SceneState& scene_state) {
    const auto has_sound = [&](const SavedVoice& voice) {
      return sounds_[voice.sound_index] != nullptr;
    };
    if (saved.id == 0 && std::ranges::none_of(saved.voices, has_sound)) {
      return;
    }
    EmitterTable& emitters = voice_manager_.get_emitters();
    const Slot slot =
        saved.id == 0
            ? emitters.add_emitter(scene_state, saved.position, EmitterTable::Owner::voices)
            : emitters.restore_emitter(scene_state, saved.position, EmitterId{saved.id});
    if (saved.velocity != glm::vec3{0} || saved.direction != glm::vec3{0} || saved.occlusion > 0 ||
        saved.ray_occlusion > 0) {
      emitters.edit_attributes(slot) = {.velocity = saved.velocity,
                                        .direction = saved.direction,
                                        .occlusion = saved.occlusion,
                                        .raycast_occlusion = saved.ray_occlusion};
    }
    if (saved.original_emitter_id != 0) {
      emitters.register_proxy(slot, EmitterId{saved.original_emitter_id});
    }
    for (const SavedVoice& voice : saved.voices) {
      restore_voice(voice, scene_state, slot);
    }
  }

  void restore_voice(const SavedVoice& saved, SceneState& scene_state, Slot emitter_slot) {
    const SharedSound& sound = sounds_[saved.sound_index];
    if (!sound) {
      return;
    }
    VoiceTable& voices = voice_manager_.get_voices();
    const Playback playback = restore_playback(saved, *sound);
    voices.restore_voice({.id = {saved.id},
                          .descriptor = &voices.acquire_descriptor(
                              sound, scene_state, acoustics_[saved.acoustics_index], playback),
                          .playback_state = playback.get_state(),
                          .min_distance = saved.min_distance,
                          .max_distance = saved.max_distance,
                          .pan = saved.pan,
                          .priority = saved.priority,
                          .bus = find_bus(saved.bus).value_or(Bus::effects),
                          .at_cap = saved.at_cap,
                          .stop_reason = saved.stop_reason.value_or(FinishReason::stopped),
                          .is_spatial = emitter_slot != scene_state.get_non_spatial_emitter(),
                          .tier = saved.tier},
                         emitter_slot, saved.paused);
    if (saved.cue_gain != 1 || saved.cue_pitch != 1 || saved.awaits_admission) {
      voices.add_cue_voice_state(
          *voices.find_voice({saved.id}),
          {.gain_factor = saved.cue_gain,
           .pitch_factor = saved.cue_pitch,
           .admission = saved.awaits_admission ? Admission::undecided : Admission::admitted});
    }
  }

  Playback restore_playback(const SavedVoice& saved, const SoundData& sound) const {
    const SavedSound& saved_sound = snapshot_.sounds[saved.sound_index];
    const AudioInfo& info = sound.info;
    const LoopRegion loop =
        saved.loop ? remap_loop_region(*saved.loop, saved_sound, info) : LoopRegion{0, info.frames};
    return Playback::from_snapshot(
        {.range = PlayRange::make_range(info.frames, loop, saved.looping),
         .sample_rate = info.sample_rate,
         .frame = saved.frame * (static_cast<double>(info.sample_rate) / saved_sound.sample_rate),
         .delay = saved.delay,
         .gain = saved.gain,
         .fade = saved.fade,
         .pitch = voice_manager_.get_voice_control().clamp_pitch(sound, saved.pitch),
         .start_mode = saved.start_mode,
         .is_stopping = saved.stop_reason.has_value()});
  }

  const StackSnapshot& snapshot_;
  ContentSystem& content_system_;
  VoiceManager& voice_manager_;
  RestoreProblemList problems_;
  /// Resolved before the old voices release their sounds, to avoid reloading. Null if missing.
  std::vector<SharedSound> sounds_;
  std::vector<Acoustics> acoustics_;
  std::map<std::string_view, Bus> buses_by_name_;
};

}  // namespace

Result<std::vector<RestoreProblem>> restore_stack_snapshot(const StackSnapshot& snapshot,
                                                           std::vector<SceneState*>& scene_states) {
  ContentSystem& content_system = scene_states.front()->get_content().get_content_system();
  SavedIds ids{snapshot};
  if (std::optional<Error> validation_error =
          validate_restore(ids, content_system.get_voice_manager(), scene_states)) {
    return std::unexpected{std::move(*validation_error)};
  }
  return catch_exceptions([&]() -> Result<std::vector<RestoreProblem>> {
    scene_states.reserve(snapshot.scenes.size());
    return SnapshotRestorer{snapshot, content_system}.replace_scenes(scene_states, std::move(ids));
  });
}

}  // namespace fermata::detail::save
