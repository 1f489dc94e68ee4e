#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "engine/src/base/ramp.hpp"

namespace fermata::detail {

/// The product of a bus's gains and its ancestors', as a function of audio time.
class GainChain {
 public:
  /// Multiplies by `ramp`, whose times are in `clock`'s bus time.
  void multiply_by_ramp(const Ramp& ramp, const Clock& clock, double audio_time) {
    const double bus_time = clock.to_bus_time(audio_time);
    // When `active_ramps_` is full, further ramps advance only once per update.
    if (ramp.is_finished(bus_time) || !clock.is_running() ||
        active_ramp_count_ == active_ramps_.size()) {
      constant_gain_ *= ramp.get_gain_at(bus_time);
    } else {
      active_ramps_.at(active_ramp_count_++) = {ramp.start_gain, ramp.end_gain,
                                                clock.to_audio_time(ramp.start_time),
                                                clock.to_audio_time(ramp.end_time)};
    }
  }

  float get_gain_at(double audio_time) const {
    float gain = constant_gain_;
    for (const Ramp& ramp : get_active_ramps()) {
      gain *= ramp.get_gain_at(audio_time);
    }
    return gain;
  }

  /// As `get_gain_at`, but uses the target of each rising ramp.
  float get_peak_gain(double audio_time) const {
    float gain = constant_gain_;
    for (const Ramp& ramp : get_active_ramps()) {
      gain *= ramp.get_peak_gain(audio_time);
    }
    return gain;
  }

  std::span<const Ramp> get_active_ramps() const {
    return std::span{active_ramps_}.first(active_ramp_count_);
  }

  friend bool operator==(const GainChain&, const GainChain&) = default;

 private:
  std::array<Ramp, 4> active_ramps_{};
  std::size_t active_ramp_count_ = 0;
  float constant_gain_ = 1.0F;
};

}  // namespace fermata::detail
