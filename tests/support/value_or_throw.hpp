#pragma once

#include <fermata/result.hpp>
#include <stdexcept>
#include <type_traits>
#include <utility>

namespace fermata::test {

/// Returns the value of `result`, or throws its error message, which fails the test.
template <typename T>
T value_or_throw(Result<T> result) {
  if (!result) {
    throw std::runtime_error{result.error().message};
  }
  if constexpr (!std::is_void_v<T>) {
    return std::move(*result);
  }
}

}  // namespace fermata::test
