#pragma once

#include <cstddef>
#include <glm/vec3.hpp>
#include <optional>

namespace fermata {

/// The maximum number of listeners per scene, for split screen.
inline constexpr std::size_t max_listeners = 4;

/// A listener's pose, in the engine's `Coordinates`. The defaults are for a right-handed world with
/// y up; in any other, set both `forward` and `up`.
struct Listener {
  glm::vec3 position{0, 0, 0};
  /// The facing direction. Any non-zero length.
  glm::vec3 forward{0, 0, -1};
  /// The up direction. Any non-zero length. While it is parallel to `forward`, as in a top-down
  /// view, the listener keeps its previous right axis.
  glm::vec3 up{0, 1, 0};
  /// Units per second. It is never derived from `position`.
  glm::vec3 velocity{0, 0, 0};
  /// For a third-person game: the character's position. Distance, cones, Doppler, occlusion and
  /// zones are measured from here, while panning follows the camera at `position`.
  std::optional<glm::vec3> distance_from{};

  friend bool operator==(const Listener&, const Listener&) = default;
};

}  // namespace fermata
