#pragma once

#include <cstdint>
#include <fermata/ids.hpp>
#include <vector>

#include "scenes/src/snapshot/stack_snapshot.hpp"

namespace fermata::detail::save {

/// Caps the restored zone id counter, so that a crafted save cannot exhaust the id range. No game
/// reaches this value.
inline constexpr std::uint64_t max_zone_id_counter = std::uint64_t{1} << 62U;

/// The voice, emitter and zone ids in a snapshot.
struct SavedIds {
  explicit SavedIds(const StackSnapshot& snapshot) {
    for (const SavedScene& scene : snapshot.scenes) {
      scene.for_each_voice([&](const SavedVoice& voice) { voices.push_back({voice.id}); });
      for (const SavedEmitter& emitter : scene.emitters) {
        if (emitter.id != 0) {
          emitters.push_back({emitter.id});
        }
      }
      for (const SavedZone& zone : scene.zones) {
        zones.push_back({zone.id});
      }
    }
  }

  std::vector<VoiceId> voices;
  std::vector<EmitterId> emitters;
  std::vector<ZoneId> zones;
};

}  // namespace fermata::detail::save
