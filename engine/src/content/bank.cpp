#include <fermata/bank.hpp>
#include <utility>

#include "engine/src/base/error_handling.hpp"
#include "engine/src/content/bank_manager.hpp"

namespace fermata {

Bank::Bank(std::shared_ptr<detail::LoadedBank> loaded_bank)
    : loaded_bank_(std::move(loaded_bank)) {}

const BankDefinition& Bank::definition() const {
  static const BankDefinition empty_definition;
  return loaded_bank_ ? loaded_bank_->get_definition() : empty_definition;
}

Result<bool> Bank::reload() const {
  return loaded_bank_ ? detail::catch_exceptions([&] { return loaded_bank_->get_file_name(); },
                                                 [&] { return loaded_bank_->reload(); })
                      : false;
}

}  // namespace fermata
