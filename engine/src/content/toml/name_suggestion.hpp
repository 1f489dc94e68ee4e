#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace fermata::detail {

using NameList = std::span<const std::string_view>;

template <typename Map>
std::vector<std::string_view> get_map_keys(const Map& map) {
  std::vector<std::string_view> keys;
  keys.reserve(map.size());
  for (const auto& entry : map) {
    keys.emplace_back(entry.first);
  }
  return keys;
}

/// Returns the value of the first (key, value) pair whose key equals `name`, or `nullopt`.
template <typename Pairs>
std::optional<typename Pairs::value_type::second_type> find_value_by_name(const Pairs& pairs,
                                                                          std::string_view name) {
  for (const auto& [key, value] : pairs) {
    if (key == name) {
      return value;
    }
  }
  return std::nullopt;
}

/// Returns the candidate with the smallest edit distance to `name`, among those whose distance is
/// at most a third of the longer name's length.
std::optional<std::string_view> find_closest_name(std::string_view name, NameList candidates);

/// Encloses `name` in double quotes, without escaping.
std::string quote_name(std::string_view name);

/// Example: `unknown key "gian"; did you mean "gain"?`. Without a close match, the message lists
/// `candidates` if there are at most 32.
std::string format_unknown_name_error(std::string_view kind, std::string_view name,
                                      NameList candidates);

/// Returns the built-in bus name closest to `name`, or `nullopt` for an exact match or no match.
std::optional<std::string> suggest_built_in_bus_name(std::string_view name);

}  // namespace fermata::detail
