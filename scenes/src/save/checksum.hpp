#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// A save's last key is "checksum": 16 hexadecimal digits of the XXH64 of all the text before
// `,"checksum"`. Whitespace or a byte order mark around the object is not hashed.

namespace fermata::detail::save {

enum class ChecksumStatus : std::uint8_t { absent, matches, differs };

/// Appends the "checksum" key to the serialised object `json`.
std::string append_checksum(std::string json);

ChecksumStatus verify_checksum(std::string_view json);

}  // namespace fermata::detail::save
