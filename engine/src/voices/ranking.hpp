#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <fermata/ids.hpp>
#include <fermata/voice.hpp>
#include <span>

namespace fermata::detail {

/// A voice below this gain (-90 dB) is inaudible, regardless of its priority.
inline constexpr float min_audible_gain = 3e-5F;

/// A voice that competes for a tier.
struct VoiceCandidate {
  VoiceId voice_id{};
  int priority = 0;
  /// The gain at the listener.
  float gain = 0.0F;
  /// False during a long start delay, when the voice gets only a slot that no other voice needs.
  bool is_due = true;
  Tier previous_tier = Tier::none;
  AtCap at_cap = AtCap::go_virtual;
  Bus bus = Bus::effects;
  bool can_use_submix = false;
  /// Whether it gets a source before the louder voices of its priority.
  bool prefers_source = false;
  /// The assigned tier.
  Tier tier = Tier::none;
  /// The index of its scene among those being prioritised.
  std::uint32_t scene_index = 0;
  /// Its cue's index plus 1 if that cue's limit could make it virtual, or else 0.
  std::uint32_t limited_cue_number = 0;
  /// For the caller.
  std::uint32_t index = 0;
  /// The key of the last selection.
  std::uint64_t sort_key = 0;
};

/// Adds 3 dB of hysteresis for a voice already in `tier`, so that similar voices do not swap on
/// every update.
inline float get_gain_with_hysteresis(Tier tier, const VoiceCandidate& candidate) {
  return candidate.previous_tier >= tier ? candidate.gain * 1.41F : candidate.gain;
}

inline constexpr unsigned preferred_bit_index = 29;

/// Packs the ordering into one integer for fast comparison. `Tier::bed` gives the order of
/// importance. A voice with `is_preferred` sorts before the others of its priority.
inline std::uint64_t compute_sort_key(Tier tier, const VoiceCandidate& candidate,
                                      bool is_preferred) {
  const auto to_bit = [](bool is_set) { return is_set ? std::uint64_t{1} : 0U; };
  const std::uint64_t priority = static_cast<std::uint32_t>(candidate.priority) ^ 0x8000'0000U;
  return to_bit(candidate.is_due) << 63U | to_bit(candidate.at_cap != AtCap::refuse) << 62U |
         priority << 30U | to_bit(is_preferred) << preferred_bit_index |
         std::bit_cast<std::uint32_t>(get_gain_with_hysteresis(tier, candidate)) >> 2U;
}

inline bool has_preferred_bit(const VoiceCandidate& candidate) {
  return (candidate.sort_key >> preferred_bit_index & 1U) != 0;
}

/// The older voice wins a tie, so the result is the same with every standard library.
inline constexpr auto has_higher_rank = [](const VoiceCandidate& a, const VoiceCandidate& b) {
  return a.sort_key != b.sort_key ? a.sort_key > b.sort_key : a.voice_id < b.voice_id;
};

// Each function moves the best `count` candidates to the front, unordered, and returns them.

/// Uses the existing `sort_key` values, which must have been computed for `tier`.
std::span<VoiceCandidate> select_by_key(Tier tier, std::span<VoiceCandidate> candidates,
                                        std::size_t count);
/// Computes each `sort_key`, unless there are fewer than `count` candidates.
std::span<VoiceCandidate> select_for_tier(Tier tier, std::span<VoiceCandidate> candidates,
                                          std::size_t count);
inline std::span<VoiceCandidate> select_most_important(std::span<VoiceCandidate> candidates,
                                                       std::size_t count) {
  return select_for_tier(Tier::bed, candidates, count);
}

}  // namespace fermata::detail
