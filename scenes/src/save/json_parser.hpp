#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

namespace fermata::detail::save {

using Json = nlohmann::ordered_json;

/// Parses untrusted `text` in linear time, and keeps duplicate keys. Throws `SaveError` if it is
/// not JSON or is nested too deeply.
Json parse_json(std::string_view text);

}  // namespace fermata::detail::save
