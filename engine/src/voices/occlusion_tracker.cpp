#include "engine/src/voices/occlusion_tracker.hpp"

#include <algorithm>
#include <utility>

namespace fermata::detail {

namespace {

/// The time for occlusion to change from 0 to 1.
constexpr double occlusion_slew_seconds = 0.2;
/// Caps the elapsed time per update, so that a long frame does not cause a jump.
constexpr double max_slew_step_seconds = 0.05;

}  // namespace

OcclusionTracker::OcclusionTracker(EmitterTable& emitters) : emitters_(emitters) {
  pending_queries_.reserve(1024);
}

void OcclusionTracker::cast_pre_update_ray(SceneState& scene, Slot emitter,
                                           const glm::vec3& listener_position) {
  const EmitterAttributes& attributes = emitters_.get_attributes(emitter);
  if (attributes.last_audible_update != update_number_ &&
      attributes.last_query_update != update_number_ + 1 &&
      2 * scene.get_raycaster().pre_update_ray_count < scene.get_raycaster().rays_per_update) {
    ++scene.get_raycaster().pre_update_ray_count;
    cast_ray(scene, emitter, listener_position, update_number_ + 1);
  }
}

void OcclusionTracker::begin_update(double audio_time) {
  update_number_ = std::max(update_number_ + 1, 2U);
  const double elapsed = audio_time - std::exchange(last_update_time_, audio_time);
  max_occlusion_step_ =
      static_cast<float>(std::clamp(elapsed, 0.0, max_slew_step_seconds) / occlusion_slew_seconds);
}

void OcclusionTracker::begin_scene(SceneState& scene) {
  remaining_ray_count_ = scene.get_raycaster().rays_per_update -
                         std::min(std::exchange(scene.get_raycaster().pre_update_ray_count, 0),
                                  scene.get_raycaster().rays_per_update);
  // Averages a quarter of the budget, even if the budget is less than 4 rays.
  reserved_ray_count_ = (remaining_ray_count_ + update_number_ % 4) / 4;
  pending_queries_.clear();
}

float OcclusionTracker::update_emitter_occlusion(const SceneState& scene, Slot emitter,
                                                 const glm::vec3& listener_position, float level,
                                                 bool is_real) {
  EmitterAttributes& attributes = emitters_.edit_attributes(emitter);
  const std::uint32_t last_audible_update =
      std::exchange(attributes.last_audible_update, update_number_);
  if (last_audible_update == update_number_) {
    return attributes.smoothed_occlusion;
  }
  const bool is_newly_audible = last_audible_update + 1 != update_number_;
  const bool has_pre_update_ray = attributes.last_query_update == update_number_;
  if (!scene.get_raycaster().query) {
    attributes.raycast_occlusion = 0;
  } else if (is_newly_audible && !has_pre_update_ray &&
             remaining_ray_count_ > reserved_ray_count_) {
    // Queries immediately, so that an occluded sound is filtered from its first sample.
    cast_budgeted_ray(scene, emitter, listener_position);
  } else if (!has_pre_update_ray) {
    // Below -34 dB, the query is deferred by up to 240 updates, so that many distant emitters do
    // not delay a nearby one.
    const auto query_interval_updates =
        static_cast<std::int64_t>(std::clamp(1 / level - 50, 0.0F, 240.0F));
    pending_queries_.push_back(
        {query_interval_updates - (update_number_ - attributes.last_query_update),
         attributes.last_query_update == 0, emitter, listener_position});
  }
  const float target = std::max(attributes.occlusion, attributes.raycast_occlusion);
  float& smoothed_occlusion = attributes.smoothed_occlusion;
  return smoothed_occlusion = is_newly_audible && !is_real
                                  ? target
                                  : std::clamp(target, smoothed_occlusion - max_occlusion_step_,
                                               smoothed_occlusion + max_occlusion_step_);
}

void OcclusionTracker::end_scene(const SceneState& scene) {
  const std::span<PendingQuery> repeat_queries = std::ranges::partition(
      pending_queries_, [](const PendingQuery& query) { return query.is_first_query; });
  const std::span<PendingQuery> first_queries =
      std::span{pending_queries_}.first(pending_queries_.size() - repeat_queries.size());
  run_earliest_queries(scene, first_queries,
                       remaining_ray_count_ - std::min(reserved_ray_count_, repeat_queries.size()));
  run_earliest_queries(scene, repeat_queries, remaining_ray_count_);
}

void OcclusionTracker::run_earliest_queries(const SceneState& scene,
                                            std::span<PendingQuery> queries,
                                            std::size_t max_ray_count) {
  const std::span<PendingQuery> selected_queries =
      queries.first(std::min(max_ray_count, queries.size()));
  std::ranges::nth_element(
      queries, queries.begin() + std::ssize(selected_queries), {},
      [](const PendingQuery& query) { return std::pair{query.updates_until_due, query.emitter}; });
  // Makes the call order independent of the standard library, since the game's callback may be
  // stateful.
  std::ranges::sort(selected_queries, {}, &PendingQuery::emitter);
  for (const PendingQuery& query : selected_queries) {
    cast_budgeted_ray(scene, query.emitter, query.listener_position);
  }
}

void OcclusionTracker::cast_budgeted_ray(const SceneState& scene, Slot emitter,
                                         const glm::vec3& listener_position) {
  --remaining_ray_count_;
  cast_ray(scene, emitter, listener_position, update_number_);
}

void OcclusionTracker::cast_ray(const SceneState& scene, Slot emitter,
                                const glm::vec3& listener_position, std::uint32_t update_number) {
  const float query_result = scene.get_raycaster().query(
      {emitters_.get_position(emitter), listener_position, emitters_.get_game_id(emitter)});
  EmitterAttributes& attributes = emitters_.edit_attributes(emitter);
  attributes.last_query_update = update_number;
  attributes.raycast_occlusion = std::isnan(query_result) ? attributes.raycast_occlusion
                                                          : std::clamp(query_result, 0.0F, 1.0F);
}

}  // namespace fermata::detail
