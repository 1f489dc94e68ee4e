#include "engine/src/voices/emitter_table.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/src/base/prefetch.hpp"

namespace fermata::detail {

Slot EmitterTable::add_emitter(SceneState& scene, glm::vec3 position, Owner owner) {
  return add_to_scene(emitters_.insert({.scene = &scene, .owner = owner}), position);
}

Slot EmitterTable::restore_emitter(SceneState& scene, glm::vec3 position, EmitterId id) {
  return add_to_scene(emitters_.restore_value({.id = id, .scene = &scene}), position);
}

Slot EmitterTable::add_to_scene(Emitter& emitter, glm::vec3 position) {
  emitter.index_in_scene =
      static_cast<Slot>(emitter.scene->get_culling_index().add_emitter(emitter.id, position));
  game_emitter_count_ += emitter.owner == Owner::game ? 1 : 0;
  return get_slot(emitter.id);
}

Slot EmitterTable::get_or_create_emitter(SceneState& scene, const PlayOptions& options) {
  if (options.emitter) {
    const Slot target_slot = get_slot(options.emitter);
    if (&get_scene(target_slot) == &scene) {
      return target_slot;
    }
    // A scene queries only its own emitters, so an emitter of another scene needs a proxy.
    const Slot proxy_slot = add_emitter(scene, get_position(target_slot), Owner::voices);
    register_proxy(proxy_slot, options.emitter);
    return proxy_slot;
  }
  if (!options.position) {
    return scene.get_non_spatial_emitter();
  }
  const Slot slot = add_emitter(scene, *options.position, Owner::voices);
  if (options.direction != glm::vec3{0}) {
    edit_attributes(slot).direction = normalize_or_zero(options.direction);
  }
  return slot;
}

void EmitterTable::remove_emitter(Slot slot) {
  Emitter& emitter = emitters_.at(slot);
  game_emitter_count_ -= emitter.owner == Owner::game ? 1U : 0U;
  EmitterCullingIndex& culling_index = emitter.scene->get_culling_index();
  emitters_.at(get_slot(culling_index.get_ids().back())).index_in_scene = emitter.index_in_scene;
  culling_index.remove_emitter(emitter.index_in_scene);
  unregister_proxy(emitter);
  emitters_.erase(emitter);
}

void EmitterTable::invalidate_emitter_id(Slot slot) {
  Emitter& emitter = emitters_.at(slot);
  game_emitter_count_ -= std::exchange(emitter.owner, Owner::voices) == Owner::game ? 1U : 0U;
  emitter.attributes.velocity = {};
  unregister_proxy(emitter);
  emitters_.renew_id(emitter);
  emitter.scene->get_culling_index().set_id(emitter.index_in_scene, emitter.id);
}

void EmitterTable::register_proxy(Slot slot, EmitterId target_id) {
  proxies_.push_back({slot, target_id});
  emitters_.at(slot).proxy_index = static_cast<Slot>(proxies_.size() - 1);
}

void EmitterTable::unregister_proxy(Emitter& emitter) {
  if (emitter.proxy_index != no_slot) {
    emitters_.at(proxies_.back().slot).proxy_index = emitter.proxy_index;
    proxies_[std::exchange(emitter.proxy_index, no_slot)] = proxies_.back();
    proxies_.pop_back();
  }
}

std::size_t EmitterTable::set_positions(std::span<const EmitterId> ids,
                                        std::span<const glm::vec3> positions) {
  constexpr std::size_t min_run_length = 3;
  std::size_t rejected_count = 0;
  for (std::size_t index = 0; index < ids.size();) {
    const Emitter* const emitter = emitters_.find(ids[index]);
    if (emitter == nullptr) {
      rejected_count += is_finite(positions[index++]) ? 0U : 1U;
      continue;
    }
    // Ids in creation order are consecutive in the culling index, and need no further lookup.
    const std::size_t run_length = emitter->scene->get_culling_index().set_consecutive_positions(
        emitter->index_in_scene, ids.subspan(index), positions.subspan(index));
    index += run_length;
    if (run_length < min_run_length) {
      const std::size_t count = std::min(mask_width, ids.size() - index);
      rejected_count +=
          set_unordered_positions(ids.subspan(index, count), positions.subspan(index, count));
      index += count;
    }
  }
  return rejected_count;
}

std::size_t EmitterTable::set_unordered_positions(std::span<const EmitterId> ids,
                                                  std::span<const glm::vec3> positions) {
  // Separate passes over the batch let its cache misses overlap.
  std::array<const Emitter*, mask_width> emitters{};
  for (std::size_t index = 0; index < ids.size(); ++index) {
    if (const Slot slot = get_slot(ids[index]); emitters_.contains_slot(slot)) {
      emitters[index] = &emitters_.at(slot);
      prefetch_objects(emitters[index]);
    }
  }
  std::size_t rejected_count = 0;
  for (std::size_t index = 0; index < ids.size(); ++index) {
    if (!is_finite(positions[index])) {
      ++rejected_count;
    } else if (const Emitter* emitter = emitters[index];
               emitter != nullptr && emitter->id == ids[index]) {
      emitter->scene->get_culling_index().set_position(emitter->index_in_scene, positions[index]);
    }
  }
  return rejected_count;
}

}  // namespace fermata::detail
