#pragma once

#include <fermata/occlusion.hpp>
#include <fermata/voice.hpp>
#include <memory>
#include <span>
#include <utility>

#include "engine/src/base/id_pool.hpp"
#include "engine/src/mixer/messages.hpp"
#include "engine/src/spatial/emitter_culling_index.hpp"
#include "engine/src/spatial/listener_transform.hpp"
#include "engine/src/spatial/reverb_selector.hpp"
#include "engine/src/voices/scene_buses.hpp"

namespace fermata::detail {

class VoiceManager;
class SceneContentState;
class SceneState;

/// Shared with scene handles. Cleared when the scene ends, so that a handle can outlive its scene
/// and engine.
struct SceneControlBlock {
  VoiceManager* voice_manager = nullptr;
  SceneState* scene = nullptr;
};

/// The game's occlusion query and its budget, which `OcclusionTracker` spends.
struct OcclusionRaycaster {
  OcclusionQuery query{};
  std::size_t rays_per_update = 0;
  /// Rays cast in this update before voice prioritization.
  std::size_t pre_update_ray_count = 0;
};

/// The components of one scene: voices and emitters that share listeners and buses, and are
/// suspended together.
class SceneState {
 public:
  SceneState(SceneId id, VoiceManager& voice_manager, SceneBuses buses,
             const Coordinates& coordinates)
      : id_(id),
        control_block_(
            std::make_shared<SceneControlBlock>(SceneControlBlock{&voice_manager, this})),
        buses_(std::move(buses)),
        culling_index_(coordinates.units_per_metre) {
    listener_set_.listeners.front() = ListenerTransform{coordinates};
  }

  SceneId get_id() const { return id_; }
  const std::shared_ptr<SceneControlBlock>& get_control_block() const { return control_block_; }
  void invalidate_handles() const { *control_block_ = {}; }
  bool is_suspended() const { return buses_.is_suspended(); }

  SceneBuses& get_buses() { return buses_; }
  const SceneBuses& get_buses() const { return buses_; }
  const BusState& get_bus(Bus bus) const { return buses_[bus]; }
  ListenerSet& get_listener_set() { return listener_set_; }
  std::span<const ListenerTransform> get_listeners() const { return listener_set_.get_listeners(); }
  EmitterCullingIndex& get_culling_index() { return culling_index_; }
  std::span<const EmitterId> get_emitter_ids() const { return culling_index_.get_ids(); }
  ReverbZoneSet& get_zones() { return zones_; }
  const ReverbZoneSet& get_zones() const { return zones_; }
  ReverbSelector& get_reverb_selector() { return reverb_selector_; }
  OcclusionRaycaster& get_raycaster() { return raycaster_; }
  const OcclusionRaycaster& get_raycaster() const { return raycaster_; }
  void set_occlusion_query(OcclusionQuery query, std::size_t rays_per_update) {
    raycaster_.query = std::move(query);
    raycaster_.rays_per_update = rays_per_update;
  }

  /// The cue and music state, which `ContentSystem` sets.
  SceneContentState& get_content() const { return *content_; }
  void set_content(std::shared_ptr<SceneContentState> content) { content_ = std::move(content); }
  /// The emitter of the scene's 2D voices, which `EmitterTable` sets.
  Slot get_non_spatial_emitter() const { return non_spatial_emitter_; }
  void set_non_spatial_emitter(Slot emitter) { non_spatial_emitter_ = emitter; }
  /// The number of audible voices that `VoicePrioritizer` last found before any suspension.
  std::size_t get_candidate_count() const { return candidate_count_; }
  void set_candidate_count(std::size_t count) { candidate_count_ = count; }
  Refusal get_last_refusal() const { return last_refusal_; }
  void set_last_refusal(Refusal refusal) { last_refusal_ = refusal; }

 private:
  SceneId id_;
  std::shared_ptr<SceneControlBlock> control_block_;
  std::shared_ptr<SceneContentState> content_;
  SceneBuses buses_;
  ListenerSet listener_set_;
  EmitterCullingIndex culling_index_;
  ReverbZoneSet zones_;
  ReverbSelector reverb_selector_;
  OcclusionRaycaster raycaster_;
  Slot non_spatial_emitter_ = no_slot;
  std::size_t candidate_count_ = 0;
  Refusal last_refusal_ = Refusal::none;
};

using SceneSpan = std::span<const std::unique_ptr<SceneState>>;

}  // namespace fermata::detail
