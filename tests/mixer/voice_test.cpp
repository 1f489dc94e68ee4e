#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "tests/spatial/measurements.hpp"
#include "tests/support/load_mode_suite.hpp"

namespace fermata::test {
namespace {

constexpr glm::vec3 left_position{-1, 0, 0};

/// Plays 100 loops of `samples` on one emitter with the given `occlusion`.
void play_loops(OfflineFixture& game, const Samples& samples, float occlusion,
                PlayOptions options) {
  options.loop = true;
  options.emitter = game.world.add_emitter({1, 0, 0});
  game.world.set_occlusion(options.emitter, occlusion);
  const Sound sound = game.make_clip(samples);
  for (int index = 0; index < 100; ++index) {
    game.world.play(sound, options);
  }
  game.run_for(0.2);
}

TEST(MixerVoices, EachHasItsOwnFilterFromItsFirstSample) {
  const auto render_audio = [](bool has_loops, bool has_one_shot, int priority) {
    OfflineFixture game;
    play_loops(game, has_loops ? make_sine(8'000, 1, 0.01F) : make_constant(0, 1), 1,
               {.priority = priority});
    game.world.play(game.make_clip(make_sine(8'000, 0.05)),
                    {.gain = has_one_shot ? 1.0F : 0.0F, .position = left_position});
    return game.run_for(0.04);
  };
  for (const int priority : {0, 1}) {
    const StereoAudio combined = render_audio(true, true, priority);
    EXPECT_LT(measure_max_difference(combined.left, render_audio(false, true, priority).left),
              1e-4F);
    EXPECT_LT(measure_max_difference(combined.right, render_audio(true, false, priority).right),
              1e-4F);
    EXPECT_NEAR(measure_amplitude(slice_by_time(combined.left, 0.001, 0.004), 8'000), 0.5F, 0.01F);
  }
}

TEST(MixerVoices, EachHasItsOwnReverbSend) {
  const auto measure_tail = [](std::optional<float> loops_send, float voice_send) {
    OfflineFixture game;
    game.world.add_zone({.reverb = Reverb::of(ReverbPreset::cave)});
    play_loops(game, make_constant(0, 1), 0,
               {.gain = loops_send ? 1.0F : 0.0F,
                .priority = 1,
                .acoustics = {.reverb_send = loops_send.value_or(0)}});
    const VoiceId voice =
        game.world.play(game.make_clip(make_noise_burst()),
                        {.position = left_position, .acoustics = {.reverb_send = voice_send}});
    game.run_for(0.02);
    EXPECT_EQ(game.world.explain(voice).tier, loops_send ? Tier::bed : Tier::source);
    game.run_for(0.1);
    return measure_stereo_rms(game.run_for(0.5));
  };
  EXPECT_LT(measure_tail(1, 0), 1e-7F);
  EXPECT_GT(measure_tail(std::nullopt, 1), 1e-3F);
  EXPECT_NEAR(to_decibels(measure_tail(0, 1) / measure_tail(std::nullopt, 1)), 0, 0.01);
}

FOR_CLIPS_AND_STREAMS(MixerVoice);

/// A 1 kHz tone that passes 2 m ahead at 20 m/s, and is nearest after 0.5 s.
StereoAudio render_fly_by(LoadMode load_mode, bool has_velocity,
                          const EngineOptions& options = {}) {
  OfflineFixture game{options};
  const EmitterId emitter = game.world.add_emitter({-10, 0, -2});
  game.world.set_velocity(emitter, {has_velocity ? 20 : 0, 0, 0});
  game.world.play(game.make_sound(load_mode, make_sine(1'000, 2)), {.emitter = emitter});
  for (int frame = 0; frame < 60; ++frame) {
    game.world.move_emitter(emitter, {-10 + static_cast<float>(frame) / 3, 0, -2});
    game.run_for(1.0 / 60);
  }
  return game.rendered_audio;
}

/// Returns the maximum sideband relative to the carrier, every `spacing_hz` from 50 to 250 Hz above
/// it.
float measure_sideband_db(const StereoAudio& audio, int spacing_hz = 5) {
  float ratio = 0;
  for (const Samples& channel : {audio.left, audio.right}) {
    const std::span<const float> fly_by_samples = slice_by_time(channel, 0.1, 0.9);
    const float carrier = measure_windowed_amplitude(fly_by_samples, 1'000);
    for (int offset = std::max(50, spacing_hz); offset <= 250; offset += spacing_hz) {
      ratio = std::max(ratio, measure_windowed_amplitude(fly_by_samples, 1'000 + offset) / carrier);
    }
  }
  return to_decibels(ratio);
}

TEST_P(MixerVoice, AFlyByHasNoSidebandsAtTheUpdateRate) {
  EXPECT_LT(measure_sideband_db(render_fly_by(GetParam(), false)), -60);
  EXPECT_LT(
      measure_sideband_db(
          render_fly_by(GetParam(), false, {.hrtf = Hrtf::on, .max_positioned_sources = 0}), 60),
      -60);
  // OpenAL's HRTF has whole-sample delays. One direction for each update would give -29 dB.
  EXPECT_LT(measure_sideband_db(render_fly_by(GetParam(), false, {.hrtf = Hrtf::on})), -36);
}

TEST_P(MixerVoice, DopplerIsInterpolatedBetweenUpdates) {
  const StereoAudio audio = render_fly_by(GetParam(), true);
  // The frequency falls about 9 Hz per update, which must be spread over its four windows.
  constexpr double window = 1.0 / 240;
  double previous = measure_frequency(slice_by_time(audio.left, 0.48 - window, 0.48));
  for (int index = 0; index < 16; ++index) {
    const double frequency = measure_frequency(
        slice_by_time(audio.left, 0.48 + index * window, 0.48 + (index + 1) * window));
    EXPECT_NEAR(std::exchange(previous, frequency) - frequency, 2.3, 1.2) << index;
  }
}

TEST_P(MixerVoice, AnEndOnADcOffsetDoesNotClick) {
  for (const int sample_rate : {11'025, 44'100, 48'000}) {
    for (const std::optional<glm::vec3>& position :
         {std::optional{left_position}, std::optional<glm::vec3>{}}) {
      OfflineFixture game;
      const Sound sound =
          game.make_sound(GetParam(), make_constant(0.25F, 0.11, sample_rate), 1, sample_rate);
      game.world.play(sound, {.position = position, .pan = -1});
      game.run_for(0.2);
      EXPECT_NEAR(game.get_left_channel()[to_frame_count(0.109)], 0.25F, 0.002F) << sample_rate;
      EXPECT_LT(measure_max_step(slice_by_time(game.get_left_channel(), 0.05, 0.19)),
                click_threshold / 2)
          << sample_rate;
      EXPECT_LT(find_signal_end(game.get_left_channel()), to_frame_count(0.113)) << sample_rate;
    }
  }
}

TEST_P(MixerVoice, TheRenderSizeChangesNeitherTimingNorSamples) {
  const auto render_audio = [](std::size_t max_frame_count) {
    OfflineFixture game;
    std::mt19937 random{1};
    Samples pulse = make_constant(0, 0.1, 44'100);
    pulse[441] = 0.5F;
    game.world.play(game.make_sound(GetParam(), pulse, 1, 44'100),
                    {.loop = true, .pan = -1, .delay = 10ms});
    game.world.play(game.make_sound(GetParam(), make_noise(0.3)),
                    {.pitch = 1.1F, .position = glm::vec3{1, 0, 0}, .fade_in = 50ms});
    while (game.rendered_audio.left.size() < to_frame_count(0.4)) {
      game.update_engine();
      game.render_frames(1 + random() % max_frame_count);
    }
    game.rendered_audio.left.resize(to_frame_count(0.4));
    game.rendered_audio.right.resize(to_frame_count(0.4));
    return game.rendered_audio;
  };
  const StereoAudio expected = render_audio(50'000);
  EXPECT_EQ(find_signal_start(expected.left, 0.4F), to_frame_count(0.02) + limiter_delay_frames);
  for (const std::size_t max_frame_count : {1U, 7U, 300U, 3'000U}) {
    const StereoAudio audio = render_audio(max_frame_count);
    EXPECT_LT(measure_max_difference(expected.left, audio.left), 1e-4F) << max_frame_count;
    EXPECT_LT(measure_max_difference(expected.right, audio.right), 1e-4F) << max_frame_count;
  }
}

TEST_P(MixerVoice, AChangeOfMusicTakesEffectOnTheSampleOfItsUpdate) {
  OfflineFixture game;
  game.engine.set_volume(Bus::music, {1});
  const auto make_track = [&](float left, float right) {
    return game.make_sound(
        GetParam(), interleave_channels({make_constant(left, 1), make_constant(right, 1)}), 2);
  };
  const Bank bank = value_or_throw(
      game.engine.add_bank({.music = {{"a", make_track(0.5F, 0)}, {"b", make_track(0, 0.5F)}}}));
  game.world.music().play("a", {.fade = 0s});
  game.run_for(0.25);
  game.world.music().play("b", {.fade = 0s});
  game.run_for(0.25);
  EXPECT_EQ(find_signal_start(game.get_left_channel()), 0U);
  EXPECT_EQ(find_signal_start(game.get_right_channel()), to_frame_count(0.25));
}

TEST(MixerVoices, DelayIsSampleAccurateAtHighVoiceCountWithoutUpdates) {
  OfflineFixture game;
  play_loops(game, make_constant(0, 1), 0, {});
  game.world.play(game.make_clip(make_constant(0.5F, 0.05)),
                  {.position = left_position, .delay = 320ms});
  game.update_engine();
  EXPECT_EQ(find_signal_start(game.render_frames(to_frame_count(0.5)).left),
            to_frame_count(0.32) + limiter_delay_frames);
}

TEST_P(MixerVoice, PopOrSuspendEndsALongPushFade) {
  OfflineFixture game;
  game.world.play(game.make_sound(GetParam(), make_constant(0.5F, 5)), {.position = left_position});
  for (const bool should_pop : {true, false}) {
    game.run_for(0.1);
    game.scenes.push({.fade_out = 2s});
    game.run_for(0.2);
    if (should_pop) {
      game.scenes.pop();
    } else {
      game.engine.set_suspended(true);
    }
    game.run_for(0.08);
    EXPECT_NEAR(measure_peak(game.run_for(0.1).left), should_pop ? 0.5F : 0.0F, 1e-4F);
  }
}

TEST(MixerVoices, LongFadeRetainsOnlyItsOwnSounds) {
  OfflineFixture game;
  game.world.play(game.make_clip(make_100hz_sine(1)), {.loop = true});
  game.run_for(0.1);
  const std::size_t byte_count = game.engine.stats().clip_bytes;
  const Scene menu = game.scenes.push({.fade_out = 10s});
  game.run_for(0.1);
  menu.play(game.make_clip(make_100hz_sine(0.05)));
  game.run_for(0.2);
  EXPECT_EQ(game.engine.stats().clip_bytes, byte_count);
}

TEST(MixerVoices, StreamStartsWhenOneBlockExceedsItsRingBuffer) {
  OfflineFixture game{{.sample_rate = 8'000}};
  const Sound sound = game.make_sound(
      LoadMode::stream, interleave_channels(std::vector(8, make_constant(0.1F, 2, 32'000))), 8,
      32'000);
  game.world.play(sound, {.pitch = 2.5F});
  game.update_engine();
  EXPECT_GT(game.render_frames(4'096).left.back(), 0.1F);
  EXPECT_EQ(game.engine.stats().underruns, 0U);
}

TEST(MixerVoices, AShortWriteToAPushStreamIsPlayedAfterItsLead) {
  OfflineFixture game;
  PushStream stream = value_or_throw(game.engine.open_push_stream({.lead = 500ms}));
  game.world.play(stream.sound());
  game.run_for(1);
  stream.write(make_constant(0.5F, 0.2));
  const Samples left = game.run_for(2).left;
  EXPECT_NEAR(static_cast<double>(find_signal_start(left)) / test_sample_rate, 0.5, 0.06);
  EXPECT_GT(find_signal_end(left) - find_signal_start(left), to_frame_count(0.198));
  EXPECT_EQ(game.count_events(EventKind::underrun), 1U);
}

TEST(MixerVoices, DenormalsAreFlushedAndTheCallersModeIsKept) {
  OfflineFixture game;
  game.world.bus(Bus::effects).set_low_pass(0.1F);
  game.world.play(game.make_clip(make_constant(1e-30F, 0.2)),
                  {.gain = 1e-4F, .position = glm::vec3{-1, 0, 0}});
  game.world.play(game.make_clip(make_constant(1e-36F, 0.2)), {.gain = 1e-4F});
  const StereoAudio audio = game.run_for(0.3);
  EXPECT_GT(measure_peak(audio.left), 0.0F);
  EXPECT_TRUE(std::ranges::none_of(
      audio.right, [](float sample) { return std::fpclassify(sample) == FP_SUBNORMAL; }));
  const volatile float min_normal = std::numeric_limits<float>::min();
  EXPECT_GT(min_normal / 4, 0.0F);
}

}  // namespace
}  // namespace fermata::test
