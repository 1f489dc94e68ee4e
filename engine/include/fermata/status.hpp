#pragma once

#include <cstddef>
#include <cstdint>
#include <fermata/seconds.hpp>
#include <string>

namespace fermata {

/// Where the audio goes.
enum class Output : std::uint8_t {
  device,     ///< To a sound card.
  offline,    ///< To `Engine::render`.
  no_device,  ///< Nowhere. Voices still advance and finish on time.
};

/// The actual output configuration, which may differ from the requested one.
struct Status {
  Output output = Output::no_device;
  /// As `output_devices` names it.
  std::string device_name{};
  /// Such as "1.1 ALSOFT 1.19.1".
  std::string openal_version{};
  /// Output frames per second. It stays the same when the device changes.
  int sample_rate = 0;
  /// The approximate number of frames per device callback; 0 unless the output is a device.
  int block_frames = 0;
  /// `EngineOptions::max_sources`.
  int max_sources = 0;
  /// Whether HRTF rendering is active.
  bool hrtf = false;
  /// The channels of the output: 1, 2, 4, 6 or 8.
  int channels = 0;
  /// `EngineOptions::output_latency`, or what that has grown to; 0 unless the output is a device.
  Seconds output_latency{0};
};

/// Counts, as of the last `update` or `render`.
struct Stats {
  /// The voices in `Tier::source`, and one more while the submix is in use.
  std::size_t sources_in_use = 0;
  /// Voices that have not finished, in all scenes.
  std::size_t voices = 0;
  /// Unfinished voices that are in `Tier::bed`, the submix.
  std::size_t bed_voices = 0;
  /// Unfinished voices that are inaudible: outranked, out of range, paused or suspended.
  std::size_t virtual_voices = 0;
  /// The game's emitters, in all scenes.
  std::size_t emitters = 0;
  /// Underruns since the engine opened.
  std::uint64_t underruns = 0;
  /// The memory of the decoded clips that handles and voices keep alive.
  std::size_t clip_bytes = 0;
  /// Audio time since the engine opened.
  Seconds time{0};
  /// The limiter's gain reduction in the last block: 0 or more.
  float limiter_reduction_db = 0.0F;
};

}  // namespace fermata
