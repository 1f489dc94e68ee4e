#include "engine/src/voices/scene_registry.hpp"

namespace fermata::detail {

SceneRegistry::SceneRegistry(std::size_t voice_count) {
  // The pool retains the nodes.
  StopQueue queue{stop_queue_pool_};
  for (std::uint64_t id = 0; id <= voice_count; ++id) {
    queue.reschedule_voice({id}, infinite_time, 0);
  }
}

SceneState& SceneRegistry::add_scene(VoiceManager& voice_manager, const Coordinates& coordinates) {
  return *scenes_.emplace_back(std::make_unique<SceneState>(
      ++last_scene_id_, voice_manager, SceneBuses{bus_tree_, stop_queue_pool_}, coordinates));
}

void SceneRegistry::remove_scene(const SceneState& scene) {
  scene.invalidate_handles();
  std::erase_if(scenes_, [&](const auto& owned_scene) { return owned_scene.get() == &scene; });
}

void SceneRegistry::define_buses(std::span<const BusDefinition> definitions) {
  bus_tree_.define_buses(definitions);
  for (const auto& scene : scenes_) {
    scene->get_buses().add_missing_buses();
  }
}

SceneState* SceneRegistry::find_zone_scene(ZoneId id) const {
  const auto scene = std::ranges::find_if(
      scenes_, [id](const auto& candidate) { return candidate->get_zones().contains(id); });
  return scene == scenes_.end() ? nullptr : scene->get();
}

}  // namespace fermata::detail
