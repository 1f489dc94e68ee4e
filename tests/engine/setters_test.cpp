#include <gmock/gmock.h>

#include <cmath>
#include <limits>
#include <numbers>

#include "tests/support/load_mode_suite.hpp"

namespace fermata::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
/// cos(pi / 2) in float.
constexpr float below_zero = -4.371139e-8F;
constexpr float above_one = 1.0000001F;

TEST(RoundingErrors, TinyNegativeGainIsSilent) {
  OfflineFixture game;
  game.world.set_gain(game.world.play(game.make_clip(make_100hz_sine(1))),
                      std::cos(std::numbers::pi_v<float> / 2));
  EXPECT_EQ(measure_peak(game.run_for(0.1).left), 0.0F);
}

TEST(RoundingErrors, AreClampedByEveryCall) {
  OfflineFixture game{{.doppler = {.factor = below_zero}, .occlusion = {.gain = above_one}}};
  const Seconds slightly_negative{0.3 - 0.2 - 0.1};
  const Sound sound = game.make_clip(make_100hz_sine(1));
  const Bank bank = value_or_throw(
      game.engine.add_bank({.buses = {{.name = "ui", .low_pass = above_one}},
                            .music = {{.name = "theme", .sound = sound, .gain = below_zero}}}));
  const EmitterId emitter = game.world.add_emitter({});
  const VoiceId voice = game.world.play(sound, {.gain = below_zero,
                                                .delay = slightly_negative,
                                                .acoustics = {.rolloff = Rolloff::custom,
                                                              .curve = {{below_zero, above_one}},
                                                              .reverb_send = above_one}});
  game.world.set_gain(voice, below_zero, slightly_negative);
  game.world.set_occlusion(emitter, above_one);
  EXPECT_TRUE(game.world.add_zone({.reverb = {.density = above_one}, .blend = below_zero}));
  EXPECT_TRUE(game.world.music().play("theme", {.fade = slightly_negative}));
  EXPECT_TRUE(game.engine.open_push_stream({.lead = Seconds{0.01F}}));
  const BusControl bus = game.world.bus(Bus::effects);
  bus.set_gain(below_zero);
  bus.set_low_pass(below_zero);
  bus.set_reverb_send(above_one);
  game.scenes.push({.keep = {{Bus::music, below_zero, above_one}}, .fade_out = slightly_negative});
  game.run_for(0.05);
  EXPECT_THAT(game.log, testing::IsEmpty());
  EXPECT_EQ(bus.low_pass(), 0.0F);
  EXPECT_EQ(bank.definition().buses.at(0).low_pass, 1.0F);
  EXPECT_EQ(game.world.snapshot().voices.at(0).acoustics.reverb_send, 1.0F);
  EXPECT_EQ(game.world.snapshot().emitters.at(0).occlusion, 1.0F);
  EXPECT_TRUE(game.scenes.restore(game.scenes.save()));
  EXPECT_FALSE(game.scenes.top().play(sound, {.gain = -0.001F}));
}

TEST(Listener, VerticalForwardVectorKeepsTheRightAxisAndAppliesPosition) {
  for (const Handedness handedness : {Handedness::right, Handedness::left}) {
    OfflineFixture game{{.coordinates = {.handedness = handedness}}};
    const float right_z = handedness == Handedness::right ? 1.0F : -1.0F;
    game.world.play(game.make_clip(make_100hz_sine(2)), {.position = glm::vec3{500, 0, right_z}});
    // The listener faces +x and pitches down until rounding error takes it past the vertical.
    for (const float forward_x : {1.0F, 0.01F, 0.0F, below_zero, 0.0F}) {
      game.world.set_listener({.position = {500, 0, 0}, .forward = {forward_x, -1, 0}});
      value_or_throw(game.scenes.restore(game.scenes.save()));
      game.world = game.scenes.top();
      game.run_for(0.1);
      const StereoAudio audio = game.run_for(0.05);
      EXPECT_GT(measure_rms(audio.right), 0.3F);
      EXPECT_LT(measure_rms(audio.left), 0.03F);
    }
    EXPECT_THAT(game.log, testing::IsEmpty());
  }
}

TEST(Listener, InvalidFieldKeepsItsPreviousValueAndOtherFieldsApply) {
  const OfflineFixture game;
  game.world.set_listener({.position = {1, 2, 3}, .forward = {1, 0, 0}});
  game.world.set_listener(
      {.position = {4, 5, 6}, .forward = {0, 0, 0}, .velocity = {not_a_number, 0, 0}});
  EXPECT_EQ(game.world.listener(), (Listener{.position = {4, 5, 6}, .forward = {1, 0, 0}}));
  game.world.set_listeners(
      std::array{Listener{.position = {not_a_number, 0, 0}}, Listener{.position = {7, 8, 9}}});
  EXPECT_THAT(game.world.listeners(),
              ElementsAre(Listener{.position = {4, 5, 6}}, Listener{.position = {7, 8, 9}}));
  EXPECT_THAT(game.log,
              ElementsAre(HasSubstr("forward"), HasSubstr("velocity"), HasSubstr("position")));
}

TEST(RepeatedFade, KeepsItsEndTime) {
  using Request = std::function<void(const Scene&, VoiceId)>;
  for (const Request& request : std::vector<Request>{
           [](const Scene& scene, VoiceId voice) { scene.set_gain(voice, 0.1F, 1s); },
           [](const Scene& scene, VoiceId) { scene.bus(Bus::effects).set_gain(0.1F, 1s); },
           [](const Scene& scene, VoiceId) { scene.bus(Bus::master).set_low_pass(0.1F, 1s); }}) {
    const auto render_with_requests = [&](int request_count) {
      OfflineFixture game;
      const VoiceId voice = game.world.play(game.make_clip(make_sine(12'000, 2)));
      for (int frame = 0; frame < 66; ++frame) {
        if (frame < request_count) {
          request(game.world, voice);
        }
        game.run_for(1.0 / 60);
      }
      return game.rendered_audio.left;
    };
    const Samples repeated = render_with_requests(66);
    EXPECT_EQ(repeated, render_with_requests(1));
    EXPECT_LT(to_decibels(measure_rms(slice_by_time(repeated, 1.05, 1.1)) / 0.25F), -19.9F);
  }
}

TEST(RepeatedFade, CanStillBeShortened) {
  OfflineFixture game;
  const VoiceId voice = game.world.play(game.make_clip(make_100hz_sine(2)));
  game.world.set_gain(voice, 0, 10s);
  game.run_for(0.1);
  game.world.set_gain(voice, 0, 100ms);
  game.run_for(0.15);
  EXPECT_EQ(measure_peak(game.run_for(0.1).left), 0.0F);
}

TEST(RefusalLog, NamesTheCallSubjectParameterAndValue) {
  OfflineFixture game;
  const Sound sound = game.make_clip(make_100hz_sine(1));
  const Bank bank = value_or_throw(game.engine.add_bank({.cues = {{"engine", {sound}}}}));
  const VoiceId voice = game.world.play(sound);
  game.world.set_pitch(voice, -2);
  game.world.set_gain(game.world.play_cue("engine"), 1, -3s);
  game.world.play_cue("engine", {.position = glm::vec3{1, not_a_number, 3}});
  game.world.bus(Bus::music).set_low_pass(1.5F);
  EXPECT_THAT(
      game.log,
      ElementsAre("set_pitch refused for voice " + std::to_string(voice.value) +
                      ", sound1.wav: pitch must be finite and above 0, not -2",
                  AllOf(HasSubstr("set_gain refused for voice"), HasSubstr(R"(cue "engine": fade)"),
                        HasSubstr("not -3")),
                  R"(play_cue refused for cue "engine": position must be finite, not (1, nan, 3))",
                  R"(set_low_pass refused for bus "music": gain_hf must be from 0 to 1, not 1.5)"));
}

TEST(RefusalLog, NamesTheMixTrackPlaylistOrListener) {
  const OfflineFixture game;
  game.world.enter_mix("cave", -1s);
  game.world.leave_mix("cave", -1s);
  game.world.music().play("calm", {.fade = -1s});
  game.world.music().play_playlist("radio", {.fade = -1s});
  game.world.set_listeners(std::vector<Listener>{{}, {.position = {not_a_number, 0, 0}}});
  EXPECT_THAT(
      game.log,
      ElementsAre(HasSubstr(R"(enter_mix refused for mix "cave": fade)"),
                  HasSubstr(R"(leave_mix refused for mix "cave": fade)"),
                  HasSubstr(R"(Music::play refused for track "calm": transition.fade)"),
                  HasSubstr(R"(play_playlist refused for playlist "radio": transition.fade)"),
                  HasSubstr("set_listeners refused for listener 1: position")));
}

TEST(RefusalLog, RepeatsAreRateLimited) {
  OfflineFixture game;
  const Sound sound = game.make_clip(make_100hz_sine(0.01));
  const VoiceId voice = game.world.play(sound, {.loop = true});
  for (int frame = 0; frame < 360; ++frame) {
    game.world.set_pan(voice, not_a_number);
    game.world.set_gain(game.world.play(sound), -1.0F - static_cast<float>(frame));
    game.run_for(1.0 / 60);
  }
  EXPECT_EQ(game.count_log_lines("set_pan"), 2U);
  EXPECT_EQ(game.count_log_lines("set_gain"), 6U);
  EXPECT_EQ(game.count_log_lines("similar lines were suppressed"), 2U);
}

}  // namespace
}  // namespace fermata::test
