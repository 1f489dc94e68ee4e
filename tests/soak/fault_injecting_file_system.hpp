#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <fermata/file_system.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace fermata::soak {

enum class FileFault : std::uint8_t {
  none,
  short_reads,
  stall,           ///< One read blocks for 300 ms, longer than a stream's buffer at high pitch.
  read_error,      ///< Reads in the second half of the file return an error.
  read_exception,  ///< Reads in the second half of the file throw.
  truncated,       ///< The data ends at half of the reported size.
  deleted,         ///< `open` fails; existing readers are unaffected.
};

/// An in-memory `FileSystem` whose files can change or fail while other threads read them.
class FaultInjectingFileSystem final : public FileSystem {
 public:
  void write_file(const std::string& path, std::vector<std::byte> bytes);
  std::vector<std::byte> read_file(const std::string& path) const;
  /// Also affects existing readers of `path`.
  void set_fault(const std::string& path, FileFault fault);
  void clear_faults();

  Result<std::unique_ptr<ByteSource>> open(const std::string& path) override;

 private:
  struct File {
    std::vector<std::byte> bytes;
    std::atomic<FileFault> fault = FileFault::none;
  };
  class Reader;

  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<File>> files_;
};

}  // namespace fermata::soak
