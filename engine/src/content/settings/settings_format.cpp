#include "engine/src/content/settings/settings_format.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <format>
#include <optional>
#include <utility>

#include "engine/src/base/value_range.hpp"
#include "engine/src/content/toml/name_suggestion.hpp"
#include "engine/src/content/toml/toml_document.hpp"
#include "engine/src/content/toml/toml_writer.hpp"

namespace fermata::detail {
namespace {

constexpr int settings_format_version = 1;
constexpr std::string_view version_key = "version";
constexpr std::string_view volume_key = "volume";
constexpr std::string_view muted_key = "muted";
constexpr std::string_view device_key = "device";
constexpr std::string_view hrtf_key = "hrtf";

using HrtfNameEntry = std::pair<std::string_view, Hrtf>;
constexpr auto hrtf_setting_names = std::to_array<HrtfNameEntry>(
    {{"automatic", Hrtf::automatic}, {"on", Hrtf::on}, {"off", Hrtf::off}});

struct SettingsReadContext {
  std::string_view file_name;
  LoadedSettings loaded_settings{};

  void add_warning(std::string_view key, const toml::node& node, std::string_view message) {
    loaded_settings.warnings.push_back(
        format_source_error(file_name, node.source().begin.line, key, message));
  }
};

std::optional<float> sanitize_slider(std::optional<double> number) {
  if (!number || std::isnan(*number)) {
    return std::nullopt;
  }
  return static_cast<float>(std::clamp(*number, 0.0, 1.0));
}

void read_version(SettingsReadContext& context, const TableEntry& entry) {
  const auto number = get_numeric_value(*entry.node);
  if (!number) {
    context.add_warning(entry.key, *entry.node, format_type_error("a number", *entry.node));
  } else if (*number > settings_format_version) {
    context.add_warning(entry.key, *entry.node,
                        "the file has a newer format version; unknown keys are preserved");
  }
}

/// Accepts a string or an array of byte values (0 to 255).
std::optional<std::string> parse_device_name(const toml::node& node) {
  const toml::array* bytes = node.as_array();
  if (bytes == nullptr) {
    return node.value_exact<std::string>();
  }
  std::string name;
  for (const toml::node& item : *bytes) {
    const std::int64_t byte = item.value_exact<std::int64_t>().value_or(-1);
    if (byte < 0 || byte > 255) {
      return std::nullopt;
    }
    name += static_cast<char>(byte);
  }
  return name;
}

void read_device(SettingsReadContext& context, const TableEntry& entry) {
  if (auto name = parse_device_name(*entry.node)) {
    context.loaded_settings.settings.device = *std::move(name);
  } else {
    context.add_warning(entry.key, *entry.node, format_type_error("a string", *entry.node));
  }
}

void read_hrtf(SettingsReadContext& context, const TableEntry& entry) {
  const auto hrtf_name = entry.node->value_exact<std::string>();
  context.loaded_settings.settings.hrtf =
      find_value_by_name(hrtf_setting_names, hrtf_name.value_or(""));
  if (!context.loaded_settings.settings.hrtf) {
    context.add_warning(
        entry.key, *entry.node,
        hrtf_name ? format_unknown_name_error("value", *hrtf_name, get_map_keys(hrtf_setting_names))
                  : format_type_error(R"("on", "off" or "automatic")", *entry.node));
  }
}

void read_slider(SettingsReadContext& context, const std::string& key,
                 const TableEntry& bus_entry) {
  std::optional<double> number = get_numeric_value(*bus_entry.node);
  if (const auto slider = sanitize_slider(number)) {
    context.loaded_settings.settings.volumes[std::string{bus_entry.key}].slider = *slider;
  }
  if (!number) {
    context.add_warning(key, *bus_entry.node,
                        format_type_error("a number from 0 to 1", *bus_entry.node));
  } else if (!clamp_rounding_error(*number, 0, 1)) {
    context.add_warning(key, *bus_entry.node, std::format("must be from 0 to 1, not {}", *number));
  }
}

void read_muted(SettingsReadContext& context, const std::string& key, const TableEntry& bus_entry) {
  if (const auto is_muted = bus_entry.node->value_exact<bool>()) {
    context.loaded_settings.settings.volumes[std::string{bus_entry.key}].muted = *is_muted;
  } else {
    context.add_warning(key, *bus_entry.node, format_type_error("true or false", *bus_entry.node));
  }
}

template <auto read_bus_entry>
void read_bus_table(SettingsReadContext& context, const TableEntry& entry) {
  const toml::table* table = entry.node->as_table();
  if (table == nullptr) {
    context.add_warning(entry.key, *entry.node, format_type_error("a table of buses", *entry.node));
    return;
  }
  for (const TableEntry& bus_entry : get_entries_in_file_order(*table)) {
    const std::string key = std::format("{}.{}", entry.key, bus_entry.key);
    if (const auto suggestion = suggest_built_in_bus_name(bus_entry.key)) {
      context.add_warning(
          key, *bus_entry.node,
          std::format("not a built-in bus; did you mean {}?", quote_name(*suggestion)));
    }
    read_bus_entry(context, key, bus_entry);
  }
}

using SettingsKeyReader =
    std::pair<std::string_view, void (*)(SettingsReadContext&, const TableEntry&)>;
constexpr auto settings_key_readers = std::to_array<SettingsKeyReader>({
    {version_key, read_version},
    {device_key, read_device},
    {hrtf_key, read_hrtf},
    {volume_key, read_bus_table<read_slider>},
    {muted_key, read_bus_table<read_muted>},
});

toml::table& get_or_create_table(toml::table& document, std::string_view key) {
  if (!document[key].is_table()) {
    document.insert_or_assign(key, toml::table{});
  }
  return *document[key].as_table();
}

/// Writes `new_value` if it differs from `old_value` or `key` is missing. Returns whether the
/// values differ.
template <typename T>
bool write_key(toml::table& table, std::string_view key, T old_value, T new_value) {
  if (old_value != new_value || !table.contains(key)) {
    // Assigning to the existing node preserves its source position, and thus the key order.
    if (auto* node = table.get_as<T>(key)) {
      node->get() = new_value;
    } else {
      table.insert_or_assign(key, new_value);
    }
  }
  return old_value != new_value;
}

/// A driver may report a name that is not valid UTF-8. A TOML string cannot represent it, so it is
/// written as a byte array.
void write_device(toml::table& document, const std::string& name) {
  const auto reparsed_document = parse_toml(serialize_toml(toml::table{{device_key, name}}), "");
  if (name.empty()) {
    document.erase(device_key);
  } else if (reparsed_document &&
             (*reparsed_document)[device_key].value_exact<std::string>() == name) {
    document.insert_or_assign(device_key, name);
  } else {
    toml::array bytes;
    for (const char character : name) {
      bytes.push_back(std::int64_t{static_cast<unsigned char>(character)});
    }
    document.insert_or_assign(device_key, std::move(bytes));
  }
}

/// Returns an empty view if `hrtf` is unset or not a valid enumerator.
std::string_view get_hrtf_setting_name(std::optional<Hrtf> hrtf) {
  for (const auto& [hrtf_name, value] : hrtf_setting_names) {
    if (hrtf == value) {
      return hrtf_name;
    }
  }
  return {};
}

bool write_output_settings(toml::table& document, const PlayerSettings& old_settings,
                           const PlayerSettings& new_settings) {
  if (new_settings.device != old_settings.device) {
    write_device(document, new_settings.device);
  }
  const std::string_view hrtf_name = get_hrtf_setting_name(new_settings.hrtf);
  const bool has_hrtf_changed = hrtf_name != get_hrtf_setting_name(old_settings.hrtf);
  if (has_hrtf_changed && hrtf_name.empty()) {
    document.erase(hrtf_key);
  } else if (has_hrtf_changed) {
    document.insert_or_assign(hrtf_key, hrtf_name);
  }
  return has_hrtf_changed || new_settings.device != old_settings.device;
}

}  // namespace

LoadedSettings read_settings(const toml::table& document, std::string_view file_name) {
  SettingsReadContext context{file_name};
  for (const TableEntry& entry : get_entries_in_file_order(document)) {
    if (const auto read_entry = find_value_by_name(settings_key_readers, entry.key)) {
      (*read_entry)(context, entry);
    } else {
      context.add_warning(
          "", *entry.node,
          format_unknown_name_error("key", entry.key, get_map_keys(settings_key_readers)));
    }
  }
  return std::move(context.loaded_settings);
}

bool has_non_table_section(const toml::table& document) {
  return std::ranges::any_of(std::array{volume_key, muted_key}, [&](std::string_view key) {
    return document.contains(key) && !document[key].is_table();
  });
}

bool write_settings(const PlayerSettings& settings, toml::table& document) {
  const PlayerSettings defaults;
  const PlayerSettings old_settings = read_settings(document, "").settings;
  auto volumes = settings.volumes;
  for (const auto& entry : old_settings.volumes) {
    volumes.try_emplace(entry.first);
  }

  document.insert(version_key, settings_format_version);
  toml::table& volume_table = get_or_create_table(document, volume_key);
  toml::table& muted_table = get_or_create_table(document, muted_key);
  bool has_changed = write_output_settings(document, old_settings, settings);
  for (const auto& [bus_name, new_volume] : volumes) {
    const Volume old_volume = get_volume_or_default(old_settings, bus_name);
    const float slider = sanitize_slider(new_volume.slider)
                             .value_or(get_volume_or_default(defaults, bus_name).slider);
    has_changed |= write_key(volume_table, bus_name, convert_to_shortest_double(old_volume.slider),
                             convert_to_shortest_double(slider));
    has_changed |= write_key(muted_table, bus_name, old_volume.muted, new_volume.muted);
  }
  return has_changed;
}

}  // namespace fermata::detail
