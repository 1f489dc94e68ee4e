#pragma once

#include <filesystem>
#include <sndfile.hh>
#include <string>
#include <vector>

#include "tests/benchmarks/workload.hpp"

namespace fermata::bench {

/// A longer file is classified as music.
inline constexpr std::size_t max_effect_seconds = 10;

/// The audio of a real game.
struct GameFiles {
  std::string name;
  /// Sorted by path.
  std::vector<Clip> effects{};
  /// The longest stereo file over `max_effect_seconds`, or empty if there is none.
  std::filesystem::path music_path{};
};

/// Returns one entry for each subdirectory of $FERMATA_GAME_FILES that contains effects.
const std::vector<GameFiles>& get_game_files();

/// Returns interleaved samples.
test::Samples read_all_samples(SndfileHandle& file);

}  // namespace fermata::bench
