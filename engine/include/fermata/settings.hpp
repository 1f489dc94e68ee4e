#pragma once

#include <fermata/export.hpp>
#include <fermata/output.hpp>
#include <fermata/result.hpp>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fermata {

/// What the player has set for one bus.
struct Volume {
  /// From 0 to 1, spanning 40 dB: 1 is gain 1, 0.5 is gain 0.1, and 0 is silence.
  float slider = 1.0F;
  /// Muting does not change `slider`.
  bool muted = false;

  friend bool operator==(const Volume&, const Volume&) = default;
};

/// The settings of a game's audio menu. They apply to every scene, and are not part of a snapshot
/// or save.
struct PlayerSettings {
  /// By bus name. A bus that is not here is at full volume.
  std::map<std::string, Volume, std::less<>> volumes{{"master", {}},   {"music", {0.7F}},
                                                     {"effects", {}},  {"dialogue", {}},
                                                     {"ambience", {}}, {"ui", {}}};
  /// One of `output_devices`. While it is empty or unplugged, the system's default is followed.
  std::string device{};
  /// If unset, `EngineOptions::hrtf` applies.
  std::optional<Hrtf> hrtf{};

  friend bool operator==(const PlayerSettings&, const PlayerSettings&) = default;
};

/// The result of `load_settings`.
struct LoadedSettings {
  PlayerSettings settings{};
  /// Keys that are misspelt or hold an unusable value, each with its file and line.
  std::vector<std::string> warnings{};
};

/// Returns the path of "audio.toml" in a directory named `game` (UTF-8), in the platform's settings
/// directory: XDG's on Linux, Application Support on macOS, and roaming AppData on Windows.
FERMATA_API Result<std::filesystem::path> settings_path(std::string_view game_name);

/// A missing file or key gives the default, as does NaN, and a slider is clamped. A file that
/// cannot be read or is not TOML is an error.
FERMATA_API Result<LoadedSettings> load_settings(const std::filesystem::path& path);

/// Writes the file only if that would change a setting, and returns whether it did. A crash or a
/// full disk leaves the old file intact. Unknown keys are preserved, and a file that is not TOML is
/// kept in the same directory with ".broken" appended to its name.
FERMATA_API Result<bool> save_settings(const PlayerSettings& settings,
                                       const std::filesystem::path& path);

}  // namespace fermata
