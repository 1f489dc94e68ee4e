#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace fermata::test {

/// A new, empty directory. The destructor deletes it recursively.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  const std::filesystem::path& get_path() const { return path_; }
  /// Writes `contents` to `relative_path`, creating parent directories. Returns the full path.
  std::filesystem::path write_file(const std::filesystem::path& relative_path,
                                   std::string_view contents) const;

 private:
  std::filesystem::path path_;
};

/// Returns the contents of `file`, or an empty string if it cannot be read.
std::string read_text_file(const std::filesystem::path& file);

}  // namespace fermata::test
