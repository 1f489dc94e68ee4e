#include "engine/src/content/cue_limiter.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace fermata::detail {

namespace {

/// A list up to this long is refreshed for every play.
constexpr std::size_t max_short_list_size = 64;
/// Bounds the amortised cost of refreshing a longer list.
constexpr std::size_t refreshed_voices_per_play = 4;
/// In metres. Loops in the same grid cell share a scope.
constexpr double location_cell_size = 0.01;
/// In cells. A position within this distance of an occupied cell is assigned to that cell.
constexpr double location_cell_margin = 0.25;
/// In seconds. A delayed play does not replace a voice of similar level that has played for less
/// than this; otherwise a dense burst would truncate every voice.
constexpr double min_replaced_duration = 2 * declick_fade_seconds;

/// Increments `plays_since_refresh`, and returns whether it amortises the cost of a refresh.
bool count_play_for_refresh(CueLimiter::Scope& scope) {
  const std::size_t voice_count = scope.voices.get_size();
  return ++scope.plays_since_refresh * refreshed_voices_per_play >= voice_count ||
         voice_count <= max_short_list_size;
}

}  // namespace

CueLimiter::CueLimiter(VoiceManager& voice_manager, SceneState& scene, std::size_t cue_index,
                       std::string name)
    : voice_manager_(voice_manager), scene_(scene), group_{cue_index, std::move(name)} {}

CueLimiter::PlayInfo CueLimiter::make_play_info(const PlayOptions& options) const {
  PlayInfo play{.priority = options.priority,
                .level = std::min(options.gain, max_gain) *
                         voice_manager_.get_spatializer().compute_attenuation(scene_, options),
                .bus = options.bus,
                .is_looping = options.loop,
                .delay = options.delay.count()};
  if (options.emitter || options.position) {
    play.location = Location{options.emitter, options.position.value_or(glm::vec3{0})};
  }
  return play;
}

CueLimiter::PlayInfo CueLimiter::make_play_info(const Voice& voice) const {
  return make_play_info(
      voice, voice_manager_.get_voices().preview_playback(voice, voice_manager_.get_audio_time()));
}

CueLimiter::PlayInfo CueLimiter::make_play_info(const Voice& voice,
                                                const Playback& playback) const {
  const double now = get_bus_clock(voice).to_bus_time(voice_manager_.get_audio_time());
  const float gain = playback.is_paused() ? 0.0F : playback.get_peak_gain(now);
  PlayInfo play{.priority = voice.priority,
                .level = gain /
                         voice_manager_.get_voices().find_cue_voice_state(voice)->gain_factor *
                         voice_manager_.get_spatializer().compute_attenuation(voice),
                .bus = voice.bus,
                .is_looping = playback.get_range().is_looping(),
                .delay = playback.get_remaining_delay(now)};
  if (voice.is_spatial) {
    const EmitterTable& emitters = voice_manager_.get_emitters();
    play.location =
        Location{emitters.get_game_id(voice.emitter), emitters.get_position(voice.emitter)};
  }
  return play;
}

CueLimiter::Scope& CueLimiter::get_scope(const PlayInfo& play) {
  if (play.is_looping && play.location) {
    return scopes_by_location_[find_location_key(*play.location)];
  }
  return play.is_looping || play.is_audible() ? shared_scope_ : exempt_scope_;
}

CueLimiter::LocationKey CueLimiter::find_location_key(const Location& location) const {
  if (location.emitter) {
    return {location.emitter, {}};
  }
  const glm::dvec3 position =
      glm::dvec3{location.position} /
      (location_cell_size *
       static_cast<double>(voice_manager_.get_spatial_settings().coordinates.units_per_metre));
  const auto make_key = [&](double x, double y, double z) {
    return LocationKey{
        {}, {std::round(position.x + x), std::round(position.y + y), std::round(position.z + z)}};
  };
  const LocationKey nearest_key = make_key(0, 0, 0);
  for (unsigned corner_index = 0; corner_index < 8; ++corner_index) {
    const auto get_offset = [&](unsigned axis_bit) {
      return (corner_index & axis_bit) == 0 ? -location_cell_margin : location_cell_margin;
    };
    const LocationKey key = make_key(get_offset(1), get_offset(2), get_offset(4));
    if (key != nearest_key && scopes_by_location_.contains(key) &&
        !scopes_by_location_.contains(nearest_key)) {
      return key;
    }
  }
  return nearest_key;
}

Voice* CueLimiter::find_voice(VoiceId id) {
  Voice* const voice = voice_manager_.get_voices().find_voice(id);
  const CueVoiceState* link =
      voice == nullptr ? nullptr : voice_manager_.get_voices().find_cue_voice_state(*voice);
  return link != nullptr && link->group == &group_ ? voice : nullptr;
}

float CueLimiter::get_bus_gain(Bus bus) const {
  // The cached bus gain does not reflect mute and pause calls since the last update.
  for (Bus ancestor = bus;; ancestor = voice_manager_.get_bus_tree()[ancestor].parent) {
    if (scene_.get_bus(ancestor).is_muted || scene_.get_bus(ancestor).is_paused) {
      return 0.0F;
    }
    if (ancestor == Bus::master) {
      return scene_.get_bus(bus).peak_gain;
    }
  }
}

VoiceLimitTree::Rank CueLimiter::compute_rank(const PlayInfo& play) const {
  const float bus_gain = get_bus_gain(play.bus);
  const bool is_silent = !play.is_audible() || bus_gain < min_audible_gain;
  return {is_silent ? std::max(play.level, min_audible_gain) : play.level * bus_gain, is_silent};
}

double CueLimiter::get_elapsed_time(const CooldownStart& start, double time) const {
  return scene_.get_bus(start.bus).clock.to_bus_time(time) - start.time + time_epsilon;
}

bool CueLimiter::is_cooling_down(const PlayInfo& play, double cooldown, double time,
                                 double last_start_time) {
  if (!play.is_audible() || cooldown <= 0) {
    return false;
  }
  Scope& scope = get_scope(play);
  std::erase_if(scope.starts, [&](const CooldownStart& start) {
    const Voice* voice = find_voice(start.provisional_voice);
    return start.provisional_voice &&
           (voice == nullptr || &get_scope(make_play_info(*voice)) != &scope);
  });
  return std::ranges::any_of(scope.starts | std::views::reverse, [&](const CooldownStart& start) {
    if (get_elapsed_time(start, time) >= cooldown || get_elapsed_time(start, last_start_time) < 0) {
      return false;
    }
    const Voice* voice = find_voice(start.provisional_voice);
    const float level = voice == nullptr ? start.level : make_play_info(*voice).level;
    return start.bus == play.bus ? play.level <= level * max_steal_gain_ratio
                                 : play.level * get_bus_gain(play.bus) <=
                                       level * get_bus_gain(start.bus) * max_steal_gain_ratio;
  });
}

void CueLimiter::record_start(const PlayInfo& play, double cooldown, double time,
                              VoiceId provisional_voice) {
  if (play.is_audible() && cooldown > 0) {
    std::vector<CooldownStart>& starts = get_scope(play).starts;
    std::erase_if(starts, [&](const CooldownStart& start) {
      return get_elapsed_time(start, std::min(time, voice_manager_.get_audio_time())) >= cooldown;
    });
    starts.push_back({play.bus, scene_.get_bus(play.bus).clock.to_bus_time(time), play.level,
                      provisional_voice});
  }
}

void CueLimiter::discard_provisional_starts(Scope& scope) const {
  std::erase_if(scope.starts, [&](const CooldownStart& start) {
    return start.provisional_voice || get_elapsed_time(start, voice_manager_.get_audio_time()) < 0;
  });
}

std::optional<CooldownStart> CueLimiter::find_last_start() const {
  for (const CooldownStart& start : shared_scope_.starts | std::views::reverse) {
    if (!start.provisional_voice && get_elapsed_time(start, voice_manager_.get_audio_time()) >= 0) {
      return start;
    }
  }
  return std::nullopt;
}

bool CueLimiter::can_admit(const PlayInfo& play, const CueLimits& rules, double time) {
  Scope& scope = get_scope(play);
  const bool is_exempt_refresh_due = count_play_for_refresh(exempt_scope_);
  if (&scope == &exempt_scope_) {
    return true;
  }
  const std::pair current_stamp{rank_revision_, voice_manager_.get_audio_time()};
  if (is_exempt_refresh_due && exempt_scope_.refresh_stamp != current_stamp) {
    refresh_ranks(exempt_scope_, time);
  }
  if (scope.voices.get_size() >= rules.max_voices &&
      (count_play_for_refresh(scope) || scope.refresh_stamp != current_stamp)) {
    refresh_ranks(scope, time);
  }
  return scope.voices.get_ranked_count(compute_rank(play).is_silent) < rules.max_voices ||
         (rules.at_limit != AtCueLimit::skip &&
          find_replaceable_voice(scope.voices, play, time) != nullptr);
}

Voice* CueLimiter::find_voice_to_replace(const PlayInfo& play, const CueLimits& rules,
                                         double time) {
  const VoiceLimitTree& list = get_scope(play).voices;
  const bool is_silent = compute_rank(play).is_silent;
  if (list.get_ranked_count(is_silent) >= rules.max_voices) {
    return find_replaceable_voice(list, play, time);
  }
  // Loops that become silent or audible after their admission must not accumulate either.
  if (play.is_looping && list.get_ranked_count(!is_silent) > rules.max_voices) {
    return find_voice(list.find_oldest_voice(
        play.priority, {list.get_min_level(!is_silent) * max_steal_gain_ratio, !is_silent}));
  }
  return nullptr;
}

Voice* CueLimiter::find_replaceable_voice(const VoiceLimitTree& list, const PlayInfo& play,
                                          double time) {
  const auto [level, is_silent] = compute_rank(play);
  Voice* const oldest =
      find_voice(list.find_oldest_voice(play.priority, {level * max_steal_gain_ratio, is_silent}));
  if (oldest != nullptr && play.delay > time_epsilon && oldest->priority == play.priority) {
    const double duration =
        time - voice_manager_.get_voices().find_cue_voice_state(*oldest)->start_time;
    if (duration > time_epsilon && duration + time_epsilon < min_replaced_duration) {
      return find_voice(
          list.find_oldest_voice(play.priority, {level / max_steal_gain_ratio, is_silent}));
    }
  }
  return oldest;
}

void CueLimiter::add_voice(const Voice& voice) {
  CueVoiceState& link = *voice_manager_.get_voices().find_cue_voice_state(voice);
  link.group = &group_;
  link.limit_tree = &excluded_voices_;
  link.limit_tree_key = {voice.priority, ++last_sequence_};
  excluded_voices_.add_voice(link.limit_tree_key, voice.id, std::nullopt);
  ++group_.voice_count;
}

void CueLimiter::count_new_voice(const Voice& voice, const PlayInfo& play) {
  CueVoiceState& link = *voice_manager_.get_voices().find_cue_voice_state(voice);
  Scope& scope = get_scope(play);
  link.limit_tree->remove_voice(link.limit_tree_key);
  link.limit_tree = &scope.voices;
  link.limit_tree_key.sequence = ++last_sequence_;
  link.limit_tree->add_voice(
      link.limit_tree_key, voice.id,
      &scope == &exempt_scope_ ? std::nullopt : std::optional{compute_rank(play)});
}

void CueLimiter::count_voice(const Voice& voice, double time) {
  const CueVoiceState& link = *voice_manager_.get_voices().find_cue_voice_state(voice);
  if (link.admission == Admission::undecided || link.admission == Admission::rejected ||
      link.is_replaced) {
    return;
  }
  const Playback playback =
      voice_manager_.get_voices().preview_playback(voice, voice_manager_.get_audio_time());
  const PlayInfo play = make_play_info(voice, playback);
  const double bus_time = get_bus_clock(voice).to_bus_time(time) + time_epsilon;
  Scope& scope = get_scope(play);
  // `playback` is evaluated at the current time, so at an earlier `time` it would appear delayed.
  const bool has_started =
      play.delay <= time_epsilon || playback.get_remaining_delay(bus_time) <= 0;
  const bool counts_toward_limit =
      &scope != &exempt_scope_ && has_started &&
      std::min(playback.get_end_time(), playback.get_fade_out_end_time()) > bus_time;
  move_to_list(voice, scope.voices,
               counts_toward_limit ? std::optional{compute_rank(play)} : std::nullopt);
}

void CueLimiter::exclude_voice(const Voice& voice) {
  move_to_list(voice, excluded_voices_, std::nullopt);
}

void CueLimiter::remove_unused_scopes(double cooldown) {
  if (scopes_by_location_.size() > 2 * group_.voice_count + 16) {
    std::erase_if(scopes_by_location_, [&](const auto& entry) {
      return entry.second.voices.get_size() == 0 &&
             std::ranges::all_of(entry.second.starts, [&](const CooldownStart& start) {
               return get_elapsed_time(start, voice_manager_.get_audio_time()) >= cooldown;
             });
    });
  }
}

std::vector<VoiceId> CueLimiter::get_voice_ids() const {
  std::vector<VoiceId> voices;
  excluded_voices_.append_voices(voices);
  exempt_scope_.voices.append_voices(voices);
  shared_scope_.voices.append_voices(voices);
  for (const auto& [location, scope] : scopes_by_location_) {
    scope.voices.append_voices(voices);
  }
  return voices;
}

void CueLimiter::refresh_ranks(Scope& scope, double time) {
  scope.refresh_stamp = {rank_revision_, voice_manager_.get_audio_time()};
  scope.plays_since_refresh = 0;
  refreshed_voices_.clear();
  scope.voices.append_voices(refreshed_voices_);
  for (const VoiceId id : refreshed_voices_) {
    count_voice(*voice_manager_.get_voices().find_voice(id), time);
  }
}

void CueLimiter::move_to_list(const Voice& voice, VoiceLimitTree& list,
                              std::optional<VoiceLimitTree::Rank> rank) {
  CueVoiceState& link = *voice_manager_.get_voices().find_cue_voice_state(voice);
  if (link.limit_tree == &list) {
    list.set_rank(link.limit_tree_key, rank);
  } else {
    std::exchange(link.limit_tree, &list)->remove_voice(link.limit_tree_key);
    list.add_voice(link.limit_tree_key, voice.id, rank);
  }
}

}  // namespace fermata::detail
