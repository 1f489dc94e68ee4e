#pragma once

#include <cstddef>
#include <span>

// Each target parses the bytes as one file type, exercises the result, and returns whether the
// input was accepted. It throws `std::runtime_error` if an invariant is violated.

namespace fermata::fuzz {

bool fuzz_sound(std::span<const std::byte> bytes);
bool fuzz_bank(std::span<const std::byte> bytes);
bool fuzz_save(std::span<const std::byte> bytes);

}  // namespace fermata::fuzz
