#include "engine/src/voices/voice_descriptor_cache.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <utility>

namespace fermata::detail {

namespace {

/// The number of descriptors that can exist without a heap allocation.
constexpr std::size_t initial_descriptor_capacity = 256;
std::uint64_t combine_hash(std::uint64_t hash, std::uint64_t bits) {
  // 2^64 divided by the golden ratio. Multiplication mixes all input bits into the high bits.
  constexpr std::uint64_t fibonacci_multiplier = 0x9E37'79B9'7F4A'7C15;
  hash = (std::rotl(hash, 23) ^ bits) * fibonacci_multiplier;
  return hash ^ hash >> 32U;
}

std::size_t compute_descriptor_hash(const SharedSound& sound, const SceneState* scene,
                                    const Acoustics& acoustics,
                                    const Playback::SourceFormat& source_format) {
  std::uint64_t hash = combine_hash(AcousticsHash{}(acoustics), std::hash<SharedSound>{}(sound));
  hash = combine_hash(hash, std::hash<const SceneState*>{}(scene));
  hash = combine_hash(hash, static_cast<std::uint64_t>(source_format.loop.start));
  return static_cast<std::size_t>(
      combine_hash(hash, static_cast<std::uint64_t>(source_format.loop.end)));
}

}  // namespace

std::size_t AcousticsHash::operator()(const Acoustics& acoustics) const {
  std::uint64_t hash = 0;
  const auto combine_floats = [&hash](float first, float second) {
    // Adding 0 turns -0 into +0, so that equal values have equal hashes.
    hash =
        combine_hash(hash, std::bit_cast<std::uint64_t>(std::array{first + 0.0F, second + 0.0F}));
  };
  combine_floats(acoustics.cone.inner_degrees, acoustics.cone.outer_degrees);
  combine_floats(acoustics.cone.outer_gain, acoustics.cone.outer_low_pass);
  combine_floats(acoustics.air_absorption, acoustics.radius);
  combine_floats(acoustics.doppler, acoustics.occlusion);
  combine_floats(acoustics.reverb_send, 0);
  for (const CurvePoint& point : acoustics.curve.points()) {
    combine_floats(point.distance, point.gain);
  }
  return static_cast<std::size_t>(hash);
}

VoiceDescriptorCache::VoiceDescriptorCache() {
  pending_free_.reserve(initial_descriptor_capacity);
  // Preallocates map nodes, which the pool retains after `clear`.
  for (std::size_t key = 0; key < initial_descriptor_capacity; ++key) {
    descriptors_.emplace(key, VoiceDescriptor{});
  }
  descriptors_.clear();
}

VoiceDescriptor& VoiceDescriptorCache::acquire_descriptor(
    const SharedSound& sound, SceneState& scene, const Acoustics& acoustics,
    const Playback::SourceFormat& source_format) {
  const auto is_match = [&](const VoiceDescriptor& descriptor) {
    return descriptor.sound == sound && descriptor.scene == &scene &&
           descriptor.acoustics == acoustics && descriptor.source_format == source_format;
  };
  const std::size_t hash = compute_descriptor_hash(sound, &scene, acoustics, source_format);
  const auto [first, end] = descriptors_.equal_range(hash);
  auto entry = std::find_if(first, end, [&](const auto& other) { return is_match(other.second); });
  if (entry == end) {
    entry = descriptors_.emplace(
        hash, VoiceDescriptor{sound, &scene, 0, sound->is_clip(), false, acoustics, source_format});
  }
  ++entry->second.reference_count;
  return entry->second;
}

void VoiceDescriptorCache::release_descriptor(VoiceDescriptor& descriptor) {
  if (--descriptor.reference_count == 0 && !std::exchange(descriptor.is_pending_free, true)) {
    pending_free_.push_back(&descriptor);
  }
}

void VoiceDescriptorCache::free_unused_descriptors() {
  for (VoiceDescriptor* const descriptor : pending_free_) {
    descriptor->is_pending_free = false;
    if (descriptor->reference_count == 0) {
      const auto [first, end] = descriptors_.equal_range(compute_descriptor_hash(
          descriptor->sound, descriptor->scene, descriptor->acoustics, descriptor->source_format));
      descriptors_.erase(std::find_if(
          first, end, [descriptor](const auto& entry) { return &entry.second == descriptor; }));
    }
  }
  pending_free_.clear();
}

}  // namespace fermata::detail
