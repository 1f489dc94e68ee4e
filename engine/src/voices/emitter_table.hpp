#pragma once

#include <cstddef>
#include <cstdint>
#include <fermata/ids.hpp>
#include <span>
#include <vector>

#include "engine/src/base/sparse_set.hpp"
#include "engine/src/voices/scene_state.hpp"

namespace fermata::detail {

struct EmitterAttributes {
  glm::vec3 velocity{0};
  /// A unit vector, or zero.
  glm::vec3 direction{0};
  /// Occlusion from 0 to 1: as set by the game, from the last raycast, and after slew limiting.
  float occlusion = 0.0F;
  float raycast_occlusion = 0.0F;
  float smoothed_occlusion = 0.0F;
  /// Numbers of the last updates in which the emitter was audible and was queried; 0 if none.
  std::uint32_t last_audible_update = 0;
  std::uint32_t last_query_update = 0;
};

/// The emitters of all scenes. Positions are stored in each scene's `EmitterCullingIndex`.
class EmitterTable {
 public:
  enum class Owner : std::uint8_t {
    game,    ///< Exists until the game removes it.
    voices,  ///< Exists while a voice is attached to it.
    scene,   ///< The scene's emitter of 2D voices.
  };

  struct Emitter {
    EmitterId id{};
    SceneState* scene = nullptr;
    Owner owner = Owner::game;
    /// False until `attributes` is first written. Occlusion is tracked only after that.
    bool has_attributes = false;
    /// Index in the scene's `EmitterCullingIndex`.
    Slot index_in_scene = no_slot;
    Slot first_voice_slot = no_slot;
    /// Index in the proxy list, or `no_slot`.
    Slot proxy_index = no_slot;
    EmitterAttributes attributes{};
  };

  /// An emitter that mirrors a game emitter of another scene.
  struct ProxyEmitter {
    Slot slot = no_slot;
    EmitterId target_id{};
  };

  /// Leaves enough slots for every possible voice to have an exclusive emitter.
  static constexpr std::size_t max_game_emitter_count = 8'000'000;

  Slot add_emitter(SceneState& scene, glm::vec3 position, Owner owner);
  /// Adds a game emitter with an `id` that was passed to `begin_restore` of `get_sparse_set()`.
  Slot restore_emitter(SceneState& scene, glm::vec3 position, EmitterId id);
  /// Returns the emitter for a play with validated `options`, which may be a new one.
  Slot get_or_create_emitter(SceneState& scene, const PlayOptions& options);
  void remove_emitter(Slot slot);
  /// Makes the game's id stale and transfers ownership of the emitter to its voices.
  void invalidate_emitter_id(Slot slot);
  /// Makes the emitter a proxy of `target_id` until it is removed or its id is invalidated.
  void register_proxy(Slot slot, EmitterId target_id);
  std::span<const ProxyEmitter> get_proxies() const { return proxies_; }

  /// For reserving, saving and restoring ids.
  SparseSet<Emitter>& get_sparse_set() { return emitters_; }
  std::size_t get_game_emitter_count() const { return game_emitter_count_; }
  static Slot get_slot(EmitterId id) { return SparseSet<Emitter>::get_slot(id); }
  /// `no_slot` for a null or stale id.
  Slot find_slot(EmitterId id) const { return emitters_.contains(id) ? get_slot(id) : no_slot; }
  EmitterId get_id(Slot slot) const { return emitters_.at(slot).id; }
  /// Returns a null id if the emitter is not a proxy.
  EmitterId get_proxy_target(Slot slot) const {
    const Slot proxy_index = emitters_.at(slot).proxy_index;
    return proxy_index == no_slot ? EmitterId{} : proxies_[proxy_index].target_id;
  }
  /// Returns the id that the game uses for the emitter, or a null id if there is none.
  EmitterId get_game_id(Slot slot) const {
    return get_owner(slot) == Owner::game ? get_id(slot) : get_proxy_target(slot);
  }
  SceneState& get_scene(Slot slot) const { return *emitters_.at(slot).scene; }
  Owner get_owner(Slot slot) const { return emitters_.at(slot).owner; }
  Slot& get_first_voice_slot(Slot slot) { return emitters_.at(slot).first_voice_slot; }

  bool has_attributes(Slot slot) const { return emitters_.at(slot).has_attributes; }
  const EmitterAttributes& get_attributes(Slot slot) const { return emitters_.at(slot).attributes; }
  EmitterAttributes& edit_attributes(Slot slot) {
    emitters_.at(slot).has_attributes = true;
    return emitters_.at(slot).attributes;
  }

  const glm::vec3& get_position(Slot slot) const {
    return get_scene(slot).get_culling_index().get_position(emitters_.at(slot).index_in_scene);
  }
  void set_position(Slot slot, const glm::vec3& position) const {
    get_scene(slot).get_culling_index().set_position(emitters_.at(slot).index_in_scene, position);
  }
  /// Ignores stale ids. Returns the number of positions rejected as non-finite.
  std::size_t set_positions(std::span<const EmitterId> ids, std::span<const glm::vec3> positions);

  /// Extends the emitter's audible range to include the `range` of one of its voices.
  void extend_audible_range(Slot slot, EmitterCullingIndex::AudibleRange range) const {
    get_scene(slot).get_culling_index().extend_range(emitters_.at(slot).index_in_scene, range);
  }
  /// Call when the emitter has no voices left.
  void clear_audible_range(Slot slot) const {
    get_scene(slot).get_culling_index().clear_range(emitters_.at(slot).index_in_scene);
  }

 private:
  Slot add_to_scene(Emitter& emitter, glm::vec3 position);
  /// As `set_positions`, for up to `mask_width` ids in any order.
  std::size_t set_unordered_positions(std::span<const EmitterId> ids,
                                      std::span<const glm::vec3> positions);
  void unregister_proxy(Emitter& emitter);

  SparseSet<Emitter> emitters_;
  std::vector<ProxyEmitter> proxies_;
  std::size_t game_emitter_count_ = 0;
};

}  // namespace fermata::detail
