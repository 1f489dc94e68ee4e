#pragma once

#include <fermata/export.hpp>
#include <fermata/result.hpp>
#include <filesystem>
#include <span>

namespace fermata {

/// Writes interleaved samples to `path` as a 32-bit float WAV file, overwriting any existing file.
/// With 3 to 8 channels it writes the channel mask of the default layout.
FERMATA_API Result<void> write_wav(const std::filesystem::path& path,
                                   std::span<const float> samples, int channel_count,
                                   int sample_rate);

}  // namespace fermata
