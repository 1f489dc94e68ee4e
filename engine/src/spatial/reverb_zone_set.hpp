#pragma once

#include <cstdint>
#include <fermata/reverb.hpp>
#include <ranges>
#include <span>
#include <vector>

#include "engine/src/spatial/listener_transform.hpp"

namespace fermata::detail {

/// The reverb zones of one scene.
class ReverbZoneSet {
 public:
  struct Entry {
    ZoneId id;
    Zone zone;
  };

  /// The weight of one reverb at a point. The weights at a point sum to at most 1.
  struct ReverbWeight {
    const Reverb* reverb;
    float weight;
    int priority;
  };

  /// Inserts or replaces the zone with `id`. `zone` must have been validated.
  void set_zone(ZoneId id, const Zone& zone, float units_per_metre);
  void remove_zone(ZoneId id);
  bool contains(ZoneId id) const;
  /// Oldest first.
  auto get_entries() const {
    return entries_ | std::views::filter([this](const Entry& entry) {
             return !is_removed(static_cast<std::size_t>(&entry - entries_.data()));
           });
  }
  bool is_empty() const { return entries_.size() == removed_count_; }

  /// Returns the distinct reverbs at `point` by descending weight. Valid until the next call.
  std::span<const ReverbWeight> compute_weights(const glm::vec3& point, float units_per_metre);

 private:
  /// Encloses a zone and its blend distance. Stored separately so that a query reads little memory.
  struct BoundingSphere {
    glm::vec3 centre;
    float squared_radius;
  };

  /// A removed zone stays in the arrays, with a negative `squared_radius`, until over half are
  /// removed.
  bool is_removed(std::size_t index) const { return bounds_[index].squared_radius < 0; }
  /// Returns the zone's index, or its insertion index.
  std::size_t find_index(ZoneId id) const;
  void compact_entries();

  std::vector<Entry> entries_;
  std::vector<BoundingSphere> bounds_;
  std::vector<ReverbWeight> weights_;
  std::size_t removed_count_ = 0;
};

}  // namespace fermata::detail
