#include "tests/support/heap_statistics.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace fermata::test {

namespace {

thread_local std::size_t thread_allocation_count = 0;

void* allocate_and_count(std::size_t size) {
  ++thread_allocation_count;
  return std::malloc(std::max<std::size_t>(size, 1));
}

}  // namespace

std::size_t get_thread_allocation_count() { return thread_allocation_count; }

std::optional<std::size_t> get_heap_bytes_in_use() {
#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  const struct mallinfo2 heap_info = mallinfo2();
  return heap_info.uordblks + heap_info.hblkhd;
#else
  return std::nullopt;
#endif
}

}  // namespace fermata::test

void* operator new(std::size_t size) {
  if (void* memory = fermata::test::allocate_and_count(size)) {
    return memory;
  }
  throw std::bad_alloc{};
}

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return fermata::test::allocate_and_count(size);
}

void operator delete(void* memory) noexcept { std::free(memory); }

void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
