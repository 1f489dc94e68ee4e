#include "window.hpp"

#include <backends/imgui_impl_opengl2.h>
#include <imgui.h>
// The SDL backend's header was renamed in Dear ImGui 1.89.3.
#if __has_include(<backends/imgui_impl_sdl2.h>)
#include <backends/imgui_impl_sdl2.h>
#else
#include <backends/imgui_impl_sdl.h>
#endif

#include <string_view>

namespace game {

std::unique_ptr<Window> Window::open() {
  SDL_SetMainReady();
  if (SDL_Init(SDL_INIT_VIDEO) != 0) {
    return nullptr;
  }
  // With no display, SDL falls back to its offscreen driver.
  if (std::string_view{SDL_GetCurrentVideoDriver()} == "offscreen") {
    SDL_SetError("there is no display");
    return nullptr;
  }
  SDL_GL_SetAttribute(SDL_GL_DEPTH_SIZE, 24);
  SDL_Window* window = SDL_CreateWindow("Fermata", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED,
                                        1280, 720, SDL_WINDOW_OPENGL | SDL_WINDOW_RESIZABLE);
  SDL_GLContext context = window == nullptr ? nullptr : SDL_GL_CreateContext(window);
  return std::unique_ptr<Window>{context == nullptr ? nullptr : new Window(window, context)};
}

Window::Window(SDL_Window* window, SDL_GLContext context) : window_(window), context_(context) {
  SDL_GL_SetSwapInterval(1);
  ImGui::CreateContext();
  ImGui::GetIO().IniFilename = nullptr;
  ImGui_ImplSDL2_InitForOpenGL(window, context);
  ImGui_ImplOpenGL2_Init();
}

Window::~Window() {
  ImGui_ImplOpenGL2_Shutdown();
  ImGui_ImplSDL2_Shutdown();
  ImGui::DestroyContext();
  SDL_GL_DeleteContext(context_);
  SDL_DestroyWindow(window_);
  SDL_Quit();
}

bool Window::poll_event(SDL_Event& event) {
  const bool has_event = SDL_PollEvent(&event) != 0;
  if (has_event) {
    ImGui_ImplSDL2_ProcessEvent(&event);
  }
  return has_event;
}

glm::ivec2 Window::begin_frame() const {
  ImGui_ImplOpenGL2_NewFrame();
  ImGui_ImplSDL2_NewFrame();
  ImGui::NewFrame();
  int width = 0;
  int height = 0;
  SDL_GL_GetDrawableSize(window_, &width, &height);
  return {width, height};
}

void Window::end_frame() const {
  ImGui::Render();
  ImGui_ImplOpenGL2_RenderDrawData(ImGui::GetDrawData());
  SDL_GL_SwapWindow(window_);
}

}  // namespace game
