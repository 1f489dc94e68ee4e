#pragma once

#include <atomic>
#include <cstddef>
#include <fermata/file_system.hpp>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace fermata::test {

std::vector<std::byte> read_file_bytes(const std::filesystem::path& file);

/// An in-memory `FileSystem` whose reads a test can count, block, shorten or fail.
class MemoryFileSystem final : public FileSystem {
 public:
  /// Called on the reading thread before each read. Returns the maximum byte count, or an error.
  using ReadHook =
      std::function<Result<std::size_t>(const std::string& path, std::uint64_t offset)>;

  Result<std::unique_ptr<ByteSource>> open(const std::string& path) override;

  /// Set `files` and `before_read` before the engine reads; they are not synchronized.
  std::map<std::string, std::vector<std::byte>> files;
  ReadHook before_read;

  std::atomic<int> open_count = 0;
  std::atomic<int> read_count = 0;
};

}  // namespace fermata::test
