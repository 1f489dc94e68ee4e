#include "tools/bank_detection.hpp"

#include <algorithm>
#include <array>
#include <locale>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "decoders/src/file_source.hpp"
#include "engine/src/content/toml/name_suggestion.hpp"
#include "engine/src/content/toml/toml_document.hpp"
#include "tools/paths.hpp"

namespace fermata::tool {
namespace {

using detail::TableEntry;

// The last three formats are unsupported. They are listed so that `fermata check` reports them.
constexpr auto audio_extensions =
    std::to_array<std::string_view>({".wav", ".aif", ".aiff", ".aifc", ".flac", ".ogg", ".oga",
                                     ".opus", ".mp3", ".m4a", ".aac", ".wma"});

constexpr auto section_names =
    std::to_array<std::string_view>({"bus", "buses", "mix", "mixes", "cue", "cues", "music",
                                     "playlist", "playlists", "reverb", "reverbs"});

/// Bank keys that are unlikely to occur in other game data.
constexpr auto audio_keys = std::to_array<std::string_view>(
    {"gain", "gain_db", "low_pass", "duck", "max_voices", "reverb_send", "pitch_semitones", "bpm",
     "stems", "tracks", "crossfade", "preset"});

std::string convert_to_lower_case(std::string_view text) {
  std::string lower_case{text};
  for (char& character : lower_case) {
    character = std::tolower(character, std::locale::classic());
  }
  return lower_case;
}

/// Whether `predicate` holds for `root` or a node below it. An array's items have the array's key.
bool contains_entry(const TableEntry& root, bool (*predicate)(const TableEntry&)) {
  for (std::vector<TableEntry> pending_entries{root}; !pending_entries.empty();) {
    const TableEntry entry = pending_entries.back();
    pending_entries.pop_back();
    if (predicate(entry)) {
      return true;
    }
    if (const toml::table* table = entry.node->as_table()) {
      for (const auto& [key, node] : *table) {
        pending_entries.push_back({key.str(), &node});
      }
    } else if (const toml::array* array = entry.node->as_array()) {
      for (const toml::node& item : *array) {
        pending_entries.push_back({entry.key, &item});
      }
    }
  }
  return false;
}

bool is_audio_file_entry(const TableEntry& entry) {
  const std::string key = convert_to_lower_case(entry.key);
  const auto* value = entry.node->as_string();
  return (key == "file" || key == "files") && value != nullptr &&
         std::ranges::any_of(audio_extensions, [&](std::string_view extension) {
           return convert_to_lower_case(value->get()).ends_with(extension);
         });
}

bool has_audio_key(const TableEntry& entry) { return std::ranges::contains(audio_keys, entry.key); }

bool is_bank_section(const TableEntry& section) {
  const std::string name = convert_to_lower_case(section.key);
  if (!std::ranges::contains(section_names, name)) {
    // Such as [bsu.a] or [bus_a]. The name alone would also match [bases.a] and [clue.a].
    const std::string_view prefix = std::string_view{name}.substr(0, name.find_first_of("_- :/"));
    return detail::find_closest_name(prefix, section_names) &&
           contains_entry(section, has_audio_key);
  }
  const toml::table* table = section.node->as_table();
  if (table == nullptr) {
    return section.node->is_array_of_tables();
  }
  // `[music]` with `volume = 1` is game configuration. A bank section contains nested tables.
  return name.starts_with("cue") || (name.starts_with("playlist") && table->contains("tracks")) ||
         std::ranges::any_of(detail::get_entries_in_file_order(*table),
                             [](const TableEntry& entry) {
                               return entry.node->is_table() || entry.node->is_array_of_tables();
                             });
}

}  // namespace

bool has_audio_extension(const std::filesystem::path& path) {
  return std::ranges::contains(audio_extensions, get_lower_case_extension(path));
}

bool is_intended_as_bank(const std::filesystem::path& path) {
  constexpr std::size_t max_file_mib = 256;
  const Result<toml::table> document =
      detail::open_file(path)
          .and_then([](const std::unique_ptr<ByteSource>& source) {
            return detail::read_source_text(*source, {}, max_file_mib);
          })
          .and_then([](const std::string& text) { return detail::parse_toml(text, {}); });
  return !document ||
         std::ranges::any_of(detail::get_entries_in_file_order(*document), is_bank_section) ||
         contains_entry({{}, &*document}, is_audio_file_entry);
}

}  // namespace fermata::tool
