#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <fermata/seconds.hpp>
#include <fermata/voice.hpp>
#include <format>
#include <limits>
#include <string>
#include <string_view>

namespace fermata::detail {

/// About 30 years. Beyond it, a double is too imprecise to count frames.
inline constexpr double max_time_seconds = 1e9;

/// The closed interval of valid values for a number.
struct ValueRange {
  double min_value = std::numeric_limits<double>::lowest();
  double max_value = std::numeric_limits<double>::max();
  /// Completes "must be". Empty means "from `min_value` to `max_value`".
  std::string_view description{};
};

/// The ranges that API calls, banks and saves share.
namespace valid_range {
inline constexpr double max_float = std::numeric_limits<float>::max();
inline constexpr ValueRange unit_interval{0, 1};
inline constexpr ValueRange non_negative{0, max_float, "finite and 0 or more"};
inline constexpr ValueRange non_positive{-max_float, 0, "finite and 0 or less"};
inline constexpr ValueRange positive{std::numeric_limits<float>::denorm_min(), max_float,
                                     "finite and above 0"};
inline constexpr ValueRange count{0, max_float, "0 or more"};
inline constexpr ValueRange positive_count{1, max_float, "1 or more"};
inline constexpr ValueRange duration{0, max_time_seconds, "from 0 to 1e9 seconds"};
inline constexpr ValueRange gain{0, max_gain};
inline constexpr ValueRange pitch{min_pitch, max_pitch};
inline constexpr ValueRange sample_rate{1, 768'000};
}  // namespace valid_range

/// How far a value may miss a bound. For 0 and 1 it covers the error of a thousand float additions.
inline double get_rounding_tolerance(double bound) {
  const double magnitude = bound == 0 ? 1.0 : std::abs(bound);
  return std::max(5e-5 * std::min(magnitude, 1.0), 1e-6 * magnitude);
}

/// Returns whether `value` is in the range, after clamping it if it misses by a rounding error.
template <std::floating_point Number>
bool clamp_rounding_error(Number& value, double min_value, double max_value) {
  const auto number = static_cast<double>(value);
  if (number >= min_value && number <= max_value) [[likely]] {
    return true;
  }
  const double bound = number < min_value ? min_value : max_value;
  const bool is_within_tolerance = std::abs(number - bound) <= get_rounding_tolerance(bound);
  if (is_within_tolerance) {
    value = static_cast<Number>(bound);
  }
  return is_within_tolerance;
}

/// Returns whether `value` is in `range`. A non-integer is clamped if it misses by a rounding
/// error.
template <typename Number>
bool fit_to_range(Number& value, const ValueRange& range) {
  if constexpr (std::same_as<Number, Seconds>) {
    double seconds = value.count();
    const bool is_in_range = fit_to_range(seconds, range);
    value = Seconds{seconds};
    return is_in_range;
  } else if constexpr (std::floating_point<Number>) {
    return clamp_rounding_error(value, range.min_value, range.max_value);
  } else {
    return static_cast<double>(value) >= range.min_value &&
           static_cast<double>(value) <= range.max_value;
  }
}

/// Returns "must be ..., not ..." for a `value` outside `range`.
template <typename Number>
std::string format_range_error(Number value, const ValueRange& range) {
  if constexpr (std::same_as<Number, Seconds>) {
    return format_range_error(value.count(), range);
  } else if (range.description.empty()) {
    return std::format("must be from {:.7g} to {:.7g}, not {}", range.min_value, range.max_value,
                       value);
  } else {
    return std::format("must be {}, not {}", range.description, value);
  }
}

}  // namespace fermata::detail
