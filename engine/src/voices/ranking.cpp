#include "engine/src/voices/ranking.hpp"

#include <algorithm>
#include <utility>

namespace fermata::detail {

std::span<VoiceCandidate> select_by_key(Tier tier, std::span<VoiceCandidate> candidates,
                                        std::size_t count) {
  if (candidates.size() <= count || count == 0) {
    return candidates.first(std::min(count, candidates.size()));
  }
  // The selection changes little between updates. With the previous selection in a heap, most other
  // candidates need one comparison.
  const std::span<VoiceCandidate> selected = candidates.first(count);
  std::ranges::partition(
      candidates, [&](const VoiceCandidate& candidate) { return candidate.previous_tier >= tier; });
  std::ranges::make_heap(selected, has_higher_rank);
  for (VoiceCandidate& unselected : candidates.subspan(count)) {
    if (has_higher_rank(unselected, selected.front())) {
      std::ranges::pop_heap(selected, has_higher_rank);
      std::swap(selected.back(), unselected);
      std::ranges::push_heap(selected, has_higher_rank);
    }
  }
  return selected;
}

std::span<VoiceCandidate> select_for_tier(Tier tier, std::span<VoiceCandidate> candidates,
                                          std::size_t count) {
  if (candidates.size() < count) {
    return candidates;
  }
  for (VoiceCandidate& candidate : candidates) {
    candidate.sort_key =
        compute_sort_key(tier, candidate, tier == Tier::source && candidate.prefers_source);
  }
  return select_by_key(tier, candidates, count);
}

}  // namespace fermata::detail
