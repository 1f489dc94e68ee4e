#include "tests/benchmarks/game_files.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

namespace fermata::bench {

namespace {

namespace fs = std::filesystem;

/// Downmixes to mono, since OpenAL spatializes only mono buffers.
Clip read_mono_clip(SndfileHandle& file, const fs::path& path) {
  const test::Samples samples = read_all_samples(file);
  const auto channel_count = static_cast<std::size_t>(file.channels());
  Clip clip{test::Samples(samples.size() / channel_count), file.samplerate(), path};
  for (std::size_t i = 0; i < samples.size(); ++i) {
    clip.samples[i / channel_count] += samples[i] / static_cast<float>(channel_count);
  }
  return clip;
}

GameFiles read_game_directory(const fs::path& directory) {
  GameFiles game{directory.filename().string()};
  sf_count_t music_frame_count = 0;
  for (const fs::path& path : std::set<fs::path>{fs::recursive_directory_iterator{directory}, {}}) {
    // Detects the format from the content, since some games' files have no extension.
    SndfileHandle file{path.string()};
    if (file.error() != SF_ERR_NO_ERROR || file.frames() == 0) {
      continue;
    }
    if (file.frames() <= static_cast<sf_count_t>(max_effect_seconds) * file.samplerate()) {
      game.effects.push_back(read_mono_clip(file, path));
    } else if (file.channels() == 2 && file.frames() > music_frame_count) {
      music_frame_count = file.frames();
      game.music_path = path;
    }
  }
  return game;
}

std::vector<GameFiles> read_game_directories() {
  std::vector<GameFiles> games;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets it while it is read.
  if (const char* const root_directory = std::getenv("FERMATA_GAME_FILES")) {
    for (const fs::path& directory :
         std::set<fs::path>{fs::directory_iterator{root_directory}, {}}) {
      if (fs::is_directory(directory)) {
        games.push_back(read_game_directory(directory));
      }
    }
  }
  std::erase_if(games, [](const GameFiles& game) { return game.effects.empty(); });
  return games;
}

}  // namespace

const std::vector<GameFiles>& get_game_files() {
  static const std::vector<GameFiles> games = read_game_directories();
  return games;
}

test::Samples read_all_samples(SndfileHandle& file) {
  test::Samples samples(static_cast<std::size_t>(file.frames() * file.channels()));
  samples.resize(
      static_cast<std::size_t>(file.readf(samples.data(), file.frames()) * file.channels()));
  return samples;
}

}  // namespace fermata::bench
