#include <fermata/scene.hpp>
#include <utility>

#include "engine/src/assets/handle_access.hpp"
#include "scenes/src/call_validator.hpp"
#include "scenes/src/snapshot/capture.hpp"
#include "scenes/src/snapshot/scene_snapshot.hpp"

namespace fermata {

namespace valid_range = detail::valid_range;
using detail::CallValidator;
using detail::Voice;
using detail::VoiceManager;

namespace {

/// Returns null if the scene or voice has ended, or if the voice is internal to the engine.
Voice* find_game_voice(VoiceManager* voice_manager, VoiceId id) {
  Voice* voice = voice_manager == nullptr ? nullptr : voice_manager->get_voices().find_voice(id);
  return voice != nullptr && voice->is_internal ? nullptr : voice;
}

bool check_seekable(const CallValidator& validator, const Voice& voice) {
  return validator.require(voice.get_sound()->get_push_buffer() == nullptr,
                           "id must not refer to a voice that plays a push stream");
}

}  // namespace

Scene::Scene(std::shared_ptr<detail::SceneControlBlock> control_block)
    : control_block_(std::move(control_block)) {}

VoiceManager* Scene::get_voice_manager() const {
  return detail::find_voice_manager(control_block_);
}

Scene::operator bool() const { return get_voice_manager() != nullptr; }

VoiceId Scene::play(const Sound& sound, const PlayOptions& options) const {
  if (!*this) {
    return {};
  }
  const VoiceId voice = get_voice_manager()->play_sound(
      *control_block_->scene, detail::HandleAccess::get_sound_data(sound), options);
  if (!voice) {
    get_voice_manager()->get_rejected_play_log().record_name(sound.name(), last_refusal(),
                                                             get_voice_manager()->get_audio_time());
  }
  return voice;
}

Refusal Scene::last_refusal() const {
  return *this ? control_block_->scene->get_last_refusal() : Refusal::stale_scene;
}

void Scene::stop(VoiceId id, Seconds fade_out) const {
  if (Voice* voice = find_game_voice(get_voice_manager(), id);
      voice != nullptr && CallValidator{control_block_, "stop", voice}.check_range(
                              "fade_out", fade_out, valid_range::duration)) {
    get_voice_manager()->get_voice_control().stop_voice(*voice, fade_out.count(),
                                                        FinishReason::stopped);
  }
}

void Scene::pause(VoiceId id) const {
  if (Voice* voice = find_game_voice(get_voice_manager(), id)) {
    get_voice_manager()->get_voice_control().set_paused(*voice, true);
  }
}

void Scene::resume(VoiceId id) const {
  if (Voice* voice = find_game_voice(get_voice_manager(), id)) {
    get_voice_manager()->get_voice_control().set_paused(*voice, false);
  }
}

void Scene::seek(VoiceId id, Seconds time) const {
  Voice* voice = find_game_voice(get_voice_manager(), id);
  const CallValidator validator{control_block_, "seek", voice};
  if (voice != nullptr && check_seekable(validator, *voice) &&
      validator.check_finite("time", time.count())) {
    get_voice_manager()->get_voice_control().seek_voice(*voice, time);
  }
}

void Scene::set_gain(VoiceId id, float gain, Seconds fade) const {
  Voice* voice = find_game_voice(get_voice_manager(), id);
  const CallValidator validator{control_block_, "set_gain", voice};
  if (voice != nullptr && validator.check_range("gain", gain, valid_range::non_negative) &&
      validator.check_range("fade", fade, valid_range::duration)) {
    get_voice_manager()->get_voice_control().set_gain(*voice, gain, fade.count());
  }
}

void Scene::set_pitch(VoiceId id, float pitch) const {
  Voice* voice = find_game_voice(get_voice_manager(), id);
  if (voice != nullptr && CallValidator{control_block_, "set_pitch", voice}.check_range(
                              "pitch", pitch, valid_range::positive)) {
    get_voice_manager()->get_voice_control().set_pitch(*voice, pitch);
  }
}

void Scene::set_pan(VoiceId id, float pan) const {
  Voice* voice = find_game_voice(get_voice_manager(), id);
  if (voice != nullptr &&
      CallValidator{control_block_, "set_pan", voice}.check_finite("pan", pan)) {
    detail::VoiceControl::set_pan(*voice, pan);
  }
}

void Scene::set_position(VoiceId id, const glm::vec3& position) const {
  Voice* voice = find_game_voice(get_voice_manager(), id);
  if (voice != nullptr &&
      CallValidator{control_block_, "set_position", voice}.check_finite("position", position)) {
    if ((!voice->is_spatial || get_voice_manager()->get_emitters().get_game_id(voice->emitter)) &&
        get_voice_manager()->get_voice_control().is_looping(*voice)) {
      voice->get_scene()->get_content().get_cue_player().request_readmission(*voice);
    }
    get_voice_manager()->get_voice_control().set_voice_position(*voice, position);
  }
}

void Scene::set_looping(VoiceId id, bool loop) const {
  if (Voice* voice = find_game_voice(get_voice_manager(), id);
      voice != nullptr && check_seekable({control_block_, "set_looping", voice}, *voice)) {
    if (loop && !get_voice_manager()->get_voice_control().is_looping(*voice)) {
      voice->get_scene()->get_content().get_cue_player().request_readmission(*voice);
    }
    get_voice_manager()->get_voice_control().set_looping(*voice, loop);
  }
}

Seconds Scene::cursor(VoiceId id) const {
  const Voice* voice = find_game_voice(get_voice_manager(), id);
  return voice == nullptr ? Seconds{0}
                          : get_voice_manager()->get_voice_control().get_cursor(*voice);
}

VoiceState Scene::state(VoiceId id) const {
  const Voice* voice = find_game_voice(get_voice_manager(), id);
  if (voice == nullptr) {
    return VoiceState::finished;
  }
  return get_voice_manager()->get_voices().will_be_paused(*voice) ? VoiceState::paused
                                                                  : VoiceState::playing;
}

SceneSnapshot Scene::snapshot() const {
  if (!*this) {
    return {};
  }
  return make_scene_snapshot(
      capture_stack_snapshot(*get_voice_manager(), {&control_block_->scene, 1},
                             detail::save::CapturePurpose::inspect),
      get_voice_manager()->get_bus_tree(), control_block_->scene->is_suspended());
}

}  // namespace fermata
