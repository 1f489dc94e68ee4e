#pragma once

#include <string>
#include <string_view>

namespace fermata::detail::save {

/// Formats untrusted text for a message: quoted, escaped, and cut to 200 bytes.
std::string quote_text(std::string_view text);

}  // namespace fermata::detail::save
