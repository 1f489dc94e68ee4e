#include "decoders/src/byte_reader.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <limits>
#include <utility>

#include "engine/src/base/error_handling.hpp"

namespace fermata::detail {
namespace {

std::span<std::byte> truncate_span(std::span<std::byte> bytes, std::uint64_t max_size) {
  return bytes.first(static_cast<std::size_t>(std::min<std::uint64_t>(bytes.size(), max_size)));
}

class SplicedSource final : public ByteSource {
 public:
  SplicedSource(std::unique_ptr<ByteSource> original, std::int64_t begin, std::int64_t end,
                std::string replacement)
      : original_{std::move(original)},
        begin_{static_cast<std::uint64_t>(begin)},
        end_{static_cast<std::uint64_t>(end)},
        replacement_{std::move(replacement)} {}

  std::uint64_t size() const override {
    return original_->size() - (end_ - begin_) + replacement_.size();
  }

  Result<std::size_t> read(std::uint64_t offset, std::span<std::byte> output) override {
    if (offset < begin_) {
      return original_->read(offset, truncate_span(output, begin_ - offset));
    }
    const std::uint64_t relative_offset = offset - begin_;
    if (relative_offset >= replacement_.size()) {
      return original_->read(end_ + relative_offset - replacement_.size(), output);
    }
    output = truncate_span(output, replacement_.size() - relative_offset);
    std::memcpy(output.data(), replacement_.data() + relative_offset, output.size());
    return output.size();
  }

 private:
  std::unique_ptr<ByteSource> original_;
  std::uint64_t begin_;
  std::uint64_t end_;
  std::string replacement_;
};

}  // namespace

ByteReader::ByteReader(std::unique_ptr<ByteSource> source)
    : source_{std::move(source)}, size_{static_cast<std::int64_t>(source_->size())} {}

std::int64_t ByteReader::seek(std::int64_t offset, int whence) {
  std::int64_t origin = 0;
  if (whence != SEEK_SET) {
    origin = whence == SEEK_CUR ? position_ : size_;
  }
  if (offset < -origin || offset > std::numeric_limits<std::int64_t>::max() - origin) {
    return -1;
  }
  position_ = origin + offset;
  return position_;
}

std::size_t ByteReader::read(void* output, std::size_t byte_count) {
  const std::size_t total_read_count =
      read_at(position_, {static_cast<std::byte*>(output), byte_count});
  position_ += static_cast<std::int64_t>(total_read_count);
  return total_read_count;
}

std::string ByteReader::peek(std::int64_t offset, std::size_t byte_count) {
  std::string bytes(byte_count, '\0');
  bytes.resize(read_at(offset, std::as_writable_bytes(std::span{bytes})));
  return bytes;
}

void ByteReader::splice(std::int64_t begin, std::int64_t end, std::string replacement) {
  begin = std::min(begin, size_);
  end = std::min(end, size_);
  size_ += std::ssize(replacement) - (end - begin);
  source_ = std::make_unique<SplicedSource>(std::move(source_), begin, end, std::move(replacement));
}

void ByteReader::set_error(Error error) {
  if (!error_) {
    error_ = std::move(error);
  }
}

std::size_t ByteReader::read_at(std::int64_t offset, std::span<std::byte> output) {
  if (offset < 0 || offset >= size_) {
    return 0;
  }
  output = truncate_span(output, static_cast<std::uint64_t>(size_ - offset));
  std::size_t total_read_count = 0;
  while (total_read_count < output.size() && !error_) {
    Result<std::size_t> read_result = catch_exceptions([&]() -> Result<std::size_t> {
      auto source_result = source_->read(static_cast<std::uint64_t>(offset) + total_read_count,
                                         output.subspan(total_read_count));
      if (source_result && *source_result == 0) {
        return make_error(ErrorCode::io_error, "became shorter while it was being read");
      }
      return source_result;
    });
    if (read_result) {
      total_read_count += std::min(*read_result, output.size() - total_read_count);
    } else {
      set_error(std::move(read_result.error()));
    }
  }
  return total_read_count;
}

}  // namespace fermata::detail
