#pragma once

#include "engine/src/spatial/spatializer.hpp"
#include "engine/src/voices/emitter_table.hpp"
#include "engine/src/voices/voice.hpp"

namespace fermata::detail {

/// Evaluates distance, cone, direction and Doppler for voices, from their emitters and listeners.
class VoiceSpatializer {
 public:
  VoiceSpatializer(const EmitterTable& emitters, const SpatialSettings& settings)
      : emitters_(emitters), settings_(settings) {}

  const SpatialSettings& get_settings() const { return settings_; }
  /// Excludes occlusion and the voice's bus.
  SpatialResult compute_spatial_result(const Voice& voice) const;
  /// Returns the gain from distance, cone and last known occlusion, for a voice or for validated
  /// play options.
  float compute_attenuation(const Voice& voice) const;
  float compute_attenuation(const SceneState& scene, const PlayOptions& options) const;

 private:
  float apply_known_occlusion(SpatialResult spatial_result, const Acoustics& acoustics,
                              Slot emitter) const;

  const EmitterTable& emitters_;
  SpatialSettings settings_;
};

}  // namespace fermata::detail
