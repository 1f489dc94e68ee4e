#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "engine/src/mixer/output_stage.hpp"

namespace fermata::detail {

/// The gains from a voice's channels to the output stage's buffers: speakers, a positioned source
/// and reverb sends. Each moves linearly to its target, so a change of direction or of output is a
/// crossfade.
class VoiceRouting {
 public:
  static constexpr std::size_t max_route_count = 48;

  /// Computes the target gains. If `transition_frame_count` is 0, they apply immediately.
  void update_targets(const SlotState& slot, const SpatialParameters& spatial_parameters,
                      std::size_t transition_frame_count, OutputStage& stage);
  /// Whether the voice requests a positioned source but has none.
  bool lacks_positioned_source() const {
    return requests_positioned_source_ && !positioned_buffer_;
  }
  /// Releases the positioned source and clears the routes.
  void release(OutputStage& stage);

  /// The frame range of a block that a voice is rendered into.
  struct Segment {
    std::size_t offset;
    std::size_t frame_count;
    /// The interpolation factor toward the target gains, from 0 to 1.
    float progress;
    /// The voice's level at the first frame, and after the last.
    float start_level;
    float end_level;
  };
  using Targets = std::array<MixTarget, max_route_count>;
  /// Advances the gains of `channel` over `segment`, and returns the outputs that are not silent.
  std::span<const MixTarget> advance_gains(std::size_t channel, const Segment& segment,
                                           OutputStage& stage, Targets& targets);

 private:
  struct Route {
    std::uint8_t channel;
    std::uint8_t buffer;
    float gain;
    float target;
  };

  void set_target(std::size_t channel, std::size_t buffer, float target);
  void route_spatial(const SpatialParameters& spatial_parameters,
                     std::size_t transition_frame_count, OutputStage& stage);
  void route_sends(std::size_t channel, float gain, SceneId scene,
                   const SpatialParameters& spatial_parameters, OutputStage& stage);
  /// Removes the silent routes, and releases the positioned source if it has no route left.
  void remove_silent_routes(OutputStage& stage);

  std::size_t route_count_ = 0;
  bool requests_positioned_source_ = false;
  std::optional<std::uint8_t> positioned_buffer_;
  std::array<Route, max_route_count> routes_;
};

}  // namespace fermata::detail
