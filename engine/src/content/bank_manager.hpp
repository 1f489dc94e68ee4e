#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "engine/src/assets/background_loader.hpp"
#include "engine/src/content/definition_registry.hpp"
#include "engine/src/voices/voice_manager.hpp"

namespace fermata::detail {

class BankManager;

/// The shared state behind a `Bank` handle. Its definitions stay registered until it is destroyed.
class LoadedBank {
 public:
  LoadedBank(std::weak_ptr<BankManager> manager, std::uint64_t load_order,
             std::optional<std::filesystem::path> path);
  LoadedBank(const LoadedBank&) = delete;
  LoadedBank& operator=(const LoadedBank&) = delete;
  ~LoadedBank();

  const BankDefinition& get_definition() const { return definition_; }
  Result<bool> reload();
  /// Empty for a bank that was defined in code.
  std::string get_file_name() const {
    return path_ ? convert_to_generic_utf8(*path_) : std::string{};
  }
  /// `definition` must have passed `validate_bank`.
  void replace_definition(BankDefinition definition, BankManager& manager);

 private:
  std::weak_ptr<BankManager> manager_;
  std::uint64_t load_order_;
  /// `std::nullopt` for a bank that was defined in code.
  std::optional<std::filesystem::path> path_;
  std::optional<std::string> text_;
  BankDefinition definition_;
};

/// Loads banks, and synchronises the definition registry and the bus tree with the loaded banks.
class BankManager : public std::enable_shared_from_this<BankManager> {
 public:
  BankManager(VoiceManager& voice_manager, SoundLibrary& sound_library, BackgroundLoader& loader)
      : voice_manager_(voice_manager), sound_library_(sound_library), loader_(loader) {}

  Result<std::shared_ptr<LoadedBank>> load_bank(const std::filesystem::path& path);
  Result<std::shared_ptr<LoadedBank>> add_bank(BankDefinition definition);

  DefinitionRegistry& get_registry() { return registry_; }

 private:
  friend LoadedBank;

  /// Omits the tracks of `excluded_bank`, and reports its buses as children of master.
  KnownNames collect_known_names(const BankDefinition& excluded_bank) const;
  std::vector<Result<Sound>> load_sounds(const std::vector<LoadRequest>& requests);
  void update_bus_tree();

  VoiceManager& voice_manager_;
  SoundLibrary& sound_library_;
  BackgroundLoader& loader_;
  DefinitionRegistry registry_;
  std::uint64_t load_count_ = 0;
};

}  // namespace fermata::detail
