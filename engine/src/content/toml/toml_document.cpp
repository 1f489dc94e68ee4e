#include "engine/src/content/toml/toml_document.hpp"

#include <algorithm>
#include <format>
#include <tuple>

#include "engine/src/base/error_handling.hpp"
#include "engine/src/content/toml/toml_preprocessor.hpp"

namespace fermata::detail {
namespace {

/// Returns the bare or dotted key assigned on `line_number` (1-based), or an empty view.
std::string_view find_key_on_line(std::string_view source_text, std::size_t line_number) {
  constexpr std::size_t max_key_length = 80;
  for (; line_number > 1; --line_number) {
    source_text.remove_prefix(source_text.find('\n') + 1);
  }
  source_text.remove_prefix(std::min(source_text.find_first_not_of(" \t"), source_text.size()));
  const std::size_t equals_index =
      source_text.find_first_not_of(std::format("{}. \t", bare_key_characters));
  if (equals_index > max_key_length || source_text[equals_index] != '=') {
    return {};
  }
  source_text = source_text.substr(0, equals_index);
  return source_text.substr(0, source_text.find_last_not_of(" \t") + 1);
}

bool is_utf16(std::string_view source_text) {
  return source_text.starts_with("\xFF\xFE") || source_text.starts_with("\xFE\xFF") ||
         source_text.substr(0, 2).contains('\0');
}

std::string_view get_toml_type_name(const toml::node& node) {
  if (node.is_number()) {
    return "a number";
  }
  if (node.is_string()) {
    return "a string";
  }
  if (node.is_boolean()) {
    return "true or false";
  }
  if (node.is_array()) {
    return "a list";
  }
  return node.is_table() ? "a table" : "a date or time";
}

}  // namespace

Result<std::string> read_source_text(ByteSource& byte_source, std::string_view file_name,
                                     std::size_t max_size_mib) {
  return catch_exceptions([&]() -> Result<std::string> {
           const std::uint64_t size = byte_source.size();
           if (size > max_size_mib << 20U) {
             return make_error(ErrorCode::limit_exceeded,
                               std::format("file size exceeds the limit of {} MiB", max_size_mib));
           }
           std::string contents(static_cast<std::size_t>(size), '\0');
           for (auto remaining_buffer = std::as_writable_bytes(std::span{contents});
                !remaining_buffer.empty();) {
             const Result<std::size_t> read_byte_count =
                 byte_source.read(size - remaining_buffer.size(), remaining_buffer);
             if (!read_byte_count) {
               return std::unexpected{read_byte_count.error()};
             }
             if (*read_byte_count == 0) {
               return make_error(ErrorCode::io_error, "file was truncated during the read");
             }
             remaining_buffer =
                 remaining_buffer.subspan(std::min(*read_byte_count, remaining_buffer.size()));
           }
           return contents;
         })
      .transform_error([&](const Error& error) {
        return Error{error.code, std::format("{}: {}", file_name, error.message)};
      });
}

std::string format_source_error(std::string_view file_name, std::size_t line_number,
                                std::string_view key, std::string_view message) {
  return std::format("{}:{}: {}{}{}", file_name, line_number, key, key.empty() ? "" : ": ",
                     message);
}

Result<toml::table> parse_toml(std::string_view source_text, std::string_view file_name) {
  const auto make_parse_error = [&](std::size_t line_number, std::string_view message) {
    return make_error(ErrorCode::invalid_data,
                      format_source_error(file_name, line_number,
                                          find_key_on_line(source_text, line_number), message));
  };
  if (is_utf16(source_text)) {
    return make_parse_error(1, "the file is UTF-16, or is not text; save it as UTF-8");
  }
  if (const auto violation = find_limit_violation(source_text)) {
    return make_parse_error(violation->line_number, violation->message);
  }
  try {
    return toml::parse(source_text);
  } catch (const toml::parse_error& error) {
    return make_parse_error(error.source().begin.line, error.description());
  }
}

std::vector<TableEntry> get_entries_in_file_order(const toml::table& table) {
  std::vector<TableEntry> entries;
  entries.reserve(table.size());
  for (const auto& [key, node] : table) {
    entries.push_back({key.str(), &node});
  }
  std::ranges::sort(entries, {}, [](const TableEntry& entry) {
    const toml::source_position position = entry.node->source().begin;
    return std::tuple{!position, position.line, position.column, entry.key};
  });
  return entries;
}

std::string format_type_error(std::string_view expected_type, const toml::node& actual_node) {
  return std::format("must be {}, not {}", expected_type, get_toml_type_name(actual_node));
}

std::optional<double> get_numeric_value(const toml::node& node) {
  // `value<double>` returns `nullopt` for an integer that a double cannot represent exactly.
  if (const auto* integer = node.as_integer()) {
    return static_cast<double>(integer->get());
  }
  return node.value_exact<double>();
}

}  // namespace fermata::detail
