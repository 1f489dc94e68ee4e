#pragma once

#include <fermata/voice.hpp>
#include <optional>

namespace fermata {

/// Replaces some of a cue's `PlayOptions` for one play. The cue's gain and pitch randomisation
/// still applies.
struct CueOverrides {
  std::optional<float> gain{};
  std::optional<float> pitch{};
  std::optional<bool> loop{};
  std::optional<int> priority{};
  std::optional<glm::vec3> position{};
  EmitterId emitter{};
  std::optional<float> min_distance{};
  std::optional<float> max_distance{};
  std::optional<Bus> bus{};
  std::optional<float> pan{};
  std::optional<Seconds> delay{};
  std::optional<Seconds> start_at{};
  std::optional<Seconds> fade_in{};
  std::optional<LoopRegion> loop_region{};
  std::optional<AtCap> at_cap{};
  std::optional<glm::vec3> direction{};
  std::optional<Acoustics> acoustics{};
};

}  // namespace fermata
