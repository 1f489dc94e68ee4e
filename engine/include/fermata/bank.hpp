#pragma once

#include <fermata/bank_definition.hpp>
#include <fermata/export.hpp>
#include <fermata/ids.hpp>
#include <fermata/result.hpp>
#include <memory>

namespace fermata {

namespace detail {
class LoadedBank;
}  // namespace detail

/// An interned cue name. It stays valid when banks are loaded, unloaded or reloaded.
using CueId = Id<struct CueTag>;

/// A shared handle to a bank. Its names are defined while the game holds a handle; voices that are
/// playing continue after that. If two banks define a name, the later bank overrides the earlier.
/// Use and destroy it on the game thread. It may outlive its engine.
class FERMATA_API Bank {
 public:
  /// An empty handle.
  Bank() = default;

  /// False for an empty handle.
  explicit operator bool() const { return loaded_bank_ != nullptr; }

  /// The current definition, which `reload` replaces.
  const BankDefinition& definition() const;

  /// Reads the file again, and returns whether the text or a sound has changed. Playing voices are
  /// not affected. On an error the bank is unchanged.
  Result<bool> reload() const;

 private:
  friend detail::HandleAccess;
  explicit Bank(std::shared_ptr<detail::LoadedBank> loaded_bank);

  std::shared_ptr<detail::LoadedBank> loaded_bank_;
};

}  // namespace fermata
