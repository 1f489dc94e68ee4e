#pragma once

#include <cstdint>

namespace fermata {

/// A group of voices that share gain and a clock. These six are built in, and master is the parent
/// of the others. A bank can add more, which `Engine::find_bus` returns.
enum class Bus : std::uint8_t { master, music, effects, dialogue, ambience, ui };

/// The linear gain factors that a bus and its ancestors apply to a voice.
struct BusGains {
  /// From the banks and `BusControl`: gains, mutes and solos.
  float bus = 1.0F;
  /// From named mixes.
  float mix = 1.0F;
  float duck = 1.0F;
  /// From the player's sliders and mutes.
  float player = 1.0F;
  /// From `KeptBus::gain`, while another scene is above.
  float push = 1.0F;

  float product() const { return bus * mix * duck * player * push; }
};

}  // namespace fermata
