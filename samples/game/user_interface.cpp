#include "user_interface.hpp"

#include <imgui.h>

#include <array>
#include <glm/geometric.hpp>
#include <utility>

namespace game {
namespace {

using fermata::Bus;

ImFont* add_fonts() {
  ImFontAtlas& fonts = *ImGui::GetIO().Fonts;
  fonts.AddFontDefault();
  ImFontConfig large_font_config;
  large_font_config.SizePixels = 26;
  large_font_config.OversampleH = 1;
  large_font_config.PixelSnapH = true;
  return fonts.AddFontDefault(&large_font_config);
}

/// Draws `text` on a dark background. `anchor` aligns it to `position`: 0 is left, 1 is right.
void draw_caption(ImVec2 position, float anchor, const char* text) {
  const ImVec2 size = ImGui::CalcTextSize(text);
  const ImVec2 top_left{position.x - anchor * size.x, position.y - size.y};
  ImDrawList& draw_list = *ImGui::GetBackgroundDrawList();
  draw_list.AddRectFilled({top_left.x - 6, top_left.y - 3},
                          {top_left.x + size.x + 6, position.y + 3}, IM_COL32(0, 0, 0, 130), 4);
  draw_list.AddText(top_left, IM_COL32(235, 235, 225, 255), text);
}

void draw_world_labels(const World& world, const glm::mat4& view_projection) {
  const ImVec2 screen_size = ImGui::GetIO().DisplaySize;
  for (const auto& [label_position, text] :
       {std::pair{wall.centre + glm::vec3{0, 2.5F, 0}, "Chimes behind a wall"},
        {cave.centre + glm::vec3{0, 3, 11.5F}, "Cave reverb"},
        {nest_position + glm::vec3{0, 4.5F, 0}, "2,000 emitters"},
        {world.get_truck_position() + glm::vec3{0, 2, 0}, "Doppler shift"}}) {
    const glm::vec4 clip_position = view_projection * glm::vec4{label_position, 1};
    if (clip_position.w > 1 && glm::distance(label_position, world.eye_position) < 45 &&
        !is_segment_blocked(label_position, world.eye_position)) {
      draw_caption({screen_size.x * (1 + clip_position.x / clip_position.w) / 2,
                    screen_size.y * (1 - clip_position.y / clip_position.w) / 2},
                   0.5F, text);
    }
  }
  draw_caption({16, screen_size.y - 12}, 0,
               "WASD walk  Shift run  Mouse or arrows look  Esc pause  F5 save  F9 load  "
               "F1 inspector");
}

void begin_page(const char* title) {
  const ImVec2 screen_size = ImGui::GetIO().DisplaySize;
  ImGui::GetBackgroundDrawList()->AddRectFilled({0, 0}, screen_size, IM_COL32(0, 0, 0, 120));
  ImGui::SetNextWindowPos({screen_size.x / 4, screen_size.y / 2}, ImGuiCond_Appearing,
                          {0.5F, 0.5F});
  ImGui::Begin(title, nullptr, ImGuiWindowFlags_AlwaysAutoResize | ImGuiWindowFlags_NoCollapse);
}

}  // namespace

UserInterface::UserInterface(GameAudio& audio) : audio_(audio), large_font_(add_fonts()) {
  ImGuiStyle& style = ImGui::GetStyle();
  style.WindowRounding = 6;
  style.FrameRounding = 3;
}

void UserInterface::handle_escape() {
  if (page_ == Page::none) {
    audio_.open_pause_menu();
    page_ = Page::pause;
    return;
  }
  if (page_ == Page::settings) {
    if (const fermata::Result<bool> save_result = audio_.save_settings(); !save_result) {
      show_message(save_result.error().message);
    }
  }
  audio_.close_page();
  page_ = page_ == Page::settings ? Page::pause : Page::none;
}

void UserInterface::show_message(std::string message) {
  message_ = std::move(message);
  message_expiry_time_ = ImGui::GetTime() + 3;
}

void UserInterface::draw(const World& world, const glm::mat4& view_projection) {
  // During gameplay the arrow keys control the camera, so ImGui must not use them.
  ImGui::GetIO().ConfigFlags = is_paused() ? ImGuiConfigFlags_NavEnableKeyboard : 0;
  draw_world_labels(world, view_projection);
  ImGui::PushFont(large_font_);
  if (page_ == Page::pause) {
    draw_pause_menu();
  } else if (page_ == Page::settings) {
    draw_settings();
  }
  if (ImGui::GetTime() < message_expiry_time_) {
    draw_caption({16, 42}, 0, message_.c_str());
  }
  ImGui::PopFont();
}

void UserInterface::draw_pause_menu() {
  const ImVec2 button_size{280, 44};
  begin_page("Paused");
  if (ImGui::Button("Resume", button_size)) {
    handle_escape();
  }
  if (ImGui::Button("Settings", button_size)) {
    audio_.open_settings();
    devices_ = fermata::output_devices();
    page_ = Page::settings;
  }
  is_quit_requested_ = ImGui::Button("Quit", button_size);
  ImGui::End();
}

void UserInterface::draw_settings() {
  fermata::Engine& engine = audio_.get_engine();
  begin_page("Settings");
  ImGui::PushItemWidth(300);
  for (const Bus bus : {Bus::master, Bus::music, Bus::effects, Bus::ambience, Bus::ui}) {
    fermata::Volume volume = engine.volume(bus);
    ImGui::PushID(static_cast<int>(bus));
    ImGui::SliderFloat(engine.bus_name(bus).c_str(), &volume.slider, 0, 1, "%.2f");
    const bool is_slider_released = ImGui::IsItemDeactivatedAfterEdit();
    ImGui::SameLine(450);
    if (ImGui::Checkbox("mute", &volume.muted) || is_slider_released) {
      audio_.play_click();
    }
    ImGui::PopID();
    if (volume != engine.volume(bus)) {
      engine.set_volume(bus, volume);
    }
  }

  static constexpr std::array hrtf_mode_names{"automatic", "on", "off"};
  int hrtf = static_cast<int>(engine.settings().hrtf.value_or(fermata::Hrtf::automatic));
  if (ImGui::Combo(engine.status().hrtf ? "HRTF (now on)###hrtf" : "HRTF (now off)###hrtf", &hrtf,
                   hrtf_mode_names.data(), hrtf_mode_names.size())) {
    engine.set_hrtf(static_cast<fermata::Hrtf>(hrtf));
  }
  draw_device_selector();
  ImGui::PopItemWidth();
  if (ImGui::Button("Back", {300, 44})) {
    handle_escape();
  }
  ImGui::End();
}

void UserInterface::draw_device_selector() {
  constexpr const char* default_device_label = "system default";
  fermata::Engine& engine = audio_.get_engine();
  const std::string selected_device = engine.settings().device;
  if (!ImGui::BeginCombo(
          "device", selected_device.empty() ? default_device_label : selected_device.c_str())) {
    return;
  }
  if (ImGui::Selectable(default_device_label, selected_device.empty())) {
    engine.set_device({});
  }
  for (const std::string& device : devices_) {
    if (ImGui::Selectable(device.c_str(), device == selected_device)) {
      engine.set_device(device);
    }
  }
  ImGui::EndCombo();
}

}  // namespace game
