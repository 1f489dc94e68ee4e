#include "decoders/src/file_source.hpp"

#include <cerrno>
#include <fstream>
#include <system_error>
#include <utility>

#include "decoders/src/case_mismatch.hpp"
#include "engine/src/base/error_handling.hpp"

namespace fermata::detail {
namespace {

class FileSource final : public ByteSource {
 public:
  FileSource(std::ifstream file, std::uint64_t size) : file_{std::move(file)}, size_{size} {}

  std::uint64_t size() const override { return size_; }

  Result<std::size_t> read(std::uint64_t offset, std::span<std::byte> output) override {
    errno = 0;
    // Any seek discards the stream's buffer, even a seek to the current position.
    if (offset != position_ || !file_.good()) {
      file_.clear();
      file_.seekg(static_cast<std::streamoff>(offset));
    }
    file_.read(reinterpret_cast<char*>(output.data()), static_cast<std::streamsize>(output.size()));
    if (file_.fail() && !file_.eof()) {
      return make_error(ErrorCode::io_error, "cannot be read: " + get_errno_message());
    }
    const auto read_count = static_cast<std::size_t>(file_.gcount());
    position_ = offset + read_count;
    return read_count;
  }

 private:
  std::ifstream file_;
  std::uint64_t size_;
  std::uint64_t position_ = 0;
};

}  // namespace

std::string get_errno_message() {
  return std::generic_category().message(errno != 0 ? errno : EIO);
}

std::string convert_to_utf8(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

Result<std::unique_ptr<ByteSource>> open_file(const std::filesystem::path& path) {
  return catch_exceptions([&]() -> Result<std::unique_ptr<ByteSource>> {
    using std::filesystem::file_type;
    std::error_code error;
    const file_type type = std::filesystem::status(path, error).type();
    if (type == file_type::not_found) {
      const auto mismatch = find_case_mismatch(path);
      return make_error(ErrorCode::file_not_found,
                        mismatch
                            ? "no such file, but " + convert_to_utf8(mismatch->lexically_normal()) +
                                  " differs only in letter case"
                            : "no such file");
    }
    if (type == file_type::directory) {
      return make_error(ErrorCode::io_error, "is a directory, not a file");
    }
    // Opening a pipe would block until something wrote to it.
    if (!error && type != file_type::regular) {
      return make_error(ErrorCode::io_error, "is not a regular file");
    }
    const std::uint64_t size = std::filesystem::file_size(path, error);
    if (error) {
      return make_error(ErrorCode::io_error, "cannot be opened: " + error.message());
    }
    errno = 0;
    std::ifstream file{path, std::ios::binary};
    if (!file) {
      return make_error(ErrorCode::io_error, "cannot be opened: " + get_errno_message());
    }
    return std::make_unique<FileSource>(std::move(file), size);
  });
}

}  // namespace fermata::detail
