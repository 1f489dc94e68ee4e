#pragma once

#include <filesystem>
#include <optional>

namespace fermata::detail {

/// Returns an existing path that differs from the missing `path` only in letter case, if any.
std::optional<std::filesystem::path> find_case_mismatch(const std::filesystem::path& path);

}  // namespace fermata::detail
