#pragma once

#include <array>
#include <cstdint>
#include <fermata/bank_definition.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/src/content/toml/name_suggestion.hpp"
#include "engine/src/content/toml/toml_document.hpp"

// Converts TOML values to C++ values and checks their types. `validate_bank` checks their ranges.

namespace fermata::detail {

/// Thrown during parsing. `parse_bank` catches it and adds the line and key path of `node`.
struct BankParseError {
  const toml::node* node;
  Error error;
};

/// A value in a bank file.
struct BankValue {
  const toml::node* node = nullptr;

  [[noreturn]] void throw_error(std::string message,
                                ErrorCode code = ErrorCode::invalid_data) const;
  const toml::table& get_table() const;
  /// Returns the value at `key`, if any. Throws if this value is not a table.
  std::optional<BankValue> find_key(std::string_view key) const;
  /// Returns the elements of an array. Any other value is treated as a one-element array.
  std::vector<BankValue> get_elements() const;
  /// Throws unless there are `expected_count` elements. The message shows `expected_syntax`.
  std::vector<BankValue> get_elements(std::size_t expected_count,
                                      std::string_view expected_syntax) const;
};

void read_value(BankValue value, bool& output);
void read_value(BankValue value, double& output);
void read_value(BankValue value, float& output);
void read_value(BankValue value, std::int64_t& output);
void read_value(BankValue value, int& output);
void read_value(BankValue value, std::string& output);
void read_value(BankValue value, Seconds& output);
void read_value(BankValue value, Range& output);
void read_value(BankValue value, LoopRegion& output);
void read_value(BankValue value, glm::vec3& output);

template <typename T>
void read_value(BankValue value, std::optional<T>& output) {
  read_value(value, output.emplace());
}

template <typename T>
void read_value(BankValue value, std::vector<T>& output) {
  for (const BankValue element : value.get_elements()) {
    read_value(element, output.emplace_back());
  }
}

template <typename T>
T read_value_as(BankValue value) {
  T output{};
  read_value(value, output);
  return output;
}

/// Returns the value paired with `name` in `table`. Throws an error at `value` if there is none.
template <typename Table>
auto look_up_name(const Table& table, std::string_view kind, std::string_view name,
                  BankValue value) {
  const auto match = find_value_by_name(table, name);
  if (!match) {
    value.throw_error(format_unknown_name_error(kind, name, get_map_keys(table)));
  }
  return *match;
}

/// A key name and the function that reads its value into a `T`.
template <typename T>
using KeyReader = std::pair<std::string_view, void (*)(BankValue, T&)>;

/// Reads `value` into the member of `output` that the chain of member pointers `members` selects.
template <auto... members, typename T>
void read_member(BankValue value, T& output) {
  read_value(value, (output.*....*members));
}

template <typename T, std::size_t key_count>
void read_keys(BankValue value, const std::array<KeyReader<T>, key_count>& key_readers, T& output,
               std::string_view kind = "key") {
  for (const auto& [key, node] : get_entries_in_file_order(value.get_table())) {
    look_up_name(key_readers, kind, key, {node})({node}, output);
  }
}

}  // namespace fermata::detail
