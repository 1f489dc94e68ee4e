#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace fermata::detail {

/// On Windows, constructing a path from `char` data would decode it in the system code page.
inline std::filesystem::path make_path_from_utf8(std::string_view utf8_text) {
  return std::u8string{utf8_text.begin(), utf8_text.end()};
}

}  // namespace fermata::detail
