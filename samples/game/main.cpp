// A small first-person game. All of its audio is in audio.cpp and game.toml.
#include <imgui.h>

#include <algorithm>
#include <chrono>
#include <exception>
#include <fermata/inspector.hpp>
#include <iostream>
#include <optional>
#include <thread>

#include "assets.hpp"
#include "renderer.hpp"
#include "user_interface.hpp"
#include "window.hpp"

namespace game {
namespace {

Controls read_controls(float delta_seconds, bool is_mouse_captured) {
  const Uint8* keys = SDL_GetKeyboardState(nullptr);
  const auto read_axis = [&](SDL_Scancode negative_key, SDL_Scancode positive_key) {
    return ImGui::GetIO().WantTextInput
               ? 0.0F
               : static_cast<float>(keys[positive_key] - keys[negative_key]);
  };
  int mouse_delta_x = 0;
  int mouse_delta_y = 0;
  SDL_GetRelativeMouseState(&mouse_delta_x, &mouse_delta_y);
  const glm::vec2 arrow_axes{read_axis(SDL_SCANCODE_LEFT, SDL_SCANCODE_RIGHT),
                             read_axis(SDL_SCANCODE_DOWN, SDL_SCANCODE_UP)};
  return {
      .move_input = {read_axis(SDL_SCANCODE_A, SDL_SCANCODE_D),
                     read_axis(SDL_SCANCODE_S, SDL_SCANCODE_W)},
      .look_delta = 1.6F * delta_seconds * arrow_axes +
                    (is_mouse_captured ? 0.0025F : 0.0F) * glm::vec2{mouse_delta_x, -mouse_delta_y},
      .is_running = (SDL_GetModState() & KMOD_SHIFT) != 0};
}

class Game {
 public:
  Game(const Window& window, GameAudio& audio)
      : window_(window), audio_(audio), interface_(audio) {}

  void run() {
    using Clock = std::chrono::steady_clock;
    for (Clock::time_point last_frame_time = Clock::now();
         !is_closed_ && !interface_.is_quit_requested();) {
      // Limits the frame rate, since not every driver supports vsync.
      std::this_thread::sleep_until(last_frame_time + std::chrono::milliseconds{15});
      const std::chrono::duration<float> elapsed = Clock::now() - last_frame_time;
      last_frame_time = Clock::now();
      for (SDL_Event event; Window::poll_event(event);) {
        handle_event(event);
      }
      advance_frame(std::min(elapsed.count(), 0.2F));
      draw_frame();
    }
  }

 private:
  struct SavedGame {
    World world;
    std::string audio;
  };

  void handle_event(const SDL_Event& event) {
    if (event.type == SDL_QUIT) {
      is_closed_ = true;
    } else if (event.type == SDL_KEYDOWN && event.key.repeat == 0) {
      handle_key_press(event.key.keysym.sym);
    } else if (event.type == SDL_WINDOWEVENT &&
               (event.window.event == SDL_WINDOWEVENT_FOCUS_LOST ||
                event.window.event == SDL_WINDOWEVENT_FOCUS_GAINED)) {
      audio_.get_engine().set_suspended(event.window.event == SDL_WINDOWEVENT_FOCUS_LOST);
    }
  }

  void handle_key_press(SDL_Keycode key) {
    if (key == SDLK_ESCAPE) {
      interface_.handle_escape();
    } else if (key == SDLK_F1) {
      is_inspector_open_ = !is_inspector_open_;
    } else if (key == SDLK_F5 && !interface_.is_paused()) {
      saved_game_ = {world_, audio_.save_state()};
      interface_.show_message("Saved");
    } else if (key == SDLK_F9 && !interface_.is_paused()) {
      load_game();
    }
  }

  void load_game() {
    if (!saved_game_) {
      interface_.show_message("Nothing has been saved");
    } else if (const fermata::Result<void> restore_result =
                   audio_.restore_state(saved_game_->audio);
               !restore_result) {
      interface_.show_message(restore_result.error().message);
    } else {
      world_ = saved_game_->world;
      interface_.show_message("Loaded");
    }
  }

  void advance_frame(float delta_seconds) {
    const bool is_simulating = !interface_.is_paused() && !audio_.get_engine().is_suspended();
    const bool is_mouse_captured = is_simulating && !is_inspector_open_;
    SDL_SetRelativeMouseMode(is_mouse_captured ? SDL_TRUE : SDL_FALSE);
    const Controls controls = read_controls(delta_seconds, is_mouse_captured);
    if (is_simulating) {
      world_.advance(controls, delta_seconds);
      audio_.sync_with_world(world_);
    }
    audio_.get_engine().update();
  }

  void draw_frame() {
    const glm::ivec2 size = window_.begin_frame();
    interface_.draw(world_, renderer_.draw(world_, size.x, size.y));
    if (is_inspector_open_) {
      ImGui::SetNextWindowPos({ImGui::GetIO().DisplaySize.x - 12, 12}, ImGuiCond_Appearing, {1, 0});
      inspector_.draw(audio_.get_engine(), audio_.get_scenes(), &is_inspector_open_);
    }
    window_.end_frame();
  }

  const Window& window_;
  GameAudio& audio_;
  World world_;
  Renderer renderer_;
  UserInterface interface_;
  fermata::Inspector inspector_;
  std::optional<SavedGame> saved_game_;
  bool is_inspector_open_ = false;
  bool is_closed_ = false;
};

int report_failure(std::string_view message) {
  std::cerr << message << '\n';
  return 1;
}

int run_game() {
  const std::filesystem::path asset_directory{GAME_DIRECTORY};
  const auto log_line = [](fermata::LogLevel, std::string_view line) { std::cerr << line << '\n'; };
  fermata::Result<GameAudio> audio =
      write_assets(asset_directory)
          .and_then([&] {
            return fermata::Engine::open({.asset_root = asset_directory, .log = log_line});
          })
          .and_then([](fermata::Engine&& engine) {
            return GameAudio::create(std::move(engine), fermata::settings_path("Fermata Demo"),
                                     World{});
          });
  if (!audio) {
    return report_failure(audio.error().message);
  }
  const std::unique_ptr<Window> window = Window::open();
  if (!window) {
    return report_failure(std::string{"The game cannot open its window: "} + SDL_GetError());
  }
  Game{*window, *audio}.run();
  const fermata::Result<bool> save_result = audio->save_settings();
  return save_result ? 0 : report_failure(save_result.error().message);
}

}  // namespace
}  // namespace game

int main(int argc, char** /*argv*/) try {
  return argc > 1
             ? game::report_failure("The game takes no options. Its keys are listed in its window.")
             : game::run_game();
} catch (const std::exception& error) {
  return game::report_failure(error.what());
}
