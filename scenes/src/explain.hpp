#pragma once

#include <fermata/explanation.hpp>
#include <optional>

#include "engine/src/voices/voice_manager.hpp"

namespace fermata::detail {

/// Builds an `Explanation` for each voice of one scene from its prioritisation and playback state.
class VoiceExplainer {
 public:
  VoiceExplainer(VoiceManager& voice_manager, const SceneState& scene_state);

  Explanation explain_voice(const Voice& voice) const;
  /// Includes the gains of the ancestors of `bus`.
  BusGains compute_bus_gains(Bus bus) const {
    return scene_state_.get_buses().compute_gain_factors(bus, voice_manager_.get_audio_time());
  }

 private:
  /// A reason, and the bus that it refers to.
  struct Cause {
    SilenceReason reason = SilenceReason::heard;
    std::optional<Bus> bus{};
  };

  float get_effective_occlusion(const Voice& voice) const;

  Cause find_main_cause(const Voice& voice, const Gains& gains) const;
  /// Returns why the voice's cursor is not advancing, or `nullopt` if it is.
  std::optional<Cause> find_stall_cause(const Voice& voice) const;
  /// Returns why a voice above the audibility threshold is virtual.
  Cause find_virtualization_cause(const Voice& voice) const;
  Cause find_min_gain_cause(const Voice& voice, const Gains& gains) const;
  Cause find_bus_gain_cause(Bus bus) const;
  /// Returns the bus, from `bus` up to master, with the smallest `factor`.
  Bus find_min_gain_bus(Bus bus, float BusGains::* factor) const;
  /// Returns the first bus, from `bus` up to master, that satisfies `predicate`.
  template <typename Predicate>
  std::optional<Bus> find_bus_or_ancestor(Bus bus, Predicate predicate) const;

  VoiceManager& voice_manager_;
  const SceneState& scene_state_;
  /// The buses whose real voice count has reached `max_voices`.
  BusSet buses_at_voice_limit_;
};

}  // namespace fermata::detail
