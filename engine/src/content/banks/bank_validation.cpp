#include "engine/src/content/banks/bank_validation.hpp"

#include <format>
#include <functional>

#include "engine/src/content/banks/bank_validator.hpp"
#include "engine/src/content/banks/bus_validation.hpp"

namespace fermata::detail {
namespace {

constexpr double max_abs_cue_gain_db = 120;
constexpr double max_abs_cue_semitones = 96;

using TrackLoopFlags = std::map<std::string_view, bool>;

void validate_mix_definition(const BusParents& bus_parents, const BankValidator& validator,
                             MixDefinition& mix) {
  std::set<std::string_view> seen_bus_names;
  for (MixLevel& level : mix.levels) {
    validator.check_reference(level.bus, "bus", level.bus, bus_parents);
    validator.check_condition(seen_bus_names.insert(level.bus).second, level.bus,
                              "the bus appears twice in the mix");
    validator.check_range(level.bus + ".gain", level.gain, valid_range::gain);
    validator.check_range(level.bus + ".low_pass", level.low_pass, valid_range::unit_interval);
  }
}

/// Records a message from `validate_options` or `validate_reverb`, whose first word is the key.
void record_validation_message(const BankValidator& validator,
                               const std::optional<std::string>& error_message) {
  if (error_message) {
    const std::size_t key_length = error_message->find(' ');
    validator.record_error(error_message->substr(0, key_length), "{}",
                           error_message->substr(key_length + 1));
  }
}

void validate_cue_definition(const BusParents& bus_parents, const BankValidator& validator,
                             CueDefinition& cue) {
  validator.check_condition(!cue.sounds.empty(), "files", "must have at least one sound");
  for (const Sound& sound : cue.sounds) {
    validator.check_sound("files", sound);
    record_validation_message(
        validator, validate_options(
                       cue.play, AudioInfo{sound.channels(), sound.sample_rate(), sound.frames()}));
  }
  if (!cue.bus.empty()) {
    validator.check_reference("bus", "bus", cue.bus, bus_parents);
  }
  validator.check_range("gain_db", cue.gain_db, {-max_abs_cue_gain_db, max_abs_cue_gain_db});
  validator.check_range("pitch_semitones", cue.pitch_semitones,
                        {-max_abs_cue_semitones, max_abs_cue_semitones});
  validator.check_range("cooldown", cue.cooldown, valid_range::duration);
  validator.check_range("max_voices", cue.max_voices, valid_range::positive_count);
}

void validate_stem_definition(const BankValidator& validator, const std::string& stem_key,
                              Stem& stem, const Sound& track_sound) {
  const Sound& sound = stem.sound;
  const std::string file_key = stem_key + ".file";
  validator.check_sound(file_key, sound);
  validator.check_condition(sound.sample_rate() == track_sound.sample_rate(), file_key,
                            "{} is at {} Hz, but its track is at {} Hz", sound.name(),
                            sound.sample_rate(), track_sound.sample_rate());
  validator.check_condition(sound.frames() == track_sound.frames(), file_key,
                            "{} has {} frames, but its track has {}", sound.name(), sound.frames(),
                            track_sound.frames());
  validator.check_range(stem_key + ".intensity", stem.intensity, valid_range::unit_interval);
}

void validate_track_definition(const BankValidator& validator, TrackDefinition& track) {
  validator.check_sound("file", track.sound);
  validator.check_range("gain", track.gain, valid_range::gain);
  if (track.bpm != 0) {
    validator.check_range("bpm", track.bpm, {1, 1'000});
  }
  validator.check_range("beats_per_bar", track.beats_per_bar, {1, 1'000});
  validator.check_range("first_beat", track.first_beat, {0, track.sound.duration().count()});
  if (track.intensity) {
    validator.check_range("intensity", *track.intensity, valid_range::unit_interval);
  }
  for (std::size_t i = 0; i < track.stems.size(); ++i) {
    validate_stem_definition(validator, std::format("stems[{}]", i), track.stems[i], track.sound);
  }
}

void validate_playlist_definition(const TrackLoopFlags& track_loop_flags,
                                  const BankValidator& validator, PlaylistDefinition& playlist) {
  validator.check_condition(!playlist.tracks.empty(), "tracks", "must name at least one track");
  for (const std::string& track_name : playlist.tracks) {
    if (validator.check_reference("tracks", "track", track_name, track_loop_flags)) {
      validator.check_condition(!track_loop_flags.at(track_name), "tracks",
                                "\"{}\" loops, so the playlist would never advance", track_name);
    }
  }
  validator.check_range("crossfade", playlist.crossfade, valid_range::duration);
  validator.check_range("rest", playlist.rest, valid_range::duration);
  validator.check_range("fade_in", playlist.fade_in, valid_range::duration);
  validator.check_range("fade_out", playlist.fade_out, valid_range::duration);
  validator.check_condition(
      playlist.crossfade == Seconds{0} || playlist.rest == Seconds{0}, "crossfade",
      "cannot be combined with a nonzero rest; set rest = 0 or remove crossfade");
}

}  // namespace

std::string BankValidationError::format_message() const {
  return std::format("{}.{}{}{}: {}", section, name, key.empty() ? "" : ".", key, message);
}

std::optional<BankValidationError> validate_bank(BankDefinition& bank,
                                                 const KnownNames& known_names) {
  TrackLoopFlags track_loop_flags{known_names.track_loop_flags.begin(),
                                  known_names.track_loop_flags.end()};
  for (const TrackDefinition& track : bank.music) {
    track_loop_flags[track.name] = track.loop;
  }

  std::optional<BankValidationError> first_error;
  const BusParents bus_parents = validate_bus_definitions(first_error, bank, known_names);
  validate_section(first_error, "mix", bank.mixes,
                   std::bind_front(validate_mix_definition, std::cref(bus_parents)));
  validate_section(first_error, "cue", bank.cues,
                   std::bind_front(validate_cue_definition, std::cref(bus_parents)));
  validate_section(first_error, "music", bank.music, validate_track_definition);
  validate_section(first_error, "playlist", bank.playlists,
                   std::bind_front(validate_playlist_definition, std::cref(track_loop_flags)));
  validate_section(first_error, "reverb", bank.reverbs,
                   [](const BankValidator& validator, ReverbDefinition& definition) {
                     record_validation_message(validator, validate_reverb(definition.reverb));
                   });
  return first_error;
}

}  // namespace fermata::detail
