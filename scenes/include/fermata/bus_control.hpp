#pragma once

#include <fermata/bus.hpp>
#include <fermata/export.hpp>
#include <fermata/seconds.hpp>
#include <memory>

namespace fermata {

namespace detail {
struct SceneControlBlock;
}  // namespace detail

/// A lightweight handle to one bus of one scene, from `Scene::bus`. Its settings also apply to
/// child buses, and its fades pause with the scene. Invalid values and stale handles are treated as
/// in `Scene`.
class FERMATA_API BusControl {
 public:
  /// Constructs a stale handle.
  BusControl() = default;

  /// Fades to the linear `gain` (0 or more) over `fade`. A zero `fade` uses a short declick ramp.
  void set_gain(float gain, Seconds fade = Seconds{0}) const;
  /// Fades the high-frequency gain to `gain_hf`, from 0 (muffled) to 1 (unfiltered).
  void set_low_pass(float gain_hf, Seconds fade = Seconds{0}) const;
  /// Overrides the bus definition's send level to the listener's reverb, from 0 to 1.
  void set_reverb_send(float send) const;
  /// Muted voices release their sources, and their cursors keep advancing.
  void set_muted(bool muted) const;
  /// For debugging: while a scene has soloed buses, its voices on other buses are muted. The solo
  /// state is not saved.
  void set_soloed(bool soloed) const;
  /// Voices on a paused bus release their sources and stop advancing. Their `VoiceState` does not
  /// change.
  void set_paused(bool paused) const;
  /// Stops every voice on this bus and its descendants. If these include the music bus, it also
  /// acts as `Music::stop`.
  void stop_all(Seconds fade_out = Seconds{0}) const;

  /// Returns the target gain, even during a fade.
  float gain() const;
  /// Returns the target high-frequency gain.
  float low_pass() const;
  /// Returns the last send level set, or else that of the bus definition or the parent bus.
  float reverb_send() const;
  /// Whether this bus itself is muted, regardless of its ancestors.
  bool is_muted() const;
  /// Whether this bus itself is soloed.
  bool is_soloed() const;
  /// Whether this bus itself is paused.
  bool is_paused() const;

 private:
  friend class Scene;
  BusControl(std::shared_ptr<detail::SceneControlBlock> control_block, Bus bus);

  std::shared_ptr<detail::SceneControlBlock> control_block_;
  Bus bus_ = Bus::master;
};

}  // namespace fermata
