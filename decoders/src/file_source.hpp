#pragma once

#include <fermata/byte_source.hpp>
#include <filesystem>
#include <memory>
#include <string>

namespace fermata::detail {

/// For use in messages.
std::string convert_to_utf8(const std::filesystem::path& path);

/// Returns the message for `errno`, or for `EIO` if `errno` is 0.
std::string get_errno_message();

/// Opens a file on disk. Error messages, including those of `read`, omit the path.
Result<std::unique_ptr<ByteSource>> open_file(const std::filesystem::path& path);

}  // namespace fermata::detail
