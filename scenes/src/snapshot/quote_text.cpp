#include "scenes/src/snapshot/quote_text.hpp"

#include <nlohmann/json.hpp>

namespace fermata::detail::save {

std::string quote_text(std::string_view text) {
  using nlohmann::ordered_json;
  constexpr std::size_t max_size = 200;
  return ordered_json(text.substr(0, max_size))
             .dump(-1, ' ', false, ordered_json::error_handler_t::replace) +
         (text.size() > max_size ? "..." : "");
}

}  // namespace fermata::detail::save
