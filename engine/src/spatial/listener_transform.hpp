#pragma once

#include <array>
#include <cmath>
#include <fermata/coordinates.hpp>
#include <fermata/listener.hpp>
#include <glm/mat3x3.hpp>
#include <glm/vec3.hpp>
#include <optional>
#include <span>

#include "engine/src/spatial/spatial_parameters.hpp"

namespace fermata::detail {

inline bool is_finite(const glm::vec3& vector) {
  return std::isfinite(vector.x) && std::isfinite(vector.y) && std::isfinite(vector.z);
}

/// Normalises a finite vector of any length. Returns zero for a zero vector.
glm::vec3 normalize_or_zero(const glm::vec3& vector);

/// A validated listener and its world-to-listener rotation.
class ListenerTransform {
 public:
  ListenerTransform() = default;
  /// At the origin, and unrotated.
  explicit ListenerTransform(const Coordinates& coordinates);

  /// Requires finite values and a non-zero `forward` and `up`. If those are parallel, as in a
  /// top-down view, the right axis stays as close to `previous_right` as possible.
  ListenerTransform(const Listener& listener, const glm::vec3& previous_right,
                    Handedness handedness);

  /// Whether `forward` and `up` are too close to parallel to define the right axis.
  static bool is_roll_undefined(const Listener& listener);

  /// In the game's coordinates.
  glm::vec3 get_right_axis() const {
    return {world_to_listener_[0].x, world_to_listener_[1].x, world_to_listener_[2].x};
  }

  const Listener& get_listener() const { return listener_; }
  /// Where distance is measured from.
  const glm::vec3& get_attenuation_position() const { return attenuation_position_; }
  glm::vec3 to_listener_space(const glm::vec3& point) const {
    return world_to_listener_ * (point - listener_.position);
  }

  /// The listener's send gain to each reverb instance of its scene.
  ReverbSends reverb_sends{};

 private:
  Listener listener_;
  glm::vec3 attenuation_position_{0};
  glm::mat3 world_to_listener_{1.0F};
};

/// The listeners of a scene. There is at least one.
struct ListenerSet {
  std::array<ListenerTransform, max_listeners> listeners{};
  std::size_t listener_count = 1;

  std::span<ListenerTransform> get_listeners() { return {listeners.data(), listener_count}; }
  std::span<const ListenerTransform> get_listeners() const {
    return {listeners.data(), listener_count};
  }
};

}  // namespace fermata::detail
