#include "tests/support/temporary_directory.hpp"

#include <fstream>
#include <random>
#include <sstream>
#include <string>

namespace fermata::test {

TemporaryDirectory::TemporaryDirectory() {
  std::random_device random;
  while (path_.empty() || !std::filesystem::create_directory(path_)) {
    path_ = std::filesystem::temp_directory_path() / ("fermata-" + std::to_string(random()));
  }
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored_error;
  std::filesystem::remove_all(path_, ignored_error);
}

std::filesystem::path TemporaryDirectory::write_file(const std::filesystem::path& relative_path,
                                                     std::string_view contents) const {
  std::filesystem::path file = path_ / relative_path;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream{file, std::ios::binary} << contents;
  return file;
}

std::string read_text_file(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream{file, std::ios::binary}.rdbuf();
  return text.str();
}

}  // namespace fermata::test
