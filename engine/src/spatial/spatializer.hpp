#pragma once

#include <fermata/acoustics.hpp>
#include <fermata/occlusion.hpp>
#include <span>

#include "engine/src/spatial/listener_transform.hpp"

// Distance, cone, Doppler and occlusion, computed once for both prioritisation and mixing.

namespace fermata::detail {

/// The engine-wide 3D settings.
struct SpatialSettings {
  Coordinates coordinates{};
  Doppler doppler{};
  OcclusionEffect occlusion{};
};

/// A 3D voice's current position, motion and range.
struct SpatialInput {
  const Acoustics& acoustics;
  glm::vec3 position{0};
  glm::vec3 velocity{0};
  /// A unit vector, or zero.
  glm::vec3 direction{0};
  float min_distance = 1.0F;
  float max_distance = 100.0F;
};

/// A voice's spatialisation for the listener at which it is loudest.
struct SpatialResult {
  SpatialParameters parameters{};
  /// In metres.
  float distance = 0.0F;
  /// The factors of `parameters.attenuation`.
  float distance_gain = 1.0F;
  float cone_gain = 1.0F;
  float occlusion_gain = 1.0F;
  std::uint8_t listener_index = 0;
};

float compute_distance_gain(const SpatialInput& input, float distance_metres);

/// The result excludes the voice's reverb send gain, the bus's low-pass filter and occlusion.
SpatialResult spatialize_voice(const SpatialInput& input,
                               std::span<const ListenerTransform> listeners,
                               const SpatialSettings& settings);
SpatialResult pan_non_spatial_voice(float pan, std::span<const ListenerTransform> listeners);

/// `occlusion` is from 0 to 1.
void apply_occlusion(SpatialResult& result, float occlusion, const SpatialSettings& settings);

}  // namespace fermata::detail
