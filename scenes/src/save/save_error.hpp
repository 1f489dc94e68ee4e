#pragma once

#include <format>
#include <stdexcept>
#include <string>

#include "engine/src/base/log.hpp"

namespace fermata::detail::save {

/// Thrown for an invalid save, and caught in `parse_snapshot`.
struct SaveError : std::runtime_error {
  using std::runtime_error::runtime_error;

  /// The location of the invalid value, such as `.scenes[0].voices[3].pitch`.
  std::string path{};
};

template <typename... Args>
void require(bool condition, std::format_string<const Args&...> format, const Args&... args) {
  if (!condition) {
    throw SaveError{format_arguments(format.get(), std::make_format_args(args...))};
  }
}

}  // namespace fermata::detail::save
