#pragma once

#include <algorithm>
#include <optional>

#include "engine/src/base/ramp.hpp"

namespace fermata::detail {

/// The changes to one gain that were requested since the last update.
struct GainChange {
  struct Fade {
    float target = 1.0F;
    double seconds = 0;
  };

  std::optional<float> immediate_gain{};
  /// Applied after `immediate_gain` if both are set.
  std::optional<Fade> fade{};

  void request_change(float target, double seconds) {
    if (seconds > 0) {
      fade = {target, fade && fade->target == target ? std::min(fade->seconds, seconds) : seconds};
    } else {
      *this = {.immediate_gain = target};
    }
  }

  /// If `is_audible`, a change lasts at least 10 ms, because a step would click.
  Ramp apply_to_ramp(Ramp ramp, double time, bool is_audible) const {
    const double min_fade_seconds = is_audible ? 0.010 : 0.0;
    if (immediate_gain) {
      ramp = !fade && is_audible ? ramp.retarget_ramp(*immediate_gain, time, min_fade_seconds)
                                 : Ramp::make_constant(*immediate_gain);
    }
    return fade ? ramp.retarget_ramp(fade->target, time, std::max(fade->seconds, min_fade_seconds))
                : ramp;
  }
};

/// A gain ramp and the change that is pending until the next update.
struct Fader {
  Ramp ramp{};
  GainChange pending_change{};

  float get_target_gain() const {
    return pending_change.fade ? pending_change.fade->target
                               : pending_change.immediate_gain.value_or(ramp.end_gain);
  }

  /// Does not restart a fade whose target is already `gain`.
  void set_target(float gain, double seconds) {
    if (gain != get_target_gain()) {
      pending_change.request_change(gain, seconds);
    }
  }

  void commit_change(double time, bool is_audible) {
    ramp = pending_change.apply_to_ramp(ramp, time, is_audible);
    pending_change = {};
  }
};

}  // namespace fermata::detail
