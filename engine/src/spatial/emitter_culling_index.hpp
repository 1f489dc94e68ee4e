#pragma once

#include <array>
#include <cstdint>
#include <fermata/ids.hpp>
#include <limits>
#include <span>
#include <vector>

#include "engine/src/spatial/listener_transform.hpp"
#include "engine/src/spatial/range_kernel.hpp"

namespace fermata::detail {

/// The emitters of one scene as a structure of arrays, with range culling against the listeners.
///
/// Each emitter has one bit, which is clear if it was more than `margin_` out of range when last
/// tested. An emitter is retested when it moves, and all are retested incrementally as the
/// listeners move by `margin_`. Static emitters therefore cost almost nothing for any mix of
/// ranges, and moving emitters need no spatial grid update.
class EmitterCullingIndex {
 public:
  /// Bounds for all voices of an emitter, in game units.
  struct AudibleRange {
    /// The distance from which they are silent.
    float max_range = 0.0F;
    /// An upper bound on each voice's gain times its distance.
    float gain_distance_bound = 0.0F;
  };

  static constexpr std::size_t max_batch_size = 2 * mask_width;

  explicit EmitterCullingIndex(float units_per_metre = 1.0F) : margin_(16 * units_per_metre) {}

  /// Appends an emitter and returns its index.
  std::size_t add_emitter(EmitterId id, const glm::vec3& position);
  /// Moves the last emitter to `index`.
  void remove_emitter(std::size_t index);
  void set_id(std::size_t index, EmitterId id) { ids_[index] = id; }
  void reserve(std::size_t count);

  std::span<const EmitterId> get_ids() const { return ids_; }
  const glm::vec3& get_position(std::size_t index) const { return positions_[index]; }

  void set_position(std::size_t index, const glm::vec3& position) {
    positions_[index] = position;
    mark_near(index);
  }
  /// Sets positions from `index` on, while `ids` match the stored ids and `positions` are finite.
  /// Returns the number of emitters updated.
  std::size_t set_consecutive_positions(std::size_t index, std::span<const EmitterId> ids,
                                        std::span<const glm::vec3> positions);

  void extend_range(std::size_t index, AudibleRange range);
  /// For an emitter that has no voices.
  void clear_range(std::size_t index);

  /// Starts a query for the emitters that may be in range of one of `listeners`.
  void begin_query(std::span<const ListenerTransform> listeners);
  /// Returns the next emitter indices, valid until the next call, or an empty span at the end. May
  /// omit emitters further away than `gain_distance_bound * range_scale`.
  std::span<const std::uint32_t> get_next_batch(float range_scale);

 private:
  static constexpr float no_range = -std::numeric_limits<float>::infinity();

  void mark_near(std::size_t index) {
    near_masks_[index / mask_width] |= std::uint64_t{1} << (index % mask_width);
  }
  void set_max_range(std::size_t index, float max_range);
  /// Clears the bits of the block's distant emitters, and returns the mask of those to visit.
  std::uint64_t cull_block(std::size_t block_index, float range_scale);
  /// As `cull_block`, for the first `count` indices of `batch_`. Returns the number kept.
  std::size_t cull_batch(std::size_t count);
  void advance_retest_pass(double pass_count);
  std::span<const glm::vec3> get_listener_positions() const {
    return {listener_positions_.data(), listener_count_};
  }

  std::vector<EmitterId> ids_;
  // Padded to whole blocks.
  std::vector<glm::vec3> positions_;
  std::vector<float> max_ranges_;
  std::vector<float> gain_distance_bounds_;
  std::vector<std::uint64_t> near_masks_;
  /// An upper bound on the ranges in each block.
  std::vector<float> block_max_ranges_;

  float margin_;
  /// As of the last `begin_query`.
  std::array<glm::vec3, max_listeners> listener_positions_{};
  std::size_t listener_count_ = 1;
  /// Progress of the retest pass, from 0 to 1, over the blocks that existed at its start.
  double pass_progress_ = 0;
  std::size_t pass_block_count_ = 0;

  std::size_t next_block_index_ = 0;
  std::array<std::uint32_t, max_batch_size> batch_{};
};

}  // namespace fermata::detail
