#pragma once

#include <fermata/result.hpp>
#include <filesystem>

namespace game {

/// Synthesises the files that game.toml references, which a real game would ship as assets.
fermata::Result<void> write_assets(const std::filesystem::path& output_directory);

}  // namespace game
