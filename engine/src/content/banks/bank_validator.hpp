#pragma once

#include <format>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

#include "engine/src/base/log.hpp"
#include "engine/src/content/banks/bank_validation.hpp"
#include "engine/src/content/toml/name_suggestion.hpp"
#include "engine/src/voices/validation.hpp"

namespace fermata::detail {

/// Validates the values of one `[section.name]` table. Only the bank's first error is recorded.
class BankValidator {
 public:
  BankValidator(std::optional<BankValidationError>& first_error, std::string_view section,
                std::string_view name)
      : first_error_{&first_error}, section_{section}, name_{name} {}

  bool has_error() const { return first_error_->has_value(); }

  template <typename... Args>
  void check_condition(bool condition, std::string_view key,
                       std::format_string<const Args&...> format, const Args&... args) const {
    if (!condition && !has_error()) {
      *first_error_ = {std::string{section_}, std::string{name_}, std::string{key},
                       format_arguments(format.get(), std::make_format_args(args...))};
    }
  }

  template <typename... Args>
  void record_error(std::string_view key, std::format_string<const Args&...> format,
                    const Args&... args) const {
    check_condition(false, key, format, args...);
  }

  template <typename Number>
  void check_range(std::string_view key, Number& value, const ValueRange& range) const {
    if (!fit_to_range(value, range)) {
      record_error(key, "{}", format_range_error(value, range));
    }
  }

  void check_range(std::string_view key, Range& interval, const ValueRange& range) const {
    check_range(key, interval.low, range);
    check_range(key, interval.high, range);
    check_condition(interval.low <= interval.high, key, "must have its lower end first: [{}, {}]",
                    interval.high, interval.low);
  }

  void check_sound(std::string_view key, const Sound& value) const {
    check_condition(static_cast<bool>(value), key, "the sound is empty");
    check_condition(value.frames() > 0, key, "a push stream cannot be in a bank");
  }

  /// Returns whether `name` is a key of `definitions`, and records an error if it is not.
  template <typename Map>
  bool check_reference(std::string_view key, std::string_view kind, std::string_view name,
                       const Map& definitions) const {
    const bool is_defined = definitions.contains(name);
    if (!is_defined && !has_error()) {
      record_error(key, "{}", format_unknown_name_error(kind, name, get_map_keys(definitions)));
    }
    return is_defined;
  }

 private:
  std::optional<BankValidationError>* first_error_;
  std::string_view section_;
  std::string_view name_;
};

/// Checks that the names in `section` are non-empty and unique, and calls
/// `validate_definition(validator, definition)` for each definition until the first error.
template <typename Definition, typename Validate>
void validate_section(std::optional<BankValidationError>& first_error, std::string_view section,
                      std::vector<Definition>& definitions, Validate validate_definition) {
  std::set<std::string_view> seen_names;
  for (Definition& definition : definitions) {
    const BankValidator validator{first_error, section, definition.name};
    validator.check_condition(!definition.name.empty(), "", "the name is empty");
    validator.check_condition(seen_names.insert(definition.name).second, "", "is defined twice");
    if (validator.has_error()) {
      return;
    }
    validate_definition(validator, definition);
  }
}

}  // namespace fermata::detail
