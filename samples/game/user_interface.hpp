#pragma once

#include <cstdint>
#include <glm/mat4x4.hpp>
#include <string>
#include <vector>

#include "audio.hpp"

struct ImFont;

namespace game {

/// The world labels, the pause menu and the settings page. Requires an ImGui context.
class UserInterface {
 public:
  explicit UserInterface(GameAudio& audio);

  bool is_paused() const { return page_ != Page::none; }
  bool is_quit_requested() const { return is_quit_requested_; }

  /// Opens the pause menu, or closes the page that is open.
  void handle_escape();
  /// Shows `message` for 3 s.
  void show_message(std::string message);
  void draw(const World& world, const glm::mat4& view_projection);

 private:
  enum class Page : std::uint8_t { none, pause, settings };

  void draw_pause_menu();
  void draw_settings();
  void draw_device_selector();

  GameAudio& audio_;
  ImFont* large_font_;
  Page page_ = Page::none;
  bool is_quit_requested_ = false;
  std::vector<std::string> devices_;
  std::string message_;
  double message_expiry_time_ = 0;
};

}  // namespace game
