#include <gtest/gtest.h>

#include <algorithm>

#include "samples/game/assets.hpp"
#include "samples/game/audio.hpp"
#include "tests/support/audio_setup.hpp"
#include "tests/support/engine_fixture.hpp"

namespace fermata::test {
namespace {

/// The 3D game without its window, on an offline engine.
class DemoGameFixture {
 public:
  DemoGameFixture() {
    isolate_audio_system();
    std::filesystem::copy(std::filesystem::path{GAME_DIRECTORY} / "game.toml",
                          directory_.get_path());
    value_or_throw(game::write_assets(directory_.get_path()));
    start_audio();
  }

  void start_audio() {
    const auto log = [](LogLevel /*level*/, std::string_view line) { ADD_FAILURE() << line; };
    audio = std::make_unique<game::GameAudio>(value_or_throw(game::GameAudio::create(
        value_or_throw(Engine::open_offline({.asset_root = directory_.get_path(), .log = log})),
        directory_.get_path() / "audio.toml", world)));
  }

  /// Runs the game for `seconds` and returns the peak of the rendered audio.
  float run_for(double seconds, const game::Controls& controls = {}) {
    Samples stereo(2 * OfflineFixture::frames_per_update);
    float max_peak = 0;
    for (std::size_t frame = 0; frame < to_frame_count(seconds, 60); ++frame) {
      if (audio->get_scenes().depth() == 0) {
        world.advance(controls, 1.0F / 60);
        audio->sync_with_world(world);
      }
      audio->get_engine().update();
      audio->get_engine().render(stereo);
      max_peak = std::max(max_peak, measure_peak(stereo));
    }
    return max_peak;
  }

  /// Returns the level scene's first voice whose sound name starts with `name_prefix`.
  VoiceOverview find_voice(std::string_view name_prefix) const {
    const std::vector<VoiceOverview> voices = audio->get_scenes().overview().scenes.front().voices;
    const auto found = std::ranges::find_if(voices, [&](const VoiceOverview& candidate) {
      return candidate.sound.name().starts_with(name_prefix);
    });
    return found == voices.end() ? VoiceOverview{} : *found;
  }

  std::string get_music_track() const { return audio->get_scenes().top().music().track(); }

  game::World world;
  std::unique_ptr<game::GameAudio> audio;

 private:
  TemporaryDirectory directory_;
};

// A single test, because synthesising the assets dominates the run time.
TEST(DemoGame, PlaysThroughItsLevelMenusSavesAndSettings) {
  DemoGameFixture demo;
  EXPECT_GT(demo.run_for(0.5, {.move_input = {0, 1}}), 0.05F);
  EXPECT_EQ(demo.find_voice("step").explanation.tier, Tier::source);
  EXPECT_EQ(demo.find_voice("chimes").explanation.reason, SilenceReason::occluded);
  EXPECT_EQ(demo.get_music_track(), "calm");
  const game::World saved_world = demo.world;
  const std::string saved = demo.audio->save_state();
  const Seconds saved_cursor = demo.find_voice("chimes").cursor;

  demo.world.eye_position = {0, 1.7F, -16};
  demo.world.time = 4;
  EXPECT_LT(demo.run_for(1), 0.95F);
  EXPECT_EQ(demo.audio->get_engine().stats().bed_voices, 512U);
  EXPECT_EQ(demo.find_voice("chimes").explanation.gains.occlusion, 1.0F);
  EXPECT_GT(demo.find_voice("truck").explanation.doppler, 1.03F);
  EXPECT_EQ(demo.get_music_track(), "danger");

  demo.audio->open_pause_menu();
  demo.audio->open_settings();
  demo.run_for(0.2);
  EXPECT_EQ(demo.find_voice("wasp").explanation.reason, SilenceReason::scene_suspended);
  EXPECT_EQ(demo.find_voice("music").explanation.tier, Tier::source);
  demo.audio->close_page();
  demo.audio->close_page();

  value_or_throw(demo.audio->restore_state(saved));
  demo.world = saved_world;
  demo.run_for(0.5);
  EXPECT_NEAR((demo.find_voice("chimes").cursor - saved_cursor).count(), 0.5, 0.01);
  EXPECT_EQ(demo.find_voice("chimes").explanation.reason, SilenceReason::occluded);
  EXPECT_EQ(demo.find_voice("truck").position, demo.world.get_truck_position());
  EXPECT_EQ(demo.get_music_track(), "calm");

  demo.audio->get_engine().set_volume(Bus::master, {.muted = true});
  EXPECT_TRUE(value_or_throw(demo.audio->save_settings()));
  demo.start_audio();
  EXPECT_LT(demo.run_for(0.2), 1e-5F);
}

}  // namespace
}  // namespace fermata::test
