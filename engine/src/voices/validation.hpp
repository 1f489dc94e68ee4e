#pragma once

#include <fermata/engine_options.hpp>
#include <fermata/push_stream.hpp>
#include <fermata/reverb.hpp>
#include <fermata/voice.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "engine/src/base/value_range.hpp"
#include "engine/src/spatial/listener_transform.hpp"

// Validation of API arguments, so that invalid values reach neither a voice nor OpenAL.
// A value that is out of range only by a rounding error is clamped in place.

namespace fermata::detail {

/// Validates a sequence of values. Each check returns whether all checks so far have passed.
class Validator {
 public:
  template <typename Number>
  bool check_range(std::string_view name, Number& value, const ValueRange& range) {
    return fit_to_range(value, range)
               ? !first_error_
               : reject(std::string{name} + ' ' + format_range_error(value, range));
  }
  bool check_finite(std::string_view name, double value) {
    return std::isfinite(value) ? !first_error_ : reject(name, "finite", value);
  }
  bool check_finite(std::string_view name, const glm::vec3& value) {
    return is_finite(value) ? !first_error_ : reject(name, "finite", value);
  }

  /// Each overload records an error, unless one is already recorded, and returns false.
  bool reject(std::string error);
  bool reject(std::string_view name, std::string_view constraint, float value);
  bool reject(std::string_view name, std::string_view constraint, double value);
  bool reject(std::string_view name, std::string_view constraint, const glm::vec3& value);

  /// The first word of the message is the name of the invalid value.
  const std::optional<std::string>& get_first_error() const { return first_error_; }

 private:
  std::optional<std::string> first_error_;
};

/// Each returns the first error message, whose first word is the name of the invalid field.
std::optional<std::string> validate_options(PlayOptions& options, const AudioInfo& sound_info);
std::optional<std::string> validate_options(EngineOptions& options);
std::optional<std::string> validate_options(PushStreamOptions& options, const DecodeLimits& limits);
std::optional<std::string> validate_reverb(Reverb& reverb);
std::optional<std::string> validate_zone(Zone& zone);

}  // namespace fermata::detail
