#include "engine/src/content/banks/bank_file.hpp"

#include <format>
#include <utility>

#include "engine/src/base/error_handling.hpp"
#include "engine/src/content/banks/parsed_bank.hpp"
#include "engine/src/content/toml/toml_preprocessor.hpp"

namespace fermata::detail {
namespace {

constexpr std::size_t max_bank_size_mib = 16;

/// Returns the key path from `root` to `target`, such as ".cue.step.files[2]".
// NOLINTNEXTLINE(misc-no-recursion): `parse_toml` limits the depth.
std::optional<std::string> find_key_path(const toml::node& target, const toml::node& root) {
  if (&root == &target) {
    return "";
  }
  if (const toml::table* table = root.as_table()) {
    for (const auto& [key, node] : *table) {
      if (const auto path_suffix = find_key_path(target, node)) {
        return std::format(".{}{}", key.str(), *path_suffix);
      }
    }
  } else if (const toml::array* array = root.as_array()) {
    for (std::size_t i = 0; i < array->size(); ++i) {
      if (const auto path_suffix = find_key_path(target, (*array)[i])) {
        return std::format("[{}]{}", i, *path_suffix);
      }
    }
  }
  return std::nullopt;
}

/// Returns the line of the error's key or, if the file omits that key, of its nearest parent.
std::size_t find_error_line(const BankValidationError& validation_error,
                            const toml::table& document) {
  const auto entry = document[validation_error.section][validation_error.name];
  for (std::string_view key = validation_error.key; !key.empty();) {
    // A mix's keys are bus names, which may contain dots, so try the literal key first.
    if (const auto key_node = entry[key] ? entry[key] : entry.at_path(key)) {
      return key_node.node()->source().begin.line;
    }
    const std::size_t separator_index = key.find_last_of(".[");
    key = key.substr(0, separator_index == std::string_view::npos ? 0 : separator_index);
  }
  return entry.node()->source().begin.line;
}

Result<BankDefinition> parse_bank_document(const toml::table& document, const BankFile& file,
                                           const KnownNames& known_names) {
  try {
    BankDefinition bank = load_bank_sounds(read_bank_sections(document), file);
    if (const auto validation_error = validate_bank(bank, known_names)) {
      return make_error(
          ErrorCode::invalid_data,
          format_source_error(file.display_name, find_error_line(*validation_error, document), "",
                              validation_error->format_message()));
    }
    return bank;
  } catch (const BankParseError& parse_error) {
    const std::string key_path = find_key_path(*parse_error.node, document).value_or(".").substr(1);
    return make_error(parse_error.error.code,
                      format_source_error(file.display_name, parse_error.node->source().begin.line,
                                          key_path, parse_error.error.message));
  }
}

}  // namespace

Result<std::string> read_bank_text(ByteSource& source, const BankFile& file) {
  return read_source_text(source, file.display_name, max_bank_size_mib);
}

Result<BankDefinition> parse_bank(std::string_view text, const BankFile& file,
                                  const KnownNames& known_names) {
  return catch_exceptions([&] { return file.display_name; },
                          [&] {
                            return parse_toml(escape_backslashes(text), file.display_name)
                                .and_then([&](const toml::table& document) {
                                  return parse_bank_document(document, file, known_names);
                                });
                          });
}

}  // namespace fermata::detail
