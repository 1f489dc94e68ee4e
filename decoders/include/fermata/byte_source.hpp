#pragma once

#include <cstddef>
#include <cstdint>
#include <fermata/export.hpp>
#include <fermata/result.hpp>
#include <span>

namespace fermata {

/// Random access to the bytes of an open file. Calls are never concurrent, but may come from
/// different threads.
class FERMATA_API ByteSource {
 public:
  virtual ~ByteSource() = default;

  /// The file's length in bytes.
  virtual std::uint64_t size() const = 0;

  /// Copies bytes starting at `offset` into `output`, and returns the byte count. It may be less
  /// than `output.size()`; 0 means the end of the file.
  virtual Result<std::size_t> read(std::uint64_t offset, std::span<std::byte> output) = 0;
};

}  // namespace fermata
