// Every row of forms/expected.tsv, as a clip and as a stream, from a file and from memory.

#include <map>

#include "tests/decoders/format_cases.hpp"
#include "tests/decoders/support.hpp"

namespace fermata::decoder_test {
namespace {

/// The chirp that the table's first row describes.
struct Chirp {
  double frame_count = 0;
  /// Frames of decoded audio before the chirp starts.
  std::int64_t delay_frame_count = 0;
  /// Frames by which the encoder's resampler moved the chirp earlier.
  double advance_frame_count = 0;
  double amplitude = 0.5;
  bool is_square = false;

  double compute_sample(std::int64_t frame, int channel, double sample_rate) const {
    const double position = static_cast<double>(frame) + advance_frame_count;
    const double phase_cycles = (200 + 100 * channel) * position / sample_rate +
                                900 * position * position / (frame_count * sample_rate);
    const double sine = std::sin(2 * std::numbers::pi * phase_cycles);
    return amplitude * (is_square ? std::copysign(1.0, sine) : sine);
  }
};

Chirp make_expected_chirp(const FormatCase& test_case) {
  static const std::map<std::string, double> encoded_frame_counts{
      {"wav_truncated.wav", 11111},
      {"flac_truncated.flac", 33333},
      {"vorbis_truncated.ogg", 88211},
      {"mp3_truncated.mp3", 88211},
      {"mp3_vbr_noheader_quiet_start.mp3", 110250}};
  const auto found = encoded_frame_counts.find(test_case.file);
  Chirp chirp{found != encoded_frame_counts.end() ? found->second
                                                  : static_cast<double>(test_case.info.frames)};
  if (test_case.note.contains("no gapless header")) {
    chirp.delay_frame_count = test_case.has_name_substring("quiet_start") ? 1105 + 22050 : 1105;
  }
  if (test_case.has_name_substring("opus_from_22050")) {
    chirp.advance_frame_count = 2.4;
  }
  if (test_case.has_name_substring("overrange")) {
    chirp.is_square = !test_case.has_name_substring("wav");
    chirp.amplitude = chirp.is_square ? 1 : 1.5;
  }
  return chirp;
}

/// The RMS error relative to the chirp's RMS. An offset of one frame gives about 0.15.
double compute_chirp_error(const FormatCase& test_case, const DecodedClip& clip) {
  const Chirp chirp = make_expected_chirp(test_case);
  const std::int64_t begin_frame =
      test_case.has_name_substring("busy_start") ? test_case.info.frames / 3 : 0;
  const std::int64_t end_frame = std::min(static_cast<std::int64_t>(chirp.frame_count),
                                          clip.info.frames - chirp.delay_frame_count);
  double error_energy = 0;
  double signal_energy = 0;
  for (std::int64_t frame = begin_frame; frame < end_frame; ++frame) {
    for (int channel = 0; channel < clip.info.channels; ++channel) {
      const auto index = (frame + chirp.delay_frame_count) * clip.info.channels + channel;
      const double expected = chirp.compute_sample(frame, channel, clip.info.sample_rate);
      error_energy += std::pow(clip.samples[static_cast<std::size_t>(index)] - expected, 2);
      signal_energy += expected * expected;
    }
  }
  return std::sqrt(error_energy / signal_energy);
}

double get_error_tolerance(const FormatCase& test_case) {
  if (make_expected_chirp(test_case).is_square) {
    return 0.2;
  }
  const bool is_lossless =
      !test_case.has_name_substring("mp3_") && !test_case.has_name_substring("vorbis") &&
      !test_case.has_name_substring("opus") && !test_case.has_name_substring(".ogg") &&
      !test_case.has_name_substring("pcm");
  if (!is_lossless) {
    return 0.08;
  }
  return test_case.has_name_substring("u8") || test_case.has_name_substring("law") ||
                 test_case.has_name_substring("nan")
             ? 0.025
             : 1e-4;
}

void expect_audio(const FormatCase& test_case, const DecodedClip& clip) {
  EXPECT_EQ(clip.info.channels, test_case.info.channels);
  EXPECT_EQ(clip.info.sample_rate, test_case.info.sample_rate);
  EXPECT_LE(std::abs(clip.info.frames - test_case.info.frames), test_case.frame_tolerance);
  EXPECT_EQ(clip.info.loop, test_case.info.loop);
  ASSERT_EQ(std::ssize(clip.samples), clip.info.frames * clip.info.channels);
  EXPECT_EQ(clip.samples.capacity(), clip.samples.size());
  if (test_case.has_name_substring("truncated")) {
    EXPECT_THAT(clip.warnings, testing::ElementsAre(testing::HasSubstr("truncated")));
  } else {
    EXPECT_THAT(clip.warnings, testing::IsEmpty());
  }
  if (test_case.has_name_substring("surround")) {
    expect_tones(clip, {400, 600, 800, 60, 1000, 1200});
  } else {
    EXPECT_LT(compute_chirp_error(test_case, clip), get_error_tolerance(test_case));
  }
}

std::string get_expected_error_substring(const FormatCase& test_case) {
  static const std::map<std::string, std::string> error_substrings{
      {"aac", "AAC"},           {"webm", "WebM"},
      {"lfs", "Git LFS"},       {"tracker", "tracker module"},
      {"empty", "empty file"},  {"zero_frames", "no audio"},
      {"header_cut", "header"}, {"flac_in_ogg", "FLAC in an Ogg"},
      {"unpadded", "header"}};
  const auto found = std::ranges::find_if(error_substrings, [&](const auto& entry) {
    return test_case.has_name_substring(entry.first.c_str());
  });
  return found == error_substrings.end() ? "(this file should play)" : found->second;
}

void expect_decode_matches(const FormatCase& test_case,
                           const std::function<std::unique_ptr<ByteSource>()>& open_source) {
  const auto clip = decode_clip(open_source(), {});
  const auto stream = open_decoder(open_source(), {});
  ASSERT_EQ(clip.has_value(), stream.has_value());
  if (!clip) {
    EXPECT_THAT(clip.error().message, testing::HasSubstr(get_expected_error_substring(test_case)));
    expect_error(stream, clip.error().code, get_expected_error_substring(test_case));
    return;
  }
  ASSERT_NE(test_case.expected_outcome, "refused");
  expect_audio(test_case, *clip);
  expect_stream_equals_clip(*stream->decoder, *clip);
  EXPECT_EQ(stream->warnings, clip->warnings);
  expect_stream_equals_clip(*value_or_throw(detail::reopen_decoder(open_source(), clip->info)),
                            *clip);
}

class FormatDecoding : public testing::TestWithParam<FormatCase> {};

TEST_P(FormatDecoding, MatchesTableFromFileAndShortReadsWithoutStderrOutput) {
  const FormatCase& test_case = GetParam();
  testing::internal::CaptureStderr();
  expect_decode_matches(test_case, [&] {
    return value_or_throw(detail::open_file(get_test_data_path("forms/" + test_case.file)));
  });
  expect_decode_matches(test_case, [&] {
    return make_hooked_source(read_container_file(test_case.file),
                              [](std::size_t size) { return std::min<std::size_t>(size, 61); });
  });
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

INSTANTIATE_TEST_SUITE_P(Table, FormatDecoding, testing::ValuesIn(read_format_cases()),
                         [](const auto& test) { return make_test_name(test.param.file); });

}  // namespace
}  // namespace fermata::decoder_test
