#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "scenes/src/snapshot/stack_snapshot.hpp"

namespace fermata::detail::save {

/// Returns the minimum serialised size in bytes. The engine's tables grow to the highest slot index
/// of an id, so this limit prevents a small save from causing a large allocation. Shorter output is
/// padded.
std::size_t compute_min_save_size(const StackSnapshot& snapshot);

/// Validates constraints that span records: table indices and id uniqueness. Throws `SaveError`.
void validate_references(const StackSnapshot& snapshot, std::size_t byte_count);

}  // namespace fermata::detail::save
