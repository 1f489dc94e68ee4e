#include <array>

#include "tests/live/recording_fixture.hpp"
#include "tests/support/load_mode_suite.hpp"
#include "tests/voices/submix_fixture.hpp"

namespace fermata::test {
namespace {

constexpr glm::vec3 left_position{-1, 0, 0};
constexpr glm::vec3 right_position{1, 0, 0};

/// Runs `scenario` on a new fixture and returns the recorded audio.
template <typename Scenario>
StereoAudio record_scenario(int max_sources, Scenario scenario) {
  RecordingFixture game{{.max_sources = max_sources}};
  scenario(game);
  return game.finish_recording();
}

/// Occupies eight sources, so that the next clip is assigned to an already running submix.
std::array<BlockingVoices, 4> occupy_sources(RecordingFixture& game) {
  const std::array<BlockingVoices, 4> blocking_voices{
      {{game, true}, {game, true}, {game, true}, {game, true}}};
  game.run_for(0.2);
  return blocking_voices;
}

TEST(LiveSubmix, TierChangesAndGameThreadStallCauseNoClickOrDip) {
  double max_cursor_jump = 0;
  const auto scenario = [&](RecordingFixture& game) {
    const BlockingVoices blocking_voices{game, false};
    const VoiceId voice =
        game.world.play(game.make_clip(make_100hz_sine(20)), {.position = left_position});
    game.run_for(0.3);
    const auto get_cursor_lag = [&] {
      return (game.engine.stats().time - game.world.cursor(voice)).count();
    };
    max_cursor_jump = 0;
    for (int change = 1; change <= 5; ++change) {
      const double previous_lag = get_cursor_lag();
      blocking_voices.set_loud(change % 2 == 1);
      game.run_for(0.4);
      max_cursor_jump = std::max(max_cursor_jump, std::abs(get_cursor_lag() - previous_lag));
    }
    std::this_thread::sleep_for(1s);
  };
  const auto trim_silence = [](const StereoAudio& audio) {
    const std::size_t start_frame = find_signal_start(audio.left, 0.4F);
    return std::span{audio.left}.subspan(start_frame,
                                         find_signal_end(audio.left, 0.49F) - start_frame);
  };
  const auto measure_dip_db = [&](const StereoAudio& audio) {
    return to_decibels(measure_min_window_peak(trim_silence(audio), 300) / 0.5F);
  };
  const StereoAudio recorded_audio = record_scenario(3, scenario);
  EXPECT_LT(max_cursor_jump, 0.03);
  EXPECT_GT(trim_silence(recorded_audio).size(), to_frame_count(3));
  EXPECT_GT(measure_dip_db(recorded_audio), -3);
  EXPECT_LT(recorded_audio.measure_max_step(), click_threshold);
}

TEST(LiveSubmix, RapidTierChangesNeverDuplicateAVoice) {
  const auto scenario = [](RecordingFixture& game) {
    const std::array<BlockingVoices, 4> blocking_voices = occupy_sources(game);
    game.world.play(game.make_clip(make_constant(0.5F, 20)), {.position = left_position});
    for (int change = 0; change < 12; ++change) {
      game.run_for(change % 2 == 0 ? 0.25 : 0.01 * change);
      blocking_voices[0].set_loud(change % 2 == 1);
      blocking_voices[1].set_loud(change % 2 == 1);
    }
  };
  const auto measure_overshoot_db = [](const StereoAudio& audio) {
    return to_decibels(measure_peak(audio.left) / 0.5F);
  };
  EXPECT_NEAR(measure_overshoot_db(record_scenario(8, scenario)), 0, 0.1);
}

TEST(LiveSubmix, VoiceStartsOnTheSameSampleAsASourceVoice) {
  const StereoAudio recorded_audio = record_scenario(8, [](RecordingFixture& game) {
    occupy_sources(game);
    const Sound dc_clip = game.make_clip(make_constant(0.5F, 0.1));
    game.world.play(dc_clip, {.priority = 1, .position = left_position});
    game.world.play(dc_clip, {.position = right_position});
    game.run_for(0.4);
  });
  EXPECT_LT(find_signal_start(recorded_audio.left, 0.1F), recorded_audio.left.size());
  EXPECT_EQ(find_signal_start(recorded_audio.right, 0.1F),
            find_signal_start(recorded_audio.left, 0.1F));
}

TEST(LiveSubmix, PauseSkipsNoFrames) {
  const StereoAudio recorded_audio = record_scenario(4, [](RecordingFixture& game) {
    const BlockingVoices blocking_voices{game, true};
    const BlockingVoices extra_blocking_voices{game, true};
    const Sound ramp_clip = game.make_clip(make_ramp(1));
    const Sound dc_clip = game.make_clip(make_constant(0.5F, 1));
    game.run_for(0.3);
    game.world.play(ramp_clip, {.position = left_position});
    game.world.play(dc_clip, {.position = right_position});
    game.run_for(0.4);
    game.scenes.push();
    game.run_until([&] { return game.engine.stats().sources_in_use == 0; });
    game.scenes.pop();
    game.run_for(1);
  });
  const CursorStatistics statistics = CursorStatistics::measure_timecode(recorded_audio, 1);
  EXPECT_NEAR(statistics.first_frame, 0, 0.5);
  EXPECT_NEAR(statistics.last_frame, test_sample_rate - 1, 1.5);
  EXPECT_LT(statistics.max_forward_step, 1.5);
}

TEST(LiveSubmix, SoundStartsOnceWhileTimeScaleDecreases) {
  for (const Seconds delay : {0ms, 150ms}) {
    const StereoAudio recorded_audio = record_scenario(8, [&](RecordingFixture& game) {
      occupy_sources(game);
      game.world.play(game.make_clip(make_ramp(0.3)), {.position = left_position, .delay = delay});
      for (int frame = 0; frame < 30; ++frame) {
        game.run_for(0.001);
        game.world.set_time_scale(1 - static_cast<float>(frame + 1) / 300);
      }
      game.run_for(0.4);
    });
    const std::size_t start_frame = find_signal_start(recorded_audio.left);
    const auto ramp_samples = std::span{recorded_audio.left}.subspan(
        start_frame, find_signal_start(recorded_audio.left, 0.49F) - start_frame);
    EXPECT_LT(ramp_samples.size(), to_frame_count(0.34)) << delay.count();
    EXPECT_TRUE(std::ranges::is_sorted(ramp_samples)) << delay.count();
  }
}

TEST(LiveSubmix, SoundFadedOutImmediatelyIsStillAudible) {
  const StereoAudio recorded_audio = record_scenario(8, [](RecordingFixture& game) {
    occupy_sources(game);
    const VoiceId voice =
        game.world.play(game.make_clip(make_100hz_sine(2)), {.position = left_position});
    game.run_for(0.001);
    game.world.stop(voice, 600ms);
    game.run_for(0.8);
  });
  EXPECT_GT(find_signal_end(recorded_audio.left),
            find_signal_start(recorded_audio.left) + to_frame_count(0.4));
}

TEST(LiveSubmix, DelayedSoundsKeepTheirSpacing) {
  const StereoAudio recorded_audio = record_scenario(8, [](RecordingFixture& game) {
    occupy_sources(game);
    const Sound dc_clip = game.make_clip(make_constant(0.5F, 0.1));
    game.world.play(dc_clip, {.position = left_position, .delay = 80ms});
    game.world.play(dc_clip, {.position = right_position, .delay = 98ms});
    game.run_for(0.4);
  });
  EXPECT_NEAR(
      static_cast<double>(find_signal_start(recorded_audio.right, 0.1F)),
      static_cast<double>(find_signal_start(recorded_audio.left, 0.1F) + to_frame_count(0.018)), 2);
}

}  // namespace
}  // namespace fermata::test
