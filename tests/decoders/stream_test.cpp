// Streaming decoders: seek accuracy, error propagation, I/O and memory use, and concurrency.

#include <future>

#include "tests/decoders/support.hpp"
#include "tests/support/heap_statistics.hpp"

namespace fermata::decoder_test {
namespace {

constexpr std::array sample_file_per_codec{"wav_s16.wav", "aiff_s16.aiff",   "flac_s16.flac",
                                           "vorbis.ogg",  "opus_ffmpeg.ogg", "mp3_cbr_lame.mp3"};

void expect_exact_seeks(const std::string& bytes, int seek_count) {
  const DecodedClip clip = value_or_throw(decode_clip(make_memory_source(bytes), {}));
  const auto decoder = value_or_throw(detail::reopen_decoder(make_memory_source(bytes), clip.info));
  const auto frame_count = static_cast<std::size_t>(clip.info.frames);
  const auto channel_count = static_cast<std::size_t>(clip.info.channels);
  std::mt19937 random{7};
  for (int i = 0; i < seek_count; ++i) {
    // Half of the targets are uniformly random; the rest are within 600 frames of the start or the
    // end.
    const std::size_t distance =
        random() % (i % 4 < 2 ? frame_count : std::min(frame_count, std::size_t{600}));
    const std::size_t frame = i % 2 == 0 ? distance : frame_count - distance;
    ASSERT_TRUE(decoder->seek(static_cast<std::int64_t>(frame))) << "frame " << frame;
    const auto remaining_samples = std::span{clip.samples}.subspan(frame * channel_count);
    // libmpg123 and libopus may round the last bit or two differently.
    ASSERT_LE(compute_max_difference(
                  value_or_throw(read_frames(*decoder, 700)),
                  remaining_samples.first(std::min(remaining_samples.size(), 700 * channel_count))),
              1e-6)
        << "frame " << frame;
  }
}

class SeekAccuracy : public testing::TestWithParam<const char*> {};

TEST_P(SeekAccuracy, MatchesSequentialDecode) {
  expect_exact_seeks(read_file_bytes(get_test_data_path(GetParam())), 1000);
}

INSTANTIATE_TEST_SUITE_P(Files, SeekAccuracy,
                         testing::Values("forms/wav_s16.wav", "forms/wav_ima_adpcm.wav",
                                         "forms/wav_ms_adpcm.wav", "forms/wav_mp3_inside.wav",
                                         "forms/aiff_s16.aiff", "forms/flac_id3v1_tail.flac",
                                         "forms/flac_no_length.flac", "forms/flac_truncated.flac",
                                         "forms/vorbis.ogg", "forms/vorbis_chained.ogg",
                                         "forms/vorbis_cover_theora.ogg", "forms/vorbis_tiny.ogg",
                                         "forms/vorbis_truncated.ogg", "forms/opus_from_44100.opus",
                                         "forms/opus_from_22050.opus", "kinds/low_rate.opus",
                                         "forms/mp3_vbr_lame.mp3", "forms/mp3_truncated.mp3",
                                         "forms/mp3_22050_32k.mp3", "kinds/low_rate_mpeg1.mp3",
                                         "kinds/low_rate_mpeg2.mp3"),
                         [](const auto& test) { return make_test_name(test.param); });

TEST(Seeking, IsExactInCutChainedAndNonSeekableFiles) {
  expect_exact_seeks(read_edge_case_file("cut_without_encoding.ogg"), 40);
  expect_exact_seeks(
      read_edge_case_file("large_tags.opus") + read_container_file("opus_ffmpeg.ogg"), 100);
  expect_exact_seeks(
      read_container_file("vorbis_skeleton.ogg") + read_container_file("vorbis_cover_theora.ogg"),
      100);
  expect_exact_seeks(read_container_file("vorbis.ogg") + read_container_file("vorbis.ogg"), 40);
  expect_exact_seeks(
      read_container_file("mp3_cbr_lame.mp3") + read_container_file("mp3_cbr_lame.mp3"), 40);
  expect_exact_seeks(encode_noise(SF_FORMAT_WAV | SF_FORMAT_GSM610, 1, 8000, 3200), 40);
}

TEST(Seeking, OutOfRangeSeekFailsAndKeepsPosition) {
  const auto stream =
      value_or_throw(open_decoder(make_memory_source(read_container_file("vorbis.ogg")), {}));
  expect_error(stream.decoder->seek(-1), ErrorCode::invalid_argument, "-1");
  expect_error(stream.decoder->seek(88212), ErrorCode::invalid_argument, "88212");
  expect_stream_equals_clip(
      *stream.decoder,
      value_or_throw(decode_clip(make_memory_source(read_container_file("vorbis.ogg")), {})));
}

/// Opens a stream, seeks and reads to the end.
Result<std::vector<float>> seek_and_read_to_end(std::unique_ptr<ByteSource> source) {
  return open_decoder(std::move(source), {}).and_then([](const detail::OpenedDecoder& stream) {
    Decoder& decoder = *stream.decoder;
    return decoder.seek(decoder.info().frames * 2 / 3).and_then([&] {
      return read_frames(decoder, decoder.info().frames);
    });
  });
}

/// Injects an error at increasing read indices, until `operation` finishes before that index.
template <typename Operation>
void expect_every_failure_reported(const std::string& bytes, Operation operation) {
  for (int failing_read_index = 0;; failing_read_index += 1 + failing_read_index / 16) {
    int read_count = 0;
    const auto result =
        operation(make_hooked_source(bytes, [&](std::size_t size) -> Result<std::size_t> {
          if (read_count++ == failing_read_index) {
            return std::unexpected{Error{ErrorCode::io_error, "disc ejected"}};
          }
          return size;
        }));
    if (read_count <= failing_read_index) {
      EXPECT_TRUE(result);
      return;
    }
    expect_error(result, ErrorCode::io_error, "disc ejected");
  }
}

TEST(ReadErrors, AreNeverReportedAsEndOfFile) {
  for (const char* name : sample_file_per_codec) {
    SCOPED_TRACE(name);
    expect_every_failure_reported(read_container_file(name), seek_and_read_to_end);
    expect_every_failure_reported(read_container_file(name),
                                  [](auto bytes) { return decode_clip(std::move(bytes), {}); });
  }
}

TEST(ReadErrors, SourceThatShrinksOrThrowsReturnsError) {
  const auto read_with_hook = [](const char* name, const HookedSource::Hook& hook) {
    bool is_open = false;
    const auto stream = value_or_throw(open_decoder(
        make_hooked_source(read_container_file(name),
                           [&](std::size_t size) { return is_open ? hook(size) : size; }),
        {}));
    is_open = true;
    return read_frames(*stream.decoder, stream.decoder->info().frames);
  };
  for (const char* name : sample_file_per_codec) {
    SCOPED_TRACE(name);
    expect_error(read_with_hook(name, [](std::size_t) { return std::size_t{0}; }),
                 ErrorCode::io_error, "shorter");
    expect_error(read_with_hook(name, [](std::size_t) -> std::size_t { throw std::bad_alloc{}; }),
                 ErrorCode::limit_exceeded, "memory");
  }
}

TEST(ReadErrors, ReopenDetectsChangedFormat) {
  const AudioInfo audio_info =
      value_or_throw(decode_clip(make_memory_source(read_container_file("vorbis.ogg")), {})).info;
  expect_error(
      detail::reopen_decoder(make_memory_source(read_container_file("wav_s16.wav")), audio_info),
      ErrorCode::corrupt_file, "changed");
}

HookedSource::Hook make_byte_counting_hook(std::size_t& total_byte_count) {
  return [&total_byte_count](std::size_t size) {
    total_byte_count += size;
    return size;
  };
}

TEST(ResourceUsage, OpeningOrRejectingLongFileReadsSmallFraction) {
  for (const int format : {int{SF_FORMAT_WAV}, int{SF_FORMAT_FLAC}}) {
    const std::string bytes = encode_noise(format | SF_FORMAT_PCM_16, 2, 44100, 1'000'000);
    std::size_t total_byte_count = 0;
    EXPECT_TRUE(
        open_decoder(make_hooked_source(bytes, make_byte_counting_hook(total_byte_count)), {}));
    EXPECT_FALSE(decode_clip(make_hooked_source(bytes, make_byte_counting_hook(total_byte_count)),
                             {.max_clip_bytes = 7'000'000}));
    EXPECT_LT(total_byte_count, bytes.size() / 8);
  }
}

TEST(ResourceUsage, ClipIsReadOnceAndReopenSkipsLengthScan) {
  const std::string bytes = read_container_file("flac_no_length.flac");
  std::size_t total_byte_count = 0;
  const AudioInfo audio_info =
      value_or_throw(
          decode_clip(make_hooked_source(bytes, make_byte_counting_hook(total_byte_count)), {}))
          .info;
  EXPECT_LT(total_byte_count, bytes.size() * 11 / 10);
  total_byte_count = 0;
  EXPECT_TRUE(detail::reopen_decoder(
      make_hooked_source(bytes, make_byte_counting_hook(total_byte_count)), audio_info));
  EXPECT_LT(total_byte_count, bytes.size() / 2);
}

TEST(ResourceUsage, StereoStreamUsesUnder400KbRegardlessOfTagSize) {
  if (!test::get_heap_bytes_in_use()) {
    GTEST_SKIP() << "the heap cannot be measured here";
  }
  for (const char* name : {"kinds/large_tags.ogg", "kinds/large_tags.opus", "kinds/large_tags.flac",
                           "forms/mp3_id3_cover.mp3", "forms/flac_s16.flac"}) {
    const std::size_t initial_heap_size = test::get_heap_bytes_in_use().value_or(0);
    const auto stream = value_or_throw(
        open_decoder(value_or_throw(detail::open_file(get_test_data_path(name))), {}));
    EXPECT_TRUE(read_frames(*stream.decoder, stream.decoder->info().frames));
    EXPECT_TRUE(stream.decoder->seek(0));
    EXPECT_TRUE(read_frames(*stream.decoder, 5000));
    EXPECT_LT(test::get_heap_bytes_in_use().value_or(0) - initial_heap_size, 400'000U) << name;
  }
}

TEST(Threads, ConcurrentDecodesAndErrorsAreIndependent) {
  const auto decode_all_files = [] {
    for (const char* name : sample_file_per_codec) {
      decode_as_clip_and_stream(read_container_file(name));
      for (int i = 0; i < 50; ++i) {
        expect_error(
            open_decoder(make_memory_source(read_container_file("wav_odd_chunk_unpadded.wav")), {}),
            ErrorCode::corrupt_file, "'data'");
      }
    }
  };
  std::array<std::future<void>, 4> workers;
  std::ranges::generate(workers, [&] { return std::async(std::launch::async, decode_all_files); });
  std::ranges::for_each(workers, &std::future<void>::get);
}

TEST(Threads, SlowReadDoesNotBlockOtherOpens) {
  std::vector<std::future<bool>> open_futures;
  const auto open_concurrently = [&](std::size_t size) {
    open_futures.push_back(std::async(std::launch::async, [] {
      return open_decoder(make_memory_source(read_container_file("wav_s16.wav")), {}).has_value();
    }));
    EXPECT_EQ(open_futures.back().wait_for(std::chrono::seconds{5}), std::future_status::ready);
    return size;
  };
  EXPECT_TRUE(
      open_decoder(make_hooked_source(read_container_file("wav_s16.wav"), open_concurrently), {}));
  EXPECT_TRUE(std::ranges::all_of(open_futures, &std::future<bool>::get));
}

}  // namespace
}  // namespace fermata::decoder_test
