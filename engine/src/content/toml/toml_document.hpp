#pragma once

#include <toml++/toml.h>

#include <cstddef>
#include <fermata/byte_source.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace fermata::detail {

/// The characters that TOML allows in an unquoted key.
inline constexpr std::string_view bare_key_characters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";

/// Reads all of `byte_source`. Fails without reading if its size exceeds `max_size_mib` MiB.
Result<std::string> read_source_text(ByteSource& byte_source, std::string_view file_name,
                                     std::size_t max_size_mib);

/// Example: "sounds.toml:12: cue.step.gain: must be a number". An empty `key` is omitted.
std::string format_source_error(std::string_view file_name, std::size_t line_number,
                                std::string_view key, std::string_view message);

/// An error message includes `file_name` and the line number.
Result<toml::table> parse_toml(std::string_view source_text, std::string_view file_name);

struct TableEntry {
  std::string_view key;
  const toml::node* node;
};

/// Returns the entries in source order; toml++ iterates in key order. Entries without a source
/// position (inserted by code) come last.
std::vector<TableEntry> get_entries_in_file_order(const toml::table& table);

/// Example: "must be a number, not a string".
std::string format_type_error(std::string_view expected_type, const toml::node& actual_node);

/// Returns the value of an integer or floating-point node, or `nullopt` for any other type.
std::optional<double> get_numeric_value(const toml::node& node);

}  // namespace fermata::detail
