#include "engine/src/spatial/range_kernel.hpp"

#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "engine/src/base/prefetch.hpp"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/src/spatial/range_kernel.cpp"
#include <hwy/foreach_target.h>
// This has to follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fermata::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::CappedTag<float, 16>;
static_assert(sizeof(glm::vec3) == 3 * sizeof(float));
static_assert(sizeof(EmitterId) == sizeof(std::uint64_t));

HWY_INLINE hn::Vec<FloatTag> compute_squared_distances(const glm::vec3* points,
                                                       const glm::vec3& centre) {
  const FloatTag d;
  auto x = hn::Zero(d);
  auto y = x;
  auto z = x;
  hn::LoadInterleaved3(d, reinterpret_cast<const float*>(points), x, y, z);
  x = hn::Sub(x, hn::Set(d, centre.x));
  y = hn::Sub(y, hn::Set(d, centre.y));
  z = hn::Sub(z, hn::Set(d, centre.z));
  return hn::MulAdd(x, x, hn::MulAdd(y, y, hn::Mul(z, z)));
}

HWY_INLINE std::uint64_t mask_to_bits(hn::Mask<FloatTag> mask) {
  std::array<std::uint8_t, 8> bits{};
  hn::StoreMaskBits(FloatTag{}, mask, bits.data());
  return std::uint64_t{bits[0]} | std::uint64_t{bits[1]} << 8U;
}

std::uint64_t compute_range_mask_simd(const glm::vec3* points, const float* radii, float scale,
                                      float margin, std::span<const glm::vec3> centres) {
  const FloatTag d;
  std::uint64_t mask = 0;
  for (const glm::vec3& centre : centres) {
    for (std::size_t i = 0; i < mask_width; i += hn::Lanes(d)) {
      const auto radius =
          hn::MulAdd(hn::LoadU(d, radii + i), hn::Set(d, scale), hn::Set(d, margin));
      const auto squared_distance = compute_squared_distances(points + i, centre);
      mask |= mask_to_bits(hn::Le(squared_distance, hn::Mul(radius, hn::Abs(radius)))) << i;
    }
  }
  return mask;
}

std::size_t copy_point_blocks_simd(std::span<const EmitterId> ids, const glm::vec3* points,
                                   const BlockArrays& destination, float margin,
                                   std::span<const glm::vec3> centres) {
  const FloatTag d;
  const auto max_finite = hn::Set(d, std::numeric_limits<float>::max());
  std::size_t block_index = 0;
  for (; block_index < ids.size() / mask_width; ++block_index, points += mask_width) {
    const std::size_t first_index = block_index * mask_width;
    // The hardware prefetcher stops at page boundaries.
    if (constexpr std::size_t prefetch_distance = 4 * mask_width;
        first_index + prefetch_distance + mask_width <= ids.size()) {
      prefetch_objects(&ids[first_index + prefetch_distance], mask_width);
      prefetch_objects(destination.ids + first_index + prefetch_distance, mask_width);
      prefetch_objects(points + prefetch_distance, mask_width);
      prefetch_objects(destination.points + first_index + prefetch_distance, mask_width);
    }
    auto sum = hn::Zero(d);
    const float max_radius = destination.max_radii[block_index] + margin;
    std::uint64_t mask = 0;
    for (const glm::vec3& centre : centres) {
      for (std::size_t i = 0; i < mask_width; i += hn::Lanes(d)) {
        const auto squared_distance = compute_squared_distances(points + i, centre);
        sum = hn::Add(sum, squared_distance);
        mask |=
            mask_to_bits(hn::Le(squared_distance, hn::Set(d, max_radius * std::abs(max_radius))))
            << i;
      }
    }
    if (!hn::AllTrue(d, hn::Le(sum, max_finite)) ||
        std::memcmp(&ids[first_index], destination.ids + first_index,
                    mask_width * sizeof(EmitterId)) != 0) {
      break;
    }
    for (std::size_t i = 0; i < 3 * mask_width; i += hn::Lanes(d)) {
      hn::StoreU(hn::LoadU(d, &points->x + i), d, &destination.points[first_index].x + i);
    }
    destination.masks[block_index] = mask;
  }
  return block_index;
}

}  // namespace
}  // namespace fermata::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fermata::detail {

HWY_EXPORT(compute_range_mask_simd);
HWY_EXPORT(copy_point_blocks_simd);

std::uint64_t compute_range_mask(const glm::vec3* points, const float* radii, float scale,
                                 float margin, std::span<const glm::vec3> centres) {
  return HWY_DYNAMIC_DISPATCH(compute_range_mask_simd)(points, radii, scale, margin, centres);
}

std::size_t copy_point_blocks(std::span<const EmitterId> ids, const glm::vec3* points,
                              const BlockArrays& destination, float margin,
                              std::span<const glm::vec3> centres) {
  return HWY_DYNAMIC_DISPATCH(copy_point_blocks_simd)(ids, points, destination, margin, centres);
}

}  // namespace fermata::detail
#endif
