#pragma once

#include <exception>
#include <fermata/result.hpp>
#include <new>
#include <string>
#include <utility>

namespace fermata::detail {

inline std::unexpected<Error> make_error(ErrorCode code, std::string message) {
  return std::unexpected{Error{code, std::move(message)}};
}

/// Calls `action`, which returns a `Result`, and converts any exception to an `Error`. Only the
/// allocator and the game's callbacks are expected to throw.
template <typename Action>
auto catch_exceptions(Action action) -> decltype(action()) {
  try {
    return action();
  } catch (const std::bad_alloc&) {
    // The message fits the small-string buffer, so it does not allocate.
    return make_error(ErrorCode::limit_exceeded, "out of memory");
  } catch (const std::exception& exception) {
    return make_error(ErrorCode::io_error, exception.what());
  } catch (...) {
    return make_error(ErrorCode::io_error, "reading threw an exception");
  }
}

/// As above, but prefixes an exception's message with `get_file_name()`.
template <typename GetFileName, typename Action>
auto catch_exceptions(GetFileName get_file_name, Action action) -> decltype(action()) {
  bool has_returned = false;
  auto result = catch_exceptions([&] {
    auto action_result = action();
    has_returned = true;
    return action_result;
  });
  if (has_returned) {
    return result;
  }
  // The failed action has freed its memory, so this allocation rarely fails.
  return catch_exceptions([&]() -> decltype(action()) {
    return make_error(result.error().code, get_file_name() + ": " + result.error().message);
  });
}

}  // namespace fermata::detail
