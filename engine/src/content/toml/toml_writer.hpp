#pragma once

#include <toml++/toml.h>

#include <string>

namespace fermata::detail {

/// Serializes `document` in source order, with each float in its shortest round-trip form. The
/// toml++ formatter would write 0.7 as 0.69999999999999996, or round to six digits.
std::string serialize_toml(const toml::table& document);

/// Returns a double that has the same shortest decimal form as `value` and converts back to it. If
/// there is none, returns `value` unchanged.
double convert_to_shortest_double(float value);

}  // namespace fermata::detail
