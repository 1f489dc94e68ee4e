#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "engine/src/voices/occlusion_tracker.hpp"
#include "engine/src/voices/tier_assignment.hpp"
#include "engine/src/voices/voice_spatializer.hpp"
#include "engine/src/voices/voice_table.hpp"

namespace fermata::detail {

/// A delayed voice competes for a source this long before its start time, which covers a slow
/// frame.
inline constexpr double slot_lookahead_seconds = 0.1;

/// Finds the audible voices and selects those that become real.
class VoicePrioritizer {
 public:
  /// The element that `VoiceCandidate::index` refers to.
  struct SpatializedCandidate {
    /// Constructs `spatial_result` in place, since copying it immediately causes a store-forwarding
    /// stall.
    SpatializedCandidate(Voice& candidate_voice, const VoiceSpatializer& spatializer)
        : voice(&candidate_voice),
          spatial_result(spatializer.compute_spatial_result(candidate_voice)) {}

    Voice* voice;
    SpatialResult spatial_result;
  };

  VoicePrioritizer(VoiceTable& voices, EmitterTable& emitters, const BusTree& buses,
                   const VoiceSpatializer& spatializer);

  /// Returns the voices that are real at `audio_time`, with their tiers; valid until a voice
  /// finishes. `real_voice_ids` is the previous selection, in which null and stale ids are ignored.
  std::span<const VoiceCandidate> select_real_voices(SceneSpan scenes,
                                                     std::span<const VoiceId> real_voice_ids,
                                                     const VoiceLimits& limits, double audio_time);
  std::span<const SpatializedCandidate> get_spatialized_candidates() const {
    return spatialized_candidates_;
  }
  /// Returns the voices culled by the last `select_real_voices` whose `at_cap` is not `go_virtual`.
  std::span<const VoiceId> get_dropped_voices() const { return dropped_voices_; }

  /// Whether fewer than `source_count` voices will need a source at the next update.
  bool has_free_source(SceneSpan scenes, std::size_t source_count, double audio_time);

  /// Queries the occlusion of `voice` before the next `select_real_voices`, if the raycast budget
  /// allows.
  void update_occlusion(const Voice& voice);

 private:
  void collect_scene_candidates(SceneState& scene, std::span<const VoiceId> real_voice_ids);
  void evaluate_emitter_batch(SceneState& scene, std::span<const std::uint32_t> indices,
                              bool skip_real_voices);
  void evaluate_voice(Voice& voice, SceneState& scene);
  /// Moves the real candidates to the front, updates `cull_threshold_`, and returns their count.
  std::size_t assign_candidate_tiers();
  /// Removes the candidates collected so far that can no longer be selected.
  void prune_candidates();
  /// The value for `VoiceCandidate::limited_cue_number`.
  std::uint32_t find_limited_cue(const Voice& voice, double bus_time);
  void apply_cue_limits();
  void apply_bus_limits();
  void cull_candidates_from(std::size_t first_index);

  VoiceTable& voices_;
  EmitterTable& emitters_;
  const BusTree& buses_;
  const VoiceSpatializer& spatializer_;
  OcclusionTracker occlusion_tracker_;
  std::vector<VoiceCandidate> candidates_;
  std::vector<SpatializedCandidate> spatialized_candidates_;
  std::vector<SpatializedCandidate> compaction_buffer_;
  std::vector<VoiceId> dropped_voices_;

  // State of the current `select_real_voices` call.
  VoiceLimits limits_;
  double audio_time_ = 0;
  std::uint32_t scene_index_ = 0;
  std::size_t scene_candidate_count_ = 0;
  /// The candidate count after the last `prune_candidates`; initially the maximum real voice count.
  std::size_t pruned_size_ = 0;
  float cull_threshold_ = 0.0F;
  /// Multiplies an emitter's `gain_distance_bound` to give its culling distance.
  float range_scale_ = 0.0F;
  float max_bus_gain_ = 0.0F;
};

}  // namespace fermata::detail
