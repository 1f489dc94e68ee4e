#pragma once

#include <fermata/bank_definition.hpp>
#include <optional>
#include <string>
#include <vector>

#include "engine/src/content/banks/bank_file.hpp"
#include "engine/src/content/banks/value_reader.hpp"

// A parsed bank whose sounds are not loaded yet. It holds pointers into its TOML document.

namespace fermata::detail {

struct SoundFileReference {
  /// UTF-8 with forward slashes, relative to the bank file's directory.
  std::string path;
  BankValue source_value;
};

struct ParsedCue : CueDefinition {
  std::vector<SoundFileReference> files;
  bool is_streamed = false;
};

struct ParsedStem : Stem {
  SoundFileReference file;
};

struct ParsedTrack : TrackDefinition {
  SoundFileReference file;
  bool is_streamed = true;
  std::optional<Seconds> loop_start;
  std::optional<Seconds> loop_end;
  /// The `loop_start` or `loop_end` value at which an invalid loop region is reported.
  BankValue loop_source_value;
  std::vector<ParsedStem> parsed_stems;
};

struct ParsedBank {
  std::vector<BusDefinition> buses;
  std::vector<MixDefinition> mixes;
  std::vector<ParsedCue> cues;
  std::vector<ParsedTrack> music;
  std::vector<PlaylistDefinition> playlists;
  std::vector<ReverbDefinition> reverbs;
};

/// Both throw `BankParseError`.
ParsedBank read_bank_sections(const toml::table& document);
BankDefinition load_bank_sounds(ParsedBank parsed_bank, const BankFile& file);

}  // namespace fermata::detail
