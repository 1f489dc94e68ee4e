#pragma once

#include <cstdint>
#include <fermata/file_system.hpp>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace fermata::detail {

/// A path in UTF-8 with forward slashes, the same on every platform.
std::string convert_to_generic_utf8(const std::filesystem::path& path);

/// Opens files under the asset root, on disk or in a custom `FileSystem`. Thread-safe and cheap to
/// copy.
class AssetFiles {
 public:
  /// Detects changes to a file on disk.
  struct FileVersion {
    std::filesystem::file_time_type write_time{};
    std::uintmax_t size = 0;

    friend bool operator==(const FileVersion&, const FileVersion&) = default;
  };

  /// Makes an on-disk `root` absolute, so that later changes of the working directory have no
  /// effect.
  static Result<AssetFiles> create(const std::filesystem::path& root,
                                   std::shared_ptr<FileSystem> file_system);

  /// Returns the full normalised path, which is used in messages and as the cache key.
  std::string resolve_path(const std::filesystem::path& path) const;

  /// Returns the normalised path relative to the root, or `nullopt` if it is lexically outside the
  /// root.
  std::optional<std::string> get_root_relative_path(const std::filesystem::path& path) const;
  /// Returns `text` as a path if it has the form that `get_root_relative_path` returns and no
  /// symbolic link resolves it to outside the root.
  std::optional<std::filesystem::path> validate_untrusted_path(std::string_view text) const;

  /// Error messages omit the path.
  Result<std::unique_ptr<ByteSource>> open(const std::filesystem::path& path) const;

  /// Returns `nullopt` if the file does not exist or a custom `FileSystem` is in use.
  std::optional<FileVersion> get_file_version(const std::filesystem::path& path) const;

 private:
  AssetFiles(std::filesystem::path root, std::shared_ptr<FileSystem> file_system);

  std::filesystem::path root_;
  std::shared_ptr<FileSystem> file_system_;
};

}  // namespace fermata::detail
