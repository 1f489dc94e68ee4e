// Runs the cue and music samples as subprocesses, on a device that records their output.

#include <gmock/gmock.h>

#include <algorithm>
#include <fermata/fermata.hpp>

#include "tests/support/run_program.hpp"

namespace fermata::test {
namespace {

using testing::HasSubstr;

struct SampleRun {
  explicit SampleRun(const std::string& name) {
    const TemporaryDirectory directory;
    process_result = record_program({DIRECTOR_SAMPLES "/fermata_" + name}, directory.get_path());
    if (process_result.exit_code != 0) {
      throw std::runtime_error{process_result.standard_error};
    }
    recorded_audio = process_result.audio;
  }

  /// Returns the indices of the 0.1 s windows in which `frequency_hz` exceeds `min_amplitude`.
  std::vector<std::size_t> find_windows_with_tone(double frequency_hz, float min_amplitude) const {
    const std::size_t window_frame_count = to_frame_count(0.1);
    std::vector<std::size_t> window_indices;
    // The windows overlap, since a live recording can put every drum hit on a window boundary.
    for (std::size_t start_frame = 0;
         start_frame + window_frame_count <= recorded_audio.right.size();
         start_frame += window_frame_count / 4) {
      if (measure_amplitude(
              std::span{recorded_audio.right}.subspan(start_frame, window_frame_count),
              frequency_hz) > min_amplitude) {
        window_indices.push_back(start_frame / window_frame_count);
      }
    }
    window_indices.erase(std::ranges::unique(window_indices).begin(), window_indices.end());
    return window_indices;
  }

  ProcessResult process_result;
  StereoAudio recorded_audio;
};

TEST(ContentSample, FootstepsPanFromLeftToRight) {
  SKIP_WITHOUT_PULSEAUDIO();
  const SampleRun run{"footsteps"};
  EXPECT_THAT(
      run.process_result.standard_output,
      testing::StartsWith("walk: played\nrun: " + std::string{to_string(Refusal::cooldown)}));
  const auto compute_balance_at = [&](std::size_t frame) {
    return measure_rms(std::span{run.recorded_audio.right}.subspan(frame, to_frame_count(0.1))) /
           measure_rms(std::span{run.recorded_audio.left}.subspan(frame, to_frame_count(0.1)));
  };
  ASSERT_GT(measure_peak(run.recorded_audio.left), 0.05F);
  EXPECT_LT(compute_balance_at(find_signal_start(run.recorded_audio.left)), 0.5F);
  EXPECT_GT(compute_balance_at(find_signal_end(run.recorded_audio.right) - to_frame_count(0.1)),
            2.0F);
}

TEST(ContentSample, CombatMusicPlaysCalmCombatCalmWithStemAndStinger) {
  SKIP_WITHOUT_PULSEAUDIO();
  const SampleRun run{"combat_music"};
  EXPECT_THAT(run.process_result.standard_output,
              testing::MatchesRegex("bar 0: calm\n.*: combat\n.*: calm\n"));
  const std::vector<std::size_t> calm_windows = run.find_windows_with_tone(329.63, 0.02F);
  const std::vector<std::size_t> combat_windows = run.find_windows_with_tone(146.83, 0.03F);
  const std::vector<std::size_t> drum_windows = run.find_windows_with_tone(6272, 0.0005F);
  const std::vector<std::size_t> stinger_windows = run.find_windows_with_tone(1046.5, 0.005F);
  ASSERT_FALSE(calm_windows.empty() || combat_windows.empty() || drum_windows.empty() ||
               stinger_windows.empty());
  EXPECT_LT(calm_windows.front(), combat_windows.front());
  EXPECT_LT(combat_windows.front(), drum_windows.front());
  EXPECT_LT(drum_windows.front(), stinger_windows.back());
  EXPECT_LT(combat_windows.back(), calm_windows.back());
}

TEST(ContentSample, PlaylistPlaysEachTrackAndExits) {
  SKIP_WITHOUT_PULSEAUDIO();
  const SampleRun run{"playlist"};
  EXPECT_EQ(std::ranges::count(run.process_result.standard_output, '\n'), 3);
  // Each frequency occurs in only one track.
  for (const auto& [track_name, frequency_hz] :
       {std::pair{"morning", 329.63}, {"noon", 493.88}, {"evening", 220}}) {
    EXPECT_THAT(run.process_result.standard_output, HasSubstr(track_name));
    EXPECT_THAT(run.find_windows_with_tone(frequency_hz, 0.02F), testing::SizeIs(testing::Ge(5U)))
        << track_name;
  }
}

}  // namespace
}  // namespace fermata::test
