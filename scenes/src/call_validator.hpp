#pragma once

#include <fermata/bank.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

#include "engine/src/content/content_system.hpp"
#include "engine/src/voices/validation.hpp"

namespace fermata::detail {

/// Returns null if the scene has ended.
inline VoiceManager* find_voice_manager(const std::shared_ptr<SceneControlBlock>& control_block) {
  return control_block ? control_block->voice_manager : nullptr;
}

/// Validates the arguments of one call on a handle, and logs each invalid one. Each check returns
/// true if the value is valid and the scene has not ended.
class CallValidator {
 public:
  /// For example, `kind` "mix" and `name` "underwater".
  struct NamedSubject {
    std::string_view kind;
    std::string_view name;
  };
  struct ListenerIndex {
    std::size_t value;
  };
  using Subject = std::variant<std::monostate, const Voice*, EmitterId, ZoneId, CueId, Bus,
                               NamedSubject, ListenerIndex>;

  CallValidator(const std::shared_ptr<SceneControlBlock>& control_block,
                std::string_view function_name, Subject subject = {})
      : control_block_(find_voice_manager(control_block) == nullptr ? nullptr
                                                                    : control_block.get()),
        function_name_(function_name),
        subject_(subject) {}

  bool check_range(std::string_view name, auto& value, const ValueRange& range) const {
    return run_check(
        [&](Validator& validator) { return validator.check_range(name, value, range); });
  }
  bool check_finite(std::string_view name, const auto& value) const {
    return run_check([&](Validator& validator) { return validator.check_finite(name, value); });
  }
  bool check_direction(std::string_view name, const glm::vec3& value) const {
    return run_check([&](Validator& validator) {
      return (is_finite(value) && value != glm::vec3{0}) ||
             validator.reject(name, "finite and not zero", value);
    });
  }
  bool check_bus(std::string_view name, Bus bus) const {
    return require(
        control_block_ == nullptr || control_block_->voice_manager->get_bus_tree().contains(bus),
        "{} must be a bus that exists, not bus {}", name, get_bus_index(bus));
  }

  /// Checks an arbitrary `condition`. The message must start with the parameter name, which is part
  /// of the log's rate-limit key.
  template <typename... Args>
  bool require(bool condition, std::format_string<const Args&...> format,
               const Args&... args) const {
    if (!condition && control_block_ != nullptr) {
      log_rejected_call(format_arguments(format.get(), std::make_format_args(args...)));
    }
    return condition && control_block_ != nullptr;
  }

 private:
  bool run_check(auto check) const {
    Validator validator;
    const bool is_valid = check(validator);
    if (const auto& error_message = validator.get_first_error();
        error_message && control_block_ != nullptr) {
      log_rejected_call(*error_message);
    }
    return is_valid && control_block_ != nullptr;
  }

  void log_rejected_call(std::string_view error_message) const;

  /// Null if the scene has ended.
  const SceneControlBlock* control_block_;
  std::string_view function_name_;
  Subject subject_;
};

}  // namespace fermata::detail
