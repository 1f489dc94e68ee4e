#pragma once

#include <cstddef>
#include <span>

#include "engine/src/voices/ranking.hpp"

namespace fermata::detail {

struct VoiceLimits {
  /// The submix counts as one while it is in use.
  std::size_t source_count = 0;
  std::size_t submix_voice_count = 0;
};

struct TierAssignment {
  /// The number of real candidates, which are moved to the front.
  std::size_t real_count = 0;
  /// The gain that an additional voice needs to become real, if it has priority 0 and can use the
  /// submix.
  float cull_threshold = 0.0F;
};

/// Decides which voices are real, in order of importance, and then which of those get a source.
/// A voice's previous tier never lowers its rank, so the assignment converges in a static scene.
TierAssignment assign_tiers(std::span<VoiceCandidate> candidates, const VoiceLimits& limits);

}  // namespace fermata::detail
