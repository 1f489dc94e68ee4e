#include <atomic>
#include <cmath>

#include "tests/live/recording_fixture.hpp"
#include "tests/support/heap_statistics.hpp"
#include "tests/support/load_mode_suite.hpp"
#include "tests/support/memory_file_system.hpp"
#include "tests/support/push_stream_writer.hpp"

namespace fermata::test {
namespace {

FOR_CLIPS_AND_STREAMS(Live);

TEST_P(Live, PauseSeekStealAndShutdownDoNotClick) {
  RecordingFixture game{{.max_sources = 1, .max_bed_voices = 0}};
  ASSERT_EQ(game.engine.status().output, Output::device);
  const Sound high_priority_sound = game.make_clip(make_constant(0.001F, 0.05));
  const VoiceId voice = game.world.play(
      game.make_sound(GetParam(), interleave_channels({make_100hz_sine(1), make_100hz_sine(1)}), 2),
      {.loop = true});
  for (int iteration = 0; iteration < 3; ++iteration) {
    game.run_for(0.1);
    game.world.pause(voice);
    game.run_for(0.05);
    game.world.resume(voice);
    game.run_for(0.1);
    game.world.seek(voice, 502500us);
    game.run_for(0.1);
    game.world.play(high_priority_sound, {.priority = 1});
    game.run_for(0.2);
    for (int toggle_index = 0; toggle_index < 5; ++toggle_index) {
      game.scenes.push();
      game.run_for(0.001);
      game.scenes.pop();
      game.run_for(0.001);
    }
  }
  game.run_for(0.1);
  // The engine closes while the sine is still playing.
  const StereoAudio recorded_audio = game.finish_recording();
  EXPECT_GT(measure_peak(recorded_audio.left), 0.49F);
  EXPECT_LT(recorded_audio.measure_max_step(), click_threshold);
  EXPECT_EQ(recorded_audio.left.back(), 0.0F);
}

TEST_P(Live, PausesSkipNoAudio) {
  RecordingFixture game;
  const VoiceId voice = game.world.play(game.make_sound(GetParam(), make_timecode(1.5), 2));
  for (int pause_index = 0; pause_index < 6; ++pause_index) {
    game.run_for(0.1);
    game.scenes.push();
    game.run_for(0.12);
    game.scenes.pop();
  }
  game.run_until([&] { return game.find_finish_reason(voice).has_value(); });
  game.run_for(0.05);
  const CursorStatistics statistics =
      CursorStatistics::measure_timecode(game.finish_recording(), 1.5);
  EXPECT_EQ(statistics.first_frame, 0);
  EXPECT_NEAR(statistics.last_frame, 1.5 * test_sample_rate - 1, 0.1);
  EXPECT_LT(statistics.max_forward_step, 1.1);
}

TEST_P(Live, FadeIsSmoothInRealTime) {
  RecordingFixture game;
  const VoiceId voice = game.world.play(
      game.make_sound(GetParam(), make_constant(0.5F / half_power_gain, 3)), {.fade_in = 1s});
  game.run_for(1.1);
  game.world.stop(voice, 1s);
  game.run_for(1.1);
  const StereoAudio recorded_audio = game.finish_recording();
  EXPECT_NEAR(measure_peak(recorded_audio.left), 0.5F, 1e-3F);
  EXPECT_LT(recorded_audio.measure_max_step(), click_threshold / 10);
  EXPECT_NEAR(static_cast<double>(find_signal_end(recorded_audio.left) -
                                  find_signal_start(recorded_audio.left)) /
                  test_sample_rate,
              2.1, 0.15);
}

TEST_P(Live, FadesAreInterpolatedPerSample) {
  RecordingFixture game;
  const VoiceId voice = game.world.play(
      game.make_sound(GetParam(), make_constant(0.5F / half_power_gain, 4)), {.fade_in = 400ms});
  game.run_for(0.6);
  game.world.set_gain(voice, 0.2F, 400ms);
  game.run_for(0.6);
  game.world.bus(Bus::effects).set_gain(5, 400ms);
  game.run_for(0.6);
  game.scenes.push({.fade_out = 600ms});
  game.run_for(0.8);
  const StereoAudio recorded_audio = game.finish_recording();
  EXPECT_NEAR(measure_peak(recorded_audio.left), 0.5F, 0.005F);
  std::size_t changing_sample_count = 0;
  for (std::size_t i = 1; i < recorded_audio.left.size(); ++i) {
    changing_sample_count +=
        std::abs(recorded_audio.left[i] - recorded_audio.left[i - 1]) > 0.1F / test_sample_rate
            ? 1U
            : 0U;
  }
  // With stepped gain changes (OpenAL Soft 1.25), only an eighth of the 1.8 s would change.
  EXPECT_NEAR(static_cast<double>(changing_sample_count) / test_sample_rate, 1.8, 0.2);
  EXPECT_LT(recorded_audio.measure_max_step(), click_threshold / 10);
}

TEST_P(Live, ShortFadesAndLoopChangesDoNotClickAtAnyBlockOffset) {
  RecordingFixture game;
  const Sound sound = game.make_sound(
      GetParam(), interleave_channels({make_100hz_sine(0.3), make_100hz_sine(0.3)}), 2);
  for (int iteration = 0; iteration < 25; ++iteration) {
    const VoiceId voice =
        game.world.play(sound, {.loop = true, .fade_in = 6ms, .loop_region = LoopRegion{120, 600}});
    game.run_for(0.02);
    game.world.set_gain(voice, 0.5F);
    game.run_for(0.001);
    game.world.set_looping(voice, false);
    game.run_for(0.001);
    game.world.stop(voice, 6ms);
    game.run_for(0.02);
  }
  const StereoAudio audio = game.finish_recording();
  EXPECT_GT(measure_peak(audio.left), 0.49F);
  EXPECT_LT(audio.measure_max_step(), click_threshold);
}

TEST(LiveFilter, LowPassChangeDoesNotClick) {
  RecordingFixture game;
  game.world.play(
      game.make_clip(interleave_channels({make_100hz_sine(1), make_sine(8000, 1, 0.1F)}), 2),
      {.loop = true});
  game.run_for(0.1);
  game.world.bus(Bus::effects).set_low_pass(0.05F);
  game.run_for(1.5);
  game.world.bus(Bus::effects).set_low_pass(1);
  game.run_for(1.5);
  const StereoAudio recorded_audio = game.finish_recording();
  const auto sound =
      std::span{recorded_audio.right}.subspan(find_signal_start(recorded_audio.right));
  EXPECT_LT(measure_amplitude(slice_by_time(sound, 1.4, 1.5), 8000), 0.01F);
  EXPECT_GT(measure_amplitude(slice_by_time(sound, 2.9, 3), 8000), 0.09F);
  EXPECT_LT(measure_max_step(recorded_audio.left), click_threshold);
}

TEST_P(Live, LayersStaySynchronizedAcrossPausesAtTheSourceLimit) {
  RecordingFixture game{{.max_sources = 2, .max_bed_voices = 0}};
  const Samples layer = make_noise(3);
  const Sound left =
      game.make_sound(GetParam(), interleave_channels({layer, make_constant(0, 3)}), 2);
  const Sound right =
      game.make_sound(GetParam(), interleave_channels({make_constant(0, 3), layer}), 2);
  const Sound silence = game.make_clip(make_constant(0, 1));
  game.world.play(left);
  game.world.play(right);
  for (int pause_index = 0; pause_index < 3; ++pause_index) {
    game.run_for(0.15);
    game.scenes.push().play(silence);
    game.run_for(0.15);
    game.scenes.pop();
  }
  game.run_for(0.2);
  const StereoAudio recorded_audio = game.finish_recording();
  const auto is_at_full_gain = [&](std::size_t i) {
    return std::abs(recorded_audio.left[i]) > 0.199F;
  };
  std::size_t matching_sample_count = 0;
  for (std::size_t i = 0; i < recorded_audio.left.size(); ++i) {
    // Levels may differ in a fade-out, because only one layer's fade is shortened for the menu.
    ASSERT_GE(recorded_audio.left[i] * recorded_audio.right[i], 0.0F) << i;
    matching_sample_count +=
        is_at_full_gain(i) && recorded_audio.right[i] == recorded_audio.left[i] ? 1U : 0U;
  }
  EXPECT_GT(matching_sample_count, 50U);
}

TEST(LiveTiming, DelaysInOneUpdateKeepTheirSpacing) {
  RecordingFixture game;
  game.world.play(game.make_clip({0.5F, 0}, 2));
  game.world.play(game.make_clip({0, 0.5F}, 2), {.delay = 30ms});
  game.run_for(0.5);
  const StereoAudio recorded_audio = game.finish_recording();
  ASSERT_LT(find_signal_start(recorded_audio.right), recorded_audio.right.size());
  EXPECT_EQ(find_signal_start(recorded_audio.right) - find_signal_start(recorded_audio.left),
            to_frame_count(0.03));
}

TEST(LiveTiming, MenuSoundStartsWithinFourBlocksAtTheSourceLimit) {
  RecordingFixture game;
  const auto block_frame_count = static_cast<double>(game.engine.status().block_frames);
  const Sound dc_loop =
      game.make_clip(interleave_channels({make_constant(0.01F, 1), make_constant(0, 1)}), 2);
  const Sound impulse = game.make_clip({0, 0.5F}, 2);
  for (int i = 0; i < 32; ++i) {
    game.world.play(dc_loop, {.loop = true});
  }
  game.run_for(0.2);
  game.scenes.push().play(impulse);
  game.run_for(0.3);
  const StereoAudio recorded_audio = game.finish_recording();
  // The push was issued at most one block before the loops began to fade.
  const double push_frame =
      static_cast<double>(find_signal_end(recorded_audio.left, 0.3199F)) - block_frame_count;
  EXPECT_LT(static_cast<double>(find_signal_start(recorded_audio.right)) - push_frame,
            4 * block_frame_count);
}

TEST(Stall, MusicAndFadesContinueForFiveSecondsWithoutUpdates) {
  RecordingFixture game;
  const Samples music = make_noise(0.9);
  game.world.play(game.make_clip(interleave_channels({make_constant(0, 1), make_100hz_sine(1)}), 2),
                  {.loop = true});
  game.run_for(0.1);
  const Scene menu = game.scenes.push();
  menu.play(
      game.make_sound(LoadMode::stream, interleave_channels({music, make_constant(0, 0.9)}), 2),
      {.loop = true});
  menu.stop(
      menu.play(game.make_clip(interleave_channels({make_constant(0, 1), make_100hz_sine(1)}), 2),
                {.loop = true}),
      500ms);
  game.update_engine();
  std::this_thread::sleep_for(5s);
  const StereoAudio recorded_audio = game.finish_recording();
  const std::size_t start = find_signal_start(recorded_audio.left, 1e-6F);
  ASSERT_GT(recorded_audio.left.size(), start + 5 * music.size());
  for (std::size_t iteration = 0; iteration < 5; ++iteration) {
    EXPECT_LT(measure_max_difference(
                  music, std::span{recorded_audio.left}.subspan(start + iteration * music.size())),
              1e-6F);
  }
  EXPECT_LT(find_signal_end(recorded_audio.right), start + to_frame_count(0.7));
}

/// Blocks one read in the middle of the file "slow" for 1.5 s, longer than any stream's buffer.
struct StalledReadFixture : RecordingFixture {
  explicit StalledReadFixture(
      const std::shared_ptr<MemoryFileSystem>& files = std::make_shared<MemoryFileSystem>())
      : RecordingFixture({.asset_root = ".", .file_system = files}), file_system(*files) {
    file_system.before_read = [stalled = std::make_shared<std::atomic<bool>>()](
                                  const std::string& path, std::uint64_t offset) {
      if (path == "slow" && offset > 450'000 && offset < 600'000 && !stalled->exchange(true)) {
        std::this_thread::sleep_for(1500ms);
      }
      return std::size_t{65'536};
    };
  }

  Sound make_stream(const std::string& name, const Samples& stereo) {
    file_system.files[name] =
        read_file_bytes(asset_directory.get_path() / write_wav_file(stereo, 2));
    return value_or_throw(engine.open_stream(name));
  }

  MemoryFileSystem& file_system;
};

TEST(Stall, BlockedReadCountsOneUnderrunAndSkipsOrRepeatsNoFrame) {
  StalledReadFixture game;
  const VoiceId voice = game.world.play(game.make_stream("slow", make_timecode(2)));
  game.run_until([&] { return game.find_finish_reason(voice).has_value(); });
  game.run_for(0.05);
  EXPECT_EQ(game.find_finish_reason(voice), FinishReason::ended);
  EXPECT_EQ(game.count_events(EventKind::underrun), 1U);
  EXPECT_EQ(game.engine.stats().underruns, 1U);
  const StereoAudio recorded_audio = game.finish_recording();
  const CursorStatistics statistics = CursorStatistics::measure_timecode(recorded_audio, 2);
  EXPECT_EQ(statistics.first_frame, 0);
  EXPECT_NEAR(statistics.last_frame, 2 * test_sample_rate - 1, 0.1);
  // The fade-in after the underrun has gain 0 on its first frame.
  EXPECT_LT(statistics.max_forward_step, 2.1);
  EXPECT_LT(statistics.max_backward_step, 0.1);
  EXPECT_LT(
      measure_max_step(std::span{recorded_audio.left}.first(find_signal_end(recorded_audio.left))),
      click_threshold);
}

TEST(Stall, BlockedReadDoesNotDelayOtherStreams) {
  StalledReadFixture game;
  const Samples other_samples = make_noise(2.5);
  const Sound stalled_stream =
      game.make_stream("slow", interleave_channels({make_100hz_sine(2), make_constant(0, 2)}));
  game.world.play(
      game.make_stream("quick", interleave_channels({make_constant(0, 2.5), other_samples})));
  game.world.play(stalled_stream);
  game.run_for(2.8);
  EXPECT_EQ(game.count_events(EventKind::underrun), 1U);
  const StereoAudio recorded_audio = game.finish_recording();
  EXPECT_LT(
      measure_max_difference(other_samples, std::span{recorded_audio.right}.subspan(
                                                find_signal_start(recorded_audio.right, 1e-6F))),
      1e-6F);
}

TEST(LiveMusic, StemsStaySynchronizedAcrossAnUnderrunAndTransitionOnTheBar) {
  StalledReadFixture game;
  game.engine.set_volume(Bus::music, {1});
  const Samples layer = make_noise(2);
  const Sound base = game.make_stream("base", interleave_channels({layer, make_constant(0, 2)}));
  const Sound stem = game.make_stream("slow", interleave_channels({make_constant(0, 2), layer}));
  const Sound ending = game.make_stream("end", {0.75F, 0.75F});
  const Bank bank = value_or_throw(game.engine.add_bank(
      {.music = {{.name = "a", .sound = base, .loop = true, .bpm = 120, .stems = {{stem, {0, 0}}}},
                 {"b", ending}}}));
  const Music music = game.world.music();
  music.play("a", {.fade = 0s});
  game.run_until([&] { return game.count_events(EventKind::beat) >= 5; });
  music.play("b", {.fade = 0s, .sync = Sync::bar});
  game.run_until([&] { return music.mode() == MusicMode::stopped; });
  game.run_for(0.1);
  EXPECT_EQ(game.count_events(EventKind::underrun), 1U);
  const StereoAudio recorded_audio = game.finish_recording();
  EXPECT_EQ(recorded_audio.left, recorded_audio.right);
  const std::size_t transition_frame = find_signal_start(recorded_audio.left, 0.5F);
  ASSERT_TRUE(transition_frame > layer.size() && transition_frame < recorded_audio.left.size());
  EXPECT_LT(measure_max_difference(
                layer, std::span{recorded_audio.left}.subspan(transition_frame - layer.size())),
            1e-4F);
}

TEST(LivePushStream, ProducerStallLosesNoFramesAndQueueStaysWithinLead) {
  RecordingFixture game;
  PushStreamWriter writer{game.engine, make_timecode(2), {.channels = 2, .lead = 100ms}};
  const std::size_t lead_frame_count = writer.stream.frames_wanted();
  const VoiceId voice = game.world.play(writer.stream.sound());
  bool has_stalled = false;
  game.run_until([&] {
    if (writer.written_frame_count > to_frame_count(1) && !std::exchange(has_stalled, true)) {
      std::this_thread::sleep_for(400ms);
    }
    writer.refill_stream();
    EXPECT_LE(writer.stream.frames_queued(), lead_frame_count);
    return game.find_finish_reason(voice).has_value();
  });
  game.run_for(0.05);
  EXPECT_EQ(game.count_events(EventKind::underrun), 1U);
  const StereoAudio recorded_audio = game.finish_recording();
  const CursorStatistics statistics = CursorStatistics::measure_timecode(recorded_audio, 2);
  EXPECT_NEAR(statistics.last_frame - statistics.first_frame, 2 * test_sample_rate - 1, 0.1);
  EXPECT_LT(statistics.max_forward_step, 2.1);
  EXPECT_LT(statistics.max_backward_step, 0.1);
  EXPECT_LT(
      measure_max_step(std::span{recorded_audio.left}.first(find_signal_end(recorded_audio.left))),
      click_threshold);
}

TEST(LiveAllocation, PlayAndUpdateAllocateNothingOnTheGameThread) {
  RecordingFixture game{{.max_sources = 4}};
  const std::array sounds{game.make_clip(make_100hz_sine(0.05)),
                          game.make_sound(LoadMode::stream, make_100hz_sine(0.05))};
  std::size_t allocation_count = 0;
  for (std::size_t frame = 0; frame < 120; ++frame) {
    const std::size_t initial_allocation_count = get_thread_allocation_count();
    game.world.play(sounds[frame % 2], {.position = glm::vec3{1, 0, 0}});
    game.engine.update();
    allocation_count += frame < 20 ? 0 : get_thread_allocation_count() - initial_allocation_count;
    std::this_thread::sleep_for(5ms);
  }
  EXPECT_EQ(allocation_count, 0U);
}

TEST(NoDevice, StatusReportsItAndVoicesFinishOnTime) {
  LiveFixture game;
  EXPECT_EQ(game.engine.status().output, Output::no_device);
  EXPECT_EQ(game.count_log_lines("playback continues without an output device"), 1U);

  const Sound stream = game.make_sound(LoadMode::stream, make_100hz_sine(0.4));
  game.update_engine();
  const auto start_time = std::chrono::steady_clock::now();
  const VoiceId voice = game.world.play(stream, {.at_cap = AtCap::drop});
  EXPECT_TRUE(game.world.play(stream, {.at_cap = AtCap::refuse}));
  game.run_for(0.2);
  game.scenes.push();
  game.run_for(0.3);
  game.scenes.pop();
  game.run_until([&] { return game.find_finish_reason(voice).has_value(); });
  EXPECT_EQ(game.find_finish_reason(voice), FinishReason::ended);
  EXPECT_NEAR(Seconds{std::chrono::steady_clock::now() - start_time}.count(), 0.78, 0.13);
}

[[noreturn]] void exit_during_stream_playback() {
  static Sound sound;
  static Scene scene;
  static std::optional<SceneStack> scenes;
  {
    RecordingFixture game;
    sound = game.make_sound(LoadMode::stream, make_100hz_sine(10));
    scene = scenes.emplace(game.engine).top();
    scene.play(sound);
    game.run_for(0.2);
  }
  std::exit(scene.play(sound) ? 1 : 0);  // NOLINT(concurrency-mt-unsafe): the exit is the test.
}

TEST(ExitDeathTest, StaticHandlesOutliveAnEngineDestroyedWhileStreaming) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_during_stream_playback(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace fermata::test
