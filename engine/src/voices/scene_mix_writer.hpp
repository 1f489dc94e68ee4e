#pragma once

#include <vector>

#include "engine/src/mixer/messages.hpp"
#include "engine/src/voices/scene_state.hpp"

namespace fermata::detail {

/// Writes the per-scene parts of a `MixerInput`: bus gains and reverbs.
class SceneMixWriter {
 public:
  SceneMixWriter() { bus_gains_.reserve(initial_bus_gain_capacity); }

  /// Also updates each scene's reverb sends, so call it before voices are spatialized.
  void write_reverbs(SceneSpan scenes, float units_per_metre, MixerInput& input);
  /// `serial` is that of `input`.
  void write_bus_gains(SceneSpan scenes, std::uint64_t serial, MixerInput& input);
  void release_reverbs(SceneState& scene, double fade_seconds);

 private:
  std::vector<BusGain> bus_gains_;
  std::uint64_t bus_gains_revision_ = 0;
  /// The fade-out duration, in seconds, of the reverbs that were released last.
  double reverb_fade_ = 0;
};

}  // namespace fermata::detail
