#include <algorithm>
#include <cmath>
#include <fermata/music.hpp>
#include <utility>

#include "scenes/src/call_validator.hpp"

namespace fermata {

namespace valid_range = detail::valid_range;
using detail::CallValidator;
using detail::find_voice_manager;

namespace {

detail::MusicScheduler& get_music_scheduler(const detail::SceneControlBlock& control_block) {
  return control_block.scene->get_content().get_music_player().get_scheduler();
}

/// Returns `nullopt` if `transition` is invalid or the scene has ended.
std::optional<Transition> validate_transition(const CallValidator& validator,
                                              Transition transition) {
  return validator.check_range("transition.fade", transition.fade, valid_range::duration)
             ? std::optional{transition}
             : std::nullopt;
}

/// Logs `name` if the call failed because no bank defines it. Returns `has_started`.
template <typename Table>
bool log_if_name_unknown(bool has_started, const detail::SceneControlBlock& control_block,
                         Table detail::DefinitionRegistry::* table, const char* kind,
                         std::string_view name) {
  detail::ContentSystem& content_system = control_block.scene->get_content().get_content_system();
  if (!has_started && (content_system.get_registry().*table).find_definition(name) == nullptr) {
    content_system.log_unknown_name(kind, name);
  }
  return has_started;
}

}  // namespace

Music::Music(std::shared_ptr<detail::SceneControlBlock> control_block)
    : control_block_(std::move(control_block)) {}

bool Music::play(std::string_view track, const Transition& transition) const {
  const auto valid_transition = validate_transition(
      {control_block_, "Music::play", CallValidator::NamedSubject{"track", track}}, transition);
  return valid_transition &&
         log_if_name_unknown(
             get_music_scheduler(*control_block_).play_track(track, *valid_transition),
             *control_block_, &detail::DefinitionRegistry::tracks, "track", track);
}

bool Music::play_playlist(std::string_view playlist, const Transition& transition) const {
  const auto valid_transition = validate_transition(
      {control_block_, "play_playlist", CallValidator::NamedSubject{"playlist", playlist}},
      transition);
  return valid_transition &&
         log_if_name_unknown(
             get_music_scheduler(*control_block_).play_playlist(playlist, *valid_transition),
             *control_block_, &detail::DefinitionRegistry::playlists, "playlist", playlist);
}

bool Music::play_stinger(std::string_view track, Sync sync) const {
  return find_voice_manager(control_block_) != nullptr &&
         log_if_name_unknown(get_music_scheduler(*control_block_).play_stinger(track, sync),
                             *control_block_, &detail::DefinitionRegistry::tracks, "track", track);
}

void Music::set_intensity(float intensity, const Transition& transition) const {
  const CallValidator validator{control_block_, "set_intensity"};
  const auto valid_transition = validate_transition(validator, transition);
  if (valid_transition && validator.check_finite("intensity", intensity)) {
    get_music_scheduler(*control_block_)
        .set_intensity(std::clamp(intensity, 0.0F, 1.0F), *valid_transition);
  }
}

void Music::stop(std::optional<Seconds> fade_out) const {
  Seconds fade = fade_out.value_or(Seconds{0});
  if (CallValidator{control_block_, "Music::stop"}.check_range("fade_out", fade,
                                                               valid_range::duration)) {
    get_music_scheduler(*control_block_)
        .stop_playback(fade_out ? std::optional{fade.count()} : std::nullopt);
  }
}

MusicMode Music::mode() const {
  return find_voice_manager(control_block_) == nullptr
             ? MusicMode::stopped
             : get_music_scheduler(*control_block_).get_state().mode;
}

std::string Music::track() const {
  return find_voice_manager(control_block_) == nullptr
             ? std::string{}
             : get_music_scheduler(*control_block_).get_state().track;
}

float Music::intensity() const {
  return find_voice_manager(control_block_) == nullptr
             ? 0.0F
             : get_music_scheduler(*control_block_).get_state().intensity;
}

}  // namespace fermata
