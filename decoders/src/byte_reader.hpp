#pragma once

#include <cstdint>
#include <fermata/byte_source.hpp>
#include <memory>
#include <optional>
#include <string>

namespace fermata::detail {

/// Adapts a `ByteSource` to the codec libraries: it has a cursor, retries short reads and does not
/// throw. The libraries treat a failed read as the end of the file, so the first error is stored
/// here.
class ByteReader {
 public:
  explicit ByteReader(std::unique_ptr<ByteSource> source);

  /// Casts the user data pointer of a C callback.
  static ByteReader& get_instance(void* user_data) { return *static_cast<ByteReader*>(user_data); }

  std::int64_t get_size() const { return size_; }
  std::int64_t get_position() const { return position_; }

  /// Moves the cursor as `lseek` does. Returns the new position, or -1 if it is negative or
  /// overflows.
  std::int64_t seek(std::int64_t offset, int whence);

  /// Reads at the cursor. Returns less than `byte_count` only at the end of the file or after an
  /// error.
  std::size_t read(void* output, std::size_t byte_count);

  /// Returns up to `byte_count` bytes at `offset`, without moving the cursor.
  std::string peek(std::int64_t offset, std::size_t byte_count);

  /// Substitutes `replacement` for the byte range [`begin`, `end`) in all later reads.
  void splice(std::int64_t begin, std::int64_t end, std::string replacement = {});

  const std::optional<Error>& get_error() const { return error_; }

  /// Stores the first error. Every later read fails.
  void set_error(Error error);

 private:
  std::size_t read_at(std::int64_t offset, std::span<std::byte> output);

  std::unique_ptr<ByteSource> source_;
  std::int64_t size_;
  std::int64_t position_ = 0;
  std::optional<Error> error_;
};

}  // namespace fermata::detail
