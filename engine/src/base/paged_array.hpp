#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <vector>

namespace fermata::detail {

/// An array that grows one page at a time. Unlike `std::vector`, growth neither copies the elements
/// nor doubles the memory, and addresses are stable. `std::deque`'s pages are too small on MSVC.
template <typename Value>
class PagedArray {
 public:
  Value& operator[](std::size_t index) { return (*pages_[index / page_size])[index % page_size]; }
  const Value& operator[](std::size_t index) const {
    return (*pages_[index / page_size])[index % page_size];
  }

  std::size_t size() const { return size_; }

  /// Elements are value-initialised once. After shrinking and regrowing they keep their old values.
  void resize(std::size_t count) {
    reserve(count);
    size_ = count;
  }

  Value& push_back(const Value& value) {
    resize(size_ + 1);
    return (*this)[size_ - 1] = value;
  }

  void reserve(std::size_t count) {
    while (pages_.size() * page_size < count) {
      pages_.push_back(std::make_unique<Page>());
    }
  }

 private:
  static constexpr std::size_t page_size = 256;
  using Page = std::array<Value, page_size>;

  std::vector<std::unique_ptr<Page>> pages_;
  std::size_t size_ = 0;
};

}  // namespace fermata::detail
