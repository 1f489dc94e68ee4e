#include "engine/src/spatial/reverb_zone_set.hpp"

#include <algorithm>
#include <functional>
#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <utility>

namespace fermata::detail {

namespace {

float compute_distance_to_zone(const Zone& zone, const glm::vec3& point) {
  const glm::vec3 offset = point - zone.centre;
  if (zone.shape == ZoneShape::sphere) {
    return glm::length(offset) - zone.radius;
  }
  return glm::length(glm::max(glm::abs(offset * zone.rotation) - zone.half_size, 0.0F));
}

float compute_zone_weight(const Zone& zone, const glm::vec3& point, float units_per_metre) {
  const float distance_metres = compute_distance_to_zone(zone, point) / units_per_metre;
  if (distance_metres <= 0) {
    return 1.0F;
  }
  return distance_metres < zone.blend
             ? glm::smoothstep(0.0F, 1.0F, 1 - distance_metres / zone.blend)
             : 0.0F;
}

/// Ties go to the older zone, which has the lower address.
template <typename Key>
void sort_weights_descending(std::vector<ReverbZoneSet::ReverbWeight>& weights,
                             Key ReverbZoneSet::ReverbWeight::* key) {
  std::ranges::sort(
      weights, [key](const ReverbZoneSet::ReverbWeight& a, const ReverbZoneSet::ReverbWeight& b) {
        return a.*key != b.*key ? a.*key > b.*key : std::less{}(a.reverb, b.reverb);
      });
}

/// Scales each priority's weights to the fraction that the higher priorities leave.
void normalize_weights_by_priority(std::vector<ReverbZoneSet::ReverbWeight>& weights) {
  sort_weights_descending(weights, &ReverbZoneSet::ReverbWeight::priority);
  float remaining_weight = 1.0F;
  for (auto first = weights.begin(); first != weights.end();) {
    float total_weight = 0;
    auto last = first;
    for (; last != weights.end() && last->priority == first->priority; ++last) {
      total_weight += last->weight;
    }
    for (; first != last; ++first) {
      first->weight *= remaining_weight / std::max(total_weight, 1.0F);
    }
    remaining_weight *= 1 - std::min(total_weight, 1.0F);
  }
}

/// Keeps at most `max_reverbs_per_scene` distinct reverbs, which bounds the work where many zones
/// overlap.
void merge_equal_reverbs(std::vector<ReverbZoneSet::ReverbWeight>& weights) {
  sort_weights_descending(weights, &ReverbZoneSet::ReverbWeight::weight);
  auto end = weights.begin();
  for (const ReverbZoneSet::ReverbWeight reverb_weight : weights) {
    const auto duplicate = std::find_if(weights.begin(), end, [&](const auto& kept) {
      return *kept.reverb == *reverb_weight.reverb;
    });
    if (duplicate != end) {
      duplicate->weight += reverb_weight.weight;
    } else if (reverb_weight.weight > 0 && reverb_weight.reverb->gain > 0 &&
               std::cmp_less(end - weights.begin(), max_reverbs_per_scene)) {
      *end++ = reverb_weight;
    }
  }
  weights.erase(end, weights.end());
  sort_weights_descending(weights, &ReverbZoneSet::ReverbWeight::weight);
}

}  // namespace

void ReverbZoneSet::set_zone(ZoneId id, const Zone& zone, float units_per_metre) {
  const float extent = zone.shape == ZoneShape::sphere ? zone.radius : glm::length(zone.half_size);
  const float radius = 1.001F * (extent + zone.blend * units_per_metre);
  const std::size_t index = find_index(id);
  if (index == entries_.size() || entries_[index].id != id) {
    entries_.insert(entries_.begin() + static_cast<std::ptrdiff_t>(index), {id, {}});
    bounds_.insert(bounds_.begin() + static_cast<std::ptrdiff_t>(index), BoundingSphere{});
    weights_.reserve(entries_.capacity());
  }
  removed_count_ -= is_removed(index) ? 1U : 0U;
  entries_[index].zone = zone;
  bounds_[index] = {zone.centre, radius * radius};
}

void ReverbZoneSet::remove_zone(ZoneId id) {
  if (contains(id)) {
    bounds_[find_index(id)].squared_radius = -1;
    if (2 * ++removed_count_ > entries_.size()) {
      compact_entries();
    }
  }
}

void ReverbZoneSet::compact_entries() {
  std::size_t kept_count = 0;
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    if (!is_removed(index)) {
      std::swap(entries_[kept_count], entries_[index]);
      bounds_[kept_count++] = bounds_[index];
    }
  }
  entries_.resize(kept_count);
  bounds_.resize(kept_count);
  removed_count_ = 0;
}

bool ReverbZoneSet::contains(ZoneId id) const {
  const std::size_t index = find_index(id);
  return index < entries_.size() && entries_[index].id == id && !is_removed(index);
}

std::span<const ReverbZoneSet::ReverbWeight> ReverbZoneSet::compute_weights(const glm::vec3& point,
                                                                            float units_per_metre) {
  weights_.clear();
  const std::size_t zone_count = bounds_.size();
  for (std::size_t i = 0; i < zone_count; ++i) {
    const glm::vec3 offset = point - bounds_[i].centre;
    if (glm::dot(offset, offset) <= bounds_[i].squared_radius) {
      const Zone& zone = entries_[i].zone;
      weights_.push_back(
          {&zone.reverb, compute_zone_weight(zone, point, units_per_metre), zone.priority});
    }
  }
  normalize_weights_by_priority(weights_);
  merge_equal_reverbs(weights_);
  return weights_;
}

std::size_t ReverbZoneSet::find_index(ZoneId id) const {
  return static_cast<std::size_t>(std::ranges::lower_bound(entries_, id, {}, &Entry::id) -
                                  entries_.begin());
}

}  // namespace fermata::detail
