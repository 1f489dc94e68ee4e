#pragma once

#include <cstddef>
#include <cstdint>
#include <fermata/ids.hpp>
#include <glm/vec3.hpp>
#include <span>

namespace fermata::detail {

/// The number of points in a block, which has one mask bit for each.
inline constexpr std::size_t mask_width = 64;

/// Pointers into parallel arrays, at the start of a block.
struct BlockArrays {
  const EmitterId* ids = nullptr;
  glm::vec3* points = nullptr;
  const float* max_radii = nullptr;
  std::uint64_t* masks = nullptr;
};

// These functions dispatch to the widest SIMD instruction set that the CPU supports.

/// Returns the mask of the `mask_width` points that are within `radii[i] * scale + margin` of any
/// of `centres`.
std::uint64_t compute_range_mask(const glm::vec3* points, const float* radii, float scale,
                                 float margin, std::span<const glm::vec3> centres);

/// Copies whole blocks of `points` to `destination` while `ids` match and the points are finite.
/// Sets each block's mask to the points within its `max_radii` entry plus `margin` of any of
/// `centres`. Returns the number of blocks copied.
std::size_t copy_point_blocks(std::span<const EmitterId> ids, const glm::vec3* points,
                              const BlockArrays& destination, float margin,
                              std::span<const glm::vec3> centres);

}  // namespace fermata::detail
