#include "engine/src/voices/scene_buses.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <fermata/voice.hpp>
#include <iterator>
#include <utility>

namespace fermata::detail {

namespace {

/// One factor of a bus's gain. Mixing and `explain` both evaluate the two lists below.
struct GainStage {
  Fader BusState::* gain;
  /// Null if the stage does not filter.
  Fader BusState::* gain_hf;
  float BusGains::* reported_factor;
  /// If false, its fades use audio time, and so continue while the scene is suspended.
  bool uses_control_clock;
};

constexpr auto inheritable_gain_stages = std::to_array<GainStage>({
    {&BusState::gain, &BusState::gain_hf, &BusGains::bus, true},
    {&BusState::mix_gain, &BusState::mix_gain_hf, &BusGains::mix, true},
    {&BusState::duck_gain, nullptr, &BusGains::duck, true},
    {&BusState::base_gain, nullptr, &BusGains::bus, false},
    {&BusState::player_gain, nullptr, &BusGains::player, false},
});

/// Child buses have their own values of these.
constexpr auto local_gain_stages = std::to_array<GainStage>({
    {&BusState::suspension_gain, &BusState::suspension_gain_hf, &BusGains::push, false},
    {&BusState::solo_gain, nullptr, &BusGains::bus, false},
});

Clock get_stage_clock(const GainStage& stage, const BusState& bus) {
  Clock audio_clock;
  audio_clock.set_rate(0, 1);
  return stage.uses_control_clock ? bus.control_clock : audio_clock;
}

/// Commits the faders of `stages` and multiplies them into the bus's effective gains. Returns
/// whether a fade is in progress.
bool apply_gain_stages(std::span<const GainStage> stages, BusState& bus, bool is_active,
                       double audio_time) {
  bool is_fading = false;
  for (const GainStage& stage : stages) {
    const Clock clock = get_stage_clock(stage, bus);
    const double time = clock.to_bus_time(audio_time);
    const auto commit_fader = [&](Fader& fader) -> const Ramp& {
      fader.commit_change(time, is_active && clock.is_running());
      is_fading = is_fading || (clock.is_running() && !fader.ramp.is_finished(time));
      return fader.ramp;
    };
    bus.gain_chain.multiply_by_ramp(commit_fader(bus.*stage.gain), clock, audio_time);
    if (stage.gain_hf != nullptr) {
      bus.effective_gain_hf *= commit_fader(bus.*stage.gain_hf).get_gain_at(time);
    }
  }
  return is_fading;
}

BusGains multiply_gain_factors(BusGains factors, std::span<const GainStage> stages,
                               const BusState& bus, double audio_time) {
  for (const GainStage& stage : stages) {
    factors.*stage.reported_factor *=
        (bus.*stage.gain).ramp.get_gain_at(get_stage_clock(stage, bus).to_bus_time(audio_time));
  }
  return factors;
}

}  // namespace

SceneBuses::SceneBuses(const BusTree& bus_tree, std::pmr::memory_resource& stop_queue_pool)
    : bus_tree_(bus_tree), stop_queue_pool_(stop_queue_pool) {
  add_missing_buses();
}

void SceneBuses::add_missing_buses() {
  // Explicit moves, because a growing vector may copy, and a copied set loses its node pool.
  std::vector<BusState> buses;
  buses.reserve(bus_tree_.size());
  std::ranges::move(buses_, std::back_inserter(buses));
  while (buses.size() < bus_tree_.size()) {
    buses.emplace_back(stop_queue_pool_);
  }
  buses_ = std::move(buses);
}

void SceneBuses::set_gain(Bus bus, float gain, double fade_seconds) {
  edit_parameters(bus).gain.pending_change.request_change(std::min(gain, max_gain), fade_seconds);
}

void SceneBuses::set_gain_hf(Bus bus, float gain_hf, double fade_seconds) {
  edit_parameters(bus).gain_hf.pending_change.request_change(gain_hf, fade_seconds);
}

void SceneBuses::set_mix_gains(Bus bus, float gain, float gain_hf, double fade_seconds) {
  const auto fade_to = [fade_seconds](Fader& fader, float target) {
    // A restored target can differ from the product by rounding, which must not interrupt its fade.
    if (std::abs(target - fader.get_target_gain()) > 1e-6F * target) {
      fader.pending_change.request_change(target, fade_seconds);
    }
  };
  fade_to(edit_parameters(bus).mix_gain, gain);
  fade_to(edit_parameters(bus).mix_gain_hf, gain_hf);
}

void SceneBuses::set_soloed(Bus bus, bool is_soloed) {
  solo_mask_[get_bus_index(bus)] = is_soloed;
  is_dirty_ = true;
}

void SceneBuses::set_time_scale(float time_scale) {
  time_scale = std::clamp(time_scale, min_pitch, max_pitch);
  is_dirty_ = std::exchange(time_scale_, time_scale) != time_scale || is_dirty_;
}

void SceneBuses::suspend_clocks(const SceneBuses& buses_above, std::vector<KeptBus> kept_buses) {
  buses_above_ = &buses_above;
  kept_buses_ = std::move(kept_buses);
  is_dirty_ = true;
}

void SceneBuses::resume_clocks() {
  buses_above_ = nullptr;
  is_dirty_ = true;
}

void SceneBuses::begin_transition(double fade_seconds) {
  transition_fade_ = fade_seconds;
  is_dirty_ = true;
}

void SceneBuses::update(const FrameTime& time) {
  if (is_dirty_ || bus_tree_revision_ != bus_tree_.get_revision() ||
      was_engine_suspended_ != time.is_suspended) {
    bus_tree_revision_ = bus_tree_.get_revision();
    was_engine_suspended_ = time.is_suspended;
    update_clocks(time);
    update_gains(time);
  }
}

void SceneBuses::update_ducking(const BusSet& active_bus_mask, const FrameTime& time) {
  bool has_changed = false;
  for (const Bus bus_id : bus_tree_.get_ducked_buses()) {
    BusState& bus = get_state(bus_id);
    const std::optional<Duck>& duck = bus_tree_[bus_id].definition.duck;
    if (!duck || !bus.control_clock.is_running()) {
      continue;
    }
    const bool is_ducked = (active_bus_mask & bus_tree_[bus_id].duck_trigger_mask).any();
    const float target_gain = is_ducked ? std::pow(10.0F, duck->by_db / 20) : 1.0F;
    has_changed = has_changed || target_gain != bus.duck_gain.get_target_gain();
    bus.duck_gain.set_target(target_gain, (is_ducked ? duck->attack : duck->release).count());
  }
  if (has_changed) {
    update_gains(time);
  }
  active_bus_mask_ = is_running_ ? active_bus_mask : BusSet{};
}

void SceneBuses::end_update() {
  transition_fade_ = 0;
  has_gain_changes_ = false;
}

float SceneBuses::resolve_reverb_send(Bus bus) const {
  for (;; bus = bus_tree_[bus].parent) {
    for (const auto& send : {(*this)[bus].reverb_send, bus_tree_[bus].definition.reverb_send}) {
      if (send) {
        return *send;
      }
    }
    if (bus == Bus::master || is_non_diegetic_bus(bus)) {
      return bus == Bus::master ? 1.0F : 0.0F;
    }
  }
}

BusGains SceneBuses::compute_gain_factors(Bus bus, double audio_time) const {
  BusGains factors = multiply_gain_factors({}, local_gain_stages, (*this)[bus], audio_time);
  for (;; bus = bus_tree_[bus].parent) {
    factors = multiply_gain_factors(factors, inheritable_gain_stages, (*this)[bus], audio_time);
    if (bus == Bus::master) {
      return factors;
    }
  }
}

BusGains SceneBuses::compute_inheritable_gain_factors(Bus bus, double audio_time) const {
  return multiply_gain_factors({}, inheritable_gain_stages, (*this)[bus], audio_time);
}

std::optional<KeptBus> SceneBuses::find_kept_bus(Bus bus) const {
  KeptBus limits{bus};
  for (const SceneBuses* scene = this; scene->is_suspended(); scene = scene->buses_above_) {
    const KeptBus* nearest = nullptr;
    for (const KeptBus& kept_bus : scene->kept_buses_) {
      if (bus_tree_.is_in_subtree(bus, kept_bus.bus) &&
          (nearest == nullptr || bus_tree_.is_in_subtree(kept_bus.bus, nearest->bus))) {
        nearest = &kept_bus;
      }
    }
    if (nearest == nullptr) {
      return std::nullopt;
    }
    // The minimum, not the product, so that a nested menu with the same options changes nothing.
    limits = {bus, std::min(limits.gain, nearest->gain),
              std::min(limits.low_pass, nearest->low_pass)};
  }
  return limits;
}

void SceneBuses::update_clocks(const FrameTime& time) {
  BusSet paused_mask;
  BusSet running_mask;
  for (const Bus bus_id : bus_tree_.get_topological_order()) {
    const BusTree::Node& node = bus_tree_[bus_id];
    BusState& bus = get_state(bus_id);
    paused_mask[get_bus_index(bus_id)] = bus.is_paused;
    const std::optional<KeptBus> kept_bus = find_kept_bus(bus_id);
    if (kept_bus) {
      // A stopped bus resumes at its target gain, since its voices fade in individually.
      const double fade =
          bus.clock.is_running() ? std::max(transition_fade_, default_fade_seconds) : 0.0;
      bus.suspension_gain.set_target(kept_bus->gain, fade);
      bus.suspension_gain_hf.set_target(kept_bus->low_pass, fade);
    }
    const bool can_run = kept_bus && !time.is_suspended;
    const double rate = node.is_time_scaled ? static_cast<double>(time_scale_) : 1.0;
    bus.clock.set_rate(time.now, can_run && (paused_mask & node.ancestor_mask).none() ? rate : 0.0);
    if (can_run) {
      running_mask |= node.ancestor_mask;
    }
  }
  for (std::size_t index = 0; index < buses_.size(); ++index) {
    buses_[index].control_clock.set_rate(time.now, running_mask[index] ? 1.0 : 0.0);
  }
  is_running_ = running_mask.any();
}

void SceneBuses::update_gains(const FrameTime& time) {
  is_dirty_ = false;
  for (const Bus bus_id : bus_tree_.get_topological_order()) {
    const BusTree::Node& node = bus_tree_[bus_id];
    BusState& bus = get_state(bus_id);
    const bool is_active = active_bus_mask_[get_bus_index(bus_id)];
    const double fade = is_active ? default_fade_seconds : 0.0;
    bus.base_gain.set_target(bus.is_muted ? 0.0F : node.definition.gain, fade);
    bus.player_gain.set_target(node.player_gain, fade);
    bus.solo_gain.set_target(
        solo_mask_.none() || (solo_mask_ & node.ancestor_mask).any() ? 1.0F : 0.0F, fade);
    if (!node.definition.duck) {
      bus.duck_gain.set_target(1.0F, default_fade_seconds);
    }
    const BusState* const parent = bus_id == Bus::master ? nullptr : &get_state(node.parent);
    bus.gain_chain = parent == nullptr ? GainChain{} : parent->gain_chain;
    bus.effective_gain_hf =
        node.definition.low_pass * (parent == nullptr ? 1.0F : parent->effective_gain_hf);
    bus.effective_reverb_send = resolve_reverb_send(bus_id);
    is_dirty_ = apply_gain_stages(inheritable_gain_stages, bus, is_active, time.now) || is_dirty_;
  }

  has_gain_changes_ = true;
  has_reverb_send_ = false;
  max_peak_gain_ = 0;
  for (std::size_t index = 0; index < buses_.size(); ++index) {
    BusState& bus = buses_[index];
    is_dirty_ =
        apply_gain_stages(local_gain_stages, bus, active_bus_mask_[index], time.now) || is_dirty_;
    bus.peak_gain = bus.clock.is_running() ? bus.gain_chain.get_peak_gain(time.now) : 0.0F;
    max_peak_gain_ = std::max(max_peak_gain_, bus.peak_gain);
    has_reverb_send_ = has_reverb_send_ || (bus.peak_gain > 0 && bus.effective_reverb_send > 0);
  }
}

}  // namespace fermata::detail
