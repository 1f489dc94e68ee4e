#include "scenes/src/save/format.hpp"

#include <format>

#include "engine/src/base/error_handling.hpp"
#include "scenes/src/save/checksum.hpp"
#include "scenes/src/save/json_conversion.hpp"
#include "scenes/src/save/reference_validation.hpp"

namespace fermata::detail::save {

namespace {

constexpr std::string_view format_name = "fermata-save";
constexpr int format_version = 2;

/// Checks the format and version before the fields, which another format or version would also
/// fail.
StackSnapshot decode_snapshot(std::string_view json) {
  const ChecksumStatus checksum_status = verify_checksum(json);
  require(checksum_status != ChecksumStatus::differs,
          "its checksum does not match, so it was damaged or edited");
  // A document takes several times the size of its text, so a large foreign file is not parsed.
  constexpr std::size_t max_foreign_size = std::size_t{1} << 20U;
  require(json.size() <= max_foreign_size || json.contains(format_name),
          "it is not a Fermata save");
  const Json document = parse_json(json);
  require(document.contains("format") && document["format"] == Json(format_name),
          "it is not a Fermata save");
  if (const auto version = document.find("version");
      version != document.end() && version->is_number_unsigned()) {
    require(version->get<std::uint64_t>() <= format_version,
            "it has version {}, which is newer than this engine's version {}",
            version->get<std::uint64_t>(), format_version);
  }
  StackSnapshot snapshot;
  try {
    convert_from_json(document, snapshot);
  } catch (const SaveError& error) {
    throw SaveError{std::format(
        "{} {}", error.path.empty() ? "the top level" : error.path.substr(1), error.what())};
  }
  require(snapshot.version >= 1, "unknown version {}", snapshot.version);
  require(checksum_status == ChecksumStatus::matches ||
              (snapshot.version == 1 && snapshot.checksum.empty()),
          "it does not end with its checksum, so it was damaged or reformatted");
  validate_references(snapshot, json.size());
  return snapshot;
}

}  // namespace

std::string serialize_snapshot(StackSnapshot snapshot) {
  snapshot.format = format_name;
  snapshot.version = format_version;
  std::string json = convert_to_json(snapshot).dump();
  if (const std::size_t min_size = compute_min_save_size(snapshot); json.size() < min_size) {
    snapshot.padding.assign(min_size - json.size(), ' ');
    json = convert_to_json(snapshot).dump();
  }
  return append_checksum(std::move(json));
}

Result<StackSnapshot> parse_snapshot(std::string_view json) {
  if (json.size() > max_save_bytes) {
    return make_error(
        ErrorCode::limit_exceeded,
        std::format("restore failed: save size of {} bytes exceeds the limit of 256 MiB",
                    json.size()));
  }
  try {
    return decode_snapshot(json);
  } catch (const SaveError& error) {
    return make_error(ErrorCode::invalid_data,
                      std::string{"restore failed: invalid save: "} + error.what());
  }
}

}  // namespace fermata::detail::save
