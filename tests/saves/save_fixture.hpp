#pragma once

#include <string>
#include <string_view>

#include "tests/support/engine_fixture.hpp"

namespace fermata::test {

/// A game after startup: its sound files are written, and its bank and one in-memory sound are
/// loaded. version1.json was saved from this fixture, so its names and sound lengths must not
/// change.
struct SaveFixture : OfflineFixture {
  explicit SaveFixture(const EngineOptions& options = {});

  void load_bank(const BankDefinition& bank_definition) {
    bank = value_or_throw(engine.add_bank(bank_definition));
  }
  /// Populates every field of a snapshot, with three scenes and calls pending until the next
  /// update.
  void populate_scenes();

  Sound beep;
  BankDefinition definition;
  Bank bank;
};

/// Restores `save` and refreshes the fixture's scene handle. Throws on any `RestoreProblem`.
void restore_or_throw(EngineFixture& fixture, std::string_view save);

/// Returns `text` with the first `from` replaced by `to` and any checksum recomputed. Throws if
/// `from` is not found.
std::string replace_in_save(std::string text, std::string_view from, std::string_view to);

std::string read_version_1_save();
std::string read_version_2_save();

}  // namespace fermata::test
