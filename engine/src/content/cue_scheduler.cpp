#include "engine/src/content/cue_scheduler.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace fermata::detail {

namespace {

/// A scheduled stop suspends a fade that is in progress, so it is scheduled at most this many
/// seconds ahead: one frame at 30 frames per second.
constexpr double max_fade_suspension_seconds = 0.035;

/// Returns the maximum start delay, in seconds on `clock`, at which a play's admission is decided.
double get_decision_lookahead(const Clock& clock) {
  return slot_lookahead_seconds * std::max(clock.get_rate(), 1.0) + time_epsilon;
}

}  // namespace

CueScheduler::CueScheduler(VoiceManager& voice_manager, SceneState& scene, std::size_t cue_index,
                           std::string name)
    : voice_manager_(voice_manager),
      scene_(scene),
      limiter_(voice_manager, scene, cue_index, std::move(name)) {}

Refusal CueScheduler::check_new_play(const CueLimiter::PlayInfo& play, const CueLimits& rules) {
  const double now = voice_manager_.get_audio_time();
  const Clock& clock = scene_.get_bus(play.bus).clock;
  const bool is_delayed = play.delay > time_epsilon;
  // A delayed play on a stopped clock has no start time yet.
  if (!is_delayed || clock.is_running()) {
    const double time = is_delayed ? now + play.delay / clock.get_rate() : now;
    if (limiter_.is_cooling_down(play, rules.cooldown, time, now)) {
      return Refusal::cooldown;
    }
  }
  return is_delayed || limiter_.can_admit(play, rules, now) ? Refusal::none : Refusal::cue_limit;
}

void CueScheduler::add_play(const Voice& voice, const CueLimiter::PlayInfo& play,
                            const CueLimits& rules) {
  rules_ = rules;
  limiter_.add_voice(voice);
  limiter_.get_group().max_voice_count = rules.max_voices;
  PendingPlay& pending = new_plays_.emplace_back(PendingPlay{voice.id, ++last_sequence_, rules});
  get_link(voice).admission = Admission::undecided;
  if (play.delay <= time_epsilon) {
    // Counted immediately, so that `check_new_play` can refuse later plays in this frame.
    get_link(voice).admission = Admission::provisional;
    limiter_.count_new_voice(voice, play);
    limiter_.record_start(play, rules.cooldown, voice_manager_.get_audio_time(), voice.id);
    pending.scope = &limiter_.get_scope(play);
  }
}

void CueScheduler::request_readmission(const Voice& voice) {
  if (get_link(voice).is_admitted_at(voice_manager_.get_audio_time())) {
    new_plays_.push_back({.voice = voice.id,
                          .sequence = ++last_sequence_,
                          .rules = {rules_.max_voices, 0, rules_.at_limit},
                          .is_readmission = true});
  }
}

void CueScheduler::restore_voice(const Voice& voice, const CueLimits& rules) {
  if (get_link(voice).admission != Admission::admitted) {
    add_play(voice, limiter_.make_play_info(voice), rules);
    return;
  }
  rules_ = rules;
  limiter_.add_voice(voice);
  limiter_.count_voice(voice, voice_manager_.get_audio_time());
}

void CueScheduler::update() {
  commit_started_plays();
  revoke_decisions();
  limiter_.remove_unused_scopes(rules_.cooldown);
  collect_due_plays();

  const CueGroup& group = limiter_.get_group();
  if (rules_.cooldown > 0 || group.voice_count > group.max_voice_count) {
    for (const PendingPlay& pending : due_plays_ | std::views::reverse) {
      voice_manager_.get_prioritizer().update_occlusion(*limiter_.find_voice(pending.voice));
    }
  }
  limiter_.invalidate_ranks();
  for (PendingPlay& pending : due_plays_) {
    decide_play(pending);
  }
  limiter_.invalidate_ranks();

  commit_started_plays();
  for (const Replacement& replacement : replacements_) {
    schedule_stop(replacement);
  }
}

void CueScheduler::commit_started_plays() {
  const double now = voice_manager_.get_audio_time() + time_epsilon;
  const auto finish_voice = [&](VoiceId id, Refusal refusal, FinishReason reason) {
    if (Voice* voice = limiter_.find_voice(id)) {
      voice_manager_.get_rejected_play_log().record_cue(limiter_.get_group().cue_index, refusal,
                                                        voice_manager_.get_audio_time());
      voice_manager_.get_voice_control().stop_voice(*voice, 0, reason);
    }
  };
  for (const Replacement& replacement : replacements_) {
    if (replacement.time <= now) {
      finish_voice(replacement.voice, Refusal::cue_limit, FinishReason::replaced);
    }
  }
  for (const PendingPlay& pending : due_plays_) {
    if (pending.start_time > now) {
      continue;
    }
    if (pending.refusal != Refusal::none) {
      finish_voice(pending.voice, pending.refusal, FinishReason::skipped);
    } else if (const Voice* voice = limiter_.find_voice(pending.voice)) {
      get_link(*voice).admission = Admission::admitted;
    }
  }
  std::erase_if(replacements_, [&](const Replacement& entry) { return entry.time <= now; });
  std::erase_if(due_plays_, [&](const PendingPlay& entry) { return entry.start_time <= now; });
}

void CueScheduler::revoke_decisions() {
  new_plays_.insert(new_plays_.end(), due_plays_.begin(), due_plays_.end());
  due_plays_.clear();
  for (PendingPlay& pending : new_plays_) {
    if (pending.scope != nullptr) {
      limiter_.discard_provisional_starts(*std::exchange(pending.scope, nullptr));
    }
    const Voice* voice = limiter_.find_voice(pending.voice);
    // A voice may have several requests for readmission.
    if (voice == nullptr ||
        (pending.is_readmission && get_link(*voice).admission != Admission::admitted)) {
      pending.voice = {};
      continue;
    }
    get_link(*voice).admission = Admission::undecided;
    limiter_.exclude_voice(*voice);
  }
  for (const Replacement& replacement : replacements_) {
    if (Voice* voice = limiter_.find_voice(replacement.voice)) {
      CueVoiceState& link = get_link(*voice);
      link.is_replaced = false;
      voice_manager_.get_voices().get_or_create_change(*voice).restored_fade =
          std::exchange(link.fade_before_stop, {});
      limiter_.count_voice(*voice, voice_manager_.get_audio_time());
    }
  }
  replacements_.clear();
}

void CueScheduler::collect_due_plays() {
  if (delayed_plays_.size() > 2 * limiter_.get_group().voice_count + 16) {
    std::erase_if(delayed_plays_, [&](const auto& entry) {
      return limiter_.find_voice(entry.second.voice) == nullptr;
    });
  }
  for (auto iterator = delayed_plays_.begin(); iterator != delayed_plays_.end();) {
    const auto [bus, start_time, sequence] = iterator->first;
    const Clock& clock = scene_.get_bus(bus).clock;
    const double delay = start_time - clock.to_bus_time(voice_manager_.get_audio_time());
    if (delay > (clock.is_running() ? get_decision_lookahead(clock) : time_epsilon)) {
      iterator = delayed_plays_.upper_bound({bus, infinite_time, 0});
      continue;
    }
    // After a long frame the start is in the past.
    iterator->second.start_time =
        clock.is_running() ? clock.to_audio_time(start_time) : infinite_time;
    new_plays_.push_back(iterator->second);
    iterator = delayed_plays_.erase(iterator);
  }
  for (const PendingPlay& pending : new_plays_) {
    enqueue_play(pending);
  }
  new_plays_.clear();
  std::ranges::sort(due_plays_, {}, [](const PendingPlay& pending) {
    return std::pair{pending.start_time, pending.sequence};
  });
}

void CueScheduler::enqueue_play(PendingPlay pending) {
  const Voice* voice = limiter_.find_voice(pending.voice);
  if (voice == nullptr) {
    return;
  }
  const Clock& clock = get_bus_clock(*voice);
  const double now = voice_manager_.get_audio_time();
  const Playback playback = voice_manager_.get_voices().preview_playback(*voice, now);
  const double delay = playback.get_remaining_delay(clock.to_bus_time(now));
  if (delay <= time_epsilon) {
    pending.start_time = std::min(pending.start_time, now);
  } else if (clock.is_running() && !playback.is_paused() &&
             delay <= get_decision_lookahead(clock)) {
    pending.start_time = now + delay / clock.get_rate();
  } else {
    delayed_plays_.emplace(DelayKey{voice->bus, clock.to_bus_time(now) + delay, pending.sequence},
                           pending);
    return;
  }
  due_plays_.push_back(pending);
}

void CueScheduler::decide_play(PendingPlay& pending) {
  const Voice& voice = *limiter_.find_voice(pending.voice);
  const CueLimiter::PlayInfo play = limiter_.make_play_info(voice);
  const double time = pending.start_time;
  if (limiter_.is_cooling_down(play, pending.rules.cooldown, time, time)) {
    pending.refusal = Refusal::cooldown;
  } else {
    pending.refusal =
        limiter_.can_admit(play, pending.rules, time) ? Refusal::none : Refusal::cue_limit;
  }
  if (pending.refusal != Refusal::none) {
    get_link(voice).admission = Admission::rejected;
    return;
  }
  // More than one is replaced if a reload has lowered the limit.
  while (const Voice* replaced = limiter_.find_voice_to_replace(play, pending.rules, time)) {
    get_link(*replaced).is_replaced = true;
    limiter_.exclude_voice(*replaced);
    replacements_.push_back({replaced->id, time});
  }
  get_link(voice).admission = Admission::provisional;
  get_link(voice).start_time = time;
  limiter_.count_new_voice(voice, play);
  limiter_.record_start(play, pending.rules.cooldown, time);
  pending.scope = &limiter_.get_scope(play);
}

void CueScheduler::schedule_stop(const Replacement& replacement) {
  Voice& voice = *limiter_.find_voice(replacement.voice);
  CueVoiceState& link = get_link(voice);
  if (link.admission == Admission::provisional &&
      link.start_time + time_epsilon >= replacement.time) {
    link.admission = Admission::rejected;
    return;
  }
  const Clock& clock = get_bus_clock(voice);
  const double now = clock.to_bus_time(voice_manager_.get_audio_time());
  const Playback playback =
      voice_manager_.get_voices().preview_playback(voice, voice_manager_.get_audio_time());
  const bool is_deferred =
      !playback.get_fade_ramp().is_finished(now) &&
      (replacement.time - voice_manager_.get_audio_time() > max_fade_suspension_seconds ||
       playback.get_remaining_delay(now) > time_epsilon);
  if (clock.is_running() && !playback.is_paused() && !is_deferred) {
    link.fade_before_stop = FadeState{playback.get_fade_ramp(), playback.get_state().is_stopping};
    voice_manager_.get_voices().get_or_create_change(voice).stop_delay =
        clock.to_bus_time(replacement.time) - now;
  }
}

}  // namespace fermata::detail
