#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <string_view>

#include "decoders/src/file_source.hpp"
#include "engine/src/content/toml/utf8_path.hpp"

namespace fermata::tool {

using detail::convert_to_utf8;

using detail::make_path_from_utf8;

/// In lower case, with its dot.
inline std::string get_lower_case_extension(const std::filesystem::path& path) {
  std::string extension = convert_to_utf8(path.extension());
  std::ranges::transform(extension, extension.begin(), [](char character) {
    return character >= 'A' && character <= 'Z' ? static_cast<char>(character - 'A' + 'a')
                                                : character;
  });
  return extension;
}

inline bool has_toml_extension(const std::filesystem::path& path) {
  return get_lower_case_extension(path) == ".toml";
}

}  // namespace fermata::tool
