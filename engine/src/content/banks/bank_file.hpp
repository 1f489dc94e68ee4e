#pragma once

#include <fermata/byte_source.hpp>
#include <fermata/loading.hpp>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/src/content/banks/bank_validation.hpp"

namespace fermata::detail {

struct BankFile {
  /// As passed by the caller. Sound paths in the bank are relative to its directory.
  std::filesystem::path path;
  /// The file name in error messages.
  std::string display_name;
  /// Loads the files in parallel and returns one result per request, in request order.
  std::function<std::vector<Result<Sound>>(std::vector<LoadRequest>)> load_sounds;
};

/// Returns the text of a bank file. A file over 16 MiB is rejected without being read.
Result<std::string> read_bank_text(ByteSource& source, const BankFile& file);

/// Parses `text`, loads its sounds and runs `validate_bank`. An error message includes the file,
/// line and key.
Result<BankDefinition> parse_bank(std::string_view text, const BankFile& file,
                                  const KnownNames& known_names);

}  // namespace fermata::detail
