#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "engine/src/content/banks/bank_validation.hpp"

namespace fermata::detail {

using BusParents = std::map<std::string_view, std::string_view>;

/// Validates the buses of `bank`. Returns the parent of each bus in `bank` or `known_names`.
BusParents validate_bus_definitions(std::optional<BankValidationError>& first_error,
                                    BankDefinition& bank, const KnownNames& known_names);

}  // namespace fermata::detail
