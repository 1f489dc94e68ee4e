#include "tests/soak/fault_injecting_file_system.hpp"

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <thread>
#include <utility>

#include "decoders/src/memory_source.hpp"

namespace fermata::soak {

class FaultInjectingFileSystem::Reader final : public ByteSource {
 public:
  explicit Reader(std::shared_ptr<File> file) : file_(std::move(file)) {}

  std::uint64_t size() const override { return file_->bytes.size(); }

  Result<std::size_t> read(std::uint64_t offset, std::span<std::byte> out) override {
    if (FileFault expected_fault = FileFault::stall;
        file_->fault.compare_exchange_strong(expected_fault, FileFault::none)) {
      std::this_thread::sleep_for(std::chrono::milliseconds{300});
    }
    const FileFault fault = file_->fault;
    std::span<const std::byte> bytes = file_->bytes;
    if (fault == FileFault::short_reads) {
      out = out.first(std::min<std::size_t>(out.size(), 1 + offset % 97));
    } else if (fault == FileFault::read_error || fault == FileFault::read_exception ||
               fault == FileFault::truncated) {
      bytes = bytes.first(bytes.size() / 2);
    }
    if (offset >= bytes.size() && fault == FileFault::read_exception) {
      throw std::runtime_error{"bad sector"};
    }
    if (offset >= bytes.size() && fault == FileFault::read_error) {
      return std::unexpected{Error{ErrorCode::io_error, "bad sector"}};
    }
    return detail::MemorySource{bytes, nullptr}.read(offset, out);
  }

 private:
  std::shared_ptr<File> file_;
};

void FaultInjectingFileSystem::write_file(const std::string& path, std::vector<std::byte> bytes) {
  auto file = std::make_shared<File>();
  file->bytes = std::move(bytes);
  const std::scoped_lock lock{mutex_};
  files_[path] = std::move(file);
}

std::vector<std::byte> FaultInjectingFileSystem::read_file(const std::string& path) const {
  const std::scoped_lock lock{mutex_};
  return files_.at(path)->bytes;
}

void FaultInjectingFileSystem::set_fault(const std::string& path, FileFault fault) {
  const std::scoped_lock lock{mutex_};
  files_.at(path)->fault = fault;
}

void FaultInjectingFileSystem::clear_faults() {
  const std::scoped_lock lock{mutex_};
  for (const auto& [path, file] : files_) {
    file->fault = FileFault::none;
  }
}

Result<std::unique_ptr<ByteSource>> FaultInjectingFileSystem::open(const std::string& path) {
  const std::scoped_lock lock{mutex_};
  const auto found = files_.find(path);
  if (found == files_.end() || found->second->fault == FileFault::deleted) {
    return std::unexpected{Error{ErrorCode::file_not_found, "does not exist"}};
  }
  return std::make_unique<Reader>(found->second);
}

}  // namespace fermata::soak
