#include <functional>
#include <random>

#include "tests/support/load_mode_suite.hpp"

namespace fermata::test {
namespace {

FOR_CLIPS_AND_STREAMS(Clicks);

/// The time from a zero crossing to a peak of the 100 Hz sine.
constexpr double quarter_period_seconds = 0.0025;

struct Interruption {
  const char* name;
  std::function<void(OfflineFixture&, VoiceId)> apply;
};

void run_to_peak(OfflineFixture& game) { game.run_for(0.1 + quarter_period_seconds); }

std::vector<Interruption> make_interruptions() {
  return {
      {"stop", [](OfflineFixture& game, VoiceId voice) { game.world.stop(voice); }},
      {"tiny fade", [](OfflineFixture& game, VoiceId voice) { game.world.stop(voice, 1us); }},
      {"pause and resume",
       [](OfflineFixture& game, VoiceId voice) {
         game.world.pause(voice);
         game.run_for(0.1);
         game.world.resume(voice);
       }},
      {"seek", [](OfflineFixture& game, VoiceId voice) { game.world.seek(voice, 507500us); }},
      {"mute and unmute",
       [](OfflineFixture& game, VoiceId voice) {
         game.world.set_gain(voice, 0);
         game.run_for(0.1);
         game.world.set_gain(voice, 1);
       }},
      {"jump and fade",
       [](OfflineFixture& game, VoiceId voice) {
         game.world.set_gain(voice, 0);
         game.world.set_gain(voice, 1, 1s);
       }},
      {"steal and release",
       [](OfflineFixture& game, VoiceId /*voice*/) {
         const Sound quiet_sound = game.make_clip(make_constant(0.001F, 0.1));
         game.world.play(quiet_sound, {.priority = 1});
         game.world.play(quiet_sound, {.priority = 1});
       }},
      {"push and pop",
       [](OfflineFixture& game, VoiceId /*voice*/) {
         game.scenes.push();
         game.run_for(0.1);
         game.scenes.pop();
       }},
      {"pan", [](OfflineFixture& game, VoiceId voice) { game.world.set_pan(voice, -1); }},
      {"set position",
       [](OfflineFixture& game, VoiceId voice) { game.world.set_position(voice, {-1, 0, 0}); }},
      {"teleport away and back",
       [](OfflineFixture& game, VoiceId /*voice*/) {
         game.world.set_listener({.position = {500, 0, 0}});
         game.run_for(0.1);
         game.world.set_listener({});
       }},
      {"replace the scene stack",
       [](OfflineFixture& game, VoiceId /*voice*/) { game.scenes = SceneStack{game.engine}; }},
  };
}

void expect_no_click(LoadMode load_mode, const Interruption& interruption, int source_count,
                     bool is_spatial, Hrtf hrtf = Hrtf::off) {
  SCOPED_TRACE(testing::Message() << interruption.name << ", sources " << source_count
                                  << ", spatial " << is_spatial);
  OfflineFixture game{{.max_sources = source_count, .hrtf = hrtf}};
  const VoiceId voice = game.world.play(
      game.make_sound(load_mode, interleave_channels({make_100hz_sine(1), make_100hz_sine(1)}), 2),
      {.loop = true, .position = is_spatial ? std::optional{glm::vec3{1, 0, 0}} : std::nullopt});
  run_to_peak(game);
  interruption.apply(game, voice);
  game.run_for(0.3);
  EXPECT_GT(measure_peak(game.get_right_channel()), hrtf == Hrtf::on ? 0.2F : 0.49F);
  EXPECT_LT(game.rendered_audio.measure_max_step(), click_threshold);
}

TEST_P(Clicks, InterruptionAtAPeakDoesNotClick) {
  for (const Interruption& interruption : make_interruptions()) {
    for (const int source_count : {1, 2}) {
      expect_no_click(GetParam(), interruption, source_count, false);
      expect_no_click(GetParam(), interruption, source_count, true);
      expect_no_click(GetParam(), interruption, source_count, true, Hrtf::on);
    }
  }
}

TEST_P(Clicks, StartAtAPeakOrWithFadeInDoesNotClick) {
  OfflineFixture game;
  game.world.play(game.make_sound(GetParam(), make_100hz_sine(0.2)),
                  {.start_at = Seconds{quarter_period_seconds}});
  game.run_for(0.3);
  game.world.play(game.make_sound(GetParam(), make_constant(0.5F, 1)),
                  {.delay = 7ms, .fade_in = 1us});
  game.run_for(0.3);
  EXPECT_LT(game.rendered_audio.measure_max_step(), click_threshold);
}

TEST_P(Clicks, RendersOfAnySizeDoNotClick) {
  std::mt19937 random{3};
  OfflineFixture game;
  const EmitterId emitter = game.world.add_emitter({1, 0, 0});
  const VoiceId voice = game.world.play(game.make_sound(GetParam(), make_100hz_sine(1)),
                                        {.loop = true, .emitter = emitter});
  for (int step = 0; step < 3000; ++step) {
    switch (random() % 8) {
      case 0:
        game.world.move_emitter(emitter, {random() % 2 == 0 ? -1 : 1, 0, 0});
        break;
      case 1:
        game.world.set_gain(voice, static_cast<float>(random() % 3) / 2);
        break;
      case 2:
        game.world.pause(voice);
        break;
      default:
        game.world.resume(voice);
    }
    game.update_engine();
    game.render_frames(1 + random() % (step % 2 == 0 ? 8 : 200));
  }
  EXPECT_GT(measure_peak(game.get_left_channel()), 0.3F);
  EXPECT_LT(game.rendered_audio.measure_max_step(), click_threshold);
}

}  // namespace
}  // namespace fermata::test
