#include <array>
#include <cmath>

#include "tests/support/load_mode_suite.hpp"

namespace fermata::test {
namespace {

FOR_CLIPS_AND_STREAMS(SpatialPlayback);

struct StereoGains {
  float left;
  float right;
};

/// Returns the steady-state gain of each channel for a sine of amplitude 0.5 at `frequency_hz`.
StereoGains measure_stereo_gains(OfflineFixture& game, double frequency_hz = 500) {
  game.run_for(0.08);
  const StereoAudio output = game.run_for(0.1);
  return {2 * measure_amplitude(output.left, frequency_hz),
          2 * measure_amplitude(output.right, frequency_hz)};
}

TEST_P(SpatialPlayback, StereoSoundIsPannedAndAttenuatedByPosition) {
  OfflineFixture game;
  const EmitterId emitter = game.world.add_emitter({-1, 0, 0});
  game.world.play(
      game.make_sound(GetParam(), interleave_channels({make_sine(500, 1), make_sine(500, 1)}), 2),
      {.loop = true, .emitter = emitter});
  const StereoGains near_gains = measure_stereo_gains(game);
  EXPECT_NEAR(near_gains.left, 1, 0.01F);
  EXPECT_LT(near_gains.right, 0.01F);
  game.world.move_emitter(emitter, {10, 0, 0});
  EXPECT_NEAR(measure_stereo_gains(game).right, 0.1F, 0.001F);
  game.world.move_emitter(emitter, {100, 0, 0});
  EXPECT_EQ(measure_stereo_gains(game).right, 0.0F);
}

TEST_P(SpatialPlayback, PanIsConstantPowerAndMonotonic) {
  OfflineFixture game;
  const VoiceId voice =
      game.world.play(game.make_sound(GetParam(), make_sine(500, 1)), {.loop = true});
  float previous_right_gain = -1;
  for (const float pan : {-1.0F, -0.5F, 0.0F, 0.3F, 1.0F}) {
    game.world.set_pan(voice, pan);
    const StereoGains gains = measure_stereo_gains(game);
    EXPECT_NEAR(std::hypot(gains.left, gains.right), 1, 0.01F) << pan;
    EXPECT_GT(gains.right, previous_right_gain) << pan;
    previous_right_gain = gains.right;
  }
  EXPECT_NEAR(previous_right_gain, 1, 0.01F);
}

TEST_P(SpatialPlayback, StereoPanMixesInTheOppositeChannel) {
  OfflineFixture game;
  game.world.play(
      game.make_sound(GetParam(),
                      interleave_channels({make_sine(500, 1, 0.4F), make_sine(900, 1, 0.4F)}), 2),
      {.loop = true, .pan = -1});
  EXPECT_NEAR(measure_stereo_gains(game, 500).left, 0.8F, 0.01F);
  EXPECT_NEAR(measure_stereo_gains(game, 900).left, 0.8F, 0.01F);
  EXPECT_LT(measure_peak(game.get_right_channel()), 1e-3F);
}

TEST_P(SpatialPlayback, SurroundChannelsDownmixToTheirOwnSide) {
  // `channel_index` contains the tone. `expected_side` is -1 for left, 0 for centre, 1 for right.
  struct ChannelCase {
    int channel_count, channel_index, expected_side;
  };
  for (const ChannelCase& test_case : {ChannelCase{3, 1, 1},
                                       {3, 2, 0},
                                       {4, 2, -1},
                                       {5, 3, -1},
                                       {5, 4, 1},
                                       {6, 5, 1},
                                       {7, 5, -1},
                                       {8, 7, 1}}) {
    OfflineFixture game;
    std::vector<Samples> channels(static_cast<std::size_t>(test_case.channel_count),
                                  make_constant(0, 0.5));
    channels[static_cast<std::size_t>(test_case.channel_index)] = make_sine(500, 0.5);
    const VoiceId voice = game.world.play(
        game.make_sound(GetParam(), interleave_channels(channels), test_case.channel_count));
    const StereoGains gains = measure_stereo_gains(game);
    EXPECT_NEAR((gains.right - gains.left) / (gains.right + gains.left), test_case.expected_side,
                0.35)
        << test_case.channel_count << " channels, speaker " << test_case.channel_index;
    game.world.set_position(voice, {1, 0, 0});
    EXPECT_GT(measure_stereo_gains(game).right, 0.3F);
  }
}

TEST(Emitters, ListenerOrientationAndPositionAffectGains) {
  OfflineFixture game;
  game.world.play(game.make_clip(make_sine(500, 1)),
                  {.loop = true, .position = glm::vec3{0, 0, -4}});
  const StereoGains front_gains = measure_stereo_gains(game);
  EXPECT_NEAR(front_gains.left, front_gains.right, 1e-4F);
  game.world.set_listener({.forward = {3, 0, 0}});
  EXPECT_NEAR(measure_stereo_gains(game).left, 0.25F, 0.003F);
  game.world.set_listener({.position = {0, 0, -2}, .forward = {1, 0, 0}, .up = {0.5F, -1, 0}});
  EXPECT_NEAR(measure_stereo_gains(game).right, 0.5F, 0.005F);
}

TEST(Emitters, BatchMoveSkipsStaleIds) {
  OfflineFixture game;
  const std::array ids{game.world.add_emitter({}), game.world.add_emitter({}),
                       game.world.add_emitter({})};
  game.world.play(game.make_clip(make_sine(500, 1)), {.loop = true, .emitter = ids[0]});
  game.world.play(game.make_clip(make_sine(900, 1)), {.loop = true, .emitter = ids[2]});
  game.world.remove_emitter(ids[1]);
  const EmitterId new_emitter = game.world.add_emitter({7, 7, 7});
  game.world.move_emitters(ids, std::array<glm::vec3, 3>{{{-2, 0, 0}, {}, {4, 0, 0}}});
  EXPECT_NEAR(measure_stereo_gains(game, 500).left, 0.5F, 0.005F);
  EXPECT_NEAR(measure_stereo_gains(game, 900).right, 0.25F, 0.003F);
  EXPECT_EQ(game.world.snapshot().emitters.back(), (EmitterSnapshot{new_emitter, {7, 7, 7}}));
}

TEST_P(SpatialPlayback, RemovingAnEmitterFinishesOneShotsAndFadesLoops) {
  OfflineFixture game;
  const EmitterId removed_emitter = game.world.add_emitter({-2, 0, 0});
  const VoiceId one_shot = game.world.play(game.make_sound(GetParam(), make_sine(500, 0.5)),
                                           {.emitter = removed_emitter});
  const VoiceId loop = game.world.play(game.make_sound(GetParam(), make_100hz_sine(1)),
                                       {.loop = true, .emitter = removed_emitter});
  game.world.remove_emitter(removed_emitter);
  game.world.add_emitter({2, 0, 0});
  game.world.move_emitter(removed_emitter, {2, 0, 0});
  game.run_for(0.6);
  EXPECT_NEAR(measure_amplitude(slice_by_time(game.get_left_channel(), 0.2, 0.5), 500), 0.25F,
              0.003F);
  EXPECT_GT(measure_amplitude(slice_by_time(game.get_left_channel(), 0, 0.1), 100), 0.05F);
  EXPECT_LT(measure_amplitude(slice_by_time(game.get_left_channel(), 0.2, 0.5), 100), 1e-4F);
  EXPECT_LT(measure_peak(game.get_right_channel()), 1e-3F);
  EXPECT_EQ(game.find_finish_reason(one_shot), FinishReason::ended);
  EXPECT_EQ(game.find_finish_reason(loop), FinishReason::emitter_removed);
  EXPECT_FALSE(game.world.play(game.make_clip(make_100hz_sine(1)), {.emitter = removed_emitter}));
  EXPECT_EQ(game.world.last_refusal(), Refusal::stale_emitter);
  EXPECT_EQ(game.engine.stats().emitters, 1U);
}

TEST(Emitters, AVoiceFollowsAnEmitterOfAnotherScene) {
  OfflineFixture game;
  const EmitterId emitter = game.world.add_emitter({-2, 0, 0});
  const Scene menu = game.scenes.push();
  const VoiceId voice =
      menu.play(game.make_clip(make_sine(500, 1)), {.loop = true, .emitter = emitter});
  EXPECT_NEAR(measure_stereo_gains(game).left, 0.5F, 0.005F);
  menu.move_emitter(emitter, {4, 0, 0});
  EXPECT_NEAR(measure_stereo_gains(game).right, 0.25F, 0.003F);
  menu.remove_emitter(emitter);
  game.run_for(0.2);
  EXPECT_EQ(game.find_finish_reason(voice), FinishReason::emitter_removed);
}

TEST(Emitters, SetPositionDetachesAVoiceFromItsEmitter) {
  OfflineFixture game;
  const EmitterId emitter = game.world.add_emitter({-2, 0, 0});
  const VoiceId voice =
      game.world.play(game.make_clip(make_sine(500, 1)), {.loop = true, .emitter = emitter});
  game.world.set_position(voice, {8, 0, 0});
  game.world.set_position(voice, {4, 0, 0});
  game.world.remove_emitter(emitter);
  game.run_for(0.3);
  EXPECT_NEAR(measure_stereo_gains(game).right, 0.25F, 0.003F);
}

}  // namespace
}  // namespace fermata::test
