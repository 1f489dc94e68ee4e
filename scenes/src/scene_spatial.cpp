#include <fermata/scene.hpp>
#include <utility>

#include "scenes/src/call_validator.hpp"

// The Scene members for listeners, emitters, reverb zones and the time scale.

namespace fermata {

namespace valid_range = detail::valid_range;
using detail::CallValidator;
using detail::EmitterTable;
using detail::no_slot;
using detail::Slot;
using detail::VoiceManager;

namespace {

/// Each invalid field of `requested` keeps its value from `previous`.
detail::ListenerTransform update_listener(const CallValidator& validator,
                                          const VoiceManager& voice_manager,
                                          const detail::ListenerTransform& previous,
                                          const Listener& requested) {
  Listener listener = previous.get_listener();
  if (validator.check_finite("position", requested.position)) {
    listener.position = requested.position;
  }
  if (validator.check_direction("forward", requested.forward)) {
    listener.forward = requested.forward;
  }
  if (validator.check_direction("up", requested.up)) {
    listener.up = requested.up;
  }
  if (validator.check_finite("velocity", requested.velocity)) {
    listener.velocity = requested.velocity;
  }
  if (validator.check_finite("distance_from", requested.distance_from.value_or(glm::vec3{0}))) {
    listener.distance_from = requested.distance_from;
  }
  return {listener, previous.get_right_axis(),
          voice_manager.get_spatial_settings().coordinates.handedness};
}

/// Returns null if the scene has ended or the emitter was removed.
detail::EmitterAttributes* find_emitter_attributes(VoiceManager* voice_manager, EmitterId id) {
  const Slot slot =
      voice_manager == nullptr ? no_slot : voice_manager->get_emitters().find_slot(id);
  return slot == no_slot ? nullptr : &voice_manager->get_emitters().edit_attributes(slot);
}

/// Returns null if the scene has ended or the zone was removed.
detail::SceneState* find_zone_scene(VoiceManager* voice_manager, ZoneId id) {
  return voice_manager == nullptr ? nullptr
                                  : voice_manager->get_scene_registry().find_zone_scene(id);
}

bool validate_and_set_zone(const CallValidator& validator, const VoiceManager& voice_manager,
                           detail::SceneState& scene_state, ZoneId id, Zone zone) {
  const ReverbDefinition* reverb_definition =
      scene_state.get_content().get_content_system().get_registry().reverbs.find_definition(
          zone.bank_reverb);
  zone.reverb = reverb_definition == nullptr ? zone.reverb : reverb_definition->reverb;
  const std::optional<std::string> error_message = detail::validate_zone(zone);
  const bool is_valid =
      validator.require(!error_message, "{}", error_message.value_or("")) &&
      validator.require(zone.bank_reverb.empty() || reverb_definition != nullptr,
                        "bank_reverb is unknown: no loaded bank has a reverb named \"{}\"",
                        zone.bank_reverb);
  if (is_valid) {
    scene_state.get_zones().set_zone(
        id, zone, voice_manager.get_spatial_settings().coordinates.units_per_metre);
  }
  return is_valid;
}

}  // namespace

void Scene::set_listener(const Listener& listener) const {
  if (*this) {
    detail::ListenerTransform& transform =
        control_block_->scene->get_listener_set().listeners.front();
    transform = update_listener({control_block_, "set_listener"}, *get_voice_manager(), transform,
                                listener);
  }
}

Listener Scene::listener() const {
  return *this ? control_block_->scene->get_listener_set().listeners.front().get_listener()
               : Listener{};
}

void Scene::set_listeners(std::span<const Listener> listeners) const {
  const CallValidator validator{control_block_, "set_listeners"};
  if (!validator.require(!listeners.empty() && listeners.size() <= max_listeners,
                         "listeners must have 1 to {} elements, not {}", max_listeners,
                         listeners.size())) {
    return;
  }
  detail::ListenerSet& listener_set = control_block_->scene->get_listener_set();
  for (std::size_t index = 0; index < listeners.size(); ++index) {
    const detail::ListenerTransform& previous =
        listener_set.listeners.at(index < listener_set.listener_count ? index : 0);
    listener_set.listeners.at(index) =
        update_listener({control_block_, "set_listeners", CallValidator::ListenerIndex{index}},
                        *get_voice_manager(), previous, listeners[index]);
  }
  listener_set.listener_count = listeners.size();
}

std::vector<Listener> Scene::listeners() const {
  std::vector<Listener> result;
  for (const detail::ListenerTransform& transform :
       *this ? control_block_->scene->get_listeners() : std::span<detail::ListenerTransform>{}) {
    result.push_back(transform.get_listener());
  }
  return result;
}

EmitterId Scene::add_emitter(const glm::vec3& position) const {
  const CallValidator validator{control_block_, "add_emitter"};
  if (!validator.check_finite("position", position)) {
    return {};
  }
  EmitterTable& emitters = get_voice_manager()->get_emitters();
  constexpr std::size_t max_emitter_count = EmitterTable::max_game_emitter_count;
  if (!validator.require(emitters.get_game_emitter_count() < max_emitter_count,
                         "emitter count has reached the limit of {}", max_emitter_count)) {
    return {};
  }
  return emitters.get_id(
      emitters.add_emitter(*control_block_->scene, position, EmitterTable::Owner::game));
}

void Scene::move_emitter(EmitterId id, const glm::vec3& position) const {
  VoiceManager* const voice_manager = detail::find_voice_manager(control_block_);
  if (voice_manager != nullptr && detail::is_finite(position)) {
    EmitterTable& emitters = voice_manager->get_emitters();
    if (const Slot slot = emitters.find_slot(id); slot != no_slot) {
      emitters.set_position(slot, position);
    }
  } else {
    CallValidator{control_block_, "move_emitter", id}.check_finite("position", position);
  }
}

void Scene::move_emitters(std::span<const EmitterId> ids,
                          std::span<const glm::vec3> positions) const {
  if (CallValidator{control_block_, "move_emitters"}.require(
          ids.size() == positions.size(),
          "ids and positions must have the same length, not {} and {}", ids.size(),
          positions.size()) &&
      get_voice_manager()->get_emitters().set_positions(ids, positions) > 0) {
    // All finite positions were applied. Only the first invalid one is logged.
    const auto index = static_cast<std::size_t>(
        std::ranges::find_if_not(positions, detail::is_finite) - positions.begin());
    CallValidator{control_block_, "move_emitters", ids[index]}.check_finite("positions",
                                                                            positions[index]);
  }
}

void Scene::set_velocity(EmitterId id, const glm::vec3& velocity) const {
  if (auto* attributes = find_emitter_attributes(get_voice_manager(), id);
      attributes != nullptr &&
      CallValidator{control_block_, "set_velocity", id}.check_finite("velocity", velocity)) {
    attributes->velocity = velocity;
  }
}

void Scene::set_direction(EmitterId id, const glm::vec3& direction) const {
  if (auto* attributes = find_emitter_attributes(get_voice_manager(), id);
      attributes != nullptr &&
      CallValidator{control_block_, "set_direction", id}.check_finite("direction", direction)) {
    attributes->direction = detail::normalize_or_zero(direction);
  }
}

void Scene::set_occlusion(EmitterId id, float occlusion) const {
  if (auto* attributes = find_emitter_attributes(get_voice_manager(), id);
      attributes != nullptr && CallValidator{control_block_, "set_occlusion", id}.check_range(
                                   "occlusion", occlusion, valid_range::unit_interval)) {
    attributes->occlusion = occlusion;
  }
}

void Scene::remove_emitter(EmitterId id) const {
  if (const Slot slot = *this ? get_voice_manager()->get_emitters().find_slot(id) : no_slot;
      slot != no_slot) {
    get_voice_manager()->get_voice_control().release_emitter(slot);
  }
}

void Scene::set_occlusion_query(OcclusionQuery query, int rays_per_update) const {
  if (CallValidator{control_block_, "set_occlusion_query"}.require(
          rays_per_update > 0, "rays_per_update must be 1 or more, not {}", rays_per_update)) {
    control_block_->scene->set_occlusion_query(std::move(query),
                                               static_cast<std::size_t>(rays_per_update));
  }
}

ZoneId Scene::add_zone(const Zone& zone) const {
  const ZoneId id = *this ? get_voice_manager()->get_scene_registry().allocate_zone_id() : ZoneId{};
  return id && validate_and_set_zone({control_block_, "add_zone"}, *get_voice_manager(),
                                     *control_block_->scene, id, zone)
             ? id
             : ZoneId{};
}

void Scene::set_zone(ZoneId id, const Zone& zone) const {
  if (detail::SceneState* scene_state = find_zone_scene(get_voice_manager(), id)) {
    validate_and_set_zone({control_block_, "set_zone", id}, *get_voice_manager(), *scene_state, id,
                          zone);
  }
}

void Scene::remove_zone(ZoneId id) const {
  if (detail::SceneState* scene_state = find_zone_scene(get_voice_manager(), id)) {
    scene_state->get_zones().remove_zone(id);
  }
}

void Scene::set_time_scale(float scale) const {
  if (CallValidator{control_block_, "set_time_scale"}.check_range("scale", scale,
                                                                  valid_range::positive)) {
    control_block_->scene->get_buses().set_time_scale(scale);
  }
}

float Scene::time_scale() const {
  return *this ? control_block_->scene->get_buses().get_time_scale() : 1.0F;
}

}  // namespace fermata
