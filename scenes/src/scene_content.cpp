#include <fermata/scene.hpp>

#include "scenes/src/call_validator.hpp"

// The Scene members that use the content system: cues, buses, music and mixes.

namespace fermata {

namespace {

detail::SceneContentState& get_scene_content(const detail::SceneControlBlock& control_block) {
  return control_block.scene->get_content();
}

const detail::DefinitionTable<CueDefinition>& get_cue_definitions(
    const detail::SceneControlBlock& control_block) {
  return get_scene_content(control_block).get_content_system().get_registry().cues;
}

bool set_mix_active(const std::shared_ptr<detail::SceneControlBlock>& control_block,
                    std::string_view name, Seconds fade, bool is_active) {
  const detail::CallValidator validator{control_block, is_active ? "enter_mix" : "leave_mix",
                                        detail::CallValidator::NamedSubject{"mix", name}};
  if (!validator.check_range("fade", fade, detail::valid_range::duration)) {
    return false;
  }
  detail::SceneContentState& content_state = get_scene_content(*control_block);
  if (!content_state.get_active_mixes().get_active_names().contains(name) &&
      content_state.get_content_system().get_registry().mixes.find_definition(name) == nullptr) {
    content_state.get_content_system().log_unknown_name("mix", name);
    return false;
  }
  content_state.get_active_mixes().set_mix_active(name, is_active, fade.count());
  return true;
}

}  // namespace

VoiceId Scene::play_cue(std::string_view name, const CueOverrides& overrides) const {
  if (!*this) {
    return {};
  }
  const std::optional<std::size_t> index = get_cue_definitions(*control_block_).find_index(name);
  if (!index) {
    get_scene_content(*control_block_).get_content_system().log_unknown_name("cue", name);
    control_block_->scene->set_last_refusal(Refusal::unknown_name);
    control_block_->voice_manager->get_rejected_play_log().record_name(
        name, Refusal::unknown_name, control_block_->voice_manager->get_audio_time());
    return {};
  }
  return play_cue(CueId{*index + 1}, overrides);
}

VoiceId Scene::play_cue(CueId cue, const CueOverrides& overrides) const {
  if (!*this) {
    return {};
  }
  const auto index = static_cast<std::size_t>(cue.value - 1);
  const VoiceId voice =
      get_scene_content(*control_block_).get_cue_player().play_cue(index, overrides);
  const Refusal refusal = control_block_->scene->get_last_refusal();
  if (refusal != Refusal::none) {
    control_block_->voice_manager->get_rejected_play_log().record_cue(
        index, refusal, control_block_->voice_manager->get_audio_time());
  }
  if (refusal == Refusal::unknown_name && index < get_cue_definitions(*control_block_).size()) {
    get_scene_content(*control_block_)
        .get_content_system()
        .log_unknown_name("cue", get_cue_definitions(*control_block_).get_name(index));
  }
  return voice;
}

void Scene::stop_cue(std::string_view name, Seconds fade_out) const {
  if (const auto index =
          *this ? get_cue_definitions(*control_block_).find_index(name) : std::nullopt) {
    stop_cue(CueId{*index + 1}, fade_out);
  }
}

void Scene::stop_cue(CueId cue, Seconds fade_out) const {
  if (detail::CallValidator{control_block_, "stop_cue", cue}.check_range(
          "fade_out", fade_out, detail::valid_range::duration)) {
    get_scene_content(*control_block_)
        .get_cue_player()
        .stop_cue(static_cast<std::size_t>(cue.value - 1), fade_out.count());
  }
}

void Scene::stop_all(Seconds fade_out) const { bus(Bus::master).stop_all(fade_out); }

BusControl Scene::bus(Bus bus_id) const {
  return detail::CallValidator{control_block_, "bus"}.check_bus("bus_id", bus_id)
             ? BusControl{control_block_, bus_id}
             : BusControl{};
}

Music Scene::music() const { return Music{control_block_}; }

bool Scene::enter_mix(std::string_view name, Seconds fade) const {
  return set_mix_active(control_block_, name, fade, true);
}

bool Scene::leave_mix(std::string_view name, Seconds fade) const {
  return set_mix_active(control_block_, name, fade, false);
}

}  // namespace fermata
