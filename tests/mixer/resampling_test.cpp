#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "tests/spatial/measurements.hpp"
#include "tests/support/load_mode_suite.hpp"

namespace fermata::test {
namespace {

constexpr glm::vec3 left_position{-1, 0, 0};

/// Returns the level of `samples` without the tone at `hertz`, relative to a sine of amplitude 0.5.
/// Nothing is subtracted if `hertz` is at or above the Nyquist frequency.
float measure_distortion_db(std::span<const float> samples, double hertz) {
  const auto get_angle = [&](std::size_t frame) {
    return 2 * std::numbers::pi * hertz * static_cast<double>(frame) / test_sample_rate;
  };
  Samples residual(samples.begin(), samples.end());
  // Repeated, since the two components are not quite orthogonal over a fraction of a cycle.
  for (int pass = 0; pass < 3 && hertz < test_sample_rate / 2.0; ++pass) {
    double sine_sum = 0;
    double cosine_sum = 0;
    for (std::size_t frame = 0; frame < residual.size(); ++frame) {
      sine_sum += static_cast<double>(residual[frame]) * std::sin(get_angle(frame));
      cosine_sum += static_cast<double>(residual[frame]) * std::cos(get_angle(frame));
    }
    for (std::size_t frame = 0; frame < residual.size(); ++frame) {
      residual[frame] -= static_cast<float>(
          2 * (sine_sum * std::sin(get_angle(frame)) + cosine_sum * std::cos(get_angle(frame))) /
          static_cast<double>(residual.size()));
    }
  }
  return to_decibels(measure_rms(residual) / (0.5F * half_power_gain));
}

struct Tone {
  double hertz;
  int sample_rate;
  float pitch = 1.0F;

  double get_output_hertz() const { return hertz * static_cast<double>(pitch); }
};

/// Renders `tone` at amplitude 0.5 and returns the steady-state left channel.
Samples render_tone(LoadMode load_mode, const Tone& tone, bool is_spatial) {
  OfflineFixture game;
  const Samples samples =
      make_sine(tone.hertz, 0.2 * static_cast<double>(tone.pitch), 0.5F, tone.sample_rate);
  game.world.play(game.make_sound(load_mode, samples, 1, tone.sample_rate),
                  {.pitch = tone.pitch,
                   .position = is_spatial ? std::optional{left_position} : std::nullopt,
                   .pan = -1});
  game.run_for(0.05);
  return game.run_for(0.1).left;
}

FOR_CLIPS_AND_STREAMS(Resampling);

TEST_P(Resampling, NonSpatialDistortionIsBelowMinus70DecibelsUpTo80PercentOfNyquist) {
  for (const int sample_rate : {8'000, 22'050, 44'100, 48'000, 96'000}) {
    for (const float pitch : {0.5F, 1.0F, 1.07F, 1.3F, 4.0F}) {
      for (const double fraction : {0.1, 0.8}) {
        const Tone tone{fraction * std::min(sample_rate / 2.0,
                                            test_sample_rate / 2.0 / static_cast<double>(pitch)),
                        sample_rate, pitch};
        SCOPED_TRACE(testing::Message()
                     << tone.hertz << " Hz at " << sample_rate << ", pitch " << pitch);
        const Samples output = render_tone(GetParam(), tone, false);
        EXPECT_LT(measure_distortion_db(output, tone.get_output_hertz()), -70);
        EXPECT_NEAR(to_decibels(measure_rms(output) / (0.5F * half_power_gain)), 0, 1);
      }
    }
  }
}

TEST_P(Resampling, ASpatialSoundAtALowRateHasNoImages) {
  for (const Tone& tone : {Tone{4'000, 11'025}, Tone{8'300, 22'050}, Tone{8'800, 22'050},
                           Tone{8'800, 22'050, 2.5F}, Tone{9'000, 44'100, 2}}) {
    const Samples output = render_tone(GetParam(), tone, true);
    EXPECT_LT(measure_distortion_db(output, tone.get_output_hertz()), -50) << tone.sample_rate;
    EXPECT_GT(measure_peak(output), 0.1F);
  }
}

TEST(OversampledClips, MatchTheSincResamplerAtTheStartAndAtLoopBoundaries) {
  for (const int sample_rate : {8'000, 11'025, 22'050, 24'000}) {
    for (const LoopRegion loop : {LoopRegion{0, 700}, LoopRegion{100, 650}, LoopRegion{300, 310}}) {
      const auto render_loop = [&](LoadMode load_mode) {
        OfflineFixture game;
        Samples samples = make_sine(0.4 * sample_rate, 1, 0.5F, sample_rate);
        samples.resize(700);
        const VoiceId voice =
            game.world.play(game.make_sound(load_mode, samples, 1, sample_rate),
                            {.loop = true, .position = left_position, .loop_region = loop});
        game.run_for(0.3003);
        game.world.set_looping(voice, false);
        game.run_for(0.2);
        EXPECT_EQ(game.find_finish_reason(voice), FinishReason::ended);
        return game.rendered_audio.left;
      };
      EXPECT_LT(to_decibels(measure_max_difference(render_loop(LoadMode::clip),
                                                   render_loop(LoadMode::stream)) /
                            0.5F),
                -46)
          << sample_rate << " Hz, from " << loop.start;
    }
  }
}

TEST_P(Resampling, TonesAboveOutputNyquistDoNotAlias) {
  for (const Tone& tone : {Tone{40'000, 96'000}, Tone{10'000, 48'000, 4}, Tone{15'000, 44'100, 2},
                           Tone{3'000, 48'000, 10}}) {
    EXPECT_LT(measure_distortion_db(render_tone(GetParam(), tone, true), tone.get_output_hertz()),
              -50)
        << tone.hertz;
    EXPECT_LT(measure_distortion_db(render_tone(GetParam(), tone, false), tone.get_output_hertz()),
              -70)
        << tone.hertz;
  }
}

TEST_P(Resampling, MusicAt44KilohertzHasNoImages) {
  OfflineFixture game;
  game.engine.set_volume(Bus::music, {1});
  const Samples tone = make_sine(15'000, 1, 0.5F, 44'100);
  const Bank bank = value_or_throw(game.engine.add_bank(
      {.music = {
           {"theme", game.make_sound(GetParam(), interleave_channels({tone, tone}), 2, 44'100)}}}));
  game.world.music().play("theme", {.fade = 0s});
  game.run_for(0.2);
  const Samples output = game.run_for(0.2).left;
  EXPECT_NEAR(measure_windowed_amplitude(output, 15'000), 0.5F, 0.005F);
  EXPECT_LT(measure_distortion_db(output, 15'000), -70);
}

TEST_P(Resampling, ALoopAtAnotherRateStaysWithinOneFrameOfTheMusicFor180Seconds) {
  OfflineFixture game;
  game.engine.set_volume(Bus::music, {1});
  const auto make_pulse = [](int sample_rate) {
    Samples pulse = make_constant(0, 1, sample_rate);
    pulse[static_cast<std::size_t>(sample_rate / 2)] = 0.5F;
    return pulse;
  };
  const Sound theme =
      game.make_sound(LoadMode::stream,
                      interleave_channels({make_constant(0, 1), make_pulse(test_sample_rate)}), 2);
  const Bank bank = value_or_throw(game.engine.add_bank({.music = {{"theme", theme, true}}}));
  game.world.music().play("theme", {.fade = 0s});
  game.world.play(game.make_sound(GetParam(), make_pulse(22'050), 1, 22'050),
                  {.loop = true, .position = left_position});
  Samples discarded(2 * OfflineFixture::frames_per_update);
  for (int frame = 0; frame < 180 * 60; ++frame) {
    game.engine.update();
    game.engine.render(discarded);
  }
  const StereoAudio audio = game.run_for(1);
  for (const Samples& channel : {audio.left, audio.right}) {
    EXPECT_EQ(std::ranges::max_element(channel) - channel.begin(),
              test_sample_rate / 2 + limiter_delay_frames);
  }
}

}  // namespace
}  // namespace fermata::test
