#pragma once

#include <algorithm>
#include <fermata/byte_source.hpp>
#include <memory>
#include <utility>
#include <vector>

namespace fermata::detail {

/// A file that is already in memory. Any number of sources can share one copy of it.
class MemorySource final : public ByteSource {
 public:
  /// `owner` keeps `bytes` alive. It may be null if they outlive the source anyway.
  MemorySource(std::span<const std::byte> bytes, std::shared_ptr<const void> owner)
      : bytes_{bytes}, owner_{std::move(owner)} {}

  explicit MemorySource(const std::shared_ptr<const std::vector<std::byte>>& bytes)
      : MemorySource{*bytes, bytes} {}

  std::uint64_t size() const override { return bytes_.size(); }

  Result<std::size_t> read(std::uint64_t offset, std::span<std::byte> output) override {
    const auto remaining_bytes = bytes_.subspan(static_cast<std::size_t>(std::min(offset, size())));
    const std::size_t read_count = std::min(remaining_bytes.size(), output.size());
    std::copy_n(remaining_bytes.begin(), read_count, output.begin());
    return read_count;
  }

 private:
  std::span<const std::byte> bytes_;
  std::shared_ptr<const void> owner_;
};

}  // namespace fermata::detail
