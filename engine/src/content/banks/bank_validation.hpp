#pragma once

#include <fermata/bank_definition.hpp>
#include <functional>
#include <map>
#include <optional>
#include <string>

namespace fermata::detail {

/// The buses and tracks that the engine and the other loaded banks define.
struct KnownNames {
  /// Parent name by bus name. The parent name of master is empty.
  std::map<std::string, std::string, std::less<>> bus_parents;
  /// The `loop` flag by track name.
  std::map<std::string, bool, std::less<>> track_loop_flags;
};

/// An invalid `key` in the table `[section.name]`.
struct BankValidationError {
  std::string section;
  std::string name;
  std::string key;
  std::string message;

  /// Formats as "section.name.key: message", omitting an empty `key`.
  std::string format_message() const;
};

/// Returns the first error in `bank`. If there is none, every value is in range, every name
/// resolves and is defined once, and the buses form one tree of at most 255 nodes. Clamps values
/// that are out of range only by a rounding error.
std::optional<BankValidationError> validate_bank(BankDefinition& bank,
                                                 const KnownNames& known_names);

}  // namespace fermata::detail
