#include "engine/src/voices/voice_spatializer.hpp"

#include <algorithm>

namespace fermata::detail {

SpatialResult VoiceSpatializer::compute_spatial_result(const Voice& voice) const {
  const std::span<const ListenerTransform> listeners = voice.get_scene()->get_listeners();
  if (!voice.is_spatial) {
    return pan_non_spatial_voice(voice.pan, listeners);
  }
  const EmitterAttributes& attributes = emitters_.get_attributes(voice.emitter);
  return spatialize_voice(
      {voice.get_acoustics(), emitters_.get_position(voice.emitter), attributes.velocity,
       attributes.direction, voice.min_distance, voice.max_distance},
      listeners, settings_);
}

float VoiceSpatializer::compute_attenuation(const Voice& voice) const {
  return apply_known_occlusion(compute_spatial_result(voice), voice.get_acoustics(), voice.emitter);
}

float VoiceSpatializer::compute_attenuation(const SceneState& scene,
                                            const PlayOptions& options) const {
  const Slot emitter = emitters_.find_slot(options.emitter);
  const std::optional<glm::vec3> position =
      emitter == no_slot ? options.position : emitters_.get_position(emitter);
  if (!position) {
    return 1.0F;
  }
  const glm::vec3 direction = emitter == no_slot ? normalize_or_zero(options.direction)
                                                 : emitters_.get_attributes(emitter).direction;
  return apply_known_occlusion(spatialize_voice({.acoustics = options.acoustics,
                                                 .position = *position,
                                                 .direction = direction,
                                                 .min_distance = options.min_distance,
                                                 .max_distance = options.max_distance},
                                                scene.get_listeners(), settings_),
                               options.acoustics, emitter);
}

float VoiceSpatializer::apply_known_occlusion(SpatialResult spatial_result,
                                              const Acoustics& acoustics, Slot emitter) const {
  if (emitter != no_slot && !acoustics.fixed_to_listener) {
    const EmitterAttributes& attributes = emitters_.get_attributes(emitter);
    apply_occlusion(
        spatial_result,
        acoustics.occlusion * std::max(attributes.occlusion, attributes.raycast_occlusion),
        settings_);
  }
  return spatial_result.parameters.attenuation;
}

}  // namespace fermata::detail
