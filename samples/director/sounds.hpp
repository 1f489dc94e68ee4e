#pragma once

#include <fermata/result.hpp>
#include <filesystem>
#include <initializer_list>
#include <utility>

#include "../tour/synthesis.hpp"

// Synthesises each sample's audio files, which a real game would ship as assets.
namespace sounds {

/// Writes each track to `output_directory` as a WAV file with the paired name.
fermata::Result<void> write_tracks(
    const std::filesystem::path& output_directory,
    std::initializer_list<std::pair<const char*, tour::Track>> files);

/// Writes step1.wav to step4.wav.
fermata::Result<void> write_footsteps(const std::filesystem::path& output_directory);
/// Writes calm.wav, combat.wav and drums.wav (two bars each at 120 BPM), and victory.wav.
fermata::Result<void> write_combat_music(const std::filesystem::path& output_directory);
/// Writes morning.wav, noon.wav and evening.wav.
fermata::Result<void> write_playlist_tracks(const std::filesystem::path& output_directory);

}  // namespace sounds
