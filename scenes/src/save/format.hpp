#pragma once

#include <cstddef>
#include <fermata/result.hpp>
#include <string>
#include <string_view>

#include "scenes/src/snapshot/stack_snapshot.hpp"

namespace fermata::detail::save {

inline constexpr std::size_t max_save_bytes = std::size_t{256} << 20U;

/// Serialises `snapshot` to JSON, setting the format, version, padding and checksum.
std::string serialize_snapshot(StackSnapshot snapshot);
/// Parses untrusted `json` and validates every value, index and id. It needs no engine, opens no
/// file, and throws only on allocation failure.
Result<StackSnapshot> parse_snapshot(std::string_view json);

}  // namespace fermata::detail::save
