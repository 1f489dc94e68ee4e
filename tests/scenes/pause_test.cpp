#include <array>

#include "tests/support/load_mode_suite.hpp"

namespace fermata::test {
namespace {

FOR_CLIPS_AND_STREAMS(Pause);

/// Starts a loop, a one-shot, a stream, a delayed voice and three fades, all still in progress on
/// return.
void start_varied_voices(OfflineFixture& fixture, LoadMode load_mode) {
  const Scene& world = fixture.world;
  world.set_listener({.position = {1, 0, 2}, .forward = {1, 0, -1}});
  world.play(fixture.make_sound(load_mode, make_noise(0.37, 1)),
             {.loop = true, .emitter = world.add_emitter({3, 0, 0})});
  world.play(fixture.make_sound(load_mode, make_noise(0.9, 2)), {.gain = 0.5F, .pan = 0.4F});
  world.play(fixture.make_sound(LoadMode::stream,
                                interleave_channels({make_noise(3, 3), make_noise(3, 4)}), 2),
             {.bus = Bus::music});
  world.play(fixture.make_sound(load_mode, make_noise(3, 5)), {.gain = 0.5F, .fade_in = 1003ms});
  world.play(fixture.make_sound(load_mode, make_noise(0.2, 6)), {.gain = 0.5F, .delay = 700ms});
  const VoiceId stopping_voice =
      world.play(fixture.make_sound(load_mode, make_noise(3, 7)), {.gain = 0.5F});
  const VoiceId rising_voice =
      world.play(fixture.make_sound(load_mode, make_noise(3, 8)), {.gain = 0.1F});
  fixture.run_for(0.2);
  world.stop(stopping_voice, 777ms);
  world.set_gain(rising_voice, 0.6F, 900ms);
  fixture.run_for(0.2173);
}

TEST_P(Pause, ResumedOutputMatchesUnpausedOutput) {
  // With 7 sources, the resumed voices must wait for the menu's voices to fade out.
  for (const int source_count : {32, 7}) {
    OfflineFixture unpaused{{.max_sources = source_count}};
    OfflineFixture fixture{{.max_sources = source_count}};
    start_varied_voices(unpaused, GetParam());
    start_varied_voices(fixture, GetParam());
    const Listener listener = fixture.world.listener();

    const Scene menu = fixture.scenes.push();
    EXPECT_EQ(measure_peak(slice_by_time(fixture.run_for(0.2).left, 0.08, 0.2)), 0.0F);
    EXPECT_EQ(fixture.engine.stats().sources_in_use, 0U);
    menu.set_listener({.position = {50, 0, 0}});
    for (int i = 0; i < 7; ++i) {
      menu.play(fixture.make_clip(make_sine(900, 1, 0.05F)), {.loop = true, .bus = Bus::ui});
    }
    fixture.run_for(1.2345);
    fixture.scenes.pop();

    EXPECT_EQ(fixture.scenes.top().listener(), listener);
    const StereoAudio expected = unpaused.run_for(2);
    const StereoAudio actual = fixture.run_for(2);
    EXPECT_LT(measure_max_difference(slice_by_time(actual.left, 0.08, 2),
                                     slice_by_time(expected.left, 0.08, 2)),
              1e-5F);
    EXPECT_LT(measure_max_difference(slice_by_time(actual.right, 0.08, 2),
                                     slice_by_time(expected.right, 0.08, 2)),
              1e-5F);
  }
}

TEST_P(Pause, ResampledSoundDriftsUnderOneFrameOverRepeatedPauses) {
  std::array<OfflineFixture, 2> fixtures;
  for (OfflineFixture& fixture : fixtures) {
    fixture.world.play(fixture.make_sound(GetParam(), make_sine(1000, 9, 0.5F, 44'100), 1, 44'100),
                       {.pitch = 1.13F});
  }
  for (int pause_index = 0; pause_index < 30; ++pause_index) {
    fixtures[0].run_for(0.1501);
    fixtures[1].run_for(0.1501);
    fixtures[1].scenes.push();
    fixtures[1].run_for(0.05);
    fixtures[1].scenes.pop();
  }
  // An offset of one frame would cause a difference of 0.05.
  EXPECT_LT(measure_max_difference(slice_by_time(fixtures[0].run_for(0.5).left, 0.08, 0.5),
                                   slice_by_time(fixtures[1].run_for(0.5).left, 0.08, 0.5)),
            0.005F);
}

TEST_P(Pause, NestedScenesResumeInOrderAndPausedVoiceStaysPaused) {
  OfflineFixture fixture;
  const VoiceId paused_voice =
      fixture.world.play(fixture.make_sound(GetParam(), make_sine(300, 1)), {.loop = true});
  const VoiceId playing_voice =
      fixture.world.play(fixture.make_sound(GetParam(), make_sine(500, 1)), {.loop = true});
  fixture.run_for(0.1);
  fixture.world.pause(paused_voice);
  const VoiceId menu_voice =
      fixture.scenes.push().play(fixture.make_clip(make_sine(900, 1)), {.loop = true});
  fixture.run_for(0.1);
  fixture.scenes.push();
  EXPECT_EQ(measure_peak(slice_by_time(fixture.run_for(0.2).left, 0.08, 0.2)), 0.0F);
  EXPECT_EQ(fixture.scenes.top().state(playing_voice), VoiceState::playing);
  EXPECT_TRUE(fixture.scenes.pop());
  const Samples menu_output = fixture.run_for(0.3).left;
  EXPECT_GT(measure_amplitude(menu_output, 900), 0.3F);
  EXPECT_LT(measure_amplitude(menu_output, 500), 1e-3F);
  EXPECT_TRUE(fixture.scenes.pop());
  const Samples world_output = fixture.run_for(0.3).left;
  EXPECT_GT(measure_amplitude(world_output, 500), 0.3F);
  EXPECT_LT(measure_amplitude(world_output, 300), 1e-3F);
  EXPECT_EQ(fixture.world.state(paused_voice), VoiceState::paused);
  EXPECT_EQ(fixture.find_finish_reason(menu_voice), FinishReason::scene_ended);
}

TEST_P(Pause, RapidPausesCauseNoClickOrCursorDrift) {
  for (const int source_count : {1, 32}) {
    OfflineFixture fixture{{.max_sources = source_count}};
    const VoiceId voice = fixture.world.play(fixture.make_sound(
        GetParam(), interleave_channels({make_100hz_sine(20), make_100hz_sine(20)}), 2));
    for (int i = 0; i < 1000; ++i) {
      fixture.run_for(1.0 / 60);
      fixture.scenes.push();
      fixture.run_for(1.0 / 60);
      fixture.scenes.pop();
    }
    fixture.run_for(0.1);
    EXPECT_LT(fixture.rendered_audio.measure_max_step(), click_threshold);
    EXPECT_NEAR(fixture.world.cursor(voice).count(), 1000.0 / 60 + 0.1, 1e-6);
    EXPECT_EQ(fixture.engine.stats().sources_in_use, 1U);
  }
}

TEST_P(Pause, MenuSoundStartsWithin10MsWhenAllSourcesWereInUse) {
  OfflineFixture fixture;
  const Sound background_sound = fixture.make_sound(
      GetParam(), interleave_channels({make_sine(300, 1, 0.01F), make_constant(0, 1)}), 2);
  for (int i = 0; i < 40; ++i) {
    fixture.world.play(background_sound, {.loop = true, .priority = 9});
  }
  fixture.run_for(0.1);
  ASSERT_EQ(fixture.engine.stats().sources_in_use, 32U);
  fixture.scenes.push().play(fixture.make_clip(make_constant(0.5F, 0.002)));
  fixture.update_engine();
  const Samples right = fixture.render_frames(4800).right;
  EXPECT_LT(find_signal_start(right), to_frame_count(0.01));
  EXPECT_EQ(find_signal_end(right) - find_signal_start(right),
            to_frame_count(0.002) + declick_frame_count);
}

TEST_P(Pause, ChangesToSuspendedSceneApplyOnResume) {
  OfflineFixture fixture;
  const Samples edited_samples = make_noise(2, 1);
  const Samples added_samples = make_noise(0.5, 2);
  const VoiceId voice = fixture.world.play(fixture.make_sound(
      GetParam(), interleave_channels({edited_samples, make_constant(0, 2)}), 2));
  const VoiceId stopped_voice = fixture.world.play(fixture.make_sound(
      GetParam(), interleave_channels({make_100hz_sine(2), make_constant(0, 2)}), 2));
  fixture.run_for(0.1);
  fixture.scenes.push();
  fixture.run_for(0.1);
  fixture.scenes.top().stop(stopped_voice);
  fixture.world.seek(voice, 1s);
  fixture.world.set_gain(voice, 0.5F);
  fixture.world.play(fixture.make_sound(
      GetParam(), interleave_channels({make_constant(0, 0.5), added_samples}), 2));
  EXPECT_EQ(measure_peak(fixture.run_for(0.8).left), 0.0F);
  fixture.scenes.pop();
  fixture.run_for(0.6);
  EXPECT_LT(measure_max_difference(slice_by_time(fixture.get_left_channel(), 1.01, 1.5),
                                   slice_by_time(edited_samples, 1.01, 2), 0.5F),
            1e-6F);
  EXPECT_LT(
      measure_max_difference(added_samples, slice_by_time(fixture.get_right_channel(), 1, 1.6)),
      1e-6F);
}

TEST(Scenes, LoopDoesNotResumeIfEmitterWasRemovedWhileSuspended) {
  OfflineFixture fixture;
  const EmitterId emitter = fixture.world.add_emitter({1, 0, 0});
  const VoiceId voice =
      fixture.world.play(fixture.make_clip(make_100hz_sine(1)), {.loop = true, .emitter = emitter});
  fixture.run_for(0.1);
  fixture.scenes.push();
  fixture.run_for(0.1);
  fixture.world.remove_emitter(emitter);
  fixture.scenes.pop();
  EXPECT_EQ(measure_peak(fixture.run_for(0.2).right), 0.0F);
  EXPECT_EQ(fixture.find_finish_reason(voice), FinishReason::emitter_removed);
}

TEST(Scenes, PushAndPopInOneUpdateAreInaudible) {
  OfflineFixture fixture;
  const Samples sound = make_noise(1);
  fixture.world.play(fixture.make_clip(sound));
  fixture.run_for(0.2);
  fixture.scenes.push().play(fixture.make_clip(make_100hz_sine(1)));
  fixture.scenes.pop();
  fixture.run_for(0.2);
  EXPECT_LT(measure_max_difference(fixture.get_left_channel(), sound, half_power_gain), 1e-6F);
}

TEST(Scenes, SnapshotCapturesStateAndIsConstantWhileSuspended) {
  OfflineFixture fixture;
  const Sound sound = fixture.make_clip(make_100hz_sine(2));
  const EmitterId emitter = fixture.world.add_emitter({1, 2, 3});
  const VoiceId voice = fixture.world.play(
      sound, {.gain = 0.5F, .pitch = 2, .loop = true, .emitter = emitter, .bus = Bus::ambience});
  fixture.world.stop(voice, 1s);
  fixture.run_for(0.25);
  fixture.scenes.push();
  const SceneSnapshot initial_snapshot = fixture.world.snapshot();
  fixture.run_for(1);
  EXPECT_EQ(fixture.world.snapshot(), initial_snapshot);
  const VoiceSnapshot expected{.id = voice,
                               .sound = sound,
                               .cursor = 500ms,
                               .gain = 0.5F,
                               .fade = FadeSnapshot{0.75F, 0, 750ms},
                               .pitch = 2,
                               .loop = LoopRegion{0, 96'000},
                               .position = glm::vec3{1, 2, 3},
                               .emitter = emitter,
                               .bus = Bus::ambience};
  EXPECT_EQ(initial_snapshot, (SceneSnapshot{{}, {expected}, {{emitter, {1, 2, 3}}}, true}));
}

TEST(Scenes, MaxDepthIs64AndLastSceneCannotBePopped) {
  OfflineFixture fixture;
  fixture.world.play(fixture.make_clip(make_100hz_sine(1)));
  for (int i = 0; i < 64; ++i) {
    ASSERT_TRUE(fixture.scenes.push());
  }
  EXPECT_FALSE(fixture.scenes.push());
  EXPECT_EQ(fixture.count_log_lines("push refused"), 1U);
  for (int i = 0; i < 64; ++i) {
    ASSERT_TRUE(fixture.scenes.pop());
  }
  EXPECT_FALSE(fixture.scenes.pop());
  EXPECT_EQ(fixture.count_log_lines("last scene"), 1U);
  EXPECT_GT(measure_peak(fixture.run_for(0.1).left), 0.3F);
}

TEST(Scenes, HandleOfPoppedSceneIsStale) {
  OfflineFixture fixture;
  const Sound sound = fixture.make_clip(make_100hz_sine(1));
  const Scene stale_scene = fixture.scenes.push();
  fixture.scenes.pop();
  const VoiceId voice = fixture.scenes.push().play(sound);
  stale_scene.stop(voice);
  stale_scene.set_listener({.position = {1, 1, 1}});
  EXPECT_FALSE(stale_scene.play(sound));
  EXPECT_EQ(stale_scene.last_refusal(), Refusal::stale_scene);
  EXPECT_EQ(stale_scene.state(voice), VoiceState::finished);
  EXPECT_EQ(fixture.scenes.top().state(voice), VoiceState::playing);
  EXPECT_EQ(fixture.scenes.top().listener(), Listener{});
}

TEST(Scenes, ReleasedSoundIsFreedAfterItsVoicesFinish) {
  OfflineFixture fixture;
  Sound sound = fixture.make_clip(make_100hz_sine(0.5));
  const VoiceId suspended_voice = fixture.world.play(sound);
  const VoiceId playing_voice = fixture.scenes.push().play(sound);
  sound = {};
  EXPECT_GT(measure_peak(slice_by_time(fixture.run_for(0.6).left, 0.4, 0.5)), 0.3F);
  EXPECT_EQ(fixture.engine.stats().clip_bytes, 24'000 * sizeof(float));
  fixture.scenes.pop();
  EXPECT_GT(measure_peak(slice_by_time(fixture.run_for(0.6).left, 0.4, 0.5)), 0.3F);
  EXPECT_EQ(fixture.find_finish_reason(playing_voice), FinishReason::ended);
  EXPECT_EQ(fixture.find_finish_reason(suspended_voice), FinishReason::ended);
  EXPECT_EQ(fixture.engine.stats().clip_bytes, 0U);
}

TEST(Scenes, HandlesAreSafeAfterEngineMoveAndDestruction) {
  OfflineFixture fixture;
  const Sound sound = fixture.make_clip(make_100hz_sine(1));
  const VoiceId voice = fixture.world.play(sound);
  {
    const Engine moved_engine = std::move(fixture.engine);
    EXPECT_EQ(fixture.world.state(voice), VoiceState::playing);
  }
  EXPECT_EQ(fixture.world.state(voice), VoiceState::finished);
  EXPECT_FALSE(fixture.scenes.push());
  EXPECT_FALSE(fixture.scenes.top().play(sound));
  EXPECT_EQ(sound.frames(), test_sample_rate);
}

}  // namespace
}  // namespace fermata::test
