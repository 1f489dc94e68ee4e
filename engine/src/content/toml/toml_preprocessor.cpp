#include "engine/src/content/toml/toml_preprocessor.hpp"

#include <algorithm>
#include <format>
#include <set>

namespace fermata::detail {
namespace {

constexpr std::size_t max_toml_nesting_depth = 16;
constexpr std::size_t max_toml_table_search_count = 100'000;

/// Returns the first token of `remaining_text`: a comment, a string or a single character.
std::string_view peek_toml_token(std::string_view remaining_text) {
  const char first_character = remaining_text.front();
  if (first_character == '#') {
    return remaining_text.substr(0, remaining_text.find('\n'));
  }
  if (first_character != '"' && first_character != '\'') {
    return remaining_text.substr(0, 1);
  }
  const bool is_multiline =
      remaining_text.starts_with(R"(""")") || remaining_text.starts_with("'''");
  const std::string_view delimiter = remaining_text.substr(0, is_multiline ? 3 : 1);
  std::size_t index = delimiter.size();
  while (index < remaining_text.size() && !remaining_text.substr(index).starts_with(delimiter)) {
    index += first_character == '"' && remaining_text[index] == '\\' ? 2U : 1U;
  }
  // The content of a multiline string may end with quotes adjacent to the closing delimiter.
  return remaining_text.substr(
      0, is_multiline ? remaining_text.find_first_not_of(first_character, index) : index + 1);
}

/// Whether a backslash before `following_text` starts an escape sequence. If not, it is treated as
/// a directory separator.
bool is_preserved_escape(std::string_view following_text, bool is_multiline) {
  const auto is_unicode_escape = [&](char prefix, std::size_t digit_count) {
    return following_text.starts_with(prefix) && following_text.size() > digit_count &&
           following_text.substr(1, digit_count).find_first_not_of("0123456789abcdefABCDEF") ==
               std::string_view::npos;
  };
  const std::string_view preserved_characters = is_multiline ? "\\\" \t\r\n" : "\\\"";
  return following_text.empty() || preserved_characters.contains(following_text.front()) ||
         is_unicode_escape('u', 4) || is_unicode_escape('U', 8);
}

/// Tracks the nesting depth and estimates the number of linear table searches in toml++.
class TomlComplexityTracker {
 public:
  void process_token(std::string_view token) {
    const char first_character = token.front();
    if (first_character == '.') {
      ++dot_count_;
      // Headers often share a parent table, which toml++ adds to its search list only once.
      if (header_start_ != nullptr &&
          header_parent_keys_.emplace(header_start_, token.data()).second) {
        ++table_search_count_;
      }
    } else if (first_character == '[' || first_character == '{') {
      process_opening_bracket(token);
    } else if (first_character == ']' || first_character == '}') {
      bracket_depth_ -= std::min<std::size_t>(bracket_depth_, 1);
      header_start_ = nullptr;
    } else if (first_character == '=') {
      table_search_count_ += dot_count_;
      is_in_value_ = true;
    } else if (first_character == '\n' && bracket_depth_ == 0) {
      is_in_value_ = false;
    }
    if (std::string_view{"=,\n"}.contains(first_character)) {
      dot_count_ = 0;
    }
  }

  bool exceeds_depth_limit() const {
    return bracket_depth_ > max_toml_nesting_depth || dot_count_ >= max_toml_nesting_depth;
  }
  bool exceeds_search_limit() const { return table_search_count_ > max_toml_table_search_count; }

 private:
  void process_opening_bracket(std::string_view bracket) {
    ++bracket_depth_;
    if (!is_in_value_) {
      table_search_count_ += header_start_ != nullptr ? 1U : 0U;
      header_start_ = bracket.data();
    }
  }

  std::size_t bracket_depth_ = 0;
  std::size_t dot_count_ = 0;
  std::size_t table_search_count_ = 0;
  bool is_in_value_ = false;
  /// Start of the current table header, or null outside a header.
  const char* header_start_ = nullptr;
  std::set<std::string_view> header_parent_keys_;
};

}  // namespace

std::string escape_backslashes(std::string_view source_text) {
  std::string escaped_text;
  escaped_text.reserve(source_text.size());
  while (!source_text.empty()) {
    std::string_view token = peek_toml_token(source_text);
    source_text.remove_prefix(token.size());
    if (token.starts_with('"')) {
      const bool is_multiline = token.starts_with(R"(""")");
      for (auto index = token.find('\\'); index != std::string_view::npos;
           index = token.find('\\')) {
        const bool is_preserved = is_preserved_escape(token.substr(index + 1), is_multiline);
        const std::string_view consumed_text = token.substr(0, index + (is_preserved ? 2 : 1));
        escaped_text.append(consumed_text).append(is_preserved ? "" : "\\");
        token.remove_prefix(consumed_text.size());
      }
    }
    escaped_text += token;
  }
  return escaped_text;
}

std::optional<LimitViolation> find_limit_violation(std::string_view source_text) {
  TomlComplexityTracker complexity_tracker;
  std::size_t line_number = 1;
  while (!source_text.empty()) {
    const std::string_view token = peek_toml_token(source_text);
    source_text.remove_prefix(token.size());
    complexity_tracker.process_token(token);
    if (complexity_tracker.exceeds_depth_limit()) {
      return LimitViolation{
          line_number,
          std::format("keys or brackets are nested more than {} deep", max_toml_nesting_depth)};
    }
    if (complexity_tracker.exceeds_search_limit()) {
      return LimitViolation{
          line_number,
          std::format(
              "there are more than {} dotted keys and [[tables]]; use [section.name] headers",
              max_toml_table_search_count)};
    }
    line_number += static_cast<std::size_t>(std::ranges::count(token, '\n'));
  }
  return std::nullopt;
}

}  // namespace fermata::detail
