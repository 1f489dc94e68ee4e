#pragma once

#include <hwy/base.h>
#include <hwy/cache_control.h>

#include <cstddef>

namespace fermata::detail {

/// Prefetches every cache line of `object_count` objects.
template <typename Object>
HWY_INLINE void prefetch_objects(const Object* first, std::size_t object_count = 1) {
  constexpr std::size_t cache_line_size = 64;
  const auto* const bytes = reinterpret_cast<const char*>(first);
  for (std::size_t offset = 0; offset < object_count * sizeof(Object); offset += cache_line_size) {
    hwy::Prefetch(bytes + offset);
  }
  hwy::Prefetch(bytes + object_count * sizeof(Object) - 1);
}

}  // namespace fermata::detail
