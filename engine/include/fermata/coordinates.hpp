#pragma once

#include <cstdint>
#include <glm/vec3.hpp>

namespace fermata {

/// With x right and y up, z points at the viewer if right-handed, and away if left-handed.
enum class Handedness : std::uint8_t { right, left };
/// The world's vertical axis.
enum class UpAxis : std::uint8_t { y, z };

/// The game's coordinate system. Positions, velocities and zone sizes are in its units.
/// Every other distance, such as `max_distance`, is always in metres.
struct Coordinates {
  Handedness handedness = Handedness::right;
  UpAxis up_axis = UpAxis::y;
  /// 100 for a world in centimetres. From 1e-6 to 1e6.
  float units_per_metre = 1.0F;

  /// The up vector of an unrotated listener.
  glm::vec3 up() const { return up_axis == UpAxis::y ? glm::vec3{0, 1, 0} : glm::vec3{0, 0, 1}; }

  /// The forward vector of an unrotated listener. With y up: -z if right-handed, +z if left-handed.
  /// With z up: +y and +x.
  glm::vec3 forward() const {
    const bool is_right_handed = handedness == Handedness::right;
    if (up_axis == UpAxis::y) {
      return {0, 0, is_right_handed ? -1 : 1};
    }
    return is_right_handed ? glm::vec3{0, 1, 0} : glm::vec3{1, 0, 0};
  }
};

}  // namespace fermata
