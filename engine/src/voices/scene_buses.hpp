#pragma once

#include <fermata/bus.hpp>
#include <fermata/push_options.hpp>
#include <memory_resource>
#include <optional>
#include <span>
#include <vector>

#include "engine/src/base/fader.hpp"
#include "engine/src/base/gain_chain.hpp"
#include "engine/src/voices/bus_tree.hpp"
#include "engine/src/voices/stop_queue.hpp"

namespace fermata::detail {

/// The values of a bus that the game, named mixes and ducking set. A snapshot holds them.
struct BusParameters {
  Fader gain{};
  Fader gain_hf{};
  /// The products of the scene's active named mixes.
  Fader mix_gain{};
  Fader mix_gain_hf{};
  Fader duck_gain{};
  std::optional<float> reverb_send{};
  bool is_muted = false;
  bool is_paused = false;
};

/// The state of one bus in one scene.
struct BusState : BusParameters {
  explicit BusState(std::pmr::memory_resource& stop_queue_pool) : stop_queue(stop_queue_pool) {}

  /// The time base of the bus's voices.
  Clock clock;
  /// The time base of `BusParameters`. It keeps running while only the bus is paused.
  Clock control_clock;
  StopQueue stop_queue;

  /// The definition's gain, or 0 while muted.
  Fader base_gain;
  Fader player_gain;
  /// Attenuation by the scenes above.
  Fader suspension_gain;
  Fader suspension_gain_hf;
  /// 0 while only other buses are soloed.
  Fader solo_gain;

  // Effective values, including the ancestor buses.
  GainChain gain_chain;
  float effective_gain_hf = 1.0F;
  float effective_reverb_send = 1.0F;
  /// The peak of the remaining gain ramps, used to prioritize the bus's voices.
  float peak_gain = 1.0F;
};

/// The buses of one scene: their clocks, gains and stop queues. A scene is suspended by stopping
/// these clocks. Changes take effect in the next `update`.
class SceneBuses {
 public:
  SceneBuses(const BusTree& bus_tree, std::pmr::memory_resource& stop_queue_pool);

  /// Call after buses are added to the tree.
  void add_missing_buses();
  const BusState& operator[](Bus bus) const { return buses_[get_bus_index(bus)]; }
  std::size_t size() const { return buses_.size(); }
  StopQueue& get_stop_queue(Bus bus) { return get_state(bus).stop_queue; }

  void set_gain(Bus bus, float gain, double fade_seconds);
  void set_gain_hf(Bus bus, float gain_hf, double fade_seconds);
  void set_mix_gains(Bus bus, float gain, float gain_hf, double fade_seconds);
  void set_reverb_send(Bus bus, float send) { edit_parameters(bus).reverb_send = send; }
  void set_muted(Bus bus, bool is_muted) { edit_parameters(bus).is_muted = is_muted; }
  void set_paused(Bus bus, bool is_paused) { edit_parameters(bus).is_paused = is_paused; }
  void set_parameters(Bus bus, const BusParameters& values) { edit_parameters(bus) = values; }
  void set_soloed(Bus bus, bool is_soloed);
  bool is_soloed(Bus bus) const { return solo_mask_[get_bus_index(bus)]; }
  void set_time_scale(float time_scale);
  float get_time_scale() const { return time_scale_; }

  /// Stops every clock but those of `kept_buses`, while `buses_above` is the scene above.
  void suspend_clocks(const SceneBuses& buses_above, std::vector<KeptBus> kept_buses);
  void resume_clocks();
  bool is_suspended() const { return buses_above_ != nullptr; }
  std::span<const KeptBus> get_kept_buses() const { return kept_buses_; }
  /// Sets the fade of a push or pop anywhere in the scene's stack, which lasts for one update.
  void begin_transition(double fade_seconds);
  double get_transition_fade() const { return transition_fade_; }

  /// Recomputes clocks and gains, unless nothing has changed and no fade is in progress.
  void update(const FrameTime& time);
  /// `active_bus_mask` has the buses with a real voice in any scene, and their ancestors.
  void update_ducking(const BusSet& active_bus_mask, const FrameTime& time);
  void end_update();

  /// Whether any clock is running.
  bool is_running() const { return is_running_; }
  /// Whether this update recomputed the gains.
  bool has_gain_changes() const { return has_gain_changes_; }
  /// Whether an audible bus has a non-zero reverb send.
  bool has_reverb_send() const { return has_reverb_send_; }
  float get_max_peak_gain() const { return max_peak_gain_; }
  /// Returns the scene's override, else the definition's value, else the parent's resolved value.
  /// The default is 1 for master and 0 for a non-diegetic bus.
  float resolve_reverb_send(Bus bus) const;
  /// The factors whose product is the bus's `gain_chain`.
  BusGains compute_gain_factors(Bus bus, double audio_time) const;
  /// The factors that `bus` itself passes on to its children.
  BusGains compute_inheritable_gain_factors(Bus bus, double audio_time) const;

 private:
  BusState& get_state(Bus bus) { return buses_[get_bus_index(bus)]; }
  BusParameters& edit_parameters(Bus bus) {
    is_dirty_ = true;
    return get_state(bus);
  }
  /// Returns the gain and low-pass limits of `bus` if every push above keeps it playing.
  std::optional<KeptBus> find_kept_bus(Bus bus) const;
  void update_clocks(const FrameTime& time);
  void update_gains(const FrameTime& time);

  const BusTree& bus_tree_;
  std::pmr::memory_resource& stop_queue_pool_;
  std::vector<BusState> buses_;
  BusSet solo_mask_;
  BusSet active_bus_mask_;
  float time_scale_ = 1.0F;
  const SceneBuses* buses_above_ = nullptr;
  std::vector<KeptBus> kept_buses_;
  double transition_fade_ = 0;

  /// The inputs of the last recomputation.
  std::uint64_t bus_tree_revision_ = 0;
  bool was_engine_suspended_ = false;
  bool is_dirty_ = true;

  bool is_running_ = false;
  bool has_gain_changes_ = false;
  bool has_reverb_send_ = false;
  float max_peak_gain_ = 0.0F;
};

}  // namespace fermata::detail
