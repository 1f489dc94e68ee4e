#pragma once

#include <algorithm>
#include <memory>
#include <memory_resource>
#include <span>
#include <vector>

#include "engine/src/voices/scene_state.hpp"

namespace fermata::detail {

/// Owns the scenes of an engine, and the bus tree and id counters that they share.
class SceneRegistry {
 public:
  /// Preallocates stop queue nodes for `voice_count` voices.
  explicit SceneRegistry(std::size_t voice_count);

  SceneState& add_scene(VoiceManager& voice_manager, const Coordinates& coordinates);
  /// `scene` must have no voices or emitters.
  void remove_scene(const SceneState& scene);
  SceneSpan get_scenes() const { return scenes_; }

  void define_buses(std::span<const BusDefinition> definitions);
  BusTree& get_bus_tree() { return bus_tree_; }
  const BusTree& get_bus_tree() const { return bus_tree_; }

  ZoneId allocate_zone_id() { return ZoneId{++last_zone_id_}; }
  std::uint64_t get_last_zone_id() const { return last_zone_id_; }
  void reserve_zone_ids_through(std::uint64_t id) { last_zone_id_ = std::max(last_zone_id_, id); }
  /// Null if the zone was removed.
  SceneState* find_zone_scene(ZoneId id) const;

 private:
  BusTree bus_tree_;
  std::pmr::unsynchronized_pool_resource stop_queue_pool_{std::pmr::new_delete_resource()};
  std::vector<std::unique_ptr<SceneState>> scenes_;
  SceneId last_scene_id_ = 0;
  std::uint64_t last_zone_id_ = 0;
};

}  // namespace fermata::detail
