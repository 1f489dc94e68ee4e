#include "world.hpp"

#include <algorithm>
#include <cmath>
#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <glm/vector_relational.hpp>
#include <numbers>

namespace game {
namespace {

constexpr auto level_colliders = std::to_array<Box>({wall,
                                                     // The cave's sides, back, roof and mouth.
                                                     {{-19.5F, 2.5F, -24}, {1.5F, 2.5F, 11}},
                                                     {{-4.5F, 2.5F, -24}, {1.5F, 2.5F, 11}},
                                                     {{-12, 2.5F, -35}, {7, 2.5F, 1}},
                                                     {{-12, 5, -24.25F}, {8, 1, 11.5F}},
                                                     {{-16.5F, 2.2F, -13.5F}, {2.5F, 2.2F, 1}},
                                                     {{-7.5F, 2.2F, -13.5F}, {2.5F, 2.2F, 1}}});

bool is_position_walkable(const glm::vec3& eye_position) {
  constexpr glm::vec3 player_half_size{0.4F, 0, 0.4F};
  return std::max(std::abs(eye_position.x), std::abs(eye_position.z)) < level_half_extent &&
         std::ranges::none_of(
             level_colliders,
             [&](const Box& box) {
               return glm::all(glm::lessThan(glm::abs(eye_position - box.centre),
                                             box.half_size + player_half_size));
             });
}

bool intersects_segment(const Box& box, const glm::vec3& from, const glm::vec3& to) {
  float entry_fraction = 0;
  float exit_fraction = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const float start = from[axis] - box.centre[axis];
    const float delta = to[axis] - from[axis];
    const float half_extent = std::copysign(box.half_size[axis], delta);
    if (delta != 0) {
      entry_fraction = std::max(entry_fraction, (-half_extent - start) / delta);
      exit_fraction = std::min(exit_fraction, (half_extent - start) / delta);
    } else if (std::abs(start) > box.half_size[axis]) {
      return false;
    }
  }
  return entry_fraction < exit_fraction;
}

/// Each wasp circles the nest on its own tilted orbit.
glm::vec3 compute_wasp_position(std::size_t index, double time) {
  // The fractional parts of an irrational number's multiples are evenly distributed in [0, 1).
  const auto compute_low_discrepancy_value = [index](double multiplier) {
    const double multiple = static_cast<double>(index) * multiplier;
    return multiple - std::floor(multiple);
  };
  constexpr double two_pi = 2 * std::numbers::pi;
  const double radius = 0.8 + 6 * compute_low_discrepancy_value(std::numbers::phi);
  const double angle = two_pi * compute_low_discrepancy_value(std::numbers::sqrt2) +
                       time * (1 + 2 * compute_low_discrepancy_value(std::numbers::e)) / radius;
  const double height = 3.4 * compute_low_discrepancy_value(std::numbers::sqrt3) *
                        std::sqrt(1 - radius * radius / 50) *
                        std::sin(angle + two_pi * compute_low_discrepancy_value(std::numbers::ln2));
  return nest_position + glm::vec3{radius * std::cos(angle), height, radius * std::sin(angle)};
}

}  // namespace

std::span<const Box> get_colliders() { return level_colliders; }

bool is_segment_blocked(const glm::vec3& from, const glm::vec3& to) {
  return std::ranges::any_of(level_colliders,
                             [&](const Box& box) { return intersects_segment(box, from, to); });
}

World::World() : wasp_positions(swarm_size) { advance({}, 0); }

void World::advance(const Controls& controls, float delta_seconds) {
  time += static_cast<double>(delta_seconds);
  yaw_pitch = {yaw_pitch.x + controls.look_delta.x,
               std::clamp(yaw_pitch.y + controls.look_delta.y, -1.4F, 1.4F)};

  const glm::vec3 right{std::cos(yaw_pitch.x), 0, std::sin(yaw_pitch.x)};
  const glm::vec3 ground_forward{right.z, 0, -right.x};
  const glm::vec2 move_direction =
      controls.move_input / std::max(glm::length(controls.move_input), 1.0F);
  velocity = (controls.is_running ? 7.0F : 3.5F) *
             (move_direction.x * right + move_direction.y * ground_forward);
  // Resolves collisions per axis, so that the player slides along walls.
  for (const int axis : {0, 2}) {
    glm::vec3 next_position = eye_position;
    next_position[axis] += velocity[axis] * delta_seconds;
    if (is_position_walkable(next_position)) {
      eye_position = next_position;
    } else {
      velocity[axis] = 0;
    }
  }
  distance_since_footstep += glm::length(velocity) * delta_seconds;
  has_stepped = distance_since_footstep > (controls.is_running ? 2.2F : 1.6F);
  distance_since_footstep = has_stepped ? 0 : distance_since_footstep;

  for (std::size_t index = 0; index < wasp_positions.size(); ++index) {
    wasp_positions[index] = compute_wasp_position(index, time);
  }
}

glm::vec3 World::get_forward() const {
  return {std::sin(yaw_pitch.x) * std::cos(yaw_pitch.y), std::sin(yaw_pitch.y),
          -std::cos(yaw_pitch.x) * std::cos(yaw_pitch.y)};
}

glm::vec3 World::get_truck_position() const {
  const auto distance_along_road = static_cast<float>(std::fmod(
      time * static_cast<double>(truck_velocity.x), 2 * static_cast<double>(road.half_size.x)));
  return road.centre + glm::vec3{distance_along_road - road.half_size.x, 1, 0};
}

float World::compute_danger() const {
  return is_segment_blocked(nest_position, eye_position)
             ? 0
             : std::clamp((30 - glm::distance(eye_position, nest_position)) / 24, 0.0F, 1.0F);
}

}  // namespace game
