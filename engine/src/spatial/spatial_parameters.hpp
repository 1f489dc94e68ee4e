#pragma once

#include <array>
#include <cstddef>
#include <glm/vec3.hpp>

namespace fermata::detail {

/// In listener space: +x right, +y up, -z forward.
inline constexpr glm::vec3 listener_forward{0, 0, -1};

/// Counts the reverbs that contain a listener and those whose tails are still decaying.
inline constexpr std::size_t max_reverbs_per_scene = 4;
/// The send gain to each reverb instance of a scene.
using ReverbSends = std::array<float, max_reverbs_per_scene>;

/// The mixer's spatial input for one voice in any tier, from the listeners, its position and its
/// bus.
struct SpatialParameters {
  float attenuation = 1.0F;
  /// A unit vector.
  glm::vec3 direction = listener_forward;
  /// 1 is a point source in `direction`, and 0 is omnidirectional.
  float directional_fraction = 1.0F;
  float pan = 0.0F;
  float gain_hf = 1.0F;
  /// Multiplies the pitch.
  float doppler_ratio = 1.0F;
  ReverbSends reverb_sends{};

  friend bool operator==(const SpatialParameters&, const SpatialParameters&) = default;
};

}  // namespace fermata::detail
