#pragma once

#include <fermata/coordinates.hpp>
#include <fermata/listener.hpp>
#include <glm/gtc/quaternion.hpp>
#include <glm/mat4x4.hpp>
#include <glm/matrix.hpp>

// These are inline because a game's GLM settings can change the layout of these types.

namespace fermata {

/// The listener at a camera, from a world-to-view matrix such as `glm::lookAtRH` gives, or
/// `glm::lookAtLH` in a left-handed world.
inline Listener listener_from_view(const glm::mat4& view, const Coordinates& coordinates = {}) {
  const glm::mat4 view_to_world = glm::inverse(view);
  const float forward_sign = coordinates.handedness == Handedness::right ? -1.0F : 1.0F;
  return {glm::vec3{view_to_world[3]}, forward_sign * glm::vec3{view_to_world[2]},
          glm::vec3{view_to_world[1]}};
}

/// The listener at an entity. `rotation` is applied to `Coordinates::forward` and `up`.
inline Listener listener_from_rotation(const glm::vec3& position, const glm::quat& rotation,
                                       const Coordinates& coordinates = {}) {
  const glm::quat unit_rotation = glm::normalize(rotation);
  return {position, unit_rotation * coordinates.forward(), unit_rotation * coordinates.up()};
}

}  // namespace fermata
