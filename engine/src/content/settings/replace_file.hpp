#pragma once

#include <filesystem>
#include <string_view>

namespace fermata::detail {

/// Atomically replaces `path`: creates its directory, writes and syncs a temporary file there, and
/// renames it. Follows symbolic links, including dangling ones. The new file gets the permissions
/// of `permissions_source`, if that exists. Throws `std::system_error`.
void replace_file(const std::filesystem::path& path, std::string_view bytes,
                  const std::filesystem::path& permissions_source);

}  // namespace fermata::detail
