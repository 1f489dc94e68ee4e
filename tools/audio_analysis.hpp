#pragma once

#include <cstdint>
#include <fermata/decoder.hpp>
#include <fermata/seconds.hpp>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Sample analysis of audio files; the engine's handles do not expose samples. Error and warning
// messages omit the file name.

namespace fermata::tool {

/// Detects the format from the file content. Returns e.g. "Ogg Vorbis".
Result<std::string_view> detect_audio_format(const std::filesystem::path& path);

struct LevelStatistics {
  float peak = 0.0F;
  /// The number of runs of identical samples at full scale.
  std::size_t clipped_run_count = 0;
  /// The frame at which the first clipped run was detected.
  std::int64_t first_clipped_frame = 0;
};

/// An open audio file, decoded one block at a time.
class AudioFile {
 public:
  static Result<AudioFile> open(const std::filesystem::path& path);

  AudioInfo get_info() const { return decoder_->info(); }
  /// Decoder warnings, e.g. for a truncated file.
  const std::vector<std::string>& get_warnings() const { return warnings_; }
  Seconds convert_frame_to_seconds(std::int64_t frame) const {
    return Seconds{static_cast<double>(frame) / get_info().sample_rate};
  }

  /// Decodes the entire file.
  Result<LevelStatistics> measure_levels();
  /// Returns the amplitude of the discontinuity at the loop boundary, or `std::nullopt` if it is
  /// inaudible.
  Result<std::optional<float>> detect_loop_click(LoopRegion loop_region);

 private:
  AudioFile(std::unique_ptr<Decoder> decoder, std::vector<std::string> warnings)
      : decoder_(std::move(decoder)), warnings_(std::move(warnings)) {}

  std::unique_ptr<Decoder> decoder_;
  std::vector<std::string> warnings_;
};

}  // namespace fermata::tool
