// Every section and key of a bank file. docs/banks.md describes them.

#include <algorithm>
#include <cmath>
#include <format>

#include "engine/src/base/reverb_fields.hpp"
#include "engine/src/content/banks/parsed_bank.hpp"

namespace fermata::detail {
namespace {

template <typename Enum>
using EnumName = std::pair<std::string_view, Enum>;

constexpr auto at_cap_enum_names = std::to_array<EnumName<AtCap>>(
    {{"go_virtual", AtCap::go_virtual}, {"drop", AtCap::drop}, {"refuse", AtCap::refuse}});
constexpr auto at_limit_enum_names = std::to_array<EnumName<AtCueLimit>>(
    {{"replace_oldest", AtCueLimit::replace_oldest}, {"skip", AtCueLimit::skip}});
constexpr auto rolloff_enum_names = std::to_array<EnumName<Rolloff>>(
    {{"inverse", Rolloff::inverse}, {"linear", Rolloff::linear}, {"custom", Rolloff::custom}});
constexpr auto reverb_preset_enum_names = [] {
  std::array<EnumName<ReverbPreset>, reverb_preset_names.size()> enum_names;
  for (std::size_t i = 0; i < enum_names.size(); ++i) {
    enum_names.at(i) = {reverb_preset_names.at(i), static_cast<ReverbPreset>(i)};
  }
  return enum_names;
}();

template <const auto& enum_names, auto... members, typename T>
void read_enum_member(BankValue value, T& output) {
  (output.*....*members) =
      look_up_name(enum_names, "value", read_value_as<std::string>(value), value);
}

template <typename T>
void read_gain_db(BankValue value, T& output) {
  const auto gain_db = read_value_as<float>(value);
  output.gain = std::pow(10.0F, gain_db / 20);
  if (std::isnan(output.gain) || output.gain > max_gain) {
    value.throw_error(std::format("must be 24 or less, not {}", gain_db));
  }
}

void read_gain_range(BankValue value, ParsedCue& cue) {
  if (value.node->is_array()) {
    read_value(value, cue.gain_db);
  } else {
    cue.gain_db.low = cue.gain_db.high = read_value_as<float>(value);
  }
}

void read_pitch_range(BankValue value, ParsedCue& cue) {
  if (value.node->is_array()) {
    read_value(value, cue.pitch_semitones);
    return;
  }
  const auto max_deviation = read_value_as<float>(value);
  if (max_deviation < 0) {
    value.throw_error(std::format(
        "a single number is a +/- random range, so write {}; for a fixed offset, write [{}, {}]",
        -max_deviation, max_deviation, max_deviation));
  }
  cue.pitch_semitones = {-max_deviation, max_deviation};
}

template <auto member>
void read_loop_point(BankValue value, ParsedTrack& track) {
  read_value(value, track.*member);
  track.loop_source_value = value;
}

template <std::size_t... field_indices>
constexpr auto make_reverb_key_readers(std::index_sequence<field_indices...> /*fields*/) {
  return std::to_array<KeyReader<Reverb>>({
      {"preset", [](BankValue, Reverb&) { /* Applied first, so that other keys override it. */ }},
      {reverb_fields[field_indices].name, read_member<reverb_fields[field_indices].member>}...,
      {"decay_hf_limit", read_member<&Reverb::decay_hf_limit>},
  });
}

void require_key(BankValue table, std::string_view key) {
  if (!table.find_key(key)) {
    table.throw_error(std::format("missing required key {}", quote_name(key)));
  }
}

void reject_duplicate_gain_keys(BankValue table) {
  if (const auto gain_db_value = table.find_key("gain_db");
      gain_db_value && table.find_key("gain")) {
    gain_db_value->throw_error("cannot be combined with gain; remove one of the two keys");
  }
}

/// Reads the `[section.NAME]` tables of one section.
template <auto definitions_member>
void read_named_tables(BankValue section, ParsedBank& bank) {
  for (const auto& [name, node] : get_entries_in_file_order(section.get_table())) {
    if (!node->is_table()) {
      BankValue{node}.throw_error(
          format_type_error("a table under a header like [section.NAME]", *node));
    }
    auto& definition = (bank.*definitions_member).emplace_back();
    read_value(BankValue{node}, definition);
    definition.name = name;
  }
}

}  // namespace

// NOLINTBEGIN(misc-use-anonymous-namespace): ADL does not search an anonymous namespace.

static void read_value(BankValue value, SoundFileReference& file) {
  file = {read_value_as<std::string>(value), value};
  if (file.path.empty() || file.path.contains('\0')) {
    value.throw_error("must be a non-empty file path without NUL characters");
  }
  std::ranges::replace(file.path, '\\', '/');
}

static void read_value(BankValue value, Duck& duck) {
  static constexpr auto key_readers = std::to_array<KeyReader<Duck>>({
      {"under", read_member<&Duck::under>},
      {"by_db", read_member<&Duck::by_db>},
      {"attack", read_member<&Duck::attack>},
      {"release", read_member<&Duck::release>},
  });
  read_keys(value, key_readers, duck);
}

static void read_value(BankValue value, BusDefinition& bus) {
  static constexpr auto key_readers = std::to_array<KeyReader<BusDefinition>>({
      {"parent", read_member<&BusDefinition::parent>},
      {"gain", read_member<&BusDefinition::gain>},
      {"gain_db", read_gain_db},
      {"low_pass", read_member<&BusDefinition::low_pass>},
      {"max_voices", read_member<&BusDefinition::max_voices>},
      {"duck", read_member<&BusDefinition::duck>},
      {"reverb_send", read_member<&BusDefinition::reverb_send>},
      {"time_scaled", read_member<&BusDefinition::time_scaled>},
  });
  read_keys(value, key_readers, bus);
  reject_duplicate_gain_keys(value);
}

static void read_value(BankValue value, MixDefinition& mix) {
  static constexpr auto key_readers = std::to_array<KeyReader<MixLevel>>({
      {"gain", read_member<&MixLevel::gain>},
      {"gain_db", read_gain_db},
      {"low_pass", read_member<&MixLevel::low_pass>},
  });
  for (const auto& [bus, node] : get_entries_in_file_order(value.get_table())) {
    if (!node->is_table()) {
      BankValue{node}.throw_error(
          format_type_error("a table of bus levels, like music = { gain_db = -6 }", *node));
    }
    read_keys({node}, key_readers, mix.levels.emplace_back(MixLevel{.bus = std::string{bus}}));
    reject_duplicate_gain_keys({node});
  }
}

static void read_value(BankValue value, DistanceCurve& curve) {
  for (const BankValue point : value.get_elements()) {
    if (!point.node->is_array()) {
      value.throw_error("must be a list of points, like [[0, 1], [20, 0.5], [50, 0]]");
    }
    const auto components = point.get_elements(2, "[metres, gain]");
    curve.add({read_value_as<float>(components[0]), read_value_as<float>(components[1])});
  }
}

static void read_value(BankValue value, Cone& cone) {
  static constexpr auto key_readers = std::to_array<KeyReader<Cone>>({
      {"inner_degrees", read_member<&Cone::inner_degrees>},
      {"outer_degrees", read_member<&Cone::outer_degrees>},
      {"outer_gain", read_member<&Cone::outer_gain>},
      {"outer_low_pass", read_member<&Cone::outer_low_pass>},
  });
  read_keys(value, key_readers, cone);
  require_key(value, "inner_degrees");
}

static void read_value(BankValue value, ParsedCue& cue) {
  constexpr auto play_member = &ParsedCue::play;
  constexpr auto acoustics_member = &PlayOptions::acoustics;
  static constexpr auto key_readers = std::to_array<KeyReader<ParsedCue>>({
      {"files", read_member<&ParsedCue::files>},
      {"stream", read_member<&ParsedCue::is_streamed>},
      {"bus", read_member<&ParsedCue::bus>},
      {"shuffle", read_member<&ParsedCue::shuffle>},
      {"gain_db", read_gain_range},
      {"pitch_semitones", read_pitch_range},
      {"cooldown", read_member<&ParsedCue::cooldown>},
      {"max_voices", read_member<&ParsedCue::max_voices>},
      {"at_limit", read_enum_member<at_limit_enum_names, &ParsedCue::at_limit>},
      {"gain", read_member<play_member, &PlayOptions::gain>},
      {"pitch", read_member<play_member, &PlayOptions::pitch>},
      {"loop", read_member<play_member, &PlayOptions::loop>},
      {"priority", read_member<play_member, &PlayOptions::priority>},
      {"position", read_member<play_member, &PlayOptions::position>},
      {"min_distance", read_member<play_member, &PlayOptions::min_distance>},
      {"max_distance", read_member<play_member, &PlayOptions::max_distance>},
      {"pan", read_member<play_member, &PlayOptions::pan>},
      {"delay", read_member<play_member, &PlayOptions::delay>},
      {"start_at", read_member<play_member, &PlayOptions::start_at>},
      {"fade_in", read_member<play_member, &PlayOptions::fade_in>},
      {"loop_region", read_member<play_member, &PlayOptions::loop_region>},
      {"at_cap", read_enum_member<at_cap_enum_names, play_member, &PlayOptions::at_cap>},
      {"direction", read_member<play_member, &PlayOptions::direction>},
      {"rolloff",
       read_enum_member<rolloff_enum_names, play_member, acoustics_member, &Acoustics::rolloff>},
      {"curve", read_member<play_member, acoustics_member, &Acoustics::curve>},
      {"cone", read_member<play_member, acoustics_member, &Acoustics::cone>},
      {"air_absorption", read_member<play_member, acoustics_member, &Acoustics::air_absorption>},
      {"radius", read_member<play_member, acoustics_member, &Acoustics::radius>},
      {"doppler", read_member<play_member, acoustics_member, &Acoustics::doppler>},
      {"occlusion", read_member<play_member, acoustics_member, &Acoustics::occlusion>},
      {"reverb_send", read_member<play_member, acoustics_member, &Acoustics::reverb_send>},
      {"fixed_to_listener",
       read_member<play_member, acoustics_member, &Acoustics::fixed_to_listener>},
  });
  if (value.find_key("curve")) {
    cue.play.acoustics.rolloff = Rolloff::custom;
  }
  read_keys(value, key_readers, cue);
  require_key(value, "files");
}

static void read_value(BankValue value, ParsedStem& stem) {
  static constexpr auto key_readers = std::to_array<KeyReader<ParsedStem>>({
      {"file", read_member<&ParsedStem::file>},
      {"intensity", read_member<&ParsedStem::intensity>},
  });
  read_keys(value, key_readers, stem);
  require_key(value, "file");
}

static void read_value(BankValue value, ParsedTrack& track) {
  static constexpr auto key_readers = std::to_array<KeyReader<ParsedTrack>>({
      {"file", read_member<&ParsedTrack::file>},
      {"stream", read_member<&ParsedTrack::is_streamed>},
      {"loop", read_member<&ParsedTrack::loop>},
      {"loop_start", read_loop_point<&ParsedTrack::loop_start>},
      {"loop_end", read_loop_point<&ParsedTrack::loop_end>},
      {"gain", read_member<&ParsedTrack::gain>},
      {"gain_db", read_gain_db},
      {"bpm", read_member<&ParsedTrack::bpm>},
      {"beats_per_bar", read_member<&ParsedTrack::beats_per_bar>},
      {"first_beat", read_member<&ParsedTrack::first_beat>},
      {"intensity", read_member<&ParsedTrack::intensity>},
      {"stems", read_member<&ParsedTrack::parsed_stems>},
  });
  read_keys(value, key_readers, track);
  require_key(value, "file");
  reject_duplicate_gain_keys(value);
}

static void read_value(BankValue value, PlaylistDefinition& playlist) {
  static constexpr auto key_readers = std::to_array<KeyReader<PlaylistDefinition>>({
      {"ambient",
       [](BankValue, PlaylistDefinition&) { /* Applied first, so that other keys override it. */ }},
      {"tracks", read_member<&PlaylistDefinition::tracks>},
      {"shuffle", read_member<&PlaylistDefinition::shuffle>},
      {"repeat", read_member<&PlaylistDefinition::repeat>},
      {"crossfade", read_member<&PlaylistDefinition::crossfade>},
      {"rest", read_member<&PlaylistDefinition::rest>},
      {"fade_in", read_member<&PlaylistDefinition::fade_in>},
      {"fade_out", read_member<&PlaylistDefinition::fade_out>},
  });
  if (const auto ambient = value.find_key("ambient"); ambient && read_value_as<bool>(*ambient)) {
    playlist = PlaylistDefinition::ambient({}, {});
  }
  read_keys(value, key_readers, playlist);
}

static void read_value(BankValue value, ReverbDefinition& definition) {
  static constexpr auto key_readers =
      make_reverb_key_readers(std::make_index_sequence<reverb_fields.size()>{});
  if (const auto preset = value.find_key("preset")) {
    definition.reverb = Reverb::of(look_up_name(reverb_preset_enum_names, "preset",
                                                read_value_as<std::string>(*preset), *preset));
  }
  read_keys(value, key_readers, definition.reverb);
}

// NOLINTEND(misc-use-anonymous-namespace)

ParsedBank read_bank_sections(const toml::table& document) {
  static constexpr auto section_readers = std::to_array<KeyReader<ParsedBank>>({
      {"bus", read_named_tables<&ParsedBank::buses>},
      {"mix", read_named_tables<&ParsedBank::mixes>},
      {"cue", read_named_tables<&ParsedBank::cues>},
      {"music", read_named_tables<&ParsedBank::music>},
      {"playlist", read_named_tables<&ParsedBank::playlists>},
      {"reverb", read_named_tables<&ParsedBank::reverbs>},
  });
  ParsedBank bank;
  read_keys({&document}, section_readers, bank, "section");
  return bank;
}

}  // namespace fermata::detail
