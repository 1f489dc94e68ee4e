#include "engine/src/spatial/emitter_culling_index.hpp"

#include <algorithm>
#include <bit>
#include <glm/geometric.hpp>
#include <utility>

namespace fermata::detail {

namespace {

/// Whether enough bits are set that testing the whole block with SIMD is faster.
bool is_dense_mask(std::uint64_t bits) {
  return (bits & (bits - 1)) != 0 && std::popcount(bits) > 6;
}

}  // namespace

std::size_t EmitterCullingIndex::add_emitter(EmitterId id, const glm::vec3& position) {
  const std::size_t index = ids_.size();
  if (index == positions_.size()) {
    // Grows by 1/8: a vector's doubling could leave half the memory unused at high emitter counts.
    if (index == positions_.capacity()) {
      reserve((index / mask_width + index / mask_width / 8 + 1) * mask_width);
    }
    positions_.resize(index + mask_width, glm::vec3{0});
    max_ranges_.resize(index + mask_width, no_range);
    gain_distance_bounds_.resize(index + mask_width);
    near_masks_.push_back(0);
    block_max_ranges_.push_back(0);
  }
  ids_.push_back(id);
  positions_[index] = position;
  return index;
}

void EmitterCullingIndex::remove_emitter(std::size_t index) {
  const std::size_t last_index = ids_.size() - 1;
  set_id(index, ids_[last_index]);
  set_max_range(index, max_ranges_[last_index]);
  gain_distance_bounds_[index] = gain_distance_bounds_[last_index];
  set_position(index, positions_[last_index]);
  clear_range(last_index);
  ids_.pop_back();
}

void EmitterCullingIndex::set_max_range(std::size_t index, float max_range) {
  max_ranges_[index] = max_range;
  float& max_radius = block_max_ranges_[index / mask_width];
  max_radius = std::max(max_radius, max_range);
}

void EmitterCullingIndex::reserve(std::size_t count) {
  ids_.reserve(count);
  positions_.reserve(count);
  max_ranges_.reserve(count);
  gain_distance_bounds_.reserve(count);
  near_masks_.reserve(count / mask_width);
  block_max_ranges_.reserve(count / mask_width);
}

std::size_t EmitterCullingIndex::set_consecutive_positions(std::size_t index,
                                                           std::span<const EmitterId> ids,
                                                           std::span<const glm::vec3> positions) {
  const std::size_t max_count = std::min(ids.size(), ids_.size() - index);
  std::size_t updated_count = 0;
  while (updated_count < max_count) {
    if (const std::size_t current_index = index + updated_count;
        current_index % mask_width == 0 && max_count - updated_count >= mask_width) {
      const BlockArrays blocks{&ids_[current_index], &positions_[current_index],
                               &block_max_ranges_[current_index / mask_width],
                               &near_masks_[current_index / mask_width]};
      updated_count +=
          mask_width * copy_point_blocks(ids.subspan(updated_count, max_count - updated_count),
                                         &positions[updated_count], blocks, margin_,
                                         get_listener_positions());
    }
    if (updated_count == max_count || ids[updated_count] != ids_[index + updated_count] ||
        !is_finite(positions[updated_count])) {
      break;
    }
    set_position(index + updated_count, positions[updated_count]);
    ++updated_count;
  }
  return updated_count;
}

void EmitterCullingIndex::extend_range(std::size_t index, AudibleRange range) {
  set_max_range(index, std::max(max_ranges_[index], range.max_range));
  gain_distance_bounds_[index] = std::max(gain_distance_bounds_[index], range.gain_distance_bound);
  mark_near(index);
}

void EmitterCullingIndex::clear_range(std::size_t index) {
  max_ranges_[index] = no_range;
  gain_distance_bounds_[index] = 0;
}

void EmitterCullingIndex::begin_query(std::span<const ListenerTransform> listeners) {
  next_block_index_ = 0;
  double max_displacement = listeners.size() > listener_count_ ? static_cast<double>(margin_) : 0.0;
  for (std::size_t i = 0; i < listeners.size(); ++i) {
    const glm::vec3 previous_position =
        std::exchange(listener_positions_.at(i), listeners[i].get_attenuation_position());
    max_displacement = std::max(max_displacement,
                                glm::distance(glm::dvec3{previous_position},
                                              glm::dvec3{listeners[i].get_attenuation_position()}));
  }
  listener_count_ = listeners.size();
  // Two passes per margin of listener movement, because a block added during one pass is not marked
  // until the next.
  advance_retest_pass(std::min(2 * max_displacement / static_cast<double>(margin_), 2.0));
}

void EmitterCullingIndex::advance_retest_pass(double pass_count) {
  while (pass_count > 0) {
    const auto get_mask_iterator = [&](double progress) {
      return near_masks_.begin() +
             static_cast<std::ptrdiff_t>(progress * static_cast<double>(pass_block_count_));
    };
    const double start_progress = pass_progress_;
    pass_progress_ = std::min(start_progress + pass_count, 1.0);
    std::fill(get_mask_iterator(start_progress), get_mask_iterator(pass_progress_),
              ~std::uint64_t{0});
    if (pass_progress_ < 1) {
      return;
    }
    pass_count -= 1 - start_progress;
    pass_progress_ = 0;
    pass_block_count_ = near_masks_.size();
  }
}

// At high emitter counts each test is a cache miss. Collecting the indices first and testing them
// in a branchless loop lets the CPU overlap the misses.
std::span<const std::uint32_t> EmitterCullingIndex::get_next_batch(float range_scale) {
  const std::size_t block_count = near_masks_.size();
  std::size_t count = 0;
  while (count == 0 && next_block_index_ < block_count) {
    std::size_t block_index = next_block_index_;
    bool has_untested = false;
    for (; block_index < block_count && count + mask_width <= max_batch_size; ++block_index) {
      std::uint64_t bits = near_masks_[block_index];
      if (bits == 0) {
        continue;
      }
      if (is_dense_mask(bits)) {
        bits = cull_block(block_index, range_scale);
      } else {
        has_untested = true;
      }
      for (; bits != 0; bits &= bits - 1) {
        batch_[count++] = static_cast<std::uint32_t>(block_index * mask_width) +
                          static_cast<std::uint32_t>(std::countr_zero(bits));
      }
    }
    next_block_index_ = block_index;
    count = has_untested ? cull_batch(count) : count;
  }
  return std::span{batch_}.first(count);
}

std::uint64_t EmitterCullingIndex::cull_block(std::size_t block_index, float range_scale) {
  const auto compute_mask = [&](const std::vector<float>& radii, float scale, float margin) {
    const std::size_t first_index = block_index * mask_width;
    return compute_range_mask(&positions_[first_index], &radii[first_index], scale, margin,
                              get_listener_positions());
  };
  const std::uint64_t near_mask = near_masks_[block_index] = compute_mask(max_ranges_, 1, margin_);
  const bool should_cull_by_gain = near_mask != 0 && std::isfinite(range_scale);
  return should_cull_by_gain ? near_mask & compute_mask(gain_distance_bounds_, range_scale, 0)
                             : near_mask;
}

std::size_t EmitterCullingIndex::cull_batch(std::size_t count) {
  std::array<float, max_batch_size> excess_distances{};
  for (std::size_t i = 0; i < count; ++i) {
    float squared_distance = std::numeric_limits<float>::max();
    for (const glm::vec3& listener_position : get_listener_positions()) {
      const glm::vec3 offset = positions_[batch_[i]] - listener_position;
      squared_distance = std::min(squared_distance, glm::dot(offset, offset));
    }
    excess_distances[i] = std::sqrt(squared_distance) - max_ranges_[batch_[i]];
  }
  std::size_t kept_count = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint32_t index = batch_[kept_count] = batch_[i];
    kept_count += excess_distances[i] <= 0 ? 1U : 0U;
    near_masks_[index / mask_width] &=
        ~(std::uint64_t{excess_distances[i] > margin_ ? 1U : 0U} << (index % mask_width));
  }
  return kept_count;
}

}  // namespace fermata::detail
