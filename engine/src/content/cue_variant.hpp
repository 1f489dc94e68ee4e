#pragma once

#include <algorithm>
#include <cmath>
#include <fermata/bank_definition.hpp>
#include <fermata/cue_overrides.hpp>

#include "engine/src/base/random.hpp"

// Option overrides and random variation for cues. Independent of engine state.

namespace fermata::detail {

inline PlayOptions apply_overrides(PlayOptions options, const CueOverrides& overrides) {
  const auto apply_override = [](auto& option, const auto& replacement) {
    if (replacement) {
      option = *replacement;
    }
  };
  apply_override(options.gain, overrides.gain);
  apply_override(options.pitch, overrides.pitch);
  apply_override(options.loop, overrides.loop);
  apply_override(options.priority, overrides.priority);
  apply_override(options.position, overrides.position);
  options.emitter = overrides.emitter;
  apply_override(options.min_distance, overrides.min_distance);
  apply_override(options.max_distance, overrides.max_distance);
  apply_override(options.bus, overrides.bus);
  apply_override(options.pan, overrides.pan);
  apply_override(options.delay, overrides.delay);
  apply_override(options.start_at, overrides.start_at);
  apply_override(options.fade_in, overrides.fade_in);
  apply_override(options.loop_region, overrides.loop_region);
  apply_override(options.at_cap, overrides.at_cap);
  apply_override(options.direction, overrides.direction);
  apply_override(options.acoustics, overrides.acoustics);
  return options;
}

/// The randomised parameters of one play of a cue.
struct CueVariant {
  std::size_t sound_index = 0;
  float gain_factor = 1.0F;
  float pitch_factor = 1.0F;
};

inline float convert_decibels_to_gain(float decibels) { return std::pow(10.0F, decibels / 20); }
inline float convert_semitones_to_pitch(float semitones) { return std::exp2(semitones / 12); }

inline CueVariant choose_variant(const CueDefinition& cue, ShuffleBag& shuffle_bag,
                                 Random& random) {
  const std::size_t sound_count = cue.sounds.size();
  return {
      cue.shuffle ? shuffle_bag.draw_index(sound_count, random) : random.next_index(sound_count),
      convert_decibels_to_gain(random.next_float(cue.gain_db.low, cue.gain_db.high)),
      convert_semitones_to_pitch(
          random.next_float(cue.pitch_semitones.low, cue.pitch_semitones.high))};
}

}  // namespace fermata::detail
