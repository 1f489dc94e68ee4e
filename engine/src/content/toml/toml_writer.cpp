#include "engine/src/content/toml/toml_writer.hpp"

#include <format>
#include <sstream>

#include "engine/src/content/toml/toml_document.hpp"

namespace fermata::detail {
namespace {

std::string format_with_toml_formatter(const toml::node& node) {
  std::ostringstream stream;
  stream << toml::toml_formatter{node, toml::format_flags::allow_unicode_strings};
  return std::move(stream).str();
}

std::string format_toml_key(std::string_view key) {
  const bool is_bare_key =
      !key.empty() && key.find_first_not_of(bare_key_characters) == std::string_view::npos;
  return is_bare_key ? std::string{key} : format_with_toml_formatter(toml::value<std::string>{key});
}

// NOLINTNEXTLINE(misc-no-recursion): `parse_toml` limits the depth.
std::string format_toml_value(const toml::node& node) {
  std::string formatted_items;
  if (const toml::array* array = node.as_array()) {
    for (const toml::node& item : *array) {
      formatted_items +=
          std::format("{}{}", formatted_items.empty() ? "" : ", ", format_toml_value(item));
    }
    return std::format("[{}]", formatted_items);
  }
  if (const toml::table* table = node.as_table()) {
    for (const auto& [key, item] : get_entries_in_file_order(*table)) {
      formatted_items += std::format("{}{} = {}", formatted_items.empty() ? " " : ", ",
                                     format_toml_key(key), format_toml_value(*item));
    }
    return std::format("{{{} }}", formatted_items);
  }
  if (const auto number = node.value_exact<double>()) {
    const std::string number_text = std::format("{}", *number);
    const bool has_integer_syntax =
        number_text.find_first_not_of("-0123456789") == std::string::npos;
    return has_integer_syntax ? number_text + ".0" : number_text;
  }
  return format_with_toml_formatter(node);
}

std::string format_toml_entry(const TableEntry& entry) {
  return std::format("{} = {}\n", format_toml_key(entry.key), format_toml_value(*entry.node));
}

}  // namespace

std::string serialize_toml(const toml::table& document) {
  std::string top_level_text;
  std::string tables_text;
  for (const TableEntry& entry : get_entries_in_file_order(document)) {
    if (const toml::table* table = entry.node->as_table()) {
      tables_text += std::format("\n[{}]\n", format_toml_key(entry.key));
      for (const TableEntry& child_entry : get_entries_in_file_order(*table)) {
        tables_text += format_toml_entry(child_entry);
      }
    } else {
      top_level_text += format_toml_entry(entry);
    }
  }
  return top_level_text + tables_text;
}

double convert_to_shortest_double(float value) {
  std::istringstream stream{std::format("{}", value)};
  stream.imbue(std::locale::classic());
  double shortest_value = 0;
  stream >> shortest_value;
  // Double rounding (decimal to double to float) can produce an adjacent float.
  return static_cast<float>(shortest_value) == value ? shortest_value : value;
}

}  // namespace fermata::detail
