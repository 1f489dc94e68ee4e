#pragma once

#include <cstddef>
#include <cstdint>
#include <fermata/coordinates.hpp>
#include <fermata/explanation.hpp>
#include <fermata/scene.hpp>
#include <optional>
#include <string>
#include <vector>

// Plain data for a debug overlay.

namespace fermata {

/// The fill level of a stream's buffer.
struct StreamFill {
  /// The duration of the buffered, unplayed audio at pitch 1.
  Seconds buffered{0};
  /// The fill fraction, from 0 (underrun) to 1 (the buffer's target size).
  float share = 0.0F;
};

/// One voice. A scene's music is listed as a voice whose sound is named "music".
struct VoiceOverview {
  VoiceId id{};
  Sound sound{};
  Bus bus = Bus::effects;
  int priority = 0;
  Seconds cursor{0};
  /// The world position. Unset for a 2D voice or one that is fixed to the listener.
  std::optional<glm::vec3> position{};
  float max_distance = 100.0F;
  /// Set for a stream that has a source or is about to get one.
  std::optional<StreamFill> stream{};
  Explanation explanation{};
};

/// One bus of one scene.
struct BusOverview {
  Bus id = Bus::master;
  std::string name{};
  /// The number of ancestor buses.
  int depth = 0;
  BusGains gains{};
  /// The number of voices on this bus and its descendants, and how many of them are not virtual.
  std::size_t voices = 0;
  std::size_t heard = 0;
};

/// One scene and its contents.
struct SceneOverview {
  /// For its listeners and music, and for changing its buses.
  Scene scene{};
  /// In depth-first order, so indenting by `depth` draws the tree.
  std::vector<BusOverview> buses{};
  /// Oldest first.
  std::vector<VoiceOverview> voices{};
  std::vector<ZoneSnapshot> zones{};
  /// The names of the active mixes.
  std::vector<std::string> mixes{};
};

/// From `SceneStack::overview`.
struct Overview {
  /// From the bottom up. All but the last are suspended.
  std::vector<SceneOverview> scenes{};
  Coordinates coordinates{};
  /// `EngineOptions::max_bed_voices`.
  std::size_t max_bed_voices = 0;
};

/// The refusals of one sound or cue for one reason. From `SceneStack::skipped_plays`.
struct SkippedPlay {
  /// A long name is truncated to its last 63 bytes, unless it names a cue of a bank.
  std::string name{};
  Refusal refusal = Refusal::none;
  std::uint64_t count = 0;
  /// The audio time since the latest refusal.
  Seconds age{0};
};

}  // namespace fermata
