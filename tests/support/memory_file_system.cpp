#include "tests/support/memory_file_system.hpp"

#include <algorithm>
#include <fstream>

#include "decoders/src/memory_source.hpp"

namespace fermata::test {

namespace {

class HookedSource final : public ByteSource {
 public:
  HookedSource(MemoryFileSystem& file_system, std::string path)
      : file_system_(file_system),
        path_(std::move(path)),
        source_(file_system.files.at(path_), nullptr) {}

  std::uint64_t size() const override { return source_.size(); }

  Result<std::size_t> read(std::uint64_t offset, std::span<std::byte> out) override {
    ++file_system_.read_count;
    const Result<std::size_t> max_byte_count =
        file_system_.before_read ? file_system_.before_read(path_, offset) : out.size();
    return max_byte_count.and_then([&](std::size_t byte_count) {
      return source_.read(offset, out.first(std::min(byte_count, out.size())));
    });
  }

 private:
  MemoryFileSystem& file_system_;
  std::string path_;
  detail::MemorySource source_;
};

}  // namespace

std::vector<std::byte> read_file_bytes(const std::filesystem::path& file) {
  std::vector<std::byte> bytes(std::filesystem::file_size(file));
  std::ifstream{file, std::ios::binary}.read(reinterpret_cast<char*>(bytes.data()),
                                             std::ssize(bytes));
  return bytes;
}

Result<std::unique_ptr<ByteSource>> MemoryFileSystem::open(const std::string& path) {
  ++open_count;
  if (!files.contains(path)) {
    return std::unexpected{Error{ErrorCode::file_not_found, "is not in the pack"}};
  }
  return std::make_unique<HookedSource>(*this, path);
}

}  // namespace fermata::test
