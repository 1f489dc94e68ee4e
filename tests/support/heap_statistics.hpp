#pragma once

#include <cstddef>
#include <optional>

// Linking this module replaces the global `operator new` with one that counts allocations.

namespace fermata::test {

std::size_t get_thread_allocation_count();

/// Returns the bytes allocated by `malloc`, or `nullopt` without glibc or under a sanitizer.
std::optional<std::size_t> get_heap_bytes_in_use();

}  // namespace fermata::test
