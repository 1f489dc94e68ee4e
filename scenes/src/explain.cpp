#include "scenes/src/explain.hpp"

#include <algorithm>
#include <array>
#include <fermata/scene.hpp>
#include <utility>

namespace fermata {

namespace detail {

namespace {

/// -40 dB. A quieter voice is easily mistaken for a silent one.
constexpr float near_silence_gain = 0.01F;
/// -1 dB. Ducking or occlusion with a higher gain is not reported.
constexpr float negligible_attenuation_gain = 0.89F;

}  // namespace

VoiceExplainer::VoiceExplainer(VoiceManager& voice_manager, const SceneState& scene_state)
    : voice_manager_(voice_manager), scene_state_(scene_state) {
  const BusTree& bus_tree = voice_manager.get_bus_tree();
  for (const Bus bus : bus_tree.get_voice_limited_buses()) {
    const auto real_voice_count =
        std::ranges::count_if(voice_manager.get_slots().get_slot_voice_ids(), [&](VoiceId id) {
          const Voice* voice = voice_manager.get_voices().find_voice(id);
          return voice != nullptr && voice->get_scene() == &scene_state &&
                 bus_tree.is_in_subtree(voice->bus, bus);
        });
    buses_at_voice_limit_[get_bus_index(bus)] =
        real_voice_count >= bus_tree[bus].definition.max_voices;
  }
}

Explanation VoiceExplainer::explain_voice(const Voice& voice) const {
  SpatialResult spatial_result = voice_manager_.get_spatializer().compute_spatial_result(voice);
  apply_occlusion(spatial_result, get_effective_occlusion(voice),
                  voice_manager_.get_spatial_settings());
  const Playback playback = voice.get_playback();
  const double time =
      playback.get_local_time(get_bus_clock(voice).to_bus_time(voice_manager_.get_audio_time()));
  const Gains gains{.voice = playback.get_gain_ramp().get_gain_at(time),
                    .fade = playback.get_fade_ramp().get_gain_at(time),
                    .buses = compute_bus_gains(voice.bus),
                    .distance = spatial_result.distance_gain,
                    .cone = spatial_result.cone_gain,
                    .occlusion = spatial_result.occlusion_gain};
  const Cause cause = find_main_cause(voice, gains);
  return {
      .tier = voice.is_real() ? voice.tier : Tier::none,
      .reason = cause.reason,
      .bus = cause.bus ? voice_manager_.get_bus_tree()[*cause.bus].definition.name : std::string{},
      .gains = gains,
      .low_pass =
          spatial_result.parameters.gain_hf * scene_state_.get_bus(voice.bus).effective_gain_hf,
      .doppler = spatial_result.parameters.doppler_ratio,
      .distance = voice.is_spatial ? std::optional{spatial_result.distance} : std::nullopt,
      .limiter_reduction_db = voice_manager_.get_limiter_reduction_db()};
}

float VoiceExplainer::get_effective_occlusion(const Voice& voice) const {
  if (!voice.is_spatial || voice.get_acoustics().fixed_to_listener) {
    return 0.0F;
  }
  // Occlusion is smoothed only for potentially audible emitters. Others would start at their
  // target.
  const EmitterAttributes& attributes = voice_manager_.get_emitters().get_attributes(voice.emitter);
  const float target_occlusion =
      std::max(attributes.occlusion,
               scene_state_.get_raycaster().query ? attributes.raycast_occlusion : 0.0F);
  return voice.get_acoustics().occlusion *
         (voice.is_real() ? attributes.smoothed_occlusion : target_occlusion);
}

VoiceExplainer::Cause VoiceExplainer::find_main_cause(const Voice& voice,
                                                      const Gains& gains) const {
  if (const std::optional<Cause> stall_cause = find_stall_cause(voice)) {
    return *stall_cause;
  }
  if (!voice.is_real()) {
    // Matches `VoicePrioritizer`, which evaluates a rising fade at its target.
    const float peak_gain = voice.get_playback().get_peak_gain(
                                get_bus_clock(voice).to_bus_time(voice_manager_.get_audio_time())) *
                            scene_state_.get_bus(voice.bus).peak_gain * gains.distance *
                            gains.cone * gains.occlusion;
    return peak_gain < min_audible_gain ? find_min_gain_cause(voice, gains)
                                        : find_virtualization_cause(voice);
  }
  if (const auto stream_progress = voice_manager_.get_slots().get_stream_progress(voice);
      stream_progress && stream_progress->fill_fraction == 0) {
    return {SilenceReason::buffering};
  }
  if (gains.product() < near_silence_gain) {
    return find_min_gain_cause(voice, gains);
  }
  if (std::min(gains.buses.duck, gains.occlusion) > negligible_attenuation_gain) {
    return {SilenceReason::heard};
  }
  return gains.occlusion < gains.buses.duck
             ? Cause{SilenceReason::occluded}
             : Cause{SilenceReason::ducked, find_min_gain_bus(voice.bus, &BusGains::duck)};
}

std::optional<VoiceExplainer::Cause> VoiceExplainer::find_stall_cause(const Voice& voice) const {
  if (!voice_manager_.has_output()) {
    return Cause{SilenceReason::no_device};
  }
  if (voice_manager_.is_suspended()) {
    return Cause{SilenceReason::engine_suspended};
  }
  const Clock& clock = get_bus_clock(voice);
  if (!clock.is_running()) {
    if (const auto paused_bus = find_bus_or_ancestor(
            voice.bus, [&](Bus bus) { return scene_state_.get_bus(bus).is_paused; })) {
      return Cause{SilenceReason::bus_paused, paused_bus};
    }
    return Cause{scene_state_.is_suspended() ? SilenceReason::scene_suspended
                                             : SilenceReason::not_updated};
  }
  if (voice.get_playback().is_paused()) {
    return Cause{voice_manager_.get_voices().will_be_paused(voice) ? SilenceReason::paused
                                                                   : SilenceReason::not_updated};
  }
  if (voice.get_playback().get_remaining_delay(clock.to_bus_time(voice_manager_.get_audio_time())) >
      time_epsilon) {
    return Cause{SilenceReason::delayed};
  }
  return std::nullopt;
}

VoiceExplainer::Cause VoiceExplainer::find_virtualization_cause(const Voice& voice) const {
  if (const CueVoiceState* cue_voice_state =
          voice_manager_.get_voices().find_cue_voice_state(voice);
      cue_voice_state != nullptr && cue_voice_state->is_over_limit) {
    return {SilenceReason::cue_full};
  }
  if (const auto bus_at_limit = find_bus_or_ancestor(
          voice.bus, [&](Bus bus) { return buses_at_voice_limit_[get_bus_index(bus)]; })) {
    return {SilenceReason::bus_full, bus_at_limit};
  }
  // If a source is free, the voice has come into range since the last prioritisation.
  const bool are_all_sources_used = voice_manager_.get_slots().count_used_sources() >=
                                    voice_manager_.get_voice_limits().source_count;
  return {are_all_sources_used ? SilenceReason::outranked : SilenceReason::not_updated};
}

VoiceExplainer::Cause VoiceExplainer::find_min_gain_cause(const Voice& voice,
                                                          const Gains& gains) const {
  const BusGains& buses = gains.buses;
  const auto factors = std::to_array<std::pair<float, Cause>>(
      {{buses.player,
        {SilenceReason::player_volume, find_min_gain_bus(voice.bus, &BusGains::player)}},
       {buses.bus, find_bus_gain_cause(voice.bus)},
       {buses.mix, {SilenceReason::lowered_by_mix, find_min_gain_bus(voice.bus, &BusGains::mix)}},
       {buses.duck, {SilenceReason::ducked, find_min_gain_bus(voice.bus, &BusGains::duck)}},
       {buses.push, {SilenceReason::lowered_by_push}},
       {gains.voice, {SilenceReason::low_gain}},
       {gains.distance,
        {gains.distance == 0 ? SilenceReason::out_of_range : SilenceReason::distant}},
       {gains.cone, {SilenceReason::facing_away}},
       {gains.occlusion, {SilenceReason::occluded}},
       {gains.fade, {SilenceReason::fading}}});
  return std::ranges::min(factors, {}, &std::pair<float, Cause>::first).second;
}

VoiceExplainer::Cause VoiceExplainer::find_bus_gain_cause(Bus bus) const {
  if (const auto muted_bus = find_bus_or_ancestor(
          bus, [&](Bus candidate) { return scene_state_.get_bus(candidate).is_muted; })) {
    return {SilenceReason::bus_muted, muted_bus};
  }
  if (scene_state_.get_bus(bus).solo_gain.get_target_gain() == 0) {
    return {SilenceReason::not_soloed};
  }
  return {SilenceReason::low_bus_gain, find_min_gain_bus(bus, &BusGains::bus)};
}

Bus VoiceExplainer::find_min_gain_bus(Bus bus, float BusGains::* factor) const {
  const auto get_factor = [&](Bus bus_id) {
    return scene_state_.get_buses().compute_inheritable_gain_factors(
               bus_id, voice_manager_.get_audio_time()).*
           factor;
  };
  Bus min_gain_bus = bus;
  while (bus != Bus::master) {
    bus = voice_manager_.get_bus_tree()[bus].parent;
    min_gain_bus = get_factor(bus) < get_factor(min_gain_bus) ? bus : min_gain_bus;
  }
  return min_gain_bus;
}

template <typename Predicate>
std::optional<Bus> VoiceExplainer::find_bus_or_ancestor(Bus bus, Predicate predicate) const {
  while (!predicate(bus)) {
    if (bus == Bus::master) {
      return std::nullopt;
    }
    bus = voice_manager_.get_bus_tree()[bus].parent;
  }
  return bus;
}

}  // namespace detail

Explanation Scene::explain(VoiceId id) const {
  const detail::Voice* voice = *this ? get_voice_manager()->get_voices().find_voice(id) : nullptr;
  if (voice == nullptr) {
    return {.reason = id ? SilenceReason::finished : SilenceReason::never_played};
  }
  return detail::VoiceExplainer{*get_voice_manager(), *voice->get_scene()}.explain_voice(*voice);
}

}  // namespace fermata
