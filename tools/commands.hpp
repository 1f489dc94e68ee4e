#pragma once

#include <cstdint>
#include <fermata/seconds.hpp>
#include <filesystem>
#include <glm/vec3.hpp>
#include <optional>
#include <string>
#include <vector>

// Each command prints its own results and errors, and returns whether it succeeded.

namespace fermata::tool {

struct InfoOptions {
  std::vector<std::filesystem::path> files{};
  bool use_json = false;
};

bool run_info_command(const InfoOptions& options);

struct CheckOptions {
  /// Banks, directories and audio files.
  std::vector<std::filesystem::path> paths{};
  Seconds max_clip_duration{20};
  /// Checks audio files for loop clicks even if no bank loops them.
  bool check_all_as_loops = false;
  bool fail_on_warning = false;
};

bool run_check_command(const CheckOptions& options);

struct PlayRequest {
  /// An audio file, or a bank.
  std::filesystem::path file{};
  /// The name of a cue, track or playlist in the bank.
  std::string name{};
  /// Banks to load before `file`.
  std::vector<std::filesystem::path> dependency_banks{};
  std::optional<glm::vec3> position{};
  bool loop = false;
  int play_count = 1;
  std::optional<float> intensity{};
  std::optional<Seconds> time_limit{};
  std::optional<std::uint64_t> seed{};
  bool watch = false;
  /// Empty selects the system default device.
  std::string device_name{};
  /// The WAV file to render to. If empty, playback uses a device.
  std::filesystem::path output_file{};
};

bool run_play_command(const PlayRequest& request);

/// Lists the output devices, with the default first.
bool run_devices_command();

}  // namespace fermata::tool
