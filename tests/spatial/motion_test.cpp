#include <cmath>

#include "tests/spatial/spatial_fixture.hpp"

namespace fermata::test {
namespace {

FOR_EACH_PLAYBACK_PATH(DopplerShift);
FOR_EACH_PLAYBACK_PATH(TimeScale);
FOR_EACH_PLAYBACK_PATH(SplitScreen);

constexpr float speed_of_sound = 343.3F;

/// Returns the seconds from the first to the last audible sample.
double measure_audible_seconds(const StereoAudio& audio) {
  return static_cast<double>(find_signal_end(audio.left) - find_signal_start(audio.left)) /
         test_sample_rate;
}

TEST_P(DopplerShift, FrequencyMatchesTheDopplerFormula) {
  SpatialFixture fixture{GetParam()};
  const EmitterId emitter = fixture.play_loop_at(unit_forward, make_sine(1000, 0.1));
  for (const auto& [source_speed, listener_speed] : std::initializer_list<std::pair<float, float>>{
           {30, 0}, {-30, 0}, {0, 30}, {0, -30}, {100, 50}, {-40, 40}, {0, 0}}) {
    // Positive speeds are toward each other. The perpendicular components must have no effect.
    fixture.world.set_velocity(emitter, {25, 0, source_speed});
    fixture.world.set_listener({.velocity = {0, 10, -listener_speed}});
    fixture.suspend_scene_for(0.05);
    const double expected =
        1000 * (speed_of_sound + listener_speed) / (speed_of_sound - source_speed);
    EXPECT_NEAR(measure_frequency(fixture.render_steady_state().left), expected, expected / 500)
        << source_speed;
  }
}

TEST_P(DopplerShift, FactorsScaleTheVelocity) {
  SpatialFixture fixture{GetParam(), {.doppler = {.factor = 4, .speed_of_sound = 100}}};
  fixture.world.set_velocity(
      fixture.play_loop_at(unit_forward, make_sine(1000, 0.1), {.acoustics = {.doppler = 0.5F}}),
      {0, 0, 10});
  EXPECT_NEAR(measure_frequency(fixture.render_steady_state().left), 1250, 2);
}

TEST_P(DopplerShift, TeleportKeepsPitchAndSupersonicShiftIsClamped) {
  SpatialFixture fixture{GetParam()};
  const EmitterId emitter = fixture.play_loop_at(unit_forward, make_100hz_sine(0.1),
                                                 {.min_distance = 600, .max_distance = 2000});
  fixture.run_for(0.1);
  fixture.world.set_listener({.position = {0, 0, 500}});
  EXPECT_NEAR(measure_frequency(fixture.run_for(0.1).left), low_frequency_hz, 0.1);
  for (const float speed : {speed_of_sound, 5000.0F, -5000.0F}) {
    fixture.world.set_velocity(emitter, {0, 0, speed});
    EXPECT_NEAR(measure_frequency(fixture.render_steady_state().left), speed > 0 ? 200 : 50, 0.5);
  }
  fixture.world.set_velocity(emitter, {});
  fixture.world.set_listener({.velocity = {0, 0, 5000}});
  EXPECT_NEAR(measure_frequency(fixture.render_steady_state().left), 50, 0.5);
  EXPECT_LT(fixture.rendered_audio.measure_max_step(), click_threshold);
  EXPECT_EQ(fixture.count_events(EventKind::underrun), 0U);
}

TEST_P(DopplerShift, DurationScalesWithDopplerRatio) {
  for (const float doppler_ratio : {0.5F, 0.8F, 2.0F}) {
    SpatialFixture fixture{GetParam()};
    const EmitterId emitter = fixture.world.add_emitter(unit_forward);
    fixture.world.set_velocity(emitter, {0, 0, speed_of_sound * (1 - 1 / doppler_ratio)});
    const VoiceId voice = fixture.play_samples(make_100hz_sine(1), {.emitter = emitter});
    fixture.run_for(1 / doppler_ratio - 0.05);
    EXPECT_EQ(fixture.world.state(voice), VoiceState::playing);
    EXPECT_NEAR(fixture.world.cursor(voice).count(), 1, 0.07 * doppler_ratio);
    fixture.run_for(0.1);
    EXPECT_EQ(fixture.find_finish_reason(voice), FinishReason::ended);
    EXPECT_NEAR(measure_audible_seconds(fixture.rendered_audio), 1 / doppler_ratio, 0.005);
  }
}

TEST_P(DopplerShift, ShiftedVoiceResumesFromPausedCursor) {
  SpatialFixture fixture{GetParam()};
  const EmitterId emitter = fixture.world.add_emitter(unit_forward);
  fixture.world.set_velocity(emitter, {0, 0, -speed_of_sound});
  const VoiceId voice = fixture.play_samples(make_100hz_sine(1), {.emitter = emitter});
  fixture.run_for(1.5);
  fixture.suspend_scene_for(0.5);
  EXPECT_NEAR(fixture.world.cursor(voice).count(), 0.75, 0.002);
  EXPECT_NEAR(static_cast<double>(find_signal_end(fixture.run_for(0.7).left)) / test_sample_rate,
              0.5, 0.02);
  EXPECT_LT(fixture.rendered_audio.measure_max_step(), click_threshold);
}

TEST(PushStreamPitch, DopplerAndTimeScaleCauseNoUnderrun) {
  SpatialFixture fixture{PlaybackPath::clip};
  PushStream push_stream = value_or_throw(fixture.engine.open_push_stream({}));
  const Samples tone = make_100hz_sine(5);
  std::span<const float> unwritten = tone;
  const EmitterId emitter = fixture.world.add_emitter(unit_forward);
  fixture.world.play(push_stream.sound(), {.emitter = emitter});
  const std::vector<StereoAudio> frames = fixture.render_sweep(60, [&](float progress) {
    unwritten = unwritten.subspan(push_stream.write(unwritten));
    fixture.world.set_velocity(emitter, {0, 0, progress * speed_of_sound});
    fixture.world.set_time_scale(1 + progress / 2);
  });
  EXPECT_NEAR(measure_frequency(frames.back().left), 300, 1);
  EXPECT_EQ(fixture.count_events(EventKind::underrun), 0U);
}

TEST_P(TimeScale, HalfScaleDoublesDurationAndHalvesPitch) {
  SpatialFixture fixture{GetParam()};
  fixture.world.set_time_scale(0.5F);
  const VoiceId voice = fixture.play_samples(make_sine(200, 1), {.position = unit_forward});
  EXPECT_NEAR(measure_frequency(fixture.run_for(1.95).left), 100, 0.1);
  EXPECT_EQ(fixture.world.state(voice), VoiceState::playing);
  fixture.run_for(0.1);
  EXPECT_EQ(fixture.find_finish_reason(voice), FinishReason::ended);
  EXPECT_NEAR(measure_audible_seconds(fixture.rendered_audio), 2, 0.005);
}

TEST_P(TimeScale, IsPerSceneAndChangesWithoutClicks) {
  SpatialFixture fixture{GetParam()};
  fixture.play_loop_at({1, 0, 0}, make_100hz_sine(0.1));
  for (const float scale : {2.0F, 1e-9F, 1.0F, 0.25F, 0.5F}) {
    fixture.run_for(0.1025);
    fixture.world.set_time_scale(scale);
  }
  fixture.run_for(0.1);
  fixture.scenes.push().play(fixture.make_clip(make_100hz_sine(0.3)), {.gain = 0.5F});
  EXPECT_NEAR(measure_frequency(fixture.render_steady_state().right), 100, 0.1);
  fixture.scenes.pop();
  EXPECT_NEAR(measure_frequency(fixture.render_steady_state().right), 50, 0.1);
  EXPECT_LT(fixture.rendered_audio.measure_max_step(), click_threshold);
}

TEST_P(TimeScale, ChangeScalesRemainingDelay) {
  for (const double elapsed_seconds : {0.1, 0.45, 0.49}) {
    for (const float scale : {0.25F, 2.0F}) {
      SpatialFixture fixture{GetParam()};
      fixture.play_samples(make_constant(0.5F, 0.1), {.position = unit_forward, .delay = 500ms});
      fixture.run_for(elapsed_seconds);
      fixture.world.set_time_scale(scale);
      fixture.run_for(0.7 / scale);
      EXPECT_NEAR(
          static_cast<double>(find_signal_start(fixture.get_left_channel())) / test_sample_rate,
          elapsed_seconds + (0.5 - elapsed_seconds) / scale, 0.003)
          << elapsed_seconds << " at " << scale;
      EXPECT_NEAR(measure_audible_seconds(fixture.rendered_audio), 0.1 / scale, 0.003)
          << elapsed_seconds << " at " << scale;
    }
  }
}

TEST_P(TimeScale, AppliesToFadesAndVirtualVoices) {
  SpatialFixture fixture{GetParam()};
  const VoiceId fading_voice =
      fixture.play_samples(make_100hz_sine(0.1), {.loop = true, .position = unit_forward});
  const VoiceId distant_voice =
      fixture.play_samples(make_100hz_sine(0.5), {.position = 200.0F * unit_forward});
  fixture.run_for(0.1);
  fixture.world.stop(fading_voice, 400ms);
  fixture.run_for(0.2);
  fixture.world.set_time_scale(0.5F);
  fixture.run_for(0.35);
  EXPECT_EQ(fixture.world.state(distant_voice), VoiceState::playing);
  fixture.run_for(0.1);
  EXPECT_EQ(fixture.find_finish_reason(distant_voice), FinishReason::ended);
  EXPECT_NEAR(measure_audible_seconds(fixture.rendered_audio), 0.7, 0.01);
}

TEST(BusTimeScale, MusicAndUiAreExemptUnlessABankOverrides) {
  SpatialFixture fixture{PlaybackPath::stream};
  fixture.world.set_time_scale(0.5F);
  const auto measure_frequency_on_bus = [&](std::string_view bus) {
    fixture.world.stop_all();
    fixture.play_samples(make_sine(200, 1),
                         {.bus = fixture.engine.find_bus(bus).value_or(Bus::master)});
    return std::lround(measure_frequency(fixture.render_steady_state().left));
  };
  EXPECT_EQ(measure_frequency_on_bus("music"), 200);
  EXPECT_EQ(measure_frequency_on_bus("ui"), 200);
  EXPECT_EQ(measure_frequency_on_bus("dialogue"), 100);
  fixture.asset_directory.write_file(
      "b.toml",
      "bus.music.time_scaled = true\nbus.dialogue.time_scaled = false\n"
      "bus.radio.parent = 'dialogue'");
  const Bank bank = value_or_throw(fixture.engine.load_bank("b.toml"));
  EXPECT_EQ(measure_frequency_on_bus("music"), 100);
  EXPECT_EQ(measure_frequency_on_bus("radio"), 200);
}

TEST_P(SplitScreen, VoicePlaysOnceNearAnyListenerAndIsSilentOutOfRange) {
  SpatialFixture fixture{GetParam()};
  const EmitterId emitter = fixture.play_loop_at({-2, 0, 0}, make_100hz_sine(0.1));
  const StereoAudio single_listener_audio = fixture.render_steady_state();
  const std::array<Listener, 4> listeners{
      {{}, {.position = {200, 0, 0}}, {.position = {400, 0, 0}}, {.position = {600, 0, 0}}}};
  fixture.world.set_listeners(listeners);
  fixture.suspend_scene_for(0.1);
  for (const Listener& listener : listeners) {
    fixture.world.move_emitter(emitter, listener.position + glm::vec3{-2, 0, 0});
    EXPECT_NEAR(measure_gain_change_db(low_frequency_hz, fixture.render_steady_state(),
                                       single_listener_audio),
                0, 0.05F);
  }
  fixture.world.move_emitter(emitter, {100, 0, 50});
  EXPECT_LT(measure_stereo_rms(fixture.render_steady_state()), 1e-7F);
  fixture.world.move_emitter(emitter, {-2, 0, 0});
  fixture.world.set_listeners(std::array<Listener, 4>{});
  EXPECT_NEAR(measure_gain_change_db(low_frequency_hz, fixture.render_steady_state(),
                                     single_listener_audio),
              0, 0.05F);
  EXPECT_LT(fixture.rendered_audio.measure_max_step(), click_threshold);
}

TEST_P(SplitScreen, TransitionBetweenListenersIsContinuous) {
  SpatialFixture fixture{GetParam()};
  fixture.world.set_listeners(std::array{Listener{}, Listener{.position = {20, 0, 0}}});
  const EmitterId emitter =
      fixture.play_loop_at({5, 0, 0}, make_100hz_sine(0.1), {.min_distance = 5});
  StereoAudio previous_frame = fixture.render_steady_state();
  EXPECT_LT(measure_balance_db(previous_frame), -20);
  for (const StereoAudio& frame : fixture.render_sweep(100, [&](float progress) {
         fixture.world.move_emitter(emitter, {5 + 10 * progress, 0, 0});
       })) {
    EXPECT_NEAR(measure_rms(frame.left), measure_rms(previous_frame.left), 0.02F);
    EXPECT_NEAR(measure_rms(frame.right), measure_rms(previous_frame.right), 0.02F);
    previous_frame = frame;
  }
  EXPECT_GT(measure_balance_db(previous_frame), 20);
  EXPECT_LT(fixture.rendered_audio.measure_max_step(), click_threshold);
}

TEST_P(SplitScreen, TransitionIsContinuousWithinMinDistanceOfBothListeners) {
  SpatialFixture fixture{GetParam()};
  fixture.world.set_listeners(std::array{Listener{}, Listener{.position = {20, 0, 0}}});
  const EmitterId emitter =
      fixture.play_loop_at({2, 0, 0}, make_100hz_sine(0.1), {.min_distance = 30});
  const float reference_rms = measure_stereo_rms(fixture.render_steady_state());
  for (const StereoAudio& frame : fixture.render_sweep(50, [&](float progress) {
         fixture.world.move_emitter(emitter, {2 + 16 * progress, 0, 0});
       })) {
    EXPECT_NEAR(to_decibels(measure_stereo_rms(frame) / reference_rms), 0, 2);
  }
  EXPECT_LT(fixture.rendered_audio.measure_max_step(), click_threshold);
}

TEST(SplitScreenRanking, ASoundNearTheSecondListenerOutranksOneFarFromTheFirst) {
  SpatialFixture fixture{PlaybackPath::clip, {.max_sources = 1, .max_bed_voices = 0}};
  fixture.play_loop_at(10.0F * unit_forward, make_100hz_sine(0.1));
  fixture.play_loop_at({200, 0, -2}, make_sine(300, 0.1));
  EXPECT_NEAR(measure_frequency(fixture.render_steady_state().left), 100, 1);
  fixture.world.set_listeners(std::array{Listener{}, Listener{.position = {200, 0, 0}}});
  EXPECT_NEAR(measure_frequency(fixture.render_steady_state().left), 300, 1);
}

}  // namespace
}  // namespace fermata::test
