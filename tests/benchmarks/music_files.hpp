#pragma once

#include <sndfile.h>

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "tests/benchmarks/workload.hpp"

namespace fermata::bench {

struct FileFormat {
  const char* name;
  const char* extension;
  int sndfile_format;
  int sample_rate = file_sample_rate;
};

inline constexpr FileFormat wav_format{"WAV", "wav", SF_FORMAT_WAV | SF_FORMAT_PCM_16};
inline constexpr FileFormat vorbis_format{"Vorbis", "ogg", SF_FORMAT_OGG | SF_FORMAT_VORBIS};
inline constexpr std::array file_formats{
    wav_format,
    FileFormat{"AIFF", "aiff", SF_FORMAT_AIFF | SF_FORMAT_PCM_16},
    FileFormat{"FLAC", "flac", SF_FORMAT_FLAC | SF_FORMAT_PCM_16},
    vorbis_format,
    FileFormat{"Opus", "opus", SF_FORMAT_OGG | SF_FORMAT_OPUS, 48'000},
    FileFormat{"MP3", "mp3", SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III}};

inline constexpr int default_music_seconds = 10;

/// A stereo file of generated music.
struct MusicFile {
  FileFormat format;
  int seconds = default_music_seconds;

  /// Writes the file on first use.
  std::filesystem::path get_or_create_file() const;
  /// For a benchmark name, such as "ogg/100s".
  std::string format_id() const {
    return std::string{format.extension} + "/" + std::to_string(seconds) + "s";
  }
  /// For a row title, such as "a 100 s Vorbis file".
  std::string format_description() const {
    return std::string{"a "} + std::to_string(seconds) + " s " + format.name + " file";
  }
};

/// Returns a 2 s file and a 100 s file in each format.
std::vector<MusicFile> make_short_and_long_music_files();

}  // namespace fermata::bench
