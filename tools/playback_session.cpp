#include "tools/playback_session.hpp"

#include <algorithm>
#include <glm/geometric.hpp>

#include "tools/console.hpp"
#include "tools/paths.hpp"

namespace fermata::tool {
namespace {

std::unexpected<Error> make_usage_error(std::string message) {
  return std::unexpected{Error{ErrorCode::invalid_argument, std::move(message)}};
}

std::string format_name_list(const std::vector<std::string>& names) {
  constexpr std::size_t max_name_count = 20;
  std::string text = names.empty() ? "no cue, music or playlist" : names.front();
  for (std::size_t index = 1; index < std::min(names.size(), max_name_count); ++index) {
    text += ", " + names[index];
  }
  return names.size() > max_name_count
             ? text + " and " + std::to_string(names.size() - max_name_count) + " more"
             : text;
}

}  // namespace

PlaybackSession::PlaybackSession(Engine& engine, const PlayRequest& request)
    : engine_(engine), request_(request), scenes_(engine) {
  // Overrides the default music volume, so that music plays at the gain set in the bank.
  engine_.set_volume(Bus::music, {1});
}

Result<void> PlaybackSession::start_playback() {
  return (has_toml_extension(request_.file) ? load_from_bank() : load_file())
      .and_then([&](PlaybackItem&& item) {
        return validate_options(item).transform([&] {
          if (request_.position && glm::length(*request_.position) >= item.max_distance) {
            print_warning("--position is at or beyond the sound's max_distance, so it is silent");
          }
          // A new scene resets cue cooldowns and the record of failed tracks.
          scenes_ = SceneStack{engine_};
          item_ = std::move(item);
          remaining_play_count_ = request_.play_count;
          play_once();
        });
      });
}

bool PlaybackSession::update_playback() {
  const bool is_playing =
      engine_.stats().voices > 0 || scenes_.top().music().mode() != MusicMode::stopped;
  const bool has_remaining_plays = remaining_play_count_ > 0;
  if (!is_playing && has_remaining_plays) {
    play_once();
  }
  return is_playing || has_remaining_plays;
}

std::string PlaybackSession::get_display_name() const {
  switch (item_.type) {
    case ItemType::cue:
      return "cue." + item_.name;
    case ItemType::track:
      return "music." + item_.name;
    case ItemType::playlist:
      return "playlist." + item_.name;
    case ItemType::file:
      break;
  }
  return convert_to_utf8(request_.file);
}

std::vector<std::filesystem::path> PlaybackSession::get_input_files() const {
  std::vector<std::filesystem::path> files = request_.dependency_banks;
  files.push_back(request_.file);
  const auto add_sound_file = [&](const Sound& sound) {
    files.push_back(make_path_from_utf8(sound.name()));
  };
  for (const Bank& bank : item_.banks) {
    for (const CueDefinition& cue : bank.definition().cues) {
      std::ranges::for_each(cue.sounds, add_sound_file);
    }
    for (const TrackDefinition& track : bank.definition().music) {
      add_sound_file(track.sound);
      std::ranges::for_each(track.stems, add_sound_file, &Stem::sound);
    }
  }
  std::ranges::sort(files);
  files.erase(std::ranges::unique(files).begin(), files.end());
  return files;
}

Result<PlaybackSession::PlaybackItem> PlaybackSession::load_file() const {
  if (!request_.name.empty() || !request_.dependency_banks.empty()) {
    return make_usage_error(convert_to_utf8(request_.file) +
                            ": NAME and --with require a .toml bank");
  }
  return engine_.open_stream(request_.file).transform([&](Sound&& sound) {
    return PlaybackItem{.is_endless = request_.loop, .sound = std::move(sound)};
  });
}

Result<PlaybackSession::PlaybackItem> PlaybackSession::load_from_bank() const {
  std::vector<std::filesystem::path> paths = request_.dependency_banks;
  paths.push_back(request_.file);
  std::vector<Bank> banks;
  for (const std::filesystem::path& path : paths) {
    Result<Bank> bank = engine_.load_bank(path);
    if (!bank) {
      return std::unexpected{bank.error()};
    }
    banks.push_back(std::move(*bank));
  }
  return select_item(banks.back().definition()).transform([&](PlaybackItem&& item) {
    item.banks = std::move(banks);
    return std::move(item);
  });
}

Result<PlaybackSession::PlaybackItem> PlaybackSession::select_item(
    const BankDefinition& bank) const {
  std::vector<std::string> qualified_names;
  std::vector<std::string> matching_names;
  PlaybackItem selected_item;
  const auto add_candidate = [&](const char* section_prefix, const PlaybackItem& item) {
    qualified_names.push_back(section_prefix + item.name);
    if (request_.name == item.name || request_.name == qualified_names.back()) {
      matching_names.push_back(qualified_names.back());
      selected_item = item;
    }
  };
  for (const CueDefinition& cue : bank.cues) {
    add_candidate("cue.",
                  {ItemType::cue, cue.name, cue.play.loop || request_.loop, cue.play.max_distance});
  }
  for (const TrackDefinition& track : bank.music) {
    add_candidate("music.", {ItemType::track, track.name, track.loop});
  }
  for (const PlaylistDefinition& playlist : bank.playlists) {
    add_candidate("playlist.", {ItemType::playlist, playlist.name, playlist.repeat});
  }
  const std::string error_prefix = convert_to_utf8(request_.file) + ": ";
  const std::string quoted_name = '"' + request_.name + '"';
  if (matching_names.empty()) {
    return make_usage_error(
        error_prefix +
        (request_.name.empty() ? "NAME is required" : "no entry named " + quoted_name) +
        "; the bank contains " + format_name_list(qualified_names));
  }
  if (matching_names.size() > 1) {
    return make_usage_error(error_prefix + quoted_name + " is ambiguous; it matches " +
                            format_name_list(matching_names));
  }
  return selected_item;
}

Result<void> PlaybackSession::validate_options(const PlaybackItem& item) const {
  const bool is_music = item.type == ItemType::track || item.type == ItemType::playlist;
  if (is_music && (request_.position || request_.loop)) {
    return make_usage_error(
        "--position and --loop require an audio file or a cue, not a music track or playlist");
  }
  if (!is_music && request_.intensity) {
    return make_usage_error("--intensity requires a music track or playlist");
  }
  return {};
}

void PlaybackSession::play_once() {
  const Scene scene = scenes_.top();
  constexpr Transition immediate_transition{.fade = Seconds{0}};
  if (request_.intensity) {
    // Sets the stem gains. It may also select a track, which the requested item then replaces.
    scene.music().set_intensity(*request_.intensity, immediate_transition);
  }
  switch (item_.type) {
    case ItemType::file:
      scene.play(item_.sound, {.loop = request_.loop, .position = request_.position});
      break;
    case ItemType::cue:
      scene.play_cue(item_.name, {.loop = item_.is_endless, .position = request_.position});
      break;
    case ItemType::track:
      scene.music().play(item_.name, immediate_transition);
      break;
    case ItemType::playlist:
      scene.music().play_playlist(item_.name, immediate_transition);
      break;
  }
  remaining_play_count_ -= scene.last_refusal() == Refusal::cooldown ? 0 : 1;
}

}  // namespace fermata::tool
