#pragma once

#include <fermata/fermata.hpp>
#include <filesystem>
#include <optional>
#include <ostream>

#include "sounds.hpp"

namespace tour {

/// Opens an engine on the default output device. Returns `std::nullopt` if there is none.
std::optional<fermata::Engine> open_live_engine();

/// Plays the tour in real time.
fermata::Result<void> play_live(fermata::Engine& engine, const SoundFiles& files,
                                std::ostream& narration);

/// Renders the tour offline into the WAV file `output_path`.
fermata::Result<void> render_to_wav(const std::filesystem::path& output_path,
                                    const SoundFiles& files, std::ostream& narration);

}  // namespace tour
