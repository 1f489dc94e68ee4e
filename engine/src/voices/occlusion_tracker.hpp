#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/src/voices/emitter_table.hpp"

namespace fermata::detail {

/// Distributes each scene's raycast budget among its audible emitters, and slew-limits the results.
class OcclusionTracker {
 public:
  explicit OcclusionTracker(EmitterTable& emitters);

  /// Queries an emitter that was inaudible in the last update. Call before `begin_update`. Early
  /// rays use at most half of the scene's budget.
  void cast_pre_update_ray(SceneState& scene, Slot emitter, const glm::vec3& listener_position);

  void begin_update(double audio_time);
  void begin_scene(SceneState& scene);
  /// Returns the smoothed occlusion of an emitter that is audible at linear gain `level`. A newly
  /// audible emitter starts at its target value without smoothing, unless `is_real`.
  float update_emitter_occlusion(const SceneState& scene, Slot emitter,
                                 const glm::vec3& listener_position, float level, bool is_real);
  /// Uses the remaining budget for the pending queries that are due first.
  void end_scene(const SceneState& scene);

 private:
  struct PendingQuery {
    /// Negative if overdue.
    std::int64_t updates_until_due;
    bool is_first_query;
    Slot emitter;
    glm::vec3 listener_position;
  };

  void run_earliest_queries(const SceneState& scene, std::span<PendingQuery> queries,
                            std::size_t max_ray_count);
  void cast_budgeted_ray(const SceneState& scene, Slot emitter, const glm::vec3& listener_position);
  void cast_ray(const SceneState& scene, Slot emitter, const glm::vec3& listener_position,
                std::uint32_t update_number);

  EmitterTable& emitters_;
  /// Never 0 or 1, so that 0 is neither the current nor the previous update.
  std::uint32_t update_number_ = 2;
  double last_update_time_ = 0;
  float max_occlusion_step_ = 0.0F;
  std::size_t remaining_ray_count_ = 0;
  /// Reserved for previously queried emitters, so that new emitters cannot starve them.
  std::size_t reserved_ray_count_ = 0;
  std::vector<PendingQuery> pending_queries_;
};

}  // namespace fermata::detail
