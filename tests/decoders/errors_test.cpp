// Channel order, chained and corrupt files, unsupported formats, limits and file I/O.

#include <fermata/wav_file.hpp>

#include "decoders/src/codecs/loop_tags.hpp"
#include "tests/decoders/support.hpp"

namespace fermata::decoder_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

void expect_decode_error(const std::string& bytes, ErrorCode code,
                         const std::string& expected_substring, const DecodeLimits& limits = {}) {
  expect_error(decode_clip(make_memory_source(bytes), limits), code, expected_substring);
  expect_error(open_decoder(make_memory_source(bytes), limits), code, expected_substring);
}

TEST(ChannelOrder, VorbisAndOpusDecodeInWavOrder) {
  for (const std::string extension : {".ogg", ".opus"}) {
    const auto decode_file = [&](const char* name) {
      return decode_as_clip_and_stream(read_edge_case_file(name + extension));
    };
    SCOPED_TRACE(extension);
    expect_tones(decode_file("channels3"), {200, 400, 600});
    expect_tones(decode_file("channels4"), {200, 400, 600, 800});
    expect_tones(decode_file("channels5"), {200, 400, 600, 800, 1000});
    expect_tones(decode_file("channels7"), {200, 400, 600, 60, 1000, 1200, 1400});
    expect_tones(decode_file("channels8"), {200, 400, 600, 60, 1000, 1200, 1400, 1600});
  }
}

TEST(ChainedFiles, OpusLinksDecodeSequentially) {
  std::vector<float> expected_samples =
      decode_as_clip_and_stream(read_container_file("opus_ffmpeg.ogg")).samples;
  const DecodedClip second = decode_as_clip_and_stream(read_container_file("opus_from_44100.opus"));
  expected_samples.insert(expected_samples.end(), second.samples.begin(), second.samples.end());
  const DecodedClip chain = decode_as_clip_and_stream(read_container_file("opus_ffmpeg.ogg") +
                                                      read_container_file("opus_from_44100.opus"));
  EXPECT_EQ(compute_max_difference(chain.samples, expected_samples), 0);
}

TEST(ChainedFiles, VorbisLinksMayContainNonAudioStreams) {
  for (const char* name : {"vorbis_skeleton.ogg", "vorbis_cover_theora.ogg"}) {
    EXPECT_EQ(decode_as_clip_and_stream(read_container_file(name) +
                                        read_container_file("vorbis_ffmpeg.ogg"))
                  .info.frames,
              2 * 88211);
  }
}

TEST(ChainedFiles, FileConcatenatedWithItselfDecodesTwice) {
  for (const char* name : {"vorbis.ogg", "opus_ffmpeg.ogg", "mp3_cbr_lame.mp3"}) {
    const std::int64_t single_frame_count =
        decode_as_clip_and_stream(read_container_file(name)).info.frames;
    const std::int64_t double_frame_count =
        decode_as_clip_and_stream(read_container_file(name) + read_container_file(name))
            .info.frames;
    EXPECT_GE(double_frame_count, 2 * single_frame_count) << name;
    EXPECT_LE(double_frame_count, 2 * single_frame_count + 4000) << name;
  }
}

TEST(ChainedFiles, OggFormatChangeIsRejected) {
  const std::string other_rate_file =
      encode_noise(SF_FORMAT_OGG | SF_FORMAT_VORBIS, 2, 22050, 9000);
  for (const std::string& chain :
       {read_container_file("vorbis.ogg") + other_rate_file,
        read_container_file("vorbis.ogg") + read_edge_case_file("channels3.ogg"),
        read_container_file("opus_ffmpeg.ogg") + read_container_file("opus_from_22050.opus")}) {
    expect_decode_error(chain, ErrorCode::unsupported_format, "changes between links");
  }
}

TEST(ChainedFiles, Mp3FormatChangeDecodesFirstFormatAndWarns) {
  const DecodedClip clip = decode_as_clip_and_stream(read_container_file("mp3_cbr_lame.mp3") +
                                                     read_container_file("mp3_22050_mono.mp3"));
  EXPECT_EQ(clip.info.frames, 88211);
  EXPECT_THAT(clip.warnings, ElementsAre(HasSubstr("another sample rate")));
}

TEST(CorruptFiles, TruncatedFileDecodesAvailableFramesAndWarns) {
  for (const char* name : {"aiff_s16.aiff", "wav_rf64.wav", "wav_f32.wav", "opus_from_44100.opus",
                           "flac_id3_front.flac", "mp3_vbr_lame.mp3", "vorbis_chained.ogg"}) {
    SCOPED_TRACE(name);
    const std::string bytes = read_container_file(name);
    const DecodedClip complete_clip = decode_as_clip_and_stream(bytes);
    const DecodedClip truncated_clip =
        decode_as_clip_and_stream(bytes.substr(0, bytes.size() * 9 / 10));
    EXPECT_THAT(truncated_clip.warnings, ElementsAre(HasSubstr("truncated")));
    ASSERT_LT(truncated_clip.info.frames, complete_clip.info.frames);
    EXPECT_GE(truncated_clip.info.frames, complete_clip.info.frames / 3);
    EXPECT_EQ(compute_max_difference(truncated_clip.samples, std::span{complete_clip.samples}.first(
                                                                 truncated_clip.samples.size())),
              0);
  }
}

TEST(CorruptFiles, CorruptOggPageIsSkippedWithWarning) {
  for (const int codec : {SF_FORMAT_VORBIS, SF_FORMAT_OPUS}) {
    std::string bytes = encode_noise(SF_FORMAT_OGG | codec, 1, 48000, 200'000);
    bytes.replace(bytes.size() / 2, 50, 50, '\0');
    const DecodedClip clip = decode_as_clip_and_stream(bytes);
    EXPECT_GT(clip.info.frames, 130'000);
    EXPECT_THAT(clip.warnings, ElementsAre(HasSubstr("damaged")));
  }
}

TEST(CorruptFiles, IncompleteFirstOggAudioPageIsSkipped) {
  const DecodedClip clip =
      decode_as_clip_and_stream(read_container_file("vorbis_cover_theora.ogg").erase(9000, 269));
  EXPECT_GT(clip.info.frames, 40'000);
  EXPECT_THAT(clip.warnings, ElementsAre(HasSubstr("damaged")));
}

TEST(CorruptFiles, NonFiniteSamplesBecomeZero) {
  const std::vector<float> samples =
      decode_as_clip_and_stream(read_container_file("wav_f32_nan.wav")).samples;
  EXPECT_THAT((std::array{samples[1000], samples[2000], samples[3000]}), testing::Each(0.0F));
}

TEST(Headers, LeadingId3v2TagsAreSkippedInEveryFormat) {
  const std::string tag = std::string{"ID3\4\0\0\0\0\1\0", 10} + std::string(128 + 33, '\0');
  for (const char* name : {"aiff_loop.aiff", "opus_loop_tags.opus", "wav_sizes_zero.wav",
                           "flac_loop_tags.flac", "vorbis_chained.ogg", "wav_mp3_inside.wav"}) {
    SCOPED_TRACE(name);
    const auto tagged =
        value_or_throw(open_decoder(make_memory_source(tag + tag + read_container_file(name)), {}));
    expect_stream_equals_clip(*tagged.decoder,
                              decode_as_clip_and_stream(read_container_file(name)));
  }
  expect_decode_error(tag + read_container_file("aac_adts.aac"), ErrorCode::unsupported_format,
                      "AAC");
}

TEST(Headers, WavWithoutChunkSizesExcludesTrailingMetadata) {
  const std::string id3v1 = "TAG" + std::string(125, 'x');
  EXPECT_EQ(
      decode_as_clip_and_stream(read_container_file("wav_sizes_zero.wav") + id3v1).info.frames,
      11111);
  EXPECT_EQ(decode_as_clip_and_stream(read_edge_case_file("piped_rf64.wav")).info.frames, 4000);
  expect_decode_error(
      read_container_file("wav_zero_frames.wav") + std::string{"LIST\4\0\0\0INFO", 12},
      ErrorCode::corrupt_file, "no audio");
}

TEST(Headers, AmbiguousPaddingOf24BitSamplesIsRejected) {
  std::string bytes = encode_noise(SF_FORMAT_WAV | SF_FORMAT_PCM_32, 1, 8000, 100);
  bytes[34] = 24;
  expect_decode_error(bytes, ErrorCode::unsupported_format, "24-bit samples in four bytes");
}

TEST(UnsupportedFormats, ErrorIdentifiesTrackerModules) {
  for (const auto& [offset, magic] : std::vector<std::pair<std::size_t, std::string>>{
           {0, "Extended Module: "}, {0, "IMPM"}, {44, "SCRM"}, {1080, "8CHN"}, {1080, "16CH"}}) {
    expect_decode_error(std::string(offset, ' ') + magic + std::string(2000, '\0'),
                        ErrorCode::unsupported_format, "tracker module");
  }
}

TEST(UnsupportedFormats, NoiseIsNotDetectedAsMp3) {
  for (const int frame_count : {1, 3000, 200'000}) {
    expect_decode_error(encode_noise(SF_FORMAT_RAW | SF_FORMAT_PCM_16, 1, 8000, frame_count),
                        ErrorCode::unsupported_format, "unknown format");
  }
}

TEST(UnsupportedFormats, TableOfNegativeIntegersIsNotDetectedAsMp3) {
  std::string table = "some other file";
  for (int row_index = 0; row_index < 500; ++row_index) {
    table += "\xFF\xFF\x10" + std::string(29, '\0');
  }
  expect_error(decode_clip(make_memory_source(table), {}), ErrorCode::unsupported_format,
               "unknown format");
}

TEST(Limits, ExcessiveChannelCountAndSampleRateAreRejected) {
  constexpr int wav_format = SF_FORMAT_WAV | SF_FORMAT_PCM_16;
  constexpr ErrorCode code = ErrorCode::limit_exceeded;
  EXPECT_EQ(decode_as_clip_and_stream(encode_noise(wav_format, 8, 384'000, 10)).info.frames, 10);
  expect_decode_error(encode_noise(wav_format, 9, 8000, 10), code, "9 channels",
                      {.max_channels = 99});
  expect_decode_error(encode_noise(wav_format, 1, 384'001, 10), code, "384001 Hz");
  expect_decode_error(read_container_file("surround51.ogg"), code, "6 channels",
                      {.max_channels = 2});
}

TEST(Limits, ClipSizeLimitIsInclusiveAndErrorSuggestsStreaming) {
  for (const char* name : {"wav_s16.wav", "vorbis.ogg", "flac_no_length.flac",
                           "flac_truncated.flac", "mp3_cbr_noheader.mp3", "mp3_truncated.mp3"}) {
    SCOPED_TRACE(name);
    const std::vector<float> samples = decode_as_clip_and_stream(read_container_file(name)).samples;
    const std::size_t size = std::span{samples}.size_bytes();
    EXPECT_EQ(value_or_throw(decode_clip(make_memory_source(read_container_file(name)),
                                         {.max_clip_bytes = size}))
                  .samples,
              samples);
    expect_error(
        decode_clip(make_memory_source(read_container_file(name)), {.max_clip_bytes = size - 1}),
        ErrorCode::limit_exceeded, "open_stream");
    EXPECT_TRUE(open_decoder(make_memory_source(read_container_file(name)), {.max_clip_bytes = 1}));
  }
}

TEST(Limits, OverstatedHeaderLengthIsIgnored) {
  std::string bytes = read_container_file("flac_s16.flac");
  bytes[21] |= 0x0F;  // The top bits of the 36-bit length.
  EXPECT_EQ(decode_as_clip_and_stream(bytes).info.frames, 33333);
}

std::optional<LoopRegion> parse_loop_tags(std::initializer_list<const char*> comments) {
  detail::LoopTags tags{1000};
  for (const char* comment : comments) {
    tags.parse_comment(comment);
  }
  return tags.get_loop(10'000);
}

TEST(LoopTags, ParsesFramesAndTimesWithAnyKeySpelling) {
  EXPECT_EQ(parse_loop_tags({"TITLE=LOOPSTART", "LOOPSTART"}), std::nullopt);
  EXPECT_EQ(parse_loop_tags({"LoopLength=5", "loop-start= 2 "}), (LoopRegion{2, 7}));
  EXPECT_EQ(parse_loop_tags({"LOOP_START=1.5", "LOOP_END=1:02:03.25"}),
            (LoopRegion{1500, 3'723'250}));
  EXPECT_EQ(parse_loop_tags({"LOOPEND=9"}), (LoopRegion{0, 9}));
  EXPECT_EQ(parse_loop_tags({"LOOPSTART=3", "LOOPEND=-1"}), parse_loop_tags({"LOOPSTART=3"}));
}

TEST(LoopTags, InvalidLoopIsIgnoredWithWarning) {
  for (const char* value : {"9999", "soon"}) {
    std::string bytes = read_container_file("flac_loop_tags.flac");
    bytes.replace(bytes.find("LOOPSTART=4410"), 14, std::string{"LOOPSTART="} + value);
    bytes.replace(bytes.find("LOOPLENGTH=22050"), 16, "LOOPEND=00001000");
    const DecodedClip clip = decode_as_clip_and_stream(bytes);
    EXPECT_EQ(clip.info.loop, std::nullopt);
    EXPECT_THAT(clip.warnings, ElementsAre(HasSubstr("loop")));
  }
}

TEST(Files, OpenErrorStatesCause) {
  expect_error(detail::open_file(get_test_data_path("absent.wav")), ErrorCode::file_not_found,
               "no such");
  expect_error(detail::open_file(get_test_data_path("forms")), ErrorCode::io_error, "directory");
}

TEST(Files, UnreadableFileReportsPermissionDenied) {
  const TemporaryPath temporary_file;
  std::ofstream{temporary_file.path} << "secret";
  std::filesystem::permissions(temporary_file.path, std::filesystem::perms::none);
  if (std::ifstream{temporary_file.path}) {
    GTEST_SKIP() << "file permissions do not apply to this user";
  }
  expect_error(detail::open_file(temporary_file.path), ErrorCode::io_error, "Permission denied");
}

TEST(Files, WriteWavRoundTripsExactly) {
  const TemporaryPath temporary_file;
  const std::vector<float> samples{0.25F, -1.5F, 1e-9F, 0, 1, -1};
  ASSERT_TRUE(write_wav(temporary_file.path, samples, 2, 32075));
  const DecodedClip clip = decode_as_clip_and_stream(read_file_bytes(temporary_file.path));
  EXPECT_EQ(clip.samples, samples);
  EXPECT_EQ(clip.info.channels, 2);
  EXPECT_EQ(clip.info.sample_rate, 32075);

  expect_error(write_wav(temporary_file.path, samples, 4, 8000), ErrorCode::invalid_argument,
               "4 channels");
  expect_error(write_wav(temporary_file.path, samples, 0, 8000), ErrorCode::invalid_argument,
               "0 channels");
  expect_error(write_wav(temporary_file.path / "a.wav", samples, 2, 8000), ErrorCode::io_error,
               "a.wav");
}

}  // namespace
}  // namespace fermata::decoder_test
