#include "scenes/src/save/checksum.hpp"

#include <algorithm>
#include <format>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace fermata::detail::save {

namespace {

constexpr std::string_view checksum_key = R"(,"checksum":")";

std::string make_checksum_trailer(std::string_view body) {
  return std::format("{}{:016x}\"}}", checksum_key, XXH64(body.data(), body.size(), 0));
}

}  // namespace

std::string append_checksum(std::string json) {
  json.pop_back();
  json += make_checksum_trailer(json);
  return json;
}

ChecksumStatus verify_checksum(std::string_view json) {
  constexpr std::size_t trailer_size = checksum_key.size() + 18;
  json.remove_prefix(std::min(json.find('{'), json.size()));
  json = json.substr(0, json.find_last_not_of(" \t\r\n") + 1);
  const std::size_t body_size = json.size() - std::min(json.size(), trailer_size);
  if (!json.substr(body_size).starts_with(checksum_key)) {
    return ChecksumStatus::absent;
  }
  return json.substr(body_size) == make_checksum_trailer(json.substr(0, body_size))
             ? ChecksumStatus::matches
             : ChecksumStatus::differs;
}

}  // namespace fermata::detail::save
