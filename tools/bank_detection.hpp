#pragma once

#include <filesystem>

namespace fermata::tool {

/// Whether the TOML file has a bank section, a misspelt section with a bank key, or an audio file
/// under a `file` or `files` key. Also true if it cannot be read or parsed, since it may be a
/// malformed bank.
bool is_intended_as_bank(const std::filesystem::path& path);

/// Whether `path` has the extension of an audio format.
bool has_audio_extension(const std::filesystem::path& path);

}  // namespace fermata::tool
