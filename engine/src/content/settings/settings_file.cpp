#include <fermata/settings.hpp>
#include <format>
#include <system_error>
#include <utility>

#include "decoders/src/file_source.hpp"
#include "engine/src/base/error_handling.hpp"
#include "engine/src/content/settings/replace_file.hpp"
#include "engine/src/content/settings/settings_format.hpp"
#include "engine/src/content/toml/toml_document.hpp"
#include "engine/src/content/toml/toml_writer.hpp"

namespace fermata {
namespace detail {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_settings_size_mib = 1;

/// Returns an empty string if `path` does not exist.
Result<std::string> read_settings_text(const fs::path& path) {
  const auto byte_source = open_file(path);
  if (byte_source) {
    return read_source_text(**byte_source, convert_to_utf8(path), max_settings_size_mib);
  }
  if (byte_source.error().code == ErrorCode::file_not_found) {
    return "";
  }
  return make_error(byte_source.error().code,
                    std::format("{}: {}", convert_to_utf8(path), byte_source.error().message));
}

Result<LoadedSettings> load_settings_file(const fs::path& path) {
  const std::string file_name = convert_to_utf8(path);
  return read_settings_text(path)
      .and_then([&](const std::string& source_text) { return parse_toml(source_text, file_name); })
      .transform([&](const toml::table& document) { return read_settings(document, file_name); });
}

bool is_round_trip_exact(const PlayerSettings& settings, const std::string& source_text) {
  Result<toml::table> document = parse_toml(source_text, "");
  return source_text.size() <= max_settings_size_mib << 20U && document &&
         !write_settings(settings, *document);
}

Result<bool> save_settings_file(const PlayerSettings& settings, const fs::path& path) {
  const std::string file_name = convert_to_utf8(path);
  const Result<std::string> old_text = read_settings_text(path);
  if (!old_text) {
    return std::unexpected{old_text.error()};
  }
  Result<toml::table> parsed_document = parse_toml(*old_text, file_name);
  const bool needs_backup = !parsed_document || has_non_table_section(*parsed_document);
  toml::table document = parsed_document ? std::move(*parsed_document) : toml::table{};
  if (!write_settings(settings, document) && parsed_document) {
    return false;
  }

  const std::string new_text = serialize_toml(document);
  if (!is_round_trip_exact(settings, new_text)) {
    return make_error(
        ErrorCode::invalid_argument,
        std::format("{}: the settings exceed the file size limit, or a bus name is not valid UTF-8",
                    file_name));
  }
  try {
    if (needs_backup) {
      replace_file(fs::path{path} += ".broken", *old_text, path);
    }
    replace_file(path, new_text, path);
  } catch (const std::system_error& error) {
    return make_error(ErrorCode::io_error,
                      std::format("{}: cannot be written: {}", file_name, error.code().message()));
  }
  return true;
}

}  // namespace
}  // namespace detail

Result<LoadedSettings> load_settings(const std::filesystem::path& path) {
  return detail::catch_exceptions([&] { return detail::convert_to_utf8(path); },
                                  [&] { return detail::load_settings_file(path); });
}

Result<bool> save_settings(const PlayerSettings& settings, const std::filesystem::path& path) {
  return detail::catch_exceptions([&] { return detail::convert_to_utf8(path); },
                                  [&] { return detail::save_settings_file(settings, path); });
}

}  // namespace fermata
