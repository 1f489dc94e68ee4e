#include <cmath>
#include <glm/trigonometric.hpp>

#include "tests/support/load_mode_suite.hpp"
#include "tests/voices/submix_fixture.hpp"

namespace fermata::test {
namespace {

constexpr glm::vec3 hard_left{-1, 0, 0};

/// A fixture in which the next 3D clip is assigned to `tier`.
struct TierFixture : OfflineFixture {
  explicit TierFixture(Tier tier, Hrtf hrtf = Hrtf::off)
      : OfflineFixture({.max_sources = 3, .hrtf = hrtf}),
        blocking_voices(*this, tier == Tier::bed) {}

  BlockingVoices blocking_voices;
};

struct StereoRms {
  float left;
  float right;

  float get_total_db() const { return to_decibels(std::hypot(left, right)); }
};

/// Ten sines from 120 to 4500 Hz, since most of the energy in game audio is below 4 kHz.
Samples make_multitone() {
  Samples sum = make_constant(0, 0.5);
  for (const double frequency_hz : {120, 190, 300, 470, 740, 1100, 1600, 2300, 3200, 4500}) {
    std::ranges::transform(sum, make_sine(frequency_hz, 0.5, 0.03F), sum.begin(), std::plus{});
  }
  return sum;
}

void expect_tiers_match_in_all_directions(Hrtf hrtf, const Samples& sound, float tolerance_db) {
  TierFixture source_fixture{Tier::source, hrtf};
  TierFixture submix_fixture{Tier::bed, hrtf};
  const EmitterId source_emitter = source_fixture.world.add_emitter({});
  const EmitterId submix_emitter = submix_fixture.world.add_emitter({});
  source_fixture.world.play(source_fixture.make_clip(sound),
                            {.loop = true, .emitter = source_emitter});
  submix_fixture.world.play(submix_fixture.make_clip(sound),
                            {.loop = true, .emitter = submix_emitter});
  const auto measure_stereo_rms = [](OfflineFixture& fixture, EmitterId emitter,
                                     const glm::vec3& position) {
    fixture.world.move_emitter(emitter, position);
    fixture.run_for(0.05);
    const StereoAudio output = fixture.run_for(0.1);
    return StereoRms{measure_rms(output.left), measure_rms(output.right)};
  };
  for (const float elevation : {0.0F, 20.0F, -40.0F, 60.0F, 90.0F}) {
    for (int azimuth = -180; azimuth < 180; azimuth += 15) {
      const float elevation_radians = glm::radians(elevation);
      const float azimuth_radians = glm::radians(static_cast<float>(azimuth));
      const glm::vec3 position =
          2.0F * glm::vec3{std::sin(azimuth_radians) * std::cos(elevation_radians),
                           std::sin(elevation_radians),
                           -std::cos(azimuth_radians) * std::cos(elevation_radians)};
      const StereoRms expected = measure_stereo_rms(source_fixture, source_emitter, position);
      const StereoRms actual = measure_stereo_rms(submix_fixture, submix_emitter, position);
      EXPECT_NEAR(actual.get_total_db(), expected.get_total_db(), tolerance_db)
          << azimuth << ", " << elevation;
      EXPECT_TRUE(std::abs(position.x) < 0.1F || (actual.right > actual.left) == (position.x > 0))
          << azimuth << ", " << elevation;
    }
  }
  EXPECT_NEAR(measure_stereo_rms(submix_fixture, submix_emitter, {0.1F, 0, 0}).get_total_db(),
              measure_stereo_rms(source_fixture, source_emitter, {0.1F, 0, 0}).get_total_db(),
              tolerance_db);
}

TEST(Submix, MatchesSourceLevelAndPanningOnSpeakers) {
  expect_tiers_match_in_all_directions(Hrtf::off, make_multitone(), 1.5F);
}

TEST(Submix, MatchesSourceLevelAndPanningWithHrtf) {
  expect_tiers_match_in_all_directions(Hrtf::on, make_multitone(), 2.0F);
}

TEST(Submix, PlaysIntroLoopAndOutroSampleAccurately) {
  TierFixture fixture{Tier::bed};
  const Samples sound = make_noise(0.1);
  const VoiceId voice = fixture.world.play(
      fixture.make_clip(sound),
      {.loop = true, .position = hard_left, .loop_region = LoopRegion{1000, 1037}});
  fixture.run_for(0.5);
  fixture.world.set_looping(voice, false);
  fixture.run_for(0.2);
  EXPECT_EQ(fixture.find_finish_reason(voice), FinishReason::ended);
  Samples expected{sound.begin(), sound.begin() + 1000};
  while (expected.size() < to_frame_count(0.5)) {
    expected.insert(expected.end(), sound.begin() + 1000, sound.begin() + 1037);
  }
  expected.insert(expected.end(), sound.begin() + 1037, sound.end());
  EXPECT_LT(measure_max_difference(expected, fixture.get_left_channel()), 1e-4F);
}

TEST(Submix, ResamplesAccuratelyAcrossLoopBoundaries) {
  for (const float pitch : {0.05F, 0.5F, 0.92F, 1.25F, 2.0F, 3.5F, 10.0F}) {
    TierFixture fixture{Tier::bed};
    // Stereo, to cover the downmix too.
    const Samples sine_samples = make_sine(441, 0.0226758, 0.5F, 44'100);
    ASSERT_EQ(sine_samples.size(), 1000U);
    fixture.world.play(
        fixture.make_clip(interleave_channels({sine_samples, sine_samples}), 2, 44'100),
        {.pitch = pitch, .loop = true, .position = hard_left});
    fixture.run_for(0.6);
    const Samples expected = make_sine(441 * static_cast<double>(pitch), 0.5);
    EXPECT_LT(measure_max_difference(std::span{expected}.subspan(100),
                                     fixture.get_left_channel().subspan(100)),
              1e-4F)
        << pitch;
  }
}

TEST(Submix, MatchesSourceFadesDopplerAndOcclusion) {
  std::vector<Samples> rendered_outputs;
  for (const Tier tier : {Tier::source, Tier::bed}) {
    TierFixture fixture{tier};
    const EmitterId emitter = fixture.world.add_emitter({-2, 0, 0});
    fixture.world.set_velocity(emitter, {34.33F, 0, 0});
    fixture.world.set_occlusion(emitter, 0.1F);
    const VoiceId voice = fixture.world.play(fixture.make_clip(make_sine(450, 1)),
                                             {.emitter = emitter, .delay = 50ms, .fade_in = 200ms});
    fixture.run_for(0.4);
    fixture.world.set_gain(voice, 0.5F, 100ms);
    fixture.world.bus(Bus::effects).set_gain(0.5F, 300ms);
    fixture.run_for(0.5);
    EXPECT_NEAR(fixture.world.cursor(voice).count(), 0.85 / 0.9, 0.002);
    fixture.run_for(0.1);
    EXPECT_EQ(fixture.find_finish_reason(voice), FinishReason::ended);
    EXPECT_NEAR(measure_frequency(slice_by_time(fixture.get_left_channel(), 0.3, 0.9)), 500, 1);
    rendered_outputs.emplace_back(fixture.get_left_channel().begin(),
                                  fixture.get_left_channel().end());
  }
  for (int window_index = 0; window_index < 9; ++window_index) {
    const auto measure_window_db = [&](const Samples& output) {
      return to_decibels(
          measure_rms(slice_by_time(output, window_index / 10.0, (window_index + 1) / 10.0)));
    };
    EXPECT_NEAR(measure_window_db(rendered_outputs[1]), measure_window_db(rendered_outputs[0]), 0.2)
        << window_index;
  }
}

TEST(Submix, TierChangeCausesNoClickLevelDipOrCursorJump) {
  for (const Hrtf hrtf : {Hrtf::off, Hrtf::on}) {
    for (const double frequency_hz : {100, 1000}) {
      TierFixture fixture{Tier::source, hrtf};
      const VoiceId voice =
          fixture.world.play(fixture.make_clip(make_sine(frequency_hz, 4, 0.5F, 44'100), 1, 44'100),
                             {.pitch = 1.1F, .position = glm::vec3{-0.7F, 0, -0.7F}});
      fixture.run_for(0.1);
      for (int change_number = 1; change_number <= 20; ++change_number) {
        fixture.blocking_voices.set_loud(change_number % 2 == 1);
        fixture.run_for(change_number < 10 ? 0.1 : 1.0 / 60);
        EXPECT_NEAR(fixture.world.cursor(voice).count(), 1.1 * fixture.engine.stats().time.count(),
                    0.001);
        EXPECT_LE(fixture.engine.stats().sources_in_use, 3U);
      }
      const std::span<const float> output =
          fixture.get_left_channel().subspan(to_frame_count(0.05));
      EXPECT_GT(to_decibels(measure_min_window_peak(output, to_frame_count(0.6 / frequency_hz)) /
                            measure_peak(output.first(2000))),
                -3)
          << frequency_hz;
      EXPECT_LT(measure_max_step(output), click_threshold * frequency_hz / 100);
    }
  }
}

TEST(Submix, ActivationAtSourceLimitCausesNoLevelDip) {
  OfflineFixture fixture{{.max_sources = 2}};
  fixture.world.play(fixture.make_clip(make_100hz_sine(2)), {.position = hard_left});
  fixture.run_for(0.2);
  EXPECT_EQ(fixture.engine.stats().sources_in_use, 1U);
  const Sound silence = fixture.make_clip(make_constant(0, 0.2));
  for (int i = 0; i < 5; ++i) {
    fixture.world.play(silence, {.gain = 4, .position = hard_left});
    fixture.run_for(0.03);
  }
  EXPECT_EQ(fixture.engine.stats().bed_voices, 4U + 1U);
  fixture.run_for(0.4);
  EXPECT_EQ(fixture.engine.stats().bed_voices, 0U);
  EXPECT_EQ(fixture.engine.stats().sources_in_use, 1U);
  EXPECT_GT(measure_min_window_peak(fixture.get_left_channel(), 300), 0.49F);
  EXPECT_LT(measure_max_step(fixture.get_left_channel()), click_threshold);
}

TEST(Submix, PlaybackChangesAtWaveformPeakDoNotClick) {
  TierFixture fixture{Tier::bed};
  const VoiceId voice =
      fixture.world.play(fixture.make_clip(make_100hz_sine(5)), {.position = hard_left});
  const auto render_to_next_peak = [&] { fixture.run_for(0.1025); };
  render_to_next_peak();
  fixture.world.pause(voice);
  render_to_next_peak();
  EXPECT_EQ(measure_peak(fixture.run_for(0.05).left), 0.0F);
  fixture.world.resume(voice);
  render_to_next_peak();
  fixture.world.seek(voice, 1.0075s);
  render_to_next_peak();
  fixture.world.set_position(voice, {1, 0, 0});
  render_to_next_peak();
  for (int frame = 0; frame < 40; ++frame) {
    fixture.scenes.push();
    fixture.run_for(1.0 / 60);
    fixture.scenes.pop();
    fixture.run_for(1.0 / 60);
  }
  render_to_next_peak();
  EXPECT_GT(measure_peak(fixture.run_for(0.05).right), 0.49F);
  fixture.world.stop(voice);
  render_to_next_peak();
  EXPECT_LT(fixture.rendered_audio.measure_max_step(), click_threshold);
  EXPECT_EQ(measure_peak(fixture.run_for(0.05).right), 0.0F);
}

TEST(Submix, ManyVoicesResumeSampleAccuratelyAfterSuspension) {
  const auto start_voices = [](OfflineFixture& fixture) {
    for (std::uint32_t i = 0; i < 40; ++i) {
      const auto angle = static_cast<float>(i);
      fixture.world.play(
          fixture.make_clip(make_noise(0.3, i + 1, 0.02F)),
          {.loop = true,
           .position = (2 + angle / 20) * glm::vec3{std::cos(angle), 0, std::sin(angle)}});
    }
    fixture.run_for(0.1);
    // Other voices are now the loudest, but within the hysteresis for reassigning sources.
    fixture.world.set_listener({.position = {0.3F, 0, 0}});
    fixture.run_for(0.1);
  };
  OfflineFixture reference_fixture{{.max_sources = 8}};
  OfflineFixture paused_fixture{{.max_sources = 8}};
  start_voices(reference_fixture);
  start_voices(paused_fixture);
  EXPECT_EQ(paused_fixture.engine.stats().bed_voices, 33U);
  paused_fixture.scenes.push();
  paused_fixture.run_for(0.08);
  EXPECT_EQ(measure_peak(paused_fixture.run_for(0.1).left), 0.0F);
  EXPECT_EQ(paused_fixture.engine.stats().sources_in_use, 0U);
  paused_fixture.scenes.pop();
  paused_fixture.run_for(0.08);
  reference_fixture.run_for(0.08);
  EXPECT_LT(
      measure_max_difference(paused_fixture.run_for(0.5).left, reference_fixture.run_for(0.5).left),
      1e-4F);
}

TEST(Submix, IsSharedByAudibleScenes) {
  OfflineFixture fixture{{.max_sources = 4}};
  const auto play_voices = [&](const Scene& scene, double frequency_hz) {
    const Sound tone = fixture.make_clip(make_sine(frequency_hz, 1, 0.05F));
    for (int i = 0; i < 6; ++i) {
      scene.play(tone, {.loop = true, .position = hard_left});
    }
  };
  play_voices(fixture.world, 500);
  fixture.run_for(0.1);
  play_voices(fixture.scenes.push({.keep = {{Bus::effects}}}), 900);
  fixture.run_for(0.2);
  EXPECT_EQ(fixture.engine.stats().bed_voices, 9U);
  EXPECT_EQ(fixture.engine.stats().sources_in_use, 4U);
  EXPECT_NEAR(measure_amplitude(fixture.run_for(0.1).left, 500), 0.3F, 0.005F);
  EXPECT_NEAR(measure_amplitude(fixture.run_for(0.1).left, 900), 0.3F, 0.005F);
}

TEST(Submix, StreamUsesSourceAndOccludedVoiceKeepsLowPass) {
  OfflineFixture fixture{{.max_sources = 3}};
  const BlockingVoices blocking_voices{fixture, true};
  const EmitterId occluded_emitter = fixture.world.add_emitter(hard_left);
  fixture.world.set_occlusion(occluded_emitter, 1);
  fixture.world.play(fixture.make_clip(make_sine(5000, 1)), {.emitter = occluded_emitter});
  fixture.world.play(fixture.make_sound(LoadMode::stream, make_sine(300, 1)),
                     {.gain = 0.1F, .position = hard_left});
  fixture.run_for(0.2);
  const StereoAudio output = fixture.run_for(0.1);
  EXPECT_NEAR(measure_amplitude(output.left, 5000), 0.5F * 0.3F * 0.1F, 0.003F);
  EXPECT_NEAR(measure_amplitude(output.left, 300), 0.05F, 0.001F);
  EXPECT_EQ(fixture.engine.stats().bed_voices, 2U);
}

TEST(Submix, AppliesZoneReverbAndBusLowPass) {
  std::vector<float> tail_levels_db;
  for (const Tier tier : {Tier::source, Tier::bed}) {
    TierFixture fixture{tier};
    fixture.world.add_zone({.half_size = {9, 9, 9}, .reverb = Reverb::of(ReverbPreset::hangar)});
    fixture.world.bus(Bus::effects).set_low_pass(0.2F);
    fixture.world.play(fixture.make_clip(make_noise(0.2)), {.position = hard_left});
    fixture.run_for(0.8);
    tail_levels_db.push_back(
        to_decibels(measure_rms(slice_by_time(fixture.get_left_channel(), 0.3, 0.7))));
  }
  EXPECT_GT(tail_levels_db[0], -70);
  EXPECT_NEAR(tail_levels_db[1], tail_levels_db[0], 1.5);
}

TEST(Submix, DoesNotTakeSourceFromHigherPriorityVoice) {
  OfflineFixture fixture{{.max_sources = 1}};
  fixture.world.play(fixture.make_clip(make_sine(900, 1)), {.loop = true, .position = hard_left});
  const VoiceId speech = fixture.world.play(
      fixture.make_sound(LoadMode::stream, make_sine(300, 0.3)), {.priority = 1});
  EXPECT_GT(measure_amplitude(fixture.run_for(0.2).right, 300), 0.3F);
  fixture.run_for(0.3);
  EXPECT_EQ(fixture.find_finish_reason(speech), FinishReason::ended);
  EXPECT_GT(measure_amplitude(fixture.run_for(0.1).left, 900), 0.49F);
}

}  // namespace
}  // namespace fermata::test
