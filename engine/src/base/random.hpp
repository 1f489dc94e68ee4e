#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

namespace fermata::detail {

/// SplitMix64. The standard library's distributions differ between vendors, and its good engines
/// have too much state for a save.
struct Random {
  std::uint64_t state = 0;

  std::uint64_t next_uint64() {
    std::uint64_t bits = state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
    return bits ^ (bits >> 31U);
  }

  /// Returns 0 to `count` - 1. Does not advance the state if `count` < 2.
  std::size_t next_index(std::size_t count) {
    return count < 2 ? 0 : static_cast<std::size_t>(next_uint64() % count);
  }

  float next_float(float low, float high) {
    return low == high ? low
                       : low + (high - low) * static_cast<float>(next_uint64() >> 40U) * 0x1p-24F;
  }
};

/// Draws each of `size` indices once per cycle, and never the same one twice in a row.
struct ShuffleBag {
  std::size_t size = 0;
  std::vector<std::size_t> remaining_indices{};
  /// `size` or more before the first draw.
  std::size_t last_index = 0;

  std::size_t draw_index(std::size_t count, Random& random) {
    if (count != size) {
      *this = {.size = count, .last_index = count};
    }
    std::size_t choice_count = remaining_indices.size();
    if (remaining_indices.empty()) {
      remaining_indices.resize(count);
      // NOLINTNEXTLINE(modernize-use-ranges): Emscripten lacks `std::ranges::iota`.
      std::iota(remaining_indices.begin(), remaining_indices.end(), std::size_t{0});
      choice_count = count;
      if (last_index < count) {
        std::swap(remaining_indices[last_index], remaining_indices.back());
        --choice_count;
      }
    }
    std::swap(remaining_indices[random.next_index(choice_count)], remaining_indices.back());
    last_index = remaining_indices.back();
    remaining_indices.pop_back();
    return last_index;
  }
};

}  // namespace fermata::detail
