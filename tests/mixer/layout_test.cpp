#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <glm/trigonometric.hpp>

#include "tests/spatial/measurements.hpp"
#include "tests/support/engine_fixture.hpp"

namespace fermata::test {
namespace {

constexpr std::array layouts{Speakers::mono, Speakers::stereo, Speakers::quad, Speakers::five_one,
                             Speakers::seven_one};

/// Renders 40 ms for changes to settle, then returns each channel's RMS over the next 40 ms.
Samples measure_channel_levels(EngineFixture& game) {
  const auto channel_count = static_cast<std::size_t>(game.engine.status().channels);
  Samples output(channel_count * to_frame_count(0.04));
  game.update_engine();
  game.engine.render(output);
  game.engine.render(output);
  Samples levels(channel_count);
  for (std::size_t index = 0; index < output.size(); ++index) {
    levels[index % channel_count] +=
        output[index] * output[index] / static_cast<float>(to_frame_count(0.04));
  }
  std::ranges::transform(levels, levels.begin(), [](float power) { return std::sqrt(power); });
  return levels;
}

float sum_levels(const Samples& levels) {
  return measure_rms(levels) * std::sqrt(static_cast<float>(levels.size()));
}

glm::vec3 make_position(float azimuth, float elevation) {
  return make_position_at_azimuth(azimuth, std::cos(glm::radians(elevation))) +
         glm::vec3{0, std::sin(glm::radians(elevation)), 0};
}

TEST(Layouts, EverySoundIsAudibleInEveryLayout) {
  for (const Speakers speakers : layouts) {
    for (const LoadMode load_mode : {LoadMode::clip, LoadMode::stream}) {
      EngineFixture game{Engine::open_offline, {.speakers = speakers}};
      SCOPED_TRACE(game.engine.status().channels);
      const auto expect_audible = [&](const Sound& sound, const PlayOptions& options) {
        game.world.stop_all();
        game.world.play(sound, options);
        EXPECT_GT(sum_levels(measure_channel_levels(game)), 0.1F) << sound.channels();
      };
      for (const std::size_t channel_count : {1U, 2U, 4U, 6U, 8U}) {
        // The fourth channel of 5.1 and 7.1 is the LFE, which a downmix leaves out.
        for (std::size_t channel = 0; channel < channel_count;
             channel += channel == 2 && channel_count > 4 ? 2 : 1) {
          std::vector<Samples> channels(channel_count, make_constant(0, 0.1));
          channels[channel] = make_100hz_sine(0.1);
          expect_audible(game.make_sound(load_mode, interleave_channels(channels),
                                         static_cast<int>(channel_count)),
                         {});
        }
      }
      const Sound mono = game.make_sound(load_mode, make_100hz_sine(0.1));
      for (const float azimuth : {0.0F, 90.0F, 180.0F, -135.0F}) {
        expect_audible(mono, {.position = make_position_at_azimuth(azimuth)});
        expect_audible(mono, {.pan = azimuth / 135});
      }
    }
  }
}

TEST(Layouts, MusicAndReverbReachAMonoOutput) {
  EngineFixture game{Engine::open_offline, {.speakers = Speakers::mono}};
  game.engine.set_volume(Bus::music, {1});
  const Bank bank = value_or_throw(game.engine.add_bank(
      {.music = {{"theme",
                  game.make_sound(
                      LoadMode::stream,
                      interleave_channels({make_constant(0, 0.1), make_100hz_sine(0.1)}), 2)}}}));
  game.world.music().play("theme", {.fade = Seconds{0}});
  EXPECT_GT(measure_channel_levels(game).at(0), 0.15F);
  game.world.add_zone({.reverb = Reverb::of(ReverbPreset::cave)});
  game.world.play(game.make_clip(make_noise_burst()), {.position = glm::vec3{1, 0, 0}});
  measure_channel_levels(game);
  EXPECT_GT(measure_channel_levels(game).at(0), 1e-3F);
}

TEST(Layouts, ACentreChannelReachesOnlyTheCentreSpeaker) {
  for (const Speakers speakers : {Speakers::five_one, Speakers::seven_one}) {
    EngineFixture game{Engine::open_offline, {.speakers = speakers}};
    std::vector<Samples> channels(6, make_constant(0, 0.1));
    channels[2] = make_100hz_sine(0.1);
    game.world.play(game.make_clip(interleave_channels(channels), 6));
    const Samples levels = measure_channel_levels(game);
    EXPECT_NEAR(levels.at(2), 0.5F * half_power_gain, 1e-4F);
    EXPECT_NEAR(sum_levels(levels), levels.at(2), 1e-6F);
  }
}

/// For each direction, calls `compare(submix, source)` with the channel levels of `samples` panned
/// by the mixer and by a dedicated OpenAL source.
template <typename Compare>
void compare_with_positioned_source(EngineOptions options, const Samples& samples,
                                    Compare compare) {
  options.max_positioned_sources = 0;
  EngineFixture submix{Engine::open_offline, options};
  options.max_positioned_sources = 1;
  EngineFixture source{Engine::open_offline, options};
  const VoiceId submix_voice = submix.world.play(submix.make_clip(samples), {.loop = true});
  const VoiceId source_voice = source.world.play(source.make_clip(samples), {.loop = true});
  for (const float elevation : {-80.0F, -35.0F, 0.0F, 25.0F, 55.0F, 90.0F}) {
    for (int azimuth = -180; azimuth < 180; azimuth += 20) {
      SCOPED_TRACE(testing::Message() << "azimuth " << azimuth << ", elevation " << elevation);
      submix.world.set_position(submix_voice,
                                1.01F * make_position(static_cast<float>(azimuth), elevation));
      source.world.set_position(source_voice,
                                1.01F * make_position(static_cast<float>(azimuth), elevation));
      compare(measure_channel_levels(submix), measure_channel_levels(source));
    }
  }
}

TEST(Layouts, SubmixLevelsMatchOpenALInEveryDirection) {
  // The submix keeps the pan laws of OpenAL Soft 1.19 on any version, so that existing mixes hold.
  // Later versions have other decoders for 5.1 and 7.1, and are no reference for those.
  const bool is_reference_version =
      OfflineFixture{}.engine.status().openal_version.contains("ALSOFT 1.19");
  for (const Speakers speakers : std::span{layouts}.subspan(1, is_reference_version ? 4 : 2)) {
    SCOPED_TRACE(static_cast<int>(speakers));
    compare_with_positioned_source(
        {.speakers = speakers}, make_100hz_sine(0.1),
        [](const Samples& submix, const Samples& source) {
          EXPECT_NEAR(to_decibels(sum_levels(submix) / sum_levels(source)), 0, 1);
          const auto loudest_channel =
              static_cast<std::size_t>(std::ranges::max_element(source) - source.begin());
          EXPECT_NEAR(to_decibels(submix[loudest_channel] / source[loudest_channel]), 0, 1);
        });
  }
}

TEST(Layouts, UnderHrtfTheSubmixIsWithin2DecibelsOfASourceInEveryDirection) {
  for (const Samples& samples :
       {make_noise(0.04), make_sine_sum(std::array{125.0, 200.0, 300.0, 475.0, 750.0, 1100.0,
                                                   1600.0, 2300.0, 3200.0, 4500.0},
                                        0.04)}) {
    compare_with_positioned_source(
        {.hrtf = Hrtf::on}, samples, [](const Samples& submix, const Samples& source) {
          EXPECT_NEAR(to_decibels(sum_levels(submix) / sum_levels(source)), 0, 2);
        });
  }
}

TEST(Layouts, HrtfSubmixPreservesElevationCues) {
  const auto render_at_elevation = [](float elevation, int positioned_count) {
    OfflineFixture game{{.hrtf = Hrtf::on, .max_positioned_sources = positioned_count}};
    game.world.play(game.make_clip(make_noise(0.2)),
                    {.position = 2.0F * make_position(0, elevation)});
    return game.run_for(0.2).left;
  };
  // RMS spectral difference in dB from 4 to 12 kHz, the band that contains elevation cues.
  const auto measure_spectral_distance = [](const Samples& first, const Samples& second) {
    Samples differences;
    for (int hertz = 4'000; hertz <= 12'000; hertz += 250) {
      differences.push_back(to_decibels(measure_windowed_amplitude(first, hertz) /
                                        measure_windowed_amplitude(second, hertz)));
    }
    return measure_rms(differences);
  };
  for (const float elevation : {-45.0F, 60.0F, 90.0F}) {
    const Samples source = render_at_elevation(elevation, 1);
    EXPECT_LT(measure_spectral_distance(render_at_elevation(elevation, 0), source),
              measure_spectral_distance(render_at_elevation(0, 0), source) - 1)
        << elevation;
  }
}

}  // namespace
}  // namespace fermata::test
