#pragma once

#include <fermata/bus.hpp>
#include <fermata/seconds.hpp>
#include <vector>

namespace fermata {

/// A bus that keeps playing, with its children, while another scene is pushed over its scene.
struct KeptBus {
  Bus bus = Bus::music;
  /// Its gain while its scene is suspended, from 0 to 1.
  float gain = 1.0F;
  /// Its high-frequency gain while its scene is suspended, from 0 (muffled) to 1 (unfiltered).
  float low_pass = 1.0F;

  friend bool operator==(const KeptBus&, const KeptBus&) = default;
};

/// What `SceneStack::push` does to the scene below. An option that is out of range is logged, and
/// its default is used.
struct PushOptions {
  /// A bus of a lower scene keeps playing only if every push above that scene keeps it.
  std::vector<KeptBus> keep{};
  /// The fade-out of the scene below. Its voices still resume from their positions at the push. 0
  /// is the shortest fade that does not click.
  Seconds fade_out{0};
};

/// How `SceneStack::pop` fades. An option that is out of range is logged, and its default is used.
struct PopOptions {
  /// For the voices of the popped scene. 0 is the shortest fade that does not click.
  Seconds fade_out{0};
  /// For the voices of the scene that resumes.
  Seconds fade_in{0};
};

}  // namespace fermata
