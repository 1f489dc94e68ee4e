#pragma once

#include <fermata/ids.hpp>
#include <functional>
#include <glm/vec3.hpp>

namespace fermata {

/// The attenuation at an occlusion of 1. In decibels, it is proportional to the occlusion.
struct OcclusionEffect {
  /// From 0.001 to 1.
  float gain = 0.3F;
  /// The high-frequency gain, from 0.001 to 1.
  float low_pass = 0.1F;
};

/// The segment from a sound to the listener at which it is loudest, in the game's coordinates.
struct OcclusionRay {
  glm::vec3 sound{0, 0, 0};
  glm::vec3 listener{0, 0, 0};
  /// Lets the game exclude the entity's own collider. Null for a sound at a fixed position.
  EmitterId emitter{};
};

/// Returns a ray's occlusion, from 0 (clear) to 1. It is called on the game thread, inside
/// `Engine::update`, and must not throw or call the engine.
using OcclusionQuery = std::function<float(const OcclusionRay& ray)>;

}  // namespace fermata
