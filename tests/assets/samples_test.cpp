// Runs the samples as programs, on a device that records what they play.

#include <gmock/gmock.h>

#include <algorithm>

#include "tests/support/engine_fixture.hpp"
#include "tests/support/run_program.hpp"

namespace fermata::test {
namespace {

class SampleProgram : public testing::Test {
 protected:
  ProcessResult run_program(const std::vector<std::string>& arguments) const {
    return record_program(arguments, fixture.asset_directory.get_path());
  }

  OfflineFixture fixture;
};

/// Uses 0.1 s windows, because underruns on a loaded machine shift the phase.
float measure_max_amplitude(const Samples& samples, double frequency_hz) {
  const std::size_t window_size = to_frame_count(0.1);
  float amplitude = 0;
  for (std::size_t offset = 0; offset + window_size <= samples.size(); offset += window_size / 4) {
    amplitude =
        std::max(amplitude,
                 measure_amplitude(std::span{samples}.subspan(offset, window_size), frequency_hz));
  }
  return amplitude;
}

TEST_F(SampleProgram, ChordPlaysOnlyItsThreeFrequencies) {
  const ProcessResult chord_result = run_program({CHORD_SAMPLE});
  ASSERT_EQ(chord_result.exit_code, 0) << chord_result.standard_error;
  const Samples& rendered_audio = chord_result.audio.left;
  for (const double frequency_hz : {261.63, 329.63, 392.00}) {
    EXPECT_NEAR(measure_max_amplitude(rendered_audio, frequency_hz), 0.2F * half_power_gain, 0.03F)
        << frequency_hz;
  }
  EXPECT_LT(measure_max_amplitude(rendered_audio, 523.25), 0.03F);
}

#ifdef PHYSFS_SAMPLE
TEST_F(SampleProgram, PhysicsFsPlaysFromZipAndReportsMissingFile) {
  const std::filesystem::path file = fixture.write_wav_file(make_sine(440, 0.5));
  const ProcessResult zip_result =
      run_program({CMAKE_PROGRAM, "-E", "tar", "cf", "pack.zip", "--format=zip", file});
  ASSERT_EQ(zip_result.exit_code, 0) << zip_result.standard_error;
  std::filesystem::remove(fixture.asset_directory.get_path() / file);

  const ProcessResult playback_result = run_program({PHYSFS_SAMPLE, "pack.zip", file});
  ASSERT_EQ(playback_result.exit_code, 0) << playback_result.standard_error;
  const Samples& rendered_audio = playback_result.audio.left;
  EXPECT_NEAR(measure_max_amplitude(rendered_audio, 440), 0.5F * half_power_gain, 0.01F);
  EXPECT_GT(find_signal_end(rendered_audio) - find_signal_start(rendered_audio),
            to_frame_count(0.49));

  const ProcessResult missing_file_result = run_program({PHYSFS_SAMPLE, "pack.zip", "absent.wav"});
  EXPECT_NE(missing_file_result.exit_code, 0);
  EXPECT_THAT(missing_file_result.standard_error, testing::HasSubstr("absent.wav: not found"));
}
#endif

}  // namespace
}  // namespace fermata::test
