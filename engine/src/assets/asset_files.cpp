#include "engine/src/assets/asset_files.hpp"

#include <utility>

#include "decoders/src/file_source.hpp"
#include "engine/src/base/error_handling.hpp"

namespace fermata::detail {

namespace fs = std::filesystem;

namespace {

/// Whether a normalised `path` is relative and strictly inside its base directory.
bool is_descendant_path(const fs::path& path) {
  return !path.empty() && !path.has_root_path() && *path.begin() != ".." && *path.begin() != ".";
}

}  // namespace

std::string convert_to_generic_utf8(const fs::path& path) {
  const std::u8string utf8 = path.generic_u8string();
  return {utf8.begin(), utf8.end()};
}

Result<AssetFiles> AssetFiles::create(const fs::path& root,
                                      std::shared_ptr<FileSystem> file_system) {
  if (file_system) {
    return AssetFiles{root, std::move(file_system)};
  }
  std::error_code error;
  fs::path absolute_root = root.empty() ? fs::current_path(error) : fs::absolute(root, error);
  if (error) {
    return make_error(ErrorCode::io_error, "cannot find the asset root: " + error.message());
  }
  return AssetFiles{std::move(absolute_root), nullptr};
}

AssetFiles::AssetFiles(fs::path root, std::shared_ptr<FileSystem> file_system)
    : root_(std::move(root)), file_system_(std::move(file_system)) {}

std::string AssetFiles::resolve_path(const fs::path& path) const {
  return convert_to_generic_utf8((root_ / path).lexically_normal());
}

std::optional<std::string> AssetFiles::get_root_relative_path(const fs::path& path) const {
  const fs::path relative_path =
      (root_ / path).lexically_normal().lexically_relative(root_.lexically_normal());
  return is_descendant_path(relative_path) ? std::optional{convert_to_generic_utf8(relative_path)}
                                           : std::nullopt;
}

std::optional<fs::path> AssetFiles::validate_untrusted_path(std::string_view text) const {
  constexpr std::size_t max_path_length = 4096;
  // Windows treats a backslash as a separator and a colon as a drive, and so may a custom
  // `FileSystem`.
  const bool may_use_windows_syntax = file_system_ || fs::path::preferred_separator != '/';
  if (text.size() > max_path_length || text.contains('\0') ||
      (may_use_windows_syntax && text.find_first_of("\\:") != std::string_view::npos)) {
    return std::nullopt;
  }
  fs::path path{std::u8string{text.begin(), text.end()}};
  if (!is_descendant_path(path) || convert_to_generic_utf8(path.lexically_normal()) != text) {
    return std::nullopt;
  }
  if (!file_system_) {
    std::error_code root_error;
    std::error_code file_error;
    const fs::path root = fs::weakly_canonical(root_, root_error);
    const fs::path file_path = fs::weakly_canonical(root_ / path, file_error);
    if (root_error || file_error || !is_descendant_path(file_path.lexically_relative(root))) {
      return std::nullopt;
    }
  }
  return path;
}

Result<std::unique_ptr<ByteSource>> AssetFiles::open(const fs::path& path) const {
  if (!file_system_) {
    return open_file(root_ / path);
  }
  auto source = catch_exceptions([&] { return file_system_->open(resolve_path(path)); });
  if (source && *source == nullptr) {
    return make_error(ErrorCode::file_not_found, "the game's file system has no such file");
  }
  return source;
}

std::optional<AssetFiles::FileVersion> AssetFiles::get_file_version(const fs::path& path) const {
  if (file_system_) {
    return std::nullopt;
  }
  std::error_code error;
  const fs::path file_path = root_ / path;
  const FileVersion version{fs::last_write_time(file_path, error), fs::file_size(file_path, error)};
  return error ? std::nullopt : std::optional{version};
}

}  // namespace fermata::detail
