#include "engine/src/spatial/listener_transform.hpp"

#include <glm/geometric.hpp>
#include <glm/matrix.hpp>

namespace fermata::detail {

// Uses doubles, so that the length of a finite float vector neither overflows nor underflows.

glm::vec3 normalize_or_zero(const glm::vec3& vector) {
  return vector == glm::vec3{0} ? vector : glm::vec3{glm::normalize(glm::dvec3{vector})};
}

namespace {

/// Below this sine (0.06 degrees), rounding errors in a camera's vectors would decide the roll.
constexpr double min_sine = 1e-3;

glm::dvec3 normalize_precisely(const glm::vec3& vector) {
  return glm::normalize(glm::dvec3{vector});
}

/// The unit vector along forward x up, which points right in a right-handed world.
glm::dvec3 compute_side_axis(const Listener& listener, const glm::dvec3& previous_side) {
  const glm::dvec3 forward = normalize_precisely(listener.forward);
  if (!ListenerTransform::is_roll_undefined(listener)) {
    return glm::normalize(glm::cross(forward, normalize_precisely(listener.up)));
  }
  glm::dvec3 side = previous_side - glm::dot(previous_side, forward) * forward;
  if (glm::length(side) < min_sine) {
    // `forward` is now parallel to the previous axis, so any perpendicular vector is valid.
    side =
        glm::cross(forward, std::abs(forward.y) < 0.9 ? glm::dvec3{0, 1, 0} : glm::dvec3{0, 0, 1});
  }
  return glm::normalize(side);
}

}  // namespace

ListenerTransform::ListenerTransform(const Coordinates& coordinates)
    : ListenerTransform({.forward = coordinates.forward(), .up = coordinates.up()}, {},
                        coordinates.handedness) {}

ListenerTransform::ListenerTransform(const Listener& listener, const glm::vec3& previous_right,
                                     Handedness handedness)
    : listener_(listener),
      attenuation_position_(listener.distance_from.value_or(listener.position)) {
  const double sign = handedness == Handedness::right ? 1.0 : -1.0;
  const glm::dvec3 forward = normalize_precisely(listener.forward);
  const glm::dvec3 side = compute_side_axis(listener, sign * glm::dvec3{previous_right});
  world_to_listener_ = glm::transpose(glm::dmat3{sign * side, glm::cross(side, forward), -forward});
}

bool ListenerTransform::is_roll_undefined(const Listener& listener) {
  return glm::length(glm::cross(normalize_precisely(listener.forward),
                                normalize_precisely(listener.up))) < min_sine;
}

}  // namespace fermata::detail
