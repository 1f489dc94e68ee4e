#pragma once

#include <fermata/decoder.hpp>
#include <fermata/seconds.hpp>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace fermata::tool {

/// An audio file and its references from banks.
struct Asset {
  /// The path by which the file was first referenced.
  std::filesystem::path path{};
  /// The first bank that references the file, or empty.
  std::string bank_path{};
  /// The first bank entry that loads the file as a clip, e.g. "sounds.toml: cue.step", or empty.
  std::string clip_entry{};
  /// The distinct regions that banks loop.
  std::vector<LoopRegion> loop_regions{};
};

/// The banks and audio files found under the paths given to `fermata check`.
struct AssetInventory {
  /// Keyed by canonical path, so that each file occurs once.
  std::map<std::filesystem::path, Asset> assets{};
  std::size_t bank_count = 0;
  /// Bank load errors and directory scan errors.
  std::vector<std::string> errors{};
  /// The TOML files in the directories that are not banks.
  std::set<std::filesystem::path> skipped_toml_files{};
};

/// Scans the directories in `paths` and loads the banks. Banks may reference each other's buses and
/// tracks.
AssetInventory build_asset_inventory(std::span<const std::filesystem::path> paths);

}  // namespace fermata::tool
