#include "engine/src/voices/tier_assignment.hpp"

#include <algorithm>
#include <functional>
#include <limits>

namespace fermata::detail {

namespace {

/// Whether it gets only a source that no other voice needs.
bool needs_spare_source(const VoiceCandidate& voice) {
  return !voice.is_due || voice.at_cap == AtCap::refuse;
}

/// `real_voices` must fill the limits, and have the sort keys that they were selected by.
float compute_cull_threshold(std::span<const VoiceCandidate> real_voices) {
  const auto least_important = std::ranges::max_element(real_voices, has_higher_rank);
  if (least_important == real_voices.end() || needs_spare_source(*least_important) ||
      least_important->priority < 0) {
    return 0.0F;
  }
  return least_important->priority > 0 || has_preferred_bit(*least_important)
             ? std::numeric_limits<float>::max()
             : get_gain_with_hysteresis(Tier::bed, *least_important);
}

void set_tier(std::span<VoiceCandidate> voices, Tier tier) {
  for (VoiceCandidate& voice : voices) {
    voice.tier = tier;
  }
}

/// Assigns tiers without using the submix.
TierAssignment assign_sources(std::span<VoiceCandidate> candidates, std::size_t source_count) {
  const std::span<VoiceCandidate> real_voices = select_most_important(candidates, source_count);
  set_tier(real_voices, Tier::source);
  return {real_voices.size(), 0.0F};
}

/// Moves the streams to the front, and returns them.
std::span<VoiceCandidate> partition_streams(std::span<VoiceCandidate> candidates) {
  return candidates.first(
      candidates.size() -
      std::ranges::partition(candidates, std::logical_not{}, &VoiceCandidate::can_use_submix)
          .size());
}

/// Up to `preferred_count` streams and non-spatial clips are preferred within their priority, so
/// that many loud 3D voices do not virtualise quiet music.
void set_admission_keys(std::span<VoiceCandidate> candidates, std::size_t preferred_count) {
  const std::span<VoiceCandidate> clips = candidates.subspan(partition_streams(candidates).size());
  const std::size_t stream_count = candidates.size() - clips.size();
  const std::size_t spatial_count =
      std::ranges::partition(clips, &VoiceCandidate::prefers_source).size();
  preferred_count = stream_count + select_most_important(clips.first(clips.size() - spatial_count),
                                                         preferred_count - stream_count)
                                       .size();
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    candidates[index].sort_key =
        compute_sort_key(Tier::bed, candidates[index], index < preferred_count);
  }
}

TierAssignment assign_due_tiers(std::span<VoiceCandidate> candidates, const VoiceLimits& limits) {
  if (limits.submix_voice_count == 0 || limits.source_count + limits.submix_voice_count == 2) {
    const std::size_t count = assign_sources(candidates, limits.source_count).real_count;
    return {count,
            count == limits.source_count ? compute_cull_threshold(candidates.first(count)) : 0.0F};
  }
  const std::size_t due_count =
      candidates.size() -
      std::ranges::partition(candidates, std::not_fn(needs_spare_source)).size();
  // The last free source goes to the submix, so that adding a voice does not change another's tier.
  if (due_count < std::max<std::size_t>(limits.source_count, 2)) {
    return assign_sources(candidates, limits.source_count);
  }
  candidates = candidates.first(due_count);

  const std::size_t source_count = limits.source_count - 1;
  if (const std::span<VoiceCandidate> streams = partition_streams(candidates);
      streams.size() > source_count) {
    // The submix gets the last source, unless every source has a stream that outranks all clips.
    if (std::ranges::none_of(select_most_important(candidates, limits.source_count),
                             &VoiceCandidate::can_use_submix)) {
      return assign_sources(candidates, limits.source_count);
    }
    select_most_important(partition_streams(candidates), source_count);
    std::ranges::rotate(candidates.subspan(source_count), candidates.begin() + std::ssize(streams));
    candidates = candidates.first(due_count - (streams.size() - source_count));
  }

  TierAssignment assignment{candidates.size()};
  if (const std::size_t max_count = source_count + limits.submix_voice_count;
      candidates.size() >= max_count) {
    set_admission_keys(candidates, source_count);
    candidates = select_by_key(Tier::bed, candidates, max_count);
    assignment = {max_count, compute_cull_threshold(candidates)};
  }
  const std::size_t stream_count = partition_streams(candidates).size();
  select_for_tier(Tier::source, candidates.subspan(stream_count), source_count - stream_count);
  set_tier(candidates.first(source_count), Tier::source);
  set_tier(candidates.subspan(source_count), Tier::bed);
  return assignment;
}

}  // namespace

TierAssignment assign_tiers(std::span<VoiceCandidate> candidates, const VoiceLimits& limits) {
  TierAssignment assignment = assign_due_tiers(candidates, limits);
  // Delayed clips get the remaining submix slots, so that they start on time even if no update runs
  // before then.
  const std::size_t max_count = limits.source_count - 1 + limits.submix_voice_count;
  if (assignment.real_count < max_count) {
    const std::span<VoiceCandidate> unassigned = candidates.subspan(assignment.real_count);
    const std::size_t other_count =
        std::ranges::partition(unassigned, [](const VoiceCandidate& voice) {
          return !voice.is_due && voice.can_use_submix;
        }).size();
    const std::span<VoiceCandidate> delayed_clips = select_most_important(
        unassigned.first(unassigned.size() - other_count),
        std::min(max_count - assignment.real_count, limits.submix_voice_count));
    set_tier(delayed_clips, Tier::bed);
    assignment.real_count += delayed_clips.size();
  }
  return assignment;
}

}  // namespace fermata::detail
