#include <imgui.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fermata/inspector.hpp>
#include <glm/geometric.hpp>
#include <initializer_list>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace fermata {

namespace {

constexpr ImGuiTableFlags table_flags =
    ImGuiTableFlags_RowBg | ImGuiTableFlags_BordersInnerV | ImGuiTableFlags_SizingFixedFit;

ImU32 get_tier_colour(Tier tier) {
  if (tier == Tier::source) {
    return IM_COL32(110, 230, 130, 255);
  }
  return tier == Tier::bed ? IM_COL32(90, 170, 255, 255) : IM_COL32(150, 150, 150, 255);
}

/// Draws `text` verbatim: game-supplied names must not be parsed as format strings or ImGui labels.
void draw_text(std::string_view text) {
  const char* begin = text.empty() ? "" : text.data();
  ImGui::TextUnformatted(begin, begin + text.size());
}

void draw_text_cell(std::string_view text) {
  ImGui::TableNextColumn();
  draw_text(text);
}

void draw_gain_cell(float gain) {
  ImGui::TableNextColumn();
  if (gain > 0) {
    ImGui::Text("%6.1f", 20 * std::log10(static_cast<double>(gain)));
  } else {
    ImGui::TextDisabled("  -inf");
  }
}

/// The column named `stretch_column` takes the remaining width.
void set_up_columns(std::initializer_list<const char*> names, std::string_view stretch_column) {
  for (const char* name : names) {
    ImGui::TableSetupColumn(name, name == stretch_column ? ImGuiTableColumnFlags_WidthStretch : 0);
  }
  ImGui::TableSetupScrollFreeze(0, 1);
  ImGui::TableHeadersRow();
}

void draw_meter(float fraction, const std::string& text, Tier tier, float width) {
  ImVec4 colour = ImGui::ColorConvertU32ToFloat4(get_tier_colour(tier));
  colour.w = 0.45F;
  ImGui::PushStyleColor(ImGuiCol_PlotHistogram, colour);
  ImGui::PushStyleColor(ImGuiCol_FrameBg, IM_COL32(128, 128, 128, 40));
  ImGui::ProgressBar(fraction, {width, 0}, text.c_str());
  ImGui::PopStyleColor(2);
}

void draw_count_meter(const char* name, std::size_t used_count, std::size_t max_count, Tier tier,
                      float width) {
  draw_meter(max_count == 0 ? 0.0F : static_cast<float>(used_count) / static_cast<float>(max_count),
             std::to_string(used_count) + " / " + std::to_string(max_count) + ' ' + name, tier,
             width);
}

void draw_output(const Engine& engine, std::size_t max_submix_voice_count) {
  const Status& status = engine.status();
  const Stats stats = engine.stats();
  if (status.output == Output::no_device) {
    ImGui::TextColored({1.0F, 0.4F, 0.3F, 1.0F}, "No sound device");
  } else {
    ImGui::Text("%s, %d Hz, HRTF %s%s",
                status.output == Output::offline ? "Offline" : status.device_name.c_str(),
                status.sample_rate, status.hrtf ? "on" : "off",
                engine.is_suspended() ? ", suspended" : "");
  }
  const float width = (ImGui::GetContentRegionAvail().x - ImGui::GetStyle().ItemSpacing.x) / 2;
  draw_count_meter("sources", stats.sources_in_use, static_cast<std::size_t>(status.max_sources),
                   Tier::source, width);
  ImGui::SameLine();
  draw_count_meter("submix voices", stats.bed_voices, max_submix_voice_count, Tier::bed, width);
  ImGui::Text("%zu voices (%zu virtual), %zu emitters, %.1f MB of clips, %s underruns",
              stats.voices, stats.virtual_voices, stats.emitters,
              static_cast<double>(stats.clip_bytes) / 1e6, std::to_string(stats.underruns).c_str());
}

void draw_bus(const Scene& scene, const BusOverview& bus) {
  const BusControl control = scene.bus(bus.id);
  ImGui::PushID(static_cast<int>(bus.id));
  draw_text_cell(std::string(static_cast<std::size_t>(bus.depth), ' ') + bus.name +
                 (control.is_paused() ? " (paused)" : "") +
                 (bus.gains.duck < 1 ? " (ducked)" : ""));
  ImGui::TableNextColumn();
  if (bool is_muted = control.is_muted(); ImGui::Checkbox("##mute", &is_muted)) {
    control.set_muted(is_muted);
  }
  ImGui::TableNextColumn();
  if (bool is_soloed = control.is_soloed(); ImGui::Checkbox("##solo", &is_soloed)) {
    control.set_soloed(is_soloed);
  }
  draw_gain_cell(bus.gains.product());
  draw_text_cell(std::to_string(bus.heard) + '/' + std::to_string(bus.voices));
  ImGui::PopID();
}

void draw_buses(const SceneOverview& scene) {
  if (ImGui::BeginTable("buses", 5, table_flags)) {
    set_up_columns({"Bus", "Mute", "Solo", "dB", "Audible"}, "Bus");
    ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, ImVec2{0, 0});
    for (const BusOverview& bus : scene.buses) {
      draw_bus(scene.scene, bus);
    }
    ImGui::PopStyleVar();
    ImGui::EndTable();
  }
}

void draw_music(const SceneOverview& scene) {
  static constexpr std::array mode_names{"stopped", "by name", "by intensity", "playlist"};
  const Music music = scene.scene.music();
  const std::string track = music.track();
  ImGui::Text("Music: %s (%s)", track.empty() ? "none" : track.c_str(),
              mode_names.at(static_cast<std::size_t>(music.mode())));
  draw_meter(music.intensity(),
             "intensity " + std::to_string(std::lround(100 * music.intensity())) + '%', Tier::none,
             -1);
  for (const std::string& mix : scene.mixes) {
    draw_text("Mix: " + mix);
  }
}

void draw_streams(const SceneOverview& scene) {
  for (const VoiceOverview& voice : scene.voices) {
    if (voice.stream) {
      draw_meter(voice.stream->share,
                 std::to_string(std::lround(1000 * voice.stream->buffered.count())) + " ms ready",
                 Tier::source, ImGui::GetFontSize() * 9);
      ImGui::SameLine();
      draw_text(voice.sound.name());
    }
  }
}

std::string_view get_bus_name(const SceneOverview& scene, Bus bus) {
  return std::ranges::find(scene.buses, bus, &BusOverview::id)->name;
}

/// Returns the voices whose sound, bus, tier or reason contains `filter`, sorted by tier and then
/// oldest first, so that the row order is stable.
std::vector<const VoiceOverview*> filter_voice_rows(const SceneOverview& scene,
                                                    std::string_view filter) {
  std::vector<const VoiceOverview*> rows;
  for (const Tier tier : {Tier::source, Tier::bed, Tier::none}) {
    for (const VoiceOverview& voice : scene.voices) {
      const auto matches_filter = [&](std::string_view text) { return text.contains(filter); };
      if (voice.explanation.tier == tier &&
          (matches_filter(voice.sound.name()) || matches_filter(get_bus_name(scene, voice.bus)) ||
           matches_filter(to_string(tier)) ||
           matches_filter(to_string(voice.explanation.reason)))) {
        rows.push_back(&voice);
      }
    }
  }
  return rows;
}

/// Returns true if the row was clicked.
bool draw_voice_row(const SceneOverview& scene, const VoiceOverview& voice, bool is_selected) {
  const Explanation& explanation = voice.explanation;
  ImGui::TableNextColumn();
  ImGui::PushID(std::to_string(voice.id.value).c_str());
  const bool is_clicked =
      ImGui::Selectable("##row", is_selected, ImGuiSelectableFlags_SpanAllColumns);
  ImGui::PopID();
  ImGui::SameLine(0, 0);
  draw_text(voice.sound.name());
  draw_text_cell(get_bus_name(scene, voice.bus));
  ImGui::PushStyleColor(ImGuiCol_Text, get_tier_colour(explanation.tier));
  draw_text_cell(to_string(explanation.tier));
  ImGui::PopStyleColor();
  draw_gain_cell(explanation.gains.product());
  ImGui::TableNextColumn();
  if (explanation.distance) {
    ImGui::Text("%6.1f", static_cast<double>(*explanation.distance));
  }
  ImGui::TableNextColumn();
  ImGui::Text("%5.1f", voice.cursor.count());
  draw_text_cell(to_string(explanation.reason));
  return is_clicked;
}

void draw_skipped_plays(const std::vector<SkippedPlay>& plays) {
  if (plays.empty()) {
    ImGui::TextDisabled("No play has been skipped.");
  } else if (ImGui::BeginTable("skipped", 4, table_flags)) {
    set_up_columns({"Skipped", "Count", "Seconds ago", "Reason"}, "Reason");
    for (const SkippedPlay& play : plays) {
      draw_text_cell(play.name);
      draw_text_cell(std::to_string(play.count));
      ImGui::TableNextColumn();
      ImGui::Text("%.1f", play.age.count());
      draw_text_cell(to_string(play.refusal));
    }
    ImGui::EndTable();
  }
}

/// Top-down projection, centred on the listener, whose forward direction points up the screen.
class MapProjection {
 public:
  MapProjection(const Listener& listener, const Coordinates& coordinates, ImVec2 screen_centre,
                float pixels_per_metre)
      : origin_(listener.position),
        screen_centre_(screen_centre),
        pixels_per_unit_(pixels_per_metre / coordinates.units_per_metre) {
    const glm::vec3 up = coordinates.up();
    glm::vec3 side = glm::cross(listener.forward, up);
    // The cross product is degenerate when the listener faces straight up or down.
    side = glm::normalize(glm::length(side) > 1e-3F * glm::length(listener.forward)
                              ? side
                              : glm::cross(coordinates.forward(), up));
    forward_ = glm::cross(up, side);
    right_ = coordinates.handedness == Handedness::right ? side : -side;
  }

  ImVec2 project_point(const glm::vec3& point) const {
    return {screen_centre_.x + pixels_per_unit_ * glm::dot(point - origin_, right_),
            screen_centre_.y - pixels_per_unit_ * glm::dot(point - origin_, forward_)};
  }
  float convert_to_pixels(float units) const { return units * pixels_per_unit_; }

 private:
  glm::vec3 origin_;
  glm::vec3 right_{0};
  glm::vec3 forward_{0};
  ImVec2 screen_centre_;
  float pixels_per_unit_;
};

void draw_ring(ImDrawList& draw_list, ImVec2 centre, float radius, ImU32 colour) {
  // Clamped, since ImGui converts the radius to int.
  draw_list.AddCircle(centre, std::min(radius, 1e6F), colour, 64);
}

void draw_zone(ImDrawList& draw_list, const MapProjection& projection, const Zone& zone) {
  constexpr ImU32 colour = IM_COL32(200, 140, 255, 160);
  if (zone.shape == ZoneShape::sphere) {
    draw_ring(draw_list, projection.project_point(zone.centre),
              projection.convert_to_pixels(zone.radius), colour);
    return;
  }
  // Each bit of a corner index selects the sign on one axis.
  const auto project_corner = [&](unsigned index) {
    const auto get_axis_sign = [&](unsigned bit) { return (index & bit) == 0 ? -1.0F : 1.0F; };
    return projection.project_point(
        zone.centre +
        zone.rotation *
            (zone.half_size * glm::vec3{get_axis_sign(1), get_axis_sign(2), get_axis_sign(4)}));
  };
  for (unsigned index = 0; index < 8; ++index) {
    for (const unsigned bit : {1U, 2U, 4U}) {
      if ((index & bit) == 0) {
        draw_list.AddLine(project_corner(index), project_corner(index | bit), colour);
      }
    }
  }
}

/// Returns the voice under the mouse, or null.
const VoiceOverview* draw_voice_markers(ImDrawList& draw_list, const MapProjection& projection,
                                        const SceneOverview& scene) {
  const VoiceOverview* nearest_voice = nullptr;
  float min_mouse_distance = 6;
  const ImVec2 mouse = ImGui::GetIO().MousePos;
  const ImVec2 rect_min = draw_list.GetClipRectMin();
  const ImVec2 rect_max = draw_list.GetClipRectMax();
  for (const auto& [tier, half_size] :
       {std::tuple{Tier::none, 0.75F}, {Tier::bed, 1.0F}, {Tier::source, 2.0F}}) {
    // Keeps the draw list within ImGui's default 16-bit vertex indices.
    int remaining_marker_count = 4096;
    for (const VoiceOverview& voice : scene.voices) {
      if (!voice.position || voice.explanation.tier != tier) {
        continue;
      }
      const ImVec2 marker_position = projection.project_point(*voice.position);
      const bool is_inside = marker_position.x >= rect_min.x && marker_position.y >= rect_min.y &&
                             marker_position.x <= rect_max.x && marker_position.y <= rect_max.y;
      if (!is_inside || --remaining_marker_count < 0) {
        continue;
      }
      draw_list.AddRectFilled({marker_position.x - half_size, marker_position.y - half_size},
                              {marker_position.x + half_size, marker_position.y + half_size},
                              get_tier_colour(tier));
      if (const float mouse_distance =
              std::hypot(marker_position.x - mouse.x, marker_position.y - mouse.y);
          mouse_distance < min_mouse_distance) {
        min_mouse_distance = mouse_distance;
        nearest_voice = &voice;
      }
    }
  }
  return nearest_voice;
}

/// Puts the gain factors on their own line, since ImGui would wrap at a decimal point.
std::string format_voice_explanation(const VoiceOverview& voice) {
  std::string text = to_string(voice.explanation);
  if (const std::size_t factors_offset = text.rfind(" ("); factors_offset != std::string::npos) {
    text.at(factors_offset) = '\n';
  }
  return std::string{voice.sound.name()} + ": " + text;
}

const VoiceOverview* find_voice(const SceneOverview& scene, VoiceId id) {
  const auto found = std::ranges::lower_bound(scene.voices, id, {}, &VoiceOverview::id);
  return found != scene.voices.end() && found->id == id ? &*found : nullptr;
}

}  // namespace

void Inspector::draw(const Engine& engine, const SceneStack& scenes, bool* open) {
  bool is_visible = open == nullptr || *open;
  if (is_visible) {
    const float font_size = ImGui::GetFontSize();
    ImGui::SetNextWindowSize({46 * font_size, 53 * font_size}, ImGuiCond_FirstUseEver);
    is_visible = ImGui::Begin("Fermata", open);
    if (is_visible) {
      draw_contents(engine, scenes);
    }
    ImGui::End();
  }
  if (!is_visible) {
    // Releases the overview's references to sounds.
    overview_ = {};
  }
}

void Inspector::draw_contents(const Engine& engine, const SceneStack& scenes) {
  // 5 µs per voice, which bounds the fraction of time spent in `overview` at high voice counts.
  const double refresh_interval = 5e-6 * static_cast<double>(engine.stats().voices);
  if (overview_.scenes.empty() || overview_.scenes.back().scene != scenes.top() ||
      std::abs(ImGui::GetTime() - last_refresh_time_) >= refresh_interval) {
    overview_ = scenes.overview();
    last_refresh_time_ = ImGui::GetTime();
  }
  if (overview_.scenes.empty()) {
    ImGui::TextDisabled("The scene stack has ended.");
    return;
  }
  draw_output(engine, overview_.max_bed_voices);
  ImGui::Separator();
  const SceneOverview& scene = draw_scene_selector();
  if (ImGui::BeginTable("panes", 2)) {
    ImGui::TableSetupColumn("mix", ImGuiTableColumnFlags_WidthStretch, 3);
    ImGui::TableSetupColumn("map", ImGuiTableColumnFlags_WidthStretch, 2);
    ImGui::TableNextColumn();
    draw_buses(scene);
    draw_music(scene);
    draw_streams(scene);
    ImGui::TableNextColumn();
    draw_map(scene, std::max(ImGui::GetContentRegionAvail().x, 1.0F));
    ImGui::EndTable();
  }
  draw_voices(scene);
  draw_skipped_plays(scenes.skipped_plays());
}

const SceneOverview& Inspector::draw_scene_selector() {
  const auto selected = std::ranges::find(overview_.scenes, selected_scene_, &SceneOverview::scene);
  const SceneOverview& top = overview_.scenes.back();
  const SceneOverview& displayed_scene = selected == overview_.scenes.end() ? top : *selected;
  for (std::size_t scene_index = overview_.scenes.size(); scene_index-- > 0;) {
    const SceneOverview& scene = overview_.scenes[scene_index];
    const std::string index_text = std::to_string(scene_index);
    std::string label = "Scene " + index_text + (&scene == &top ? ": on top, " : ": suspended, ");
    label +=
        std::to_string(scene.voices.size()) + (scene.voices.size() == 1 ? " voice" : " voices");
    label += "###scene" + index_text;
    if (ImGui::RadioButton(label.c_str(), &scene == &displayed_scene)) {
      selected_scene_ = &scene == &top ? Scene{} : scene.scene;
    }
    if (scene.scene.time_scale() != 1) {
      ImGui::SameLine();
      ImGui::Text("time scale %.2f", static_cast<double>(scene.scene.time_scale()));
    }
  }
  return displayed_scene;
}

void Inspector::draw_voices(const SceneOverview& scene) {
  ImGui::SetNextItemWidth(-1);
  ImGui::InputTextWithHint("##filter", "Filter by sound, bus, tier or reason", filter_.data(),
                           filter_.size());
  const std::vector<const VoiceOverview*> rows = filter_voice_rows(scene, filter_.data());
  const float line_height = ImGui::GetTextLineHeightWithSpacing();
  const float height =
      std::max(ImGui::GetContentRegionAvail().y - 4 * line_height, 6 * line_height);
  if (ImGui::BeginTable("voices", 7, table_flags | ImGuiTableFlags_ScrollY, {0, height})) {
    set_up_columns({"Sound", "Bus", "Tier", "dB", "Metres", "Time", "Reason"}, "Reason");
    ImGuiListClipper clipper;
    clipper.Begin(static_cast<int>(rows.size()));
    while (clipper.Step()) {
      for (int row = clipper.DisplayStart; row < clipper.DisplayEnd; ++row) {
        const VoiceOverview& voice = *rows[static_cast<std::size_t>(row)];
        if (draw_voice_row(scene, voice, voice.id == selected_voice_)) {
          selected_voice_ = voice.id;
        }
      }
    }
    ImGui::EndTable();
  }
  if (const VoiceOverview* voice = find_voice(scene, selected_voice_)) {
    ImGui::TextWrapped("%s", format_voice_explanation(*voice).c_str());
  } else {
    ImGui::TextDisabled("Click a voice, in the table or on the map, for its gains.");
  }
}

void Inspector::draw_map(const SceneOverview& scene, float size) {
  const ImVec2 rect_min = ImGui::GetCursorScreenPos();
  const ImVec2 rect_max{rect_min.x + size, rect_min.y + size};
  const ImVec2 screen_centre{rect_min.x + size / 2, rect_min.y + size / 2};
  const bool is_clicked = ImGui::InvisibleButton("map", {size, size});
  const bool is_hovered = ImGui::IsItemHovered();
  const float pixels_per_metre = size / 2 / map_range_metres_;
  const MapProjection projection{scene.scene.listener(), overview_.coordinates, screen_centre,
                                 pixels_per_metre};

  ImDrawList& draw_list = *ImGui::GetWindowDrawList();
  draw_list.PushClipRect(rect_min, rect_max, true);
  draw_list.AddRectFilled(rect_min, rect_max, IM_COL32(8, 10, 16, 220));
  for (const float radius : {size / 4, size / 2}) {
    draw_ring(draw_list, screen_centre, radius, IM_COL32(255, 255, 255, 30));
  }
  for (const ZoneSnapshot& zone : scene.zones) {
    draw_zone(draw_list, projection, zone.zone);
  }
  const VoiceOverview* hovered_voice = draw_voice_markers(draw_list, projection, scene);
  if (const VoiceOverview* voice = find_voice(scene, selected_voice_);
      voice != nullptr && voice->position) {
    for (const float radius : {5.0F, voice->max_distance * pixels_per_metre}) {
      draw_ring(draw_list, projection.project_point(*voice->position), radius,
                IM_COL32(255, 210, 80, 200));
    }
  }
  for (const Listener& listener : scene.scene.listeners()) {
    const ImVec2 listener_point = projection.project_point(listener.position);
    const ImVec2 forward_point =
        projection.project_point(listener.position + glm::normalize(listener.forward) *
                                                         (9 / projection.convert_to_pixels(1)));
    draw_list.AddCircleFilled(listener_point, 3, IM_COL32_WHITE);
    draw_list.AddLine(listener_point, forward_point, IM_COL32_WHITE, 2);
  }
  draw_list.PopClipRect();

  if (is_hovered && hovered_voice != nullptr) {
    ImGui::SetTooltip("%s", format_voice_explanation(*hovered_voice).c_str());
    selected_voice_ = is_clicked ? hovered_voice->id : selected_voice_;
  }
  ImGui::SetNextItemWidth(size);
  ImGui::SliderFloat("##range", &map_range_metres_, 2, 2000, "%.0f m to the edge",
                     ImGuiSliderFlags_Logarithmic | ImGuiSliderFlags_AlwaysClamp);
}

}  // namespace fermata
