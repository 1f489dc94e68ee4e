#pragma once

#include <fermata/fermata.hpp>
#include <filesystem>
#include <vector>

namespace tour {

/// One `T` (a path or a loaded sound) for each sound of the tour.
template <typename T>
struct SoundSet {
  T music{};
  /// 3D sounds along the listener's path.
  std::vector<T> landmarks{};
  T menu_music{};
  T blip{};
};

using SoundFiles = SoundSet<std::filesystem::path>;
using Sounds = SoundSet<fermata::Sound>;

/// Synthesises the tour's default sounds into `output_directory`.
fermata::Result<SoundFiles> write_sounds(const std::filesystem::path& output_directory);

/// Opens the music as streams, and loads the rest into memory.
fermata::Result<Sounds> load_sounds(fermata::Engine& engine, const SoundFiles& files);

}  // namespace tour
