#include "engine/src/content/cue_player.hpp"

#include <algorithm>
#include <utility>

#include "engine/src/assets/handle_access.hpp"

namespace fermata::detail {

namespace {

CueLimits make_cue_rules(const CueDefinition& cue) {
  return {static_cast<std::size_t>(cue.max_voices), cue.cooldown.count(), cue.at_limit};
}

}  // namespace

VoiceId CuePlayer::play_cue(std::size_t cue_index, const CueOverrides& overrides) {
  VoiceId voice_id;
  scene_.set_last_refusal(try_play(cue_index, overrides, voice_id));
  return voice_id;
}

void CuePlayer::stop_cue(std::size_t cue_index, double fade_out) {
  if (const auto state = states_.find(cue_index); state != states_.end()) {
    for (const VoiceId id : state->second.scheduler.get_limiter().get_voice_ids()) {
      voice_manager_.get_voice_control().stop_voice(*voice_manager_.get_voices().find_voice(id),
                                                    fade_out, FinishReason::stopped);
    }
  }
}

void CuePlayer::request_readmission(const Voice& voice) {
  if (const CueVoiceState* link = voice_manager_.get_voices().find_cue_voice_state(voice);
      link != nullptr && link->group != nullptr) {
    activate_scheduler(link->group->cue_index).request_readmission(voice);
  }
}

void CuePlayer::update(bool have_banks_changed) {
  if (have_banks_changed) {
    // A lowered limit applies from the next play, so that a reload silences no voice.
    for (auto& [cue_index, state] : states_) {
      if (const CueDefinition* cue = registry_.cues.get_definition(cue_index)) {
        std::size_t& max_voice_count = state.scheduler.get_limiter().get_group().max_voice_count;
        max_voice_count = std::max(max_voice_count, static_cast<std::size_t>(cue->max_voices));
      }
    }
  }
  for (const std::size_t cue : active_cue_indices_) {
    states_.at(cue).scheduler.update();
  }
  std::erase_if(active_cue_indices_,
                [&](std::size_t cue) { return !states_.at(cue).scheduler.has_pending_plays(); });
}

CueState& CuePlayer::get_state(std::size_t cue_index) {
  const auto [entry, is_new] = states_.try_emplace(cue_index, voice_manager_, scene_, cue_index,
                                                   registry_.cues.get_name(cue_index));
  if (is_new) {
    entry->second.scheduler.get_limiter().get_group().max_voice_count =
        static_cast<std::size_t>(registry_.cues.get_definition(cue_index)->max_voices);
  }
  return entry->second;
}

void CuePlayer::restore_voice(std::size_t cue_index, const Voice& voice) {
  activate_scheduler(cue_index).restore_voice(
      voice, make_cue_rules(*registry_.cues.get_definition(cue_index)));
}

Refusal CuePlayer::try_play(std::size_t cue_index, const CueOverrides& overrides,
                            VoiceId& voice_id) {
  const CueDefinition* cue = registry_.cues.get_definition(cue_index);
  if (cue == nullptr) {
    return Refusal::unknown_name;
  }
  CueState& state = get_state(cue_index);
  CueLimiter& limiter = state.scheduler.get_limiter();
  const CueGroup* const group = &limiter.get_group();
  PlayOptions options = apply_overrides(cue->play, overrides);
  options.bus = overrides.bus.value_or(resolve_bus(*cue, state));
  // All checks precede `choose_variant`, so that a refused play does not advance `random_`.
  if (const Refusal refusal = voice_manager_.validate_play(
          scene_, HandleAccess::get_sound_data(cue->sounds.front()).get(), options, group);
      refusal != Refusal::none) {
    return refusal;
  }
  const CueLimiter::PlayInfo play_info = limiter.make_play_info(options);
  if (const Refusal refusal = state.scheduler.check_new_play(play_info, make_cue_rules(*cue));
      refusal != Refusal::none) {
    return refusal;
  }

  const CueVariant variant = choose_variant(*cue, state.shuffle_bag, random_);
  options.gain = std::min(options.gain * variant.gain_factor, max_gain);
  options.pitch = std::clamp(options.pitch * variant.pitch_factor, min_pitch, max_pitch);
  voice_id = voice_manager_.play_sound(
      scene_, HandleAccess::get_sound_data(cue->sounds[variant.sound_index]), options, group);
  if (Voice* voice = voice_manager_.get_voices().find_voice(voice_id)) {
    voice_manager_.get_voices().add_cue_voice_state(
        *voice, {.gain_factor = variant.gain_factor, .pitch_factor = variant.pitch_factor});
    activate_scheduler(cue_index).add_play(*voice, play_info, make_cue_rules(*cue));
  }
  return scene_.get_last_refusal();
}

Bus CuePlayer::resolve_bus(const CueDefinition& cue, CueState& state) const {
  if (std::exchange(state.cached_bus_revision, registry_.revision) != registry_.revision) {
    state.cached_bus = voice_manager_.get_bus_tree().find_bus(cue.bus).value_or(cue.play.bus);
  }
  return state.cached_bus;
}

CueScheduler& CuePlayer::activate_scheduler(std::size_t cue_index) {
  if (const auto insert_position = std::ranges::lower_bound(active_cue_indices_, cue_index);
      insert_position == active_cue_indices_.end() || *insert_position != cue_index) {
    active_cue_indices_.insert(insert_position, cue_index);
  }
  return states_.at(cue_index).scheduler;
}

}  // namespace fermata::detail
