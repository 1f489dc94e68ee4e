#include <iterator>
#include <map>
#include <utility>

#include "engine/src/content/banks/parsed_bank.hpp"
#include "engine/src/content/toml/utf8_path.hpp"

namespace fermata::detail {
namespace {

/// Loads a bank's sound files in one batch, with one request per distinct path and stream flag.
class BankSoundLoader {
 public:
  explicit BankSoundLoader(const BankFile& bank_file) : bank_file_{&bank_file} {}

  /// `file_reference` and `destination` must keep their addresses until `load_all` returns.
  void add_request(const SoundFileReference& file_reference, bool is_streamed, Sound& destination) {
    const auto [entry, is_new] =
        request_indices_.try_emplace({file_reference.path, is_streamed}, requests_.size());
    if (is_new) {
      requests_.push_back(
          {bank_file_->path.parent_path() / make_path_from_utf8(file_reference.path), is_streamed});
    }
    assignments_.push_back({entry->second, file_reference.source_value, &destination});
  }

  void load_all() && {
    const std::vector<Result<Sound>> sounds = bank_file_->load_sounds(std::move(requests_));
    for (const SoundAssignment& assignment : assignments_) {
      const Result<Sound>& sound = sounds.at(assignment.request_index);
      if (!sound) {
        assignment.source_value.throw_error(sound.error().message, sound.error().code);
      }
      *assignment.destination = *sound;
    }
  }

 private:
  struct SoundAssignment {
    std::size_t request_index;
    BankValue source_value;
    Sound* destination;
  };

  const BankFile* bank_file_;
  std::map<std::pair<std::string_view, bool>, std::size_t> request_indices_;
  std::vector<LoadRequest> requests_;
  std::vector<SoundAssignment> assignments_;
};

void apply_loop_points(ParsedTrack& track) {
  if (!track.loop_start && !track.loop_end) {
    return;
  }
  const auto looped_sound =
      track.sound.with_loop(track.loop_start.value_or(Seconds{0}), track.loop_end);
  if (!looped_sound) {
    track.loop_source_value.throw_error(looped_sound.error().message);
  }
  track.sound = *looped_sound;
}

template <typename Definition, typename Parsed>
std::vector<Definition> move_to_definitions(std::vector<Parsed>& parsed_items) {
  return {std::move_iterator{parsed_items.begin()}, std::move_iterator{parsed_items.end()}};
}

}  // namespace

BankDefinition load_bank_sounds(ParsedBank parsed_bank, const BankFile& file) {
  BankSoundLoader loader{file};
  for (ParsedCue& cue : parsed_bank.cues) {
    cue.sounds.resize(cue.files.size());
    for (std::size_t i = 0; i < cue.files.size(); ++i) {
      loader.add_request(cue.files[i], cue.is_streamed, cue.sounds[i]);
    }
  }
  for (ParsedTrack& track : parsed_bank.music) {
    loader.add_request(track.file, track.is_streamed, track.sound);
    for (ParsedStem& stem : track.parsed_stems) {
      loader.add_request(stem.file, track.is_streamed, stem.sound);
    }
  }
  std::move(loader).load_all();

  for (ParsedTrack& track : parsed_bank.music) {
    apply_loop_points(track);
    track.stems = move_to_definitions<Stem>(track.parsed_stems);
  }
  return {.buses = std::move(parsed_bank.buses),
          .mixes = std::move(parsed_bank.mixes),
          .cues = move_to_definitions<CueDefinition>(parsed_bank.cues),
          .music = move_to_definitions<TrackDefinition>(parsed_bank.music),
          .playlists = std::move(parsed_bank.playlists),
          .reverbs = std::move(parsed_bank.reverbs)};
}

}  // namespace fermata::detail
