#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

// Rewriting and limit checks applied to TOML source before toml++ parses it.

namespace fermata::detail {

/// Escapes backslashes in double-quoted strings, so that "sfx\new.wav" parses as a Windows path.
/// `\\`, `\"`, complete Unicode escapes and multiline line continuations are preserved.
std::string escape_backslashes(std::string_view source_text);

struct LimitViolation {
  std::size_t line_number;
  std::string message;
};

/// Detects input that would overflow the stack in toml++ (one recursion per dotted-key component)
/// or take quadratic time (one linear search per table in a key's path).
std::optional<LimitViolation> find_limit_violation(std::string_view source_text);

}  // namespace fermata::detail
