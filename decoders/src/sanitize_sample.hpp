#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

namespace fermata::detail {

/// Replaces NaN and infinity with 0, and clamps to 16 (+24 dBFS). A larger sample could overflow
/// the limiter or keep its gain reduced for seconds.
inline float sanitize_sample(float sample) {
  // Integer operations let the compiler vectorise the caller's loop.
  constexpr auto limit_bits = std::bit_cast<std::int32_t>(16.0F);
  constexpr auto infinity_bits =
      std::bit_cast<std::int32_t>(std::numeric_limits<float>::infinity());
  const auto bits = std::bit_cast<std::int32_t>(sample);
  const std::int32_t magnitude_bits = bits & std::numeric_limits<std::int32_t>::max();
  return std::bit_cast<float>(magnitude_bits < infinity_bits
                                  ? (bits ^ magnitude_bits) | std::min(magnitude_bits, limit_bits)
                                  : 0);
}

}  // namespace fermata::detail
