#include <gtest/gtest.h>

#include <random>

#include "tests/support/engine_fixture.hpp"

namespace fermata::test {
namespace {

TEST(Limiter, DoesNotModifyASignalWithinFullScale) {
  OfflineFixture game;
  const Samples samples = make_noise(0.5, 1, 1.0F);
  const VoiceId voice = game.world.play(game.make_clip(interleave_channels({samples, samples}), 2));
  game.run_for(0.4);
  EXPECT_EQ(measure_max_difference(game.get_left_channel(), samples), 0.0F);
  EXPECT_EQ(game.engine.stats().limiter_reduction_db, 0.0F);
  EXPECT_EQ(to_string(game.world.explain(voice)), "source, 0.0 dB: heard");
}

TEST(Limiter, KeepsRandomBurstsWithinFullScale) {
  for (std::uint32_t seed = 1; seed <= 4; ++seed) {
    OfflineFixture game;
    std::mt19937 random{seed};
    const std::array sounds{game.make_clip({1.0F}), game.make_clip(make_noise(0.01, seed, 1.0F)),
                            game.make_clip(make_sine(40, 0.1, 1.0F))};
    for (int frame = 0; frame < 200; ++frame) {
      for (std::size_t play_count = random() % 8 == 0 ? random() % 30 : 0; play_count > 0;
           --play_count) {
        game.world.play(sounds.at(random() % 3), {.gain = static_cast<float>(random() % 8),
                                                  .pan = static_cast<float>(random() % 3) - 1});
      }
      game.update_engine();
      game.render_frames(1 + random() % 1'500);
    }
    EXPECT_LE(
        std::max(measure_peak(game.rendered_audio.left), measure_peak(game.rendered_audio.right)),
        1.0F)
        << seed;
    EXPECT_GT(measure_peak(game.rendered_audio.left), 0.95F) << seed;
  }
}

TEST(Limiter, AttenuatesWithoutClippingReportsReductionAndReleases) {
  OfflineFixture game;
  const VoiceId voice = game.world.play(
      game.make_clip(interleave_channels({make_100hz_sine(1), make_100hz_sine(1)}), 2),
      {.gain = 8, .loop = true});
  game.run_for(0.2);
  const StereoAudio limited_audio = game.run_for(0.2);
  EXPECT_NEAR(measure_amplitude(limited_audio.left, 100), 1.0F, 0.02F);
  EXPECT_LT(to_decibels(measure_amplitude(limited_audio.left, 300)), -50);
  EXPECT_NEAR(game.engine.stats().limiter_reduction_db, 12, 0.2);
  EXPECT_NEAR(game.world.explain(voice).limiter_reduction_db, 12, 0.2);
  EXPECT_TRUE(to_string(game.world.explain(voice)).contains("limiter -12.0 dB"));
  game.world.set_gain(voice, 1);
  game.run_for(2);
  EXPECT_EQ(game.engine.stats().limiter_reduction_db, 0.0F);
  EXPECT_EQ(measure_peak(game.run_for(0.1).left), 0.5F);
}

TEST(Limiter, DisablingItRemovesTheLookaheadDelay) {
  OfflineFixture game{{.limiter = false}};
  game.world.play(game.make_clip({0.5F, 0.5F}, 2), {.gain = 4});
  EXPECT_EQ(game.run_for(0.01).left.front(), 2.0F);
}

}  // namespace
}  // namespace fermata::test
