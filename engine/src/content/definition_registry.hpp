#pragma once

#include <algorithm>
#include <fermata/bank.hpp>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "engine/src/content/banks/bank_validation.hpp"

namespace fermata::detail {

/// The definitions of one type from all loaded banks, by name. A name's index never changes.
template <typename Definition>
class DefinitionTable {
 public:
  /// Returns the index of `name`, inserting the name if it is new.
  std::size_t intern_name(std::string_view name) {
    const auto [iterator, is_new] = indices_.try_emplace(std::string{name}, entries_.size());
    if (is_new) {
      entries_.push_back({iterator->first, {}});
    }
    return iterator->second;
  }

  std::optional<std::size_t> find_index(std::string_view name) const {
    const auto iterator = indices_.find(name);
    return iterator == indices_.end() ? std::nullopt : std::optional{iterator->second};
  }

  /// Returns null if no loaded bank defines the name at `index`.
  const Definition* get_definition(std::size_t index) const {
    const bool is_defined = index < entries_.size() && !entries_[index].overrides.empty();
    return is_defined ? entries_[index].overrides.back().second : nullptr;
  }
  const Definition* find_definition(std::string_view name) const {
    return get_definition(find_index(name).value_or(size()));
  }
  /// Sorts by bank load order, then by position in the bank. `index` must have a definition.
  std::pair<std::uint64_t, std::uintptr_t> get_sort_key(std::size_t index) const {
    const auto& [load_order, definition] = entries_[index].overrides.back();
    return {load_order, reinterpret_cast<std::uintptr_t>(definition)};
  }
  const std::string& get_name(std::size_t index) const { return entries_[index].name; }
  std::size_t size() const { return entries_.size(); }

  /// Where names collide, the definition with the highest `load_order` overrides the others.
  void add_definitions(const std::vector<Definition>& definitions, std::uint64_t load_order) {
    for (const Definition& definition : definitions) {
      auto& overrides = entries_[intern_name(definition.name)].overrides;
      overrides.emplace(
          std::ranges::upper_bound(overrides, load_order, {}, &DefinitionOverride::first),
          load_order, &definition);
    }
  }

  void remove_definitions(const std::vector<Definition>& definitions) {
    for (const Definition& definition : definitions) {
      std::erase_if(
          entries_[intern_name(definition.name)].overrides,
          [&](const DefinitionOverride& candidate) { return candidate.second == &definition; });
    }
  }

 private:
  using DefinitionOverride = std::pair<std::uint64_t, const Definition*>;

  struct Entry {
    std::string name;
    std::vector<DefinitionOverride> overrides;
  };

  struct TransparentStringHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::unordered_map<std::string, std::size_t, TransparentStringHash, std::equal_to<>> indices_;
  std::vector<Entry> entries_;
};

/// The definitions of all loaded banks.
struct DefinitionRegistry {
  DefinitionTable<BusDefinition> buses;
  DefinitionTable<MixDefinition> mixes;
  DefinitionTable<CueDefinition> cues;
  DefinitionTable<TrackDefinition> tracks;
  DefinitionTable<PlaylistDefinition> playlists;
  DefinitionTable<ReverbDefinition> reverbs;
  /// Incremented by `add_bank` and `remove_bank`.
  std::uint64_t revision = 0;

  /// Stores pointers into `bank`, which must stay valid until `remove_bank`.
  void add_bank(const BankDefinition& bank, std::uint64_t load_order) {
    for_each_table(bank, [&](auto& table, const auto& definitions) {
      table.add_definitions(definitions, load_order);
    });
  }
  void remove_bank(const BankDefinition& bank) {
    for_each_table(
        bank, [&](auto& table, const auto& definitions) { table.remove_definitions(definitions); });
  }

 private:
  template <typename Visitor>
  void for_each_table(const BankDefinition& bank, Visitor visitor) {
    visitor(buses, bank.buses);
    visitor(mixes, bank.mixes);
    visitor(cues, bank.cues);
    visitor(tracks, bank.music);
    visitor(playlists, bank.playlists);
    visitor(reverbs, bank.reverbs);
    ++revision;
  }
};

}  // namespace fermata::detail
