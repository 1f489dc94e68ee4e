#pragma once

#include <toml++/toml.h>

#include <fermata/settings.hpp>
#include <string_view>

// Conversion between `PlayerSettings` and TOML. docs/settings.md describes the keys.

namespace fermata::detail {

LoadedSettings read_settings(const toml::table& document, std::string_view file_name);

/// Whether `volume` or `muted` has a non-table value, which `write_settings` would overwrite.
bool has_non_table_section(const toml::table& document);

/// Writes `settings` into `document` and returns whether any setting changed. Unknown keys, and
/// invalid values of unchanged settings, are preserved because they may belong to a newer format
/// version.
bool write_settings(const PlayerSettings& settings, toml::table& document);

inline Volume get_volume_or_default(const PlayerSettings& settings, std::string_view bus_name) {
  const auto iterator = settings.volumes.find(bus_name);
  return iterator != settings.volumes.end() ? iterator->second : Volume{};
}

}  // namespace fermata::detail
