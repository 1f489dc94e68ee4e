#pragma once

#include <SDL.h>

#include <glm/vec2.hpp>
#include <memory>

namespace game {

/// An SDL window with OpenGL and Dear ImGui set up in it.
class Window {
 public:
  /// Returns null on failure; `SDL_GetError` gives the reason.
  static std::unique_ptr<Window> open();
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window();

  /// Reads the next event and forwards it to ImGui. Returns false if the queue is empty.
  static bool poll_event(SDL_Event& event);
  /// Returns the size in pixels.
  glm::ivec2 begin_frame() const;
  void end_frame() const;

 private:
  Window(SDL_Window* window, SDL_GLContext context);

  SDL_Window* window_;
  SDL_GLContext context_;
};

}  // namespace game
