#pragma once

#include <cstddef>
#include <fermata/engine.hpp>
#include <fermata/export.hpp>
#include <fermata/overview.hpp>
#include <fermata/push_options.hpp>
#include <fermata/restore_problem.hpp>
#include <fermata/scene.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace fermata {

namespace detail {
class SceneState;
}  // namespace detail

/// The scenes of a game: the world at the bottom, and menus above it. Only the top scene plays. The
/// stack may outlive its engine, and the engine may be moved.
class FERMATA_API SceneStack {
 public:
  /// The maximum number of scenes above the bottom one.
  static constexpr std::size_t max_depth = 64;

  /// Starts with one empty scene.
  explicit SceneStack(Engine& engine);
  SceneStack(SceneStack&& other) noexcept;
  SceneStack& operator=(SceneStack&& other) noexcept;
  /// Ends every scene.
  ~SceneStack();

  /// Returns the active scene.
  Scene top() const;

  /// Suspends the top scene, releases its sources, and returns a new, empty scene with a copy of
  /// its listeners. Beyond `max_depth`, logs an error and returns a stale handle.
  Scene push(const PushOptions& options = {});

  /// Ends the top scene's voices, and resumes the scene below from where it stopped. With only the
  /// bottom scene left, it logs a warning and returns false.
  bool pop(const PopOptions& options = {});

  /// Pops down to the bottom scene, as for "quit to title". Intermediate scenes do not resume.
  void pop_all(const PopOptions& options = {});

  /// Returns the number of scenes above the bottom one.
  std::size_t depth() const;

  /// Lists every scene, bus and voice, for a debug overlay. It allocates, and its cost grows with
  /// the voice count.
  Overview overview() const;
  /// The engine's recent refusals of `play` and `play_cue`, and the voices that a limit ended,
  /// latest first: up to 128, with repeats counted.
  std::vector<SkippedPlay> skipped_plays() const;

  /// Captures a snapshot of all scenes as JSON text, including calls pending until the next update.
  /// Player settings, push streams and occlusion queries are omitted. Returns an empty string if
  /// the engine was destroyed.
  std::string save() const;
  /// Captures one scene, such as the world under a pause menu. It is restored as the only scene,
  /// and is active. A stale handle logs an error and gives an empty string.
  std::string save(const Scene& scene) const;

  /// Replaces all scenes with those in `save`, which resume at the next update. Load banks and
  /// in-memory sounds first; files are loaded as needed, on the calling thread. Existing scene
  /// handles become stale, and the saved ids become valid again. Voices that are not restored
  /// finish. Returns what could not be restored. After any error but running out of memory, the
  /// stack is unchanged.
  Result<std::vector<RestoreProblem>> restore(std::string_view save);

 private:
  /// Precondition: the engine exists.
  std::vector<detail::SceneState*> get_scene_states() const;
  void end_scenes();
  /// Makes every scene recompute which of its buses play, fading over `fade_seconds`.
  void begin_transition(double fade_seconds);

  std::vector<Scene> scenes_;
};

}  // namespace fermata
