// Channel masks, block padding, loop chunks, FLAC variants and letter case in paths.

#include <fermata/wav_file.hpp>

#include "decoders/src/codecs/loop_tags.hpp"
#include "tests/decoders/support.hpp"

namespace fermata::decoder_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string read_input(const std::string& name) {
  return read_file_bytes(get_test_data_path("inputs/" + name));
}

/// Overwrites the 32-bit field at `offset` in the body of a chunk.
std::string set_chunk_field(std::string wav, const char* chunk, std::size_t offset,
                            std::uint32_t value) {
  for (std::size_t byte = 0; byte < 4; ++byte) {
    wav.at(wav.find(chunk) + 8 + offset + byte) = static_cast<char>(value >> (8 * byte));
  }
  return wav;
}

TEST(ChannelMask, IsReadFromWavAndFlac) {
  EXPECT_EQ(decode_as_clip_and_stream(read_input("centre_4.0.wav")).info.channel_mask, 0x107U);
  EXPECT_EQ(decode_as_clip_and_stream(read_input("centre_3.1.wav")).info.channel_mask, 0xFU);
  EXPECT_EQ(decode_as_clip_and_stream(read_input("centre_4.0.flac")).info.channel_mask, 0x107U);
}

TEST(ChannelMask, DropsSurplusBitsAndWarnsOfMissingBits) {
  const std::string wav = read_input("centre_4.0.wav");
  EXPECT_EQ(decode_as_clip_and_stream(set_chunk_field(wav, "fmt ", 20, 0x63F)).info.channel_mask,
            0xFU);
  const DecodedClip clip = decode_as_clip_and_stream(set_chunk_field(wav, "fmt ", 20, 0x3));
  EXPECT_EQ(clip.info.channel_mask, 0x3U);
  EXPECT_THAT(clip.warnings, ElementsAre(HasSubstr("channel mask 0x3")));
}

TEST(ChannelMask, IsWrittenByWriteWav) {
  for (const auto& [channel_count, expected_mask] :
       {std::pair{3, 0x7U}, {4, 0x33U}, {5, 0x37U}, {6, 0x3FU}, {7, 0x70FU}, {8, 0x63FU}}) {
    const TemporaryPath file;
    value_or_throw(write_wav(file.path, std::vector<float>(840), channel_count, 48'000));
    EXPECT_EQ(decode_as_clip_and_stream(read_file_bytes(file.path)).info.channel_mask,
              expected_mask);
  }
}

TEST(FactChunk, TrimsThePaddingOfEveryBlockCodec) {
  EXPECT_EQ(decode_as_clip_and_stream(read_input("loop_ms_adpcm.wav")).info.frames, 11'025);
  for (const int codec : {SF_FORMAT_IMA_ADPCM, SF_FORMAT_MS_ADPCM, SF_FORMAT_GSM610,
                          SF_FORMAT_G721_32, SF_FORMAT_NMS_ADPCM_32}) {
    const std::string wav = encode_noise(SF_FORMAT_WAV | codec, 1, 8'000, 5'003);
    const DecodedClip clip = decode_as_clip_and_stream(set_chunk_field(wav, "fact", 0, 5'003));
    EXPECT_EQ(clip.info.frames, 5'003) << codec;
    EXPECT_THAT(clip.warnings, IsEmpty());
  }
}

TEST(FactChunk, IsIgnoredWhenItContradictsTheData) {
  for (const std::uint32_t frame_count : {0U, 5'000U, 99'999U}) {
    const std::string wav =
        set_chunk_field(read_input("loop_ms_adpcm.wav"), "fact", 0, frame_count);
    EXPECT_EQ(decode_as_clip_and_stream(wav).info.frames, 11'132);
  }
}

TEST(Mp3InWav, ReadsLengthAndLoopFromChunks) {
  const std::string wav = read_input("mp3_fact_smpl.wav");
  const DecodedClip untrimmed = decode_as_clip_and_stream(set_chunk_field(wav, "fact", 0, 100));
  ASSERT_EQ(untrimmed.info.frames, 12'672);
  // The second length excludes the codec delay.
  for (const auto& [frame_count, first_frame] : {std::pair{12'216U, 0U}, {11'111U, 1'105U}}) {
    const DecodedClip clip =
        decode_as_clip_and_stream(set_chunk_field(wav, "fact", 0, frame_count));
    EXPECT_LT(compute_max_difference(
                  clip.samples, std::span{untrimmed.samples}.subspan(first_frame, frame_count)),
              1e-6F);
    EXPECT_EQ(clip.info.loop, (LoopRegion{100, 900}));
    EXPECT_THAT(clip.warnings, IsEmpty());
  }
  EXPECT_THAT(decode_as_clip_and_stream(set_chunk_field(wav, "smpl", 40, 2)).warnings,
              ElementsAre(HasSubstr("backward")));
}

TEST(SamplerChunk, IsReadFromRf64AndBw64) {
  for (const char* name : {"rf64_smpl.wav", "bw64_smpl.wav"}) {
    const DecodedClip clip = decode_as_clip_and_stream(read_input(name));
    EXPECT_EQ(clip.info.frames, 1'000);
    EXPECT_EQ(clip.info.loop, (LoopRegion{100, 900}));
    EXPECT_THAT(clip.warnings, IsEmpty());
  }
}

TEST(SamplerChunk, WarnsOfALoopThatIsNotForward) {
  EXPECT_THAT(decode_as_clip_and_stream(read_input("smpl_pingpong.wav")).warnings,
              ElementsAre(HasSubstr("ping-pong")));
  EXPECT_THAT(decode_as_clip_and_stream(set_chunk_field(read_input("rf64_smpl.wav"), "smpl", 40, 2))
                  .warnings,
              ElementsAre(HasSubstr("backward")));
}

TEST(LoopTags, DecimalIsFrameCountWhenOutOfRangeAsSeconds) {
  EXPECT_EQ(decode_as_clip_and_stream(read_input("loop_start_decimal.ogg")).info.loop,
            (LoopRegion{44'100, 88'200}));
  const auto read_loop = [](const char* first, const char* second) {
    detail::LoopTags tags{1'000};
    tags.parse_comment(first);
    tags.parse_comment(second);
    return tags.get_loop(200'000);
  };
  EXPECT_EQ(read_loop("LOOPSTART=100.0", "LOOPEND=150000.0"), (LoopRegion{100, 150'000}));
  EXPECT_EQ(read_loop("LOOPSTART=0.0", "LOOPLENGTH=5000.00"), (LoopRegion{0, 5'000}));
  EXPECT_EQ(read_loop("LOOPSTART=100.0", "LOOPEND=150.0"), (LoopRegion{100'000, 150'000}));
  EXPECT_EQ(read_loop("LOOPSTART=1.5", "LOOPEND=201.0"), (LoopRegion{1'500, 201'000}));
  for (const char* start : {"LOOPSTART=44100.", "LOOPSTART=44100,0", "LOOPSTART=4.41e4",
                            "LOOPSTART=4.41E+04", "LOOPSTART=44,1", "LOOPSTART=441e-1"}) {
    EXPECT_EQ(read_loop(start, "LOOPEND=88200"), (LoopRegion{44'100, 88'200})) << start;
  }
  // Times past the audio, which are too near each other to be frame counts.
  EXPECT_EQ(read_loop("LOOPSTART=500.0", "LOOPEND=504.0"), (LoopRegion{500'000, 504'000}));
}

TEST(LoopTags, InvalidStartDropsLoopAndWarningStatesCause) {
  const auto decode_with_start = [](const std::string& value) {
    std::string flac = read_input("loop_start_placeholder.flac");
    return decode_as_clip_and_stream(
        flac.replace(flac.find("LOOPSTART=") + 10, value.size(), value));
  };
  for (const auto& [value, expected_cause] : {std::pair{"4.0", "outside the audio"},
                                              {"3.0", "outside the audio"},
                                              {"44,100", "not a frame count or a time"},
                                              {"intro", "not a frame count or a time"}}) {
    const DecodedClip clip = decode_with_start(value);
    EXPECT_EQ(clip.info.loop, std::nullopt) << value;
    EXPECT_THAT(clip.warnings, ElementsAre(HasSubstr(expected_cause)));
  }
  EXPECT_EQ(decode_with_start("2.0").info.loop, (LoopRegion{16'000, 24'000}));
}

/// The offset of the first FLAC frame from `offset` on, in files that differ only in sample rate.
std::size_t find_flac_frame(const std::string& first, const std::string& second,
                            std::size_t offset) {
  while (first.compare(offset, 2, "\xFF\xF8") != 0 ||
         first.at(offset + 2) == second.at(offset + 2)) {
    ++offset;
  }
  return offset;
}

TEST(Flac, SampleRateChangeIsRejected) {
  const std::string first = encode_noise(SF_FORMAT_FLAC | SF_FORMAT_PCM_16, 1, 44'100, 100'000);
  const std::string second = encode_noise(SF_FORMAT_FLAC | SF_FORMAT_PCM_16, 1, 48'000, 100'000);
  const std::size_t begin = find_flac_frame(first, second, first.size() / 3);
  const std::size_t end = find_flac_frame(first, second, first.size() / 2);
  for (const std::string& flac :
       {first.substr(0, begin) + second.substr(begin),
        first.substr(0, begin) + second.substr(begin, end - begin) + first.substr(end),
        first + second}) {
    expect_error(decode_clip(make_memory_source(flac), {}), ErrorCode::unsupported_format,
                 "48000 Hz");
    expect_error(open_decoder(make_memory_source(flac), {}), ErrorCode::unsupported_format,
                 "48000 Hz");
  }
}

TEST(Flac, MissingStreamHeaderIsReportedAsFlac) {
  const std::string flac = read_container_file("flac_s16.flac");
  expect_error(decode_clip(make_memory_source(flac.substr(flac.find("\xFF\xF8", 42))), {}),
               ErrorCode::unsupported_format, "is FLAC without its stream header");
}

TEST(Flac, InOggEqualsNativeFlac) {
  EXPECT_EQ(decode_as_clip_and_stream(read_container_file("flac_in_ogg.oga")).samples,
            decode_as_clip_and_stream(read_container_file("flac_s16.flac")).samples);
}

TEST(MissingFile, ErrorSuggestsPathThatDiffersInLetterCase) {
  for (const char* name : {"forms/upper.wav", "Forms/WAV_S16.wav",
                           "forms/M\xC3\x9Czik_\xE9\x9F\xB3\xE6\xA5\xBD 1.ogg"}) {
    // A file system that ignores case opens it.
    if (const auto file = detail::open_file(get_test_data_path(name)); !file) {
      expect_error(file, ErrorCode::file_not_found, "differs only in letter case");
      EXPECT_THAT(file.error().message,
                  testing::ContainsRegex("forms/(UPPER.WAV|wav_s16.wav|m.*zik)"));
    }
  }
  EXPECT_EQ(detail::open_file(get_test_data_path("Forms/absent.wav")).error().message,
            "no such file");
}

TEST(MissingFile, SearchesEachDirectoryThatDiffersInLetterCase) {
  const TemporaryPath root;
  for (const char* directory : {"sfx", "SFX", "Sfx"}) {
    std::filesystem::create_directories(root.path / directory);
  }
  std::ofstream{root.path / "Sfx/Boom.wav"} << "RIFF";
  // A file system that ignores case opens it.
  if (const auto file = detail::open_file(root.path / "sfx/boom.wav"); !file) {
    expect_error(file, ErrorCode::file_not_found, "Sfx/Boom.wav");
  }
  std::filesystem::remove_all(root.path);
}

}  // namespace
}  // namespace fermata::decoder_test
