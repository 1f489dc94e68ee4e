#include <gmock/gmock.h>

#include <cstring>
#include <latch>
#include <limits>
#include <thread>

#include "tests/decoders/format_cases.hpp"
#include "tests/support/heap_statistics.hpp"
#include "tests/support/load_mode_suite.hpp"
#include "tests/support/memory_file_system.hpp"

namespace fermata::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

FOR_CLIPS_AND_STREAMS(SoundLoading);

constexpr std::size_t unlimited_read_size = std::numeric_limits<std::size_t>::max();

void expect_plays_as(OfflineFixture& fixture, const Sound& sound, const Samples& expected) {
  fixture.rendered_audio = {};
  fixture.world.play(sound);
  fixture.run_for(sound.duration().count() + 0.1);
  EXPECT_LT(measure_max_difference(expected, fixture.get_left_channel(), 1 / half_power_gain),
            1e-6F);
}

Result<Sound> load_from_memory(Engine& engine, LoadMode load_mode, const std::string& name,
                               std::vector<std::byte> bytes) {
  return load_mode == LoadMode::clip ? engine.load_sound_from_memory(name, bytes)
                                     : engine.open_stream_from_memory(name, std::move(bytes));
}

/// A fixture with an in-memory file system and the asset root "audio".
struct MemoryFilesFixture : OfflineFixture {
  explicit MemoryFilesFixture(
      const std::shared_ptr<MemoryFileSystem>& files = std::make_shared<MemoryFileSystem>())
      : OfflineFixture({.asset_root = "audio", .file_system = files}), memory_files(*files) {}

  void add_file(const std::string& name, const Samples& samples) {
    memory_files.files["audio/" + name] =
        read_file_bytes(asset_directory.get_path() / write_wav_file(samples));
  }

  MemoryFileSystem& memory_files;
};

TEST_P(SoundLoading, LoadsFromMemory) {
  OfflineFixture fixture;
  const Samples samples = make_noise(0.5);
  const Sound sound = value_or_throw(load_from_memory(
      fixture.engine, GetParam(), "hiss",
      read_file_bytes(fixture.asset_directory.get_path() / fixture.write_wav_file(samples))));
  EXPECT_EQ(sound.name(), "hiss");
  expect_plays_as(fixture, sound, samples);
  EXPECT_THAT(fixture.engine.load_sound_from_memory("nothing", {}).error().message,
              AllOf(HasSubstr("nothing"), HasSubstr("empty")));
}

TEST_P(SoundLoading, LoadsFromCustomFileSystemWithShortReads) {
  MemoryFilesFixture fixture;
  const Samples samples = make_noise(0.5);
  fixture.add_file("müzik/音楽.wav", samples);
  fixture.memory_files.before_read = [](const std::string& /*path*/, std::uint64_t /*offset*/) {
    return 333U;
  };
  const Sound sound =
      value_or_throw(fixture.load_sound_file(GetParam(), u8"./x/../müzik/音楽.wav"));
  const int read_count = fixture.memory_files.read_count;
  fixture.world.stop(fixture.world.play(sound));
  fixture.update_engine();
  EXPECT_EQ(fixture.memory_files.read_count, read_count);
  expect_plays_as(fixture, sound, samples);
  EXPECT_EQ(fixture.load_sound_file(GetParam(), "gone.wav").error().message,
            "audio/gone.wav: is not in the pack");
}

TEST_P(SoundLoading, ReadExceptionIsReportedAsError) {
  MemoryFilesFixture fixture;
  fixture.add_file("a.wav", make_noise(5));
  fixture.memory_files.before_read = [](const std::string& /*path*/,
                                        std::uint64_t offset) -> Result<std::size_t> {
    if (offset > 300'000 && offset < 600'000) {
      throw std::runtime_error{"bad sector"};
    }
    return 4096;
  };
  const Result<Sound> sound = fixture.load_sound_file(GetParam(), "a.wav");
  if (GetParam() == LoadMode::clip) {
    EXPECT_THAT(sound.error().message, AllOf(HasSubstr("a.wav"), HasSubstr("bad sector")));
    return;
  }
  const VoiceId voice = fixture.world.play(value_or_throw(sound));
  fixture.run_for(3);
  EXPECT_EQ(fixture.find_finish_reason(voice), FinishReason::stream_error);
  EXPECT_EQ(fixture.count_log_lines("bad sector"), 1U);
}

TEST_P(SoundLoading, TruncatedFilePlaysAvailableFramesAndLogsWarning) {
  MemoryFilesFixture fixture;
  fixture.add_file("cut.wav", make_noise(1));
  std::vector<std::byte>& bytes = fixture.memory_files.files["audio/cut.wav"];
  bytes.resize(bytes.size() - 24'000 * sizeof(float));
  expect_plays_as(fixture, value_or_throw(fixture.load_sound_file(GetParam(), "cut.wav")),
                  make_noise(0.5));
  EXPECT_THAT(fixture.log,
              testing::ElementsAre(AllOf(HasSubstr("cut.wav"), HasSubstr("truncated"))));
}

TEST_P(SoundLoading, WithLoopOverridesLoopInFramesOrSeconds) {
  OfflineFixture fixture;
  const Samples samples = make_noise(1);
  const Sound sound = fixture.make_sound(GetParam(), samples);
  const std::size_t bytes = fixture.engine.stats().clip_bytes;
  EXPECT_EQ(value_or_throw(sound.with_loop({10, 99'999})).loop_region(),
            (LoopRegion{10, test_sample_rate}));
  EXPECT_EQ(value_or_throw(sound.with_loop(500ms)).loop_region(),
            (LoopRegion{24'000, test_sample_rate}));
  EXPECT_THAT(sound.with_loop(2s, 3s).error().message, HasSubstr("sound1.wav"));
  EXPECT_FALSE(sound.with_loop(-1s));
  EXPECT_FALSE(Sound{}.with_loop(0s));
  fixture.world.play(value_or_throw(sound.with_loop(250ms, 500ms)), {.loop = true});
  fixture.run_for(1.1);
  EXPECT_LT(measure_max_difference(slice_by_time(fixture.get_left_channel(), 0.75, 1),
                                   slice_by_time(samples, 0.25, 1), half_power_gain),
            1e-6F);
  EXPECT_EQ(sound.loop_region(), std::nullopt);
  EXPECT_EQ(fixture.engine.stats().clip_bytes, bytes);
}

TEST_P(SoundLoading, NonFiniteAndHugeSamplesProduceFiniteOutput) {
  OfflineFixture fixture;
  constexpr float max_float = std::numeric_limits<float>::max();
  const Sound sound = fixture.make_sound(
      GetParam(), {max_float, -max_float, max_float * 2, std::numeric_limits<float>::quiet_NaN()});
  fixture.world.play(sound, {.gain = 16});
  fixture.world.play(sound, {.gain = 16, .pitch = 0.7F});
  EXPECT_LE(measure_peak(fixture.run_for(0.2).left), 1.0F);
}

/// Decodes a custom format: "RAW!", then mono floats at 48 kHz.
class RawDecoder final : public Decoder {
 public:
  static Result<std::unique_ptr<Decoder>> open(ByteSource& bytes) {
    std::array<char, 4> magic{};
    const auto byte_count = bytes.read(0, std::as_writable_bytes(std::span{magic}));
    const bool has_magic = byte_count && std::string_view{magic.data(), *byte_count} == "RAW!";
    return has_magic ? std::make_unique<RawDecoder>(bytes) : nullptr;
  }

  explicit RawDecoder(ByteSource& bytes) : bytes_(bytes) {}

  AudioInfo info() const override {
    return {1, test_sample_rate, static_cast<std::int64_t>(bytes_.size() / 4 - 1)};
  }
  Result<void> seek(std::int64_t frame) override {
    next_frame_ = static_cast<std::uint64_t>(frame);
    return {};
  }
  Result<std::size_t> read(std::span<float> out) override {
    const auto block = out.first(std::min<std::size_t>(out.size(), 100));
    return bytes_.read(4 + next_frame_ * 4, std::as_writable_bytes(block))
        .transform([&](std::size_t byte_count) {
          next_frame_ += byte_count / 4;
          return byte_count / 4;
        });
  }

 private:
  ByteSource& bytes_;
  std::uint64_t next_frame_ = 0;
};

TEST_P(SoundLoading, UsesCustomDecoder) {
  OfflineFixture fixture{{.decoders = {RawDecoder::open}}};
  const Samples samples = make_noise(0.5);
  std::string file = "RAW!";
  file.append(reinterpret_cast<const char*>(samples.data()), samples.size() * sizeof(float));
  const Sound sound = value_or_throw(
      fixture.load_sound_file(GetParam(), fixture.asset_directory.write_file("own.bin", file)));
  expect_plays_as(fixture, sound, samples);
  expect_plays_as(fixture, fixture.make_sound(GetParam(), make_noise(0.1, 9)), make_noise(0.1, 9));
  EXPECT_THAT(
      fixture.load_sound_file(GetParam(), fixture.asset_directory.write_file("bare.bin", "RAW!"))
          .error()
          .message,
      AllOf(HasSubstr("bare.bin"), HasSubstr("no audio")));
}

/// The expected output of a looping voice for one `channel`: the intro once, then the repeated
/// loop.
Samples make_looped_channel(const detail::DecodedClip& clip, int channel, std::size_t frame_count) {
  const LoopRegion loop = clip.info.loop.value_or(LoopRegion{0, clip.info.frames});
  Samples samples;
  for (std::int64_t frame = 0; samples.size() < frame_count;) {
    samples.push_back(clip.samples[static_cast<std::size_t>(frame * clip.info.channels + channel)]);
    frame = frame + 1 == loop.end ? loop.start : frame + 1;
  }
  return samples;
}

/// `clip` is the reference; tests/decoders compares it with the encoded signal.
void expect_loops_as(OfflineFixture& fixture, const Sound& sound, const detail::DecodedClip& clip) {
  const std::int64_t iteration_count = clip.info.loop ? 3 : 1;
  const auto frame_count = static_cast<std::size_t>(iteration_count * sound.frames() + 1000);
  fixture.world.play(sound, {.loop = true});
  fixture.update_engine();
  const StereoAudio rendered_audio = fixture.render_frames(frame_count);
  if (sound.channels() > 2) {
    constexpr double front_left_hz = 400;
    constexpr double front_right_hz = 600;
    EXPECT_GT(measure_amplitude(rendered_audio.left, front_left_hz),
              2 * measure_amplitude(rendered_audio.right, front_left_hz));
    EXPECT_GT(measure_amplitude(rendered_audio.right, front_right_hz),
              2 * measure_amplitude(rendered_audio.left, front_right_hz));
    return;
  }
  const float gain = sound.channels() == 1 ? half_power_gain : 1;
  EXPECT_LT(
      measure_max_difference(rendered_audio.left, make_looped_channel(clip, 0, frame_count), gain),
      1e-5F);
  EXPECT_LT(
      measure_max_difference(rendered_audio.right,
                             make_looped_channel(clip, sound.channels() - 1, frame_count), gain),
      1e-5F);
}

void expect_playback_matches(const decoder_test::FormatCase& test_case, LoadMode load_mode,
                             bool from_memory) {
  SCOPED_TRACE(testing::Message() << load_mode << (from_memory ? " from memory" : " by path"));
  const std::filesystem::path path = decoder_test::get_test_data_path("forms/" + test_case.file);
  // Rendering at the file's sample rate allows a sample-by-sample comparison.
  OfflineFixture fixture{{.sample_rate = test_case.info.sample_rate, .limiter = false}};
  const Result<Sound> sound = from_memory ? load_from_memory(fixture.engine, load_mode,
                                                             test_case.file, read_file_bytes(path))
                                          : fixture.load_sound_file(load_mode, path);
  if (!sound) {
    EXPECT_NE(test_case.expected_outcome, "plays") << sound.error().message;
    EXPECT_THAT(sound.error().message, HasSubstr(test_case.file + ": "));
    return;
  }
  ASSERT_NE(test_case.expected_outcome, "refused");
  EXPECT_EQ(sound->channels(), test_case.info.channels);
  EXPECT_EQ(sound->sample_rate(), test_case.info.sample_rate);
  EXPECT_LE(std::abs(sound->frames() - test_case.info.frames), test_case.frame_tolerance);
  EXPECT_EQ(sound->loop_region(), test_case.info.loop);
  expect_loops_as(fixture, *sound,
                  value_or_throw(detail::decode_clip(value_or_throw(detail::open_file(path)), {})));
  EXPECT_EQ(fixture.log.size(), test_case.has_name_substring("truncated") ? 1U : 0U);
}

using FormatPlayback = testing::TestWithParam<decoder_test::FormatCase>;

TEST_P(FormatPlayback, MatchesExpectedInfoAndLoopsGaplessly) {
  for (const LoadMode load_mode : {LoadMode::clip, LoadMode::stream}) {
    expect_playback_matches(GetParam(), load_mode, false);
    expect_playback_matches(GetParam(), load_mode, true);
  }
}

INSTANTIATE_TEST_SUITE_P(, FormatPlayback, testing::ValuesIn(decoder_test::read_format_cases()),
                         [](const auto& test) {
                           return decoder_test::make_test_name(test.param.file);
                         });

TEST(DecodeLimits, AreTakenFromEngineOptions) {
  OfflineFixture fixture{{.decode_limits = {.max_clip_bytes = 1000, .max_channels = 1}}};
  const std::filesystem::path file = fixture.write_wav_file(make_noise(1));
  EXPECT_THAT(fixture.engine.load_sound(file).error().message, HasSubstr("open_stream"));
  EXPECT_TRUE(fixture.engine.open_stream(file));
  EXPECT_EQ(fixture.engine.open_stream(fixture.write_wav_file(make_noise(1), 2)).error().code,
            ErrorCode::limit_exceeded);
}

TEST(ClipMemory, SamePathSharesSamplesUntilFileChanges) {
  OfflineFixture fixture;
  const std::filesystem::path file = fixture.write_wav_file(make_noise(1));
  const Sound first = value_or_throw(fixture.engine.load_sound(file));
  EXPECT_EQ(value_or_throw(fixture.engine.load_sound(file)), first);
  const Sound aliased_sound =
      value_or_throw(fixture.engine.load_sound(fixture.asset_directory.get_path() / "." / file));
  EXPECT_EQ(fixture.engine.stats().clip_bytes, test_sample_rate * sizeof(float));
  value_or_throw(
      write_wav(fixture.asset_directory.get_path() / file, make_noise(2), 1, test_sample_rate));
  EXPECT_EQ(value_or_throw(fixture.engine.load_sound(file)).frames(), 2 * test_sample_rate);
  EXPECT_EQ(first.frames(), test_sample_rate);
}

TEST(ClipMemory, ClearedSoundGroupIsFreedWhenLastVoiceEnds) {
  MemoryFilesFixture fixture;
  for (const char* name : {"click", "roar", "wind"}) {
    fixture.add_file(name, make_100hz_sine(0.5));
  }
  const SoundGroup menu = fixture.engine.load_in_background({{"click"}}).take().sounds;
  SoundGroup level =
      fixture.engine.load_in_background({{"click"}, {"roar"}, {"wind"}}).take().sounds;
  constexpr std::size_t bytes_per_clip = 24'000 * sizeof(float);
  EXPECT_EQ(fixture.engine.stats().clip_bytes, 3 * bytes_per_clip);
  EXPECT_EQ(fixture.memory_files.open_count, 3);
  EXPECT_FALSE(level["absent"]);
  fixture.world.play(level["roar"]);
  level.clear();
  EXPECT_GT(measure_peak(fixture.run_for(0.4).left), 0.3F);
  EXPECT_EQ(fixture.engine.stats().clip_bytes, 2 * bytes_per_clip);
  fixture.run_for(0.2);
  EXPECT_EQ(fixture.engine.stats().clip_bytes, bytes_per_clip);
}

/// A mono 16-bit WAV file with a constant sample value.
std::string make_16_bit_wav(std::uint32_t frame_count) {
  const auto encode_uint32 = [](std::uint32_t value) {
    return std::string{static_cast<char>(value), static_cast<char>(value >> 8U),
                       static_cast<char>(value >> 16U), static_cast<char>(value >> 24U)};
  };
  return "RIFF" + encode_uint32(36 + 2 * frame_count) + "WAVEfmt " + encode_uint32(16) +
         encode_uint32(0x0001'0001) + encode_uint32(test_sample_rate) +
         encode_uint32(2 * test_sample_rate) + encode_uint32(0x0010'0002) + "data" +
         encode_uint32(2 * frame_count) + std::string(std::size_t{2} * frame_count, '\x10');
}

TEST(ClipMemory, Spatial16BitClipUsesAtMostFourAndAHalfBytesPerSample) {
  if (!get_heap_bytes_in_use()) {
    GTEST_SKIP() << "the C library cannot tell how much memory is in use";
  }
  OfflineFixture fixture;
  constexpr std::uint32_t frame_count = 10 * test_sample_rate;
  const std::filesystem::path file =
      fixture.asset_directory.write_file("steady.wav", make_16_bit_wav(frame_count));
  Samples stereo(2 * OfflineFixture::frames_per_update);
  const std::size_t previous_value = get_heap_bytes_in_use().value_or(0);
  fixture.world.play(value_or_throw(fixture.engine.load_sound(file)),
                     {.position = glm::vec3{1, 0, 0}});
  // Render long enough for every lazily allocated buffer to exist.
  for (int frame = 0; frame < 300; ++frame) {
    fixture.engine.update();
    fixture.engine.render(stereo);
  }
  EXPECT_GT(measure_peak(stereo), 0.1F);
  EXPECT_LE(static_cast<double>(get_heap_bytes_in_use().value_or(0) - previous_value) / frame_count,
            4.5);
}

TEST(BackgroundLoading, ReportsResultPerFile) {
  MemoryFilesFixture fixture;
  std::vector<LoadRequest> requests{{"absent"}, {"text"}, {"7", true}};
  fixture.memory_files.files["audio/text"].resize(5000, std::byte{'x'});
  for (std::uint32_t i = 0; i < 40; ++i) {
    fixture.add_file(std::to_string(i), make_noise(0.1, i));
    if (i != 7) {
      requests.push_back({std::to_string(i)});
    }
  }
  Loading loading = fixture.engine.load_in_background(requests);
  for (float previous_value = 0; !loading.is_done(); fixture.update_engine()) {
    ASSERT_GE(loading.progress(), previous_value);
    previous_value = loading.progress();
  }
  EXPECT_EQ(loading.progress(), 1.0F);
  const LoadResult result = loading.take();
  EXPECT_FALSE(result.cancelled);
  EXPECT_EQ(result.sounds.size(), 40U);
  EXPECT_TRUE(result.sounds["7"].is_stream());
  ASSERT_EQ(result.failures.size(), 2U);
  EXPECT_EQ(result.failures[0].error.code, ErrorCode::file_not_found);
  EXPECT_EQ(result.failures[1].path, "text");
  expect_plays_as(fixture, result.sounds["7"], make_noise(0.1, 7));
  expect_plays_as(fixture, result.sounds["31"], make_noise(0.1, 31));
}

TEST(BackgroundLoading, StalledReadDoesNotBlockUpdateAndCanBeCancelled) {
  MemoryFilesFixture fixture;
  fixture.add_file("quick", make_noise(0.1));
  fixture.add_file("slow", make_noise(10));
  std::latch stall_latch{1};
  std::latch resume_latch{1};
  std::atomic<bool> first = true;
  fixture.memory_files.before_read = [&](const std::string& /*path*/, std::uint64_t offset) {
    if (offset > 100'000 && offset < 500'000 && first.exchange(false)) {
      stall_latch.count_down();
      resume_latch.wait();
    }
    return unlimited_read_size;
  };
  Loading loading = fixture.engine.load_in_background({{"slow"}});
  stall_latch.wait();
  expect_plays_as(fixture, value_or_throw(fixture.engine.load_sound("quick")), make_noise(0.1));
  EXPECT_EQ(loading.progress(), 0.0F);
  loading.cancel();
  const int read_count = fixture.memory_files.read_count;
  resume_latch.count_down();
  const LoadResult result = loading.take();
  EXPECT_TRUE(result.cancelled);
  EXPECT_EQ(result.sounds.size() + result.failures.size(), 0U);
  EXPECT_EQ(fixture.memory_files.read_count, read_count);
}

TEST(BackgroundLoading, QueuedBatchIsCancelledImmediately) {
  MemoryFilesFixture fixture;
  fixture.add_file("slow", make_noise(0.1));
  std::latch resume_latch{1};
  fixture.memory_files.before_read = [&](const std::string& /*path*/, std::uint64_t /*offset*/) {
    resume_latch.wait();
    return unlimited_read_size;
  };
  const std::size_t request_count = std::thread::hardware_concurrency() + 1;
  Loading first =
      fixture.engine.load_in_background(std::vector<LoadRequest>(request_count, {"slow"}));
  Loading second = fixture.engine.load_in_background({{"slow"}});
  second.cancel();
  EXPECT_TRUE(second.is_done());
  resume_latch.count_down();
  EXPECT_TRUE(second.take().cancelled);
  EXPECT_FALSE(first.take().cancelled);
}

TEST(BackgroundLoading, EngineDestructionCancelsBatch) {
  Loading loading;
  {
    MemoryFilesFixture fixture;
    fixture.add_file("a", make_noise(5));
    loading = fixture.engine.load_in_background(std::vector<LoadRequest>(100'000, {"a", true}));
  }
  EXPECT_TRUE(loading.is_done());
  EXPECT_TRUE(loading.take().cancelled);
}

}  // namespace
}  // namespace fermata::test
