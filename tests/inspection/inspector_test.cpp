#include <gmock/gmock.h>
#include <imgui.h>
#include <imgui_internal.h>

#include <fermata/inspector.hpp>
#include <memory>

#include "tests/support/engine_fixture.hpp"

namespace fermata::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// An offline fixture with a headless Dear ImGui context.
class InspectorFixture : public OfflineFixture {
 public:
  explicit InspectorFixture(const EngineOptions& options = {}) : OfflineFixture(options) {
    ImGuiIO& io = ImGui::GetIO();
    io.IniFilename = nullptr;
    io.DisplaySize = {1000, 1000};
    // Long enough that the voice list refreshes on every frame at the largest voice count here.
    io.DeltaTime = 1;
    io.Fonts->Build();
  }

  /// Runs for 0.1 s, draws the inspector and returns its text.
  std::string draw_and_capture_text() {
    run_for(0.1);
    ImGui::NewFrame();
    ImGui::SetNextWindowPos({0, 0});
    ImGui::SetNextWindowSize({900, 900});
    ImGui::Begin("game");
    ImGui::LogToBuffer();
    inspector.draw_contents(engine, scenes);
    std::string text = context_->LogBuffer.c_str();
    ImGui::LogFinish();
    ImGui::End();
    ImGui::Render();
    return text;
  }

  /// Activates `widget` as keyboard navigation would.
  void activate_widget(ImGuiID widget) {
    ImGui::ActivateItem(widget);
    draw_and_capture_text();
  }
  static ImGuiID get_widget_id(const char* label) {
    return ImGui::FindWindowByName("game")->GetID(label);
  }
  static ImGuiID get_widget_id(Bus bus, const char* label) {
    const int row = static_cast<int>(bus);
    const ImGuiID table = ImHashStr("buses", 0, get_widget_id("panes"));
    return ImHashStr(label, 0, ImHashData(&row, sizeof row, table));
  }

  /// Clicks the first map marker of a voice in the source tier.
  void click_first_source() {
    const ImVector<ImDrawVert>& vertices = ImGui::FindWindowByName("game")->DrawList->VtxBuffer;
    const auto* marker =
        std::ranges::find(vertices, IM_COL32(110, 230, 130, 255), &ImDrawVert::col);
    ASSERT_NE(marker, vertices.end());
    ImGui::GetIO().MousePos = click_position = marker->pos;
    for (const bool is_button_down : {false, true, false}) {
      ImGui::GetIO().MouseDown[0] = is_button_down;
      draw_and_capture_text();
    }
    ImGui::GetIO().MousePos = {0, 0};
  }

  Inspector inspector;
  ImVec2 click_position;

 private:
  std::unique_ptr<ImGuiContext, void (*)(ImGuiContext*)> context_{ImGui::CreateContext(),
                                                                  ImGui::DestroyContext};
};

TEST(Inspector, ShowsSourcesVoicesMusicStreamsAndSkippedPlays) {
  InspectorFixture game{{.max_sources = 8}};
  const Bank bank = value_or_throw(game.engine.add_bank(
      {.music = {{.name = "calm",
                  .sound = game.make_sound(LoadMode::stream, make_100hz_sine(2)),
                  .loop = true}}}));
  game.world.music().play("calm");
  game.world.play(game.make_clip(make_100hz_sine(2)), {.position = glm::vec3{250, 0, 0}});
  game.world.play_cue("100%s ##wrong");
  EXPECT_THAT(game.draw_and_capture_text(),
              AllOf(HasSubstr("Offline, 48000 Hz"), HasSubstr("1 / 8 sources"),
                    HasSubstr("Scene 0: on top, 2 voices"), HasSubstr("Music: calm (by name)"),
                    HasSubstr("ms ready"), HasSubstr("sound2.wav"), HasSubstr("250.0"),
                    HasSubstr("out of range"), HasSubstr("100%s ##wrong"),
                    HasSubstr("no loaded bank has the cue")));
}

TEST(Inspector, ShowsTheTopSceneUntilAnotherIsSelected) {
  InspectorFixture game;
  game.world.play(game.make_clip(make_100hz_sine(2)));
  game.draw_and_capture_text();
  game.scenes.push();
  EXPECT_THAT(game.draw_and_capture_text(),
              AllOf(HasSubstr("Scene 0: suspended"), Not(HasSubstr("sound1.wav"))));
  game.activate_widget(InspectorFixture::get_widget_id("###scene0"));
  EXPECT_THAT(game.draw_and_capture_text(),
              AllOf(HasSubstr("sound1.wav"), HasSubstr("scene suspended")));
}

TEST(Inspector, MuteAndSoloAffectTheOutput) {
  InspectorFixture game;
  game.world.play(game.make_clip(make_100hz_sine(1)), {.loop = true});
  game.draw_and_capture_text();
  for (const auto& [bus, checkbox_label, reason] : {std::tuple{Bus::effects, "##mute", "bus muted"},
                                                    {Bus::ui, "##solo", "another bus is soloed"}}) {
    game.activate_widget(InspectorFixture::get_widget_id(bus, checkbox_label));
    EXPECT_THAT(game.draw_and_capture_text(), HasSubstr(reason));
    EXPECT_LT(measure_peak(game.run_for(0.05).left), 1e-5F);
    game.activate_widget(InspectorFixture::get_widget_id(bus, checkbox_label));
    EXPECT_NEAR(measure_peak(game.run_for(0.1).left), 0.5F * half_power_gain, 1e-3F);
  }
}

TEST(Inspector, MapIsListenerRelativeInAnyCoordinateSystem) {
  const auto get_marker_position = [](const Coordinates& coordinates, const glm::vec3& position) {
    InspectorFixture game{{.coordinates = coordinates}};
    game.world.play(game.make_clip(make_100hz_sine(1)), {.loop = true, .position = position});
    game.draw_and_capture_text();
    game.draw_and_capture_text();
    game.click_first_source();
    EXPECT_THAT(game.draw_and_capture_text(), HasSubstr("sound1.wav: source"));
    return glm::vec2{game.click_position.x, game.click_position.y};
  };
  const glm::vec2 centre = get_marker_position({}, {0, 0, 0});
  const glm::vec2 marker = get_marker_position({}, {10, 0, -20});
  EXPECT_GT(marker.x, centre.x + 10);
  EXPECT_NEAR(centre.y - marker.y, 2 * (marker.x - centre.x), 0.01F);
  const glm::vec2 converted_marker =
      get_marker_position({Handedness::left, UpAxis::z, 100}, {2000, 1000, 0});
  EXPECT_NEAR(glm::distance(converted_marker, marker), 0, 0.01F);
}

TEST(Inspector, DrawsManyVoicesWithin16BitIndicesAndHandlesAMovedFromStack) {
  InspectorFixture game{{.max_bed_voices = 16}};
  const Sound sound = game.make_clip(make_100hz_sine(1));
  for (int index = 0; index < 30'000; ++index) {
    game.world.play(sound, {.loop = true, .position = glm::vec3{index % 30, 0, index % 29}});
  }
  game.run_for(0.05);
  const auto count_drawn_vertices = [&](bool is_open) {
    for (int frame = 0; frame < 3; ++frame) {
      ImGui::NewFrame();
      game.inspector.draw(game.engine, game.scenes, &is_open);
      ImGui::Render();
    }
    return ImGui::GetDrawData()->TotalVtxCount;
  };
  EXPECT_THAT(count_drawn_vertices(true), AllOf(testing::Gt(16'000), testing::Lt(65'536)));
  EXPECT_EQ(count_drawn_vertices(false), 0);

  const SceneStack moved_stack = std::move(game.scenes);
  EXPECT_THAT(game.draw_and_capture_text(), HasSubstr("The scene stack has ended."));
}

}  // namespace
}  // namespace fermata::test
