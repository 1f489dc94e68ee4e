#include <gtest/gtest.h>

#include <array>
#include <functional>
#include <thread>

#include "tests/live/recording_fixture.hpp"
#include "tests/support/load_mode_suite.hpp"

namespace fermata::test {
namespace {

constexpr glm::vec3 left_position{-1, 0, 0};

/// The frames at which `samples` rises above 0.1 after silence.
std::vector<std::size_t> find_onsets(const Samples& samples) {
  std::vector<std::size_t> onsets;
  for (std::size_t frame = 1; frame < samples.size(); ++frame) {
    if (samples[frame] > 0.1F && samples[frame - 1] < 0.01F) {
      onsets.push_back(frame);
    }
  }
  return onsets;
}

void play_silent_loops(EngineFixture& game, int voice_count) {
  const Sound silence = game.make_clip(make_constant(0, 0.1));
  for (int index = 0; index < voice_count; ++index) {
    game.world.play(silence, {.loop = true, .position = glm::vec3{0, 0, -10}});
  }
}

TEST(LiveTiming, OneShotsAtTheSourceLimitStartInOrderWithinOneBlock) {
  RecordingFixture game;
  play_silent_loops(game, 32);
  const Sound one_shot = game.make_clip(make_constant(0.1F, 0.005));
  game.run_for(0.5);
  std::vector<Seconds> times;
  for (int index = 0; index < 4; ++index) {
    game.world.play(one_shot,
                    {.gain = 2.0F + static_cast<float>(index), .position = left_position});
    game.world.play(one_shot, {.gain = 2, .priority = -1, .position = -left_position});
    game.update_engine();
    times.push_back(game.engine.stats().time);
    std::this_thread::sleep_for(32ms);
  }
  const int block_frame_count = game.engine.status().block_frames;
  game.run_for(0.1);
  const StereoAudio audio = game.finish_recording();
  const std::vector<std::size_t> onsets = find_onsets(audio.left);
  ASSERT_EQ(onsets.size(), 4U);
  EXPECT_EQ(find_onsets(audio.right), onsets);
  for (std::size_t index = 0; index < onsets.size(); ++index) {
    EXPECT_NEAR(audio.left[onsets[index]], 0.2 + 0.1 * static_cast<double>(index), 1e-3);
    EXPECT_NEAR(static_cast<double>(onsets[index] - onsets[0]),
                (times[index] - times[0]).count() * test_sample_rate, block_frame_count);
  }
}

/// Schedules 20 sounds 75 ms apart, each in the first update within `lookahead` of its start.
void schedule_rhythm(EngineFixture& game, LoadMode load_mode, Seconds lookahead,
                     const std::function<void()>& run_frame) {
  const std::array sounds{game.make_sound(load_mode, make_noise(0.1, 1)),
                          game.make_sound(load_mode, make_noise(0.05, 2), 1, 44'100)};
  run_frame();
  const Seconds first_time = game.engine.stats().time + lookahead;
  for (std::size_t index = 0; game.engine.stats().time < first_time + 1.7s; run_frame()) {
    for (; index < 20 && first_time + index * 75ms <= game.engine.stats().time + lookahead;
         ++index) {
      game.world.play(sounds.at(index % 2),
                      {.pitch = index % 3 == 0 ? 1.0F : 1.2F,
                       .position = glm::vec3{static_cast<float>(index % 5) - 2, 0, -1},
                       .delay = first_time + index * 75ms - game.engine.stats().time});
    }
  }
}

FOR_CLIPS_AND_STREAMS(LiveSchedule);

TEST_P(LiveSchedule, ARecordingEqualsItsOfflineRender) {
  const Seconds lookahead = LiveFixture::test_latency + 100ms;
  RecordingFixture live;
  play_silent_loops(live, 40);
  live.run_for(0.3);
  schedule_rhythm(live, GetParam(), lookahead, [&] {
    std::this_thread::sleep_for(7ms);
    live.update_engine();
  });
  const StereoAudio recorded = live.finish_recording();
  OfflineFixture offline;
  schedule_rhythm(offline, GetParam(), lookahead, [&] { offline.run_for(1.0 / 60); });

  const std::size_t expected_start = find_signal_start(offline.rendered_audio.left);
  const std::size_t start = find_signal_start(recorded.left);
  const std::size_t frame_count = find_signal_end(offline.rendered_audio.left) - expected_start;
  ASSERT_GT(frame_count, to_frame_count(1.4));
  for (const auto channel : {&StereoAudio::left, &StereoAudio::right}) {
    EXPECT_LT(measure_max_difference(
                  std::span{offline.rendered_audio.*channel}.subspan(expected_start, frame_count),
                  std::span{recorded.*channel}.subspan(start)),
              1e-4F);
  }
}

TEST(LiveTiming, LatePlaysShiftTogetherAndKeepTheirAttacks) {
  // After 150 ms, delays count from the next update.
  for (const auto frame_duration : {40ms, 150ms}) {
    RecordingFixture game;
    const Sound one_shot = game.make_clip(make_constant(0.5F, 0.002));
    game.run_for(0.3);
    std::this_thread::sleep_for(frame_duration);
    for (const Seconds delay : {5ms, 10ms, 25ms, 60ms}) {
      game.world.play(one_shot, {.position = left_position, .delay = delay});
    }
    game.run_for(0.3);
    const StereoAudio audio = game.finish_recording();
    const std::vector<std::size_t> onsets = find_onsets(audio.left);
    ASSERT_FALSE(onsets.empty());
    const std::size_t first = onsets.front();
    EXPECT_EQ(onsets, (std::vector{first, first + to_frame_count(0.005),
                                   first + to_frame_count(0.02), first + to_frame_count(0.055)}));
    EXPECT_NEAR(audio.left[first], 0.5F, 1e-4F);
  }
}

TEST_P(LiveSchedule, CursorIncreasesOnEveryUpdate) {
  RecordingFixture game;
  const VoiceId voice = game.world.play(game.make_sound(GetParam(), make_100hz_sine(10)));
  game.run_for(0.3);
  const auto start_time = std::chrono::steady_clock::now();
  const Seconds start_cursor = game.world.cursor(voice);
  for (int frame = 0; frame < 150; ++frame) {
    const Seconds previous = game.world.cursor(voice);
    std::this_thread::sleep_for(7ms);
    game.update_engine();
    ASSERT_GT(game.world.cursor(voice), previous) << frame;
  }
  EXPECT_NEAR((game.world.cursor(voice) - start_cursor).count(),
              Seconds{std::chrono::steady_clock::now() - start_time}.count(), 0.05);
}

}  // namespace
}  // namespace fermata::test
