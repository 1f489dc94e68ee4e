#pragma once

#include <array>
#include <cstddef>
#include <glm/vec2.hpp>
#include <glm/vec3.hpp>
#include <span>
#include <vector>

// The level geometry and simulation, independent of audio and graphics.
namespace game {

struct Box {
  glm::vec3 centre{0};
  glm::vec3 half_size{1};
};

inline constexpr Box cave{{-12, 2, -24}, {6, 2, 10}};
inline constexpr Box wall{{-10, 2, 4}, {4, 2, 0.4F}};
inline constexpr Box road{{0, 0, -6}, {120, 0.02F, 2.5F}};
inline constexpr glm::vec3 chimes_position{-10, 1.8F, 1};
inline constexpr glm::vec3 brook_position{-12, 0.3F, -30};
inline constexpr glm::vec3 nest_position{4.5F, 4, -20};
inline constexpr std::size_t swarm_size = 2000;
inline constexpr auto torch_positions = std::to_array<glm::vec3>({{-2.5F, 1.7F, 10},
                                                                  {2.5F, 1.7F, 10},
                                                                  {-2.5F, 1.7F, 4},
                                                                  {2.5F, 1.7F, 4},
                                                                  {-2.5F, 1.7F, -2},
                                                                  {2.5F, 1.7F, -2},
                                                                  {-7.5F, 1.7F, 6},
                                                                  {-15.5F, 1.7F, -11.5F},
                                                                  {-8.5F, 1.7F, -11.5F},
                                                                  {-16.5F, 1.7F, -22}});
/// The player stays within this many metres of the origin on the x and z axes.
inline constexpr float level_half_extent = 44;

/// Returns the boxes that block movement, light and sound.
std::span<const Box> get_colliders();
bool is_segment_blocked(const glm::vec3& from, const glm::vec3& to);

struct Controls {
  /// x is right and y is forward, each from -1 to 1.
  glm::vec2 move_input{0};
  /// Radians to the right and up.
  glm::vec2 look_delta{0};
  bool is_running = false;
};

/// All mutable game state. It is a value type, so a copy serves as a saved game.
struct World {
  World();

  void advance(const Controls& controls, float delta_seconds);

  glm::vec3 get_forward() const;
  glm::vec3 get_truck_position() const;
  static constexpr glm::vec3 truck_velocity{22, 0, 0};
  /// Returns 0 far from the swarm or with no line of sight to it, rising to 1 inside it.
  float compute_danger() const;

  double time = 0;
  glm::vec3 eye_position{0, 1.7F, 16};
  glm::vec3 velocity{0};
  /// Radians to the right of -z, and up.
  glm::vec2 yaw_pitch{0};
  /// Metres walked since the last footstep, and whether the last `advance` produced one.
  float distance_since_footstep = 0;
  bool has_stepped = false;
  std::vector<glm::vec3> wasp_positions;
};

}  // namespace game
