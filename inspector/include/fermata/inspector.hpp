#pragma once

#include <array>
#include <fermata/scene_stack.hpp>

namespace fermata {

/// A Dear ImGui view of an engine: its scenes, sources, buses, voices, streams, music and skipped
/// plays, and a map. It is not in the library: link `fermata::inspector`, or add inspector.cpp to
/// the game, and it is compiled against the game's own ImGui.
class Inspector {
 public:
  /// Draws the inspector's window. Call it once per frame, after `Engine::update` and between
  /// ImGui's `NewFrame` and `Render`. If `open` is not null, the window has a close button, and is
  /// drawn only while `*open` is true.
  void draw(const Engine& engine, const SceneStack& scenes, bool* open = nullptr);

  /// Draws the same contents into the current ImGui window.
  void draw_contents(const Engine& engine, const SceneStack& scenes);

 private:
  const SceneOverview& draw_scene_selector();
  void draw_voices(const SceneOverview& scene);
  void draw_map(const SceneOverview& scene, float size);

  Overview overview_;
  /// In seconds, from `ImGui::GetTime`.
  double last_refresh_time_ = 0;
  /// If this handle is null or stale, the top scene is shown.
  Scene selected_scene_;
  VoiceId selected_voice_;
  std::array<char, 64> filter_{};
  /// The distance from the map's centre to its edge.
  float map_range_metres_ = 40.0F;
};

}  // namespace fermata
