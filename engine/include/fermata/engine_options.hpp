#pragma once

#include <cstddef>
#include <cstdint>
#include <fermata/acoustics.hpp>
#include <fermata/coordinates.hpp>
#include <fermata/decoder.hpp>
#include <fermata/file_system.hpp>
#include <fermata/occlusion.hpp>
#include <fermata/output.hpp>
#include <fermata/seconds.hpp>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace fermata {

/// The severity of a log line.
enum class LogLevel : std::uint8_t { info, warning, error };

/// Receives one line, on the game thread. It must not throw or call the engine.
using LogCallback = std::function<void(LogLevel level, std::string_view line)>;

/// How to open an engine. A value out of range makes `open` fail with a message that names it.
struct EngineOptions {
  /// How many voices can be in `Tier::source` at once, 1 to 4,096, over all scenes. Streams need
  /// that tier. The submix of `Tier::bed` counts as one while it is in use.
  int max_sources = 32;
  /// How many more clips can be audible, in the submix: 0 to 65,536.
  int max_bed_voices = 512;
  /// Output frames per second, 8,000 to 192,000, for as long as the engine is open. 0 is 44,100 if
  /// that is the device's rate, and otherwise 48,000.
  int sample_rate = 0;
  /// Applies until `Engine::set_hrtf` overrides it.
  Hrtf hrtf = Hrtf::automatic;
  /// Seeds all of the engine's random choices.
  std::uint64_t seed = 0;
  /// The base directory of relative paths. Empty means the working directory at `open`, or the root
  /// of `file_system`.
  std::filesystem::path asset_root{};
  /// The channel layout of the mix. The system remaps it if the device's layout differs.
  Speakers speakers = Speakers::automatic;
  /// The game's axes and units.
  Coordinates coordinates{};
  Doppler doppler{};
  OcclusionEffect occlusion{};
  /// Limits the mix to ±1, and adds 1 ms of latency.
  bool limiter = true;
  /// How many voices can exist at once, real or virtual: 1 to 8,000,000.
  int max_voices = 1'000'000;
  /// The limits that a sound file must be within.
  DecodeLimits decode_limits{};
  /// Where files are read from. If null, they are read from disk.
  std::shared_ptr<FileSystem> file_system{};
  /// Custom decoders, which are tried in order before the built-in ones.
  std::vector<DecoderFactory> decoders{};
  /// Receives log lines. If empty, they are discarded.
  LogCallback log{};
  /// The audio that is buffered for a device, 0.001 to 0.5 s. It doubles after three late callbacks
  /// within 10 s, up to 0.1 s.
  Seconds output_latency{1024.0 / 48'000};
  /// How many of the most important 3D voices get an OpenAL source of their own, 0 to 64. Unset, it
  /// is 16 under HRTF, and 0 on speakers, where the submix sounds the same and costs less.
  std::optional<int> max_positioned_sources{};
};

}  // namespace fermata
