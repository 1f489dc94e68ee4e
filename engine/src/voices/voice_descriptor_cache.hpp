#pragma once

#include <cstddef>
#include <cstdint>
#include <fermata/acoustics.hpp>
#include <memory_resource>
#include <unordered_map>
#include <vector>

#include "engine/src/assets/sound_data.hpp"
#include "engine/src/voices/playback.hpp"

namespace fermata::detail {

class SceneState;

struct AcousticsHash {
  std::size_t operator()(const Acoustics& acoustics) const;
};

/// Immutable voice data, shared by all voices with equal values.
struct VoiceDescriptor {
  SharedSound sound{};
  SceneState* scene = nullptr;
  std::uint32_t reference_count = 0;
  bool is_clip = false;
  /// Whether it is queued for the next `free_unused_descriptors`.
  bool is_pending_free = false;
  Acoustics acoustics{};
  Playback::SourceFormat source_format{};
};

/// Interns and reference-counts voice descriptors.
class VoiceDescriptorCache {
 public:
  VoiceDescriptorCache();

  /// The returned reference is valid until the matching `release_descriptor`.
  VoiceDescriptor& acquire_descriptor(const SharedSound& sound, SceneState& scene,
                                      const Acoustics& acoustics,
                                      const Playback::SourceFormat& source_format);
  void release_descriptor(VoiceDescriptor& descriptor);
  /// Frees unreferenced descriptors and releases their sounds. Freeing is deferred so that a burst
  /// of plays can reuse them.
  void free_unused_descriptors();

 private:
  std::pmr::unsynchronized_pool_resource node_pool_{std::pmr::new_delete_resource()};
  /// Keyed by hash, so that a lookup does not construct a descriptor.
  std::pmr::unordered_multimap<std::size_t, VoiceDescriptor> descriptors_{&node_pool_};
  std::vector<VoiceDescriptor*> pending_free_;
};

}  // namespace fermata::detail
