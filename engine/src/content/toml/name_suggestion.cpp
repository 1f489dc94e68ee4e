#include "engine/src/content/toml/name_suggestion.hpp"

#include <algorithm>
#include <array>
#include <fermata/settings.hpp>
#include <format>
#include <locale>
#include <numeric>

namespace fermata::detail {
namespace {

/// Edit distance takes O(n * m) time, so longer names get no suggestion.
constexpr std::size_t max_compared_name_length = 63;
constexpr std::size_t max_listed_candidate_count = 32;

bool is_equal_ignoring_case(char a, char b) {
  return std::tolower(a, std::locale::classic()) == std::tolower(b, std::locale::classic());
}

/// Case-insensitive count of insertions, deletions, substitutions and adjacent transpositions
/// (optimal string alignment distance).
std::size_t compute_edit_distance(std::string_view a, std::string_view b) {
  using Row = std::array<std::size_t, max_compared_name_length + 1>;
  Row second_previous_row{};
  Row previous_row{};
  Row current_row{};
  // NOLINTNEXTLINE(modernize-use-ranges): Emscripten lacks `std::ranges::iota`.
  std::iota(current_row.begin(), current_row.end(), std::size_t{0});
  for (std::size_t i = 1; i <= a.size(); ++i) {
    second_previous_row = previous_row;
    previous_row = current_row;
    current_row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t substitution_cost = is_equal_ignoring_case(a[i - 1], b[j - 1]) ? 0 : 1;
      current_row[j] = std::min(
          {previous_row[j] + 1, current_row[j - 1] + 1, previous_row[j - 1] + substitution_cost});
      if (i > 1 && j > 1 && is_equal_ignoring_case(a[i - 1], b[j - 2]) &&
          is_equal_ignoring_case(a[i - 2], b[j - 1])) {
        current_row[j] = std::min(current_row[j], second_previous_row[j - 2] + 1);
      }
    }
  }
  return current_row[b.size()];
}

}  // namespace

std::optional<std::string_view> find_closest_name(std::string_view name, NameList candidates) {
  std::optional<std::string_view> closest_name;
  std::size_t min_edit_distance = max_compared_name_length;
  for (const std::string_view candidate : candidates) {
    const std::size_t max_length = std::max(name.size(), candidate.size());
    if (max_length > max_compared_name_length) {
      continue;
    }
    if (const std::size_t edit_distance = compute_edit_distance(name, candidate);
        edit_distance <= max_length / 3 && edit_distance < min_edit_distance) {
      closest_name = candidate;
      min_edit_distance = edit_distance;
    }
  }
  return closest_name;
}

std::string quote_name(std::string_view name) { return std::format("\"{}\"", name); }

std::string format_unknown_name_error(std::string_view kind, std::string_view name,
                                      NameList candidates) {
  std::string message = std::format("unknown {} {}", kind, quote_name(name));
  if (const auto suggestion = find_closest_name(name, candidates)) {
    return std::format("{}; did you mean {}?", message, quote_name(*suggestion));
  }
  if (candidates.size() <= max_listed_candidate_count) {
    std::string_view separator = "; the choices are ";
    for (const std::string_view candidate : candidates) {
      message.append(separator).append(candidate);
      separator = ", ";
    }
  }
  return message;
}

std::optional<std::string> suggest_built_in_bus_name(std::string_view name) {
  const PlayerSettings defaults;
  const auto suggestion = find_closest_name(name, get_map_keys(defaults.volumes));
  return suggestion && *suggestion != name ? std::optional<std::string>{*suggestion} : std::nullopt;
}

}  // namespace fermata::detail
