#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "engine/src/spatial/reverb_zone_set.hpp"

namespace fermata::detail {

/// A running reverb. Its parameters are immutable, because OpenAL would truncate or distort the
/// tail on a change. Transitions crossfade the send gains instead.
struct ReverbInstance {
  /// 0 if inactive. Never reused within a scene.
  std::uint64_t id = 0;
  Reverb reverb{};
};

/// Selects a scene's reverb instances: those that contain a listener, and those still decaying.
class ReverbSelector {
 public:
  /// Allocates and releases instances, and sets each listener's `reverb_sends`.
  void update_sends(ReverbZoneSet& zones, std::span<ListenerTransform> listeners,
                    float units_per_metre, double audio_time);
  /// Returns whether any instance was active.
  bool release_all();

  const std::array<ReverbInstance, max_reverbs_per_scene>& get_instances() const {
    return instances_;
  }

 private:
  /// Returns the index of the instance that has `reverb`, or else replaces the least recently used
  /// one. Returns `max_reverbs_per_scene` if all are in use.
  std::size_t acquire_instance(const Reverb& reverb,
                               const std::array<bool, max_reverbs_per_scene>& is_in_use);

  std::array<ReverbInstance, max_reverbs_per_scene> instances_{};
  std::array<double, max_reverbs_per_scene> last_use_times_{};
  std::uint64_t last_id_ = 0;
};

}  // namespace fermata::detail
