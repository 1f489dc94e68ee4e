#include <gmock/gmock.h>

#include <bit>
#include <new>

#include "tests/support/load_mode_suite.hpp"
#include "tests/support/memory_file_system.hpp"

namespace fermata::test {
namespace {

/// Renders a multichannel file with a tone in the last channel of `mask` and in `unassigned_count`
/// further channels. Returns each speaker's gain.
std::vector<float> measure_last_channel(LoadMode load_mode, std::uint32_t mask, Speakers speakers,
                                        std::size_t unassigned_count = 0) {
  OfflineFixture fixture{{.speakers = speakers}};
  const auto channel_count = static_cast<std::size_t>(std::popcount(mask));
  std::vector<Samples> channels(channel_count, make_constant(0, 0.2));
  channels.back() = make_sine(100, 0.2);
  channels.resize(channel_count + unassigned_count, make_sine(100, 0.2));
  const std::filesystem::path file =
      fixture.write_wav_file(interleave_channels(channels), static_cast<int>(channels.size()));
  std::string bytes = read_text_file(fixture.asset_directory.get_path() / file);
  for (std::size_t byte = 0; byte < 4; ++byte) {
    bytes.at(bytes.find("fmt ") + 28 + byte) = static_cast<char>(mask >> (8 * byte));
  }
  fixture.world.play(value_or_throw(
      fixture.load_sound_file(load_mode, fixture.asset_directory.write_file("masked.wav", bytes))));
  fixture.update_engine();
  std::vector<float> gains(static_cast<std::size_t>(fixture.engine.status().channels));
  Samples output(gains.size() * to_frame_count(0.1));
  fixture.engine.render(output);
  for (std::size_t index = 0; index < output.size(); ++index) {
    gains[index % gains.size()] = std::max(gains[index % gains.size()], 2 * output[index]);
  }
  return gains;
}

FOR_CLIPS_AND_STREAMS(ChannelMasks);

TEST_P(ChannelMasks, MapChannelsToSpeakers) {
  const auto expect_gains = [](std::uint32_t mask, Speakers speakers,
                               const std::vector<float>& expected) {
    EXPECT_THAT(measure_last_channel(GetParam(), mask, speakers),
                testing::Pointwise(testing::FloatNear(0.01F), expected))
        << std::hex << mask;
  };
  expect_gains(0x7, Speakers::stereo, {half_power_gain, half_power_gain});
  expect_gains(0x107, Speakers::stereo, {0.5F, 0.5F});
  expect_gains(0x13, Speakers::stereo, {half_power_gain, 0});
  expect_gains(0xB, Speakers::five_one, {0, 0, 0, 1, 0, 0});
  expect_gains(0x3F, Speakers::five_one, {0, 0, 0, 0, 0, 1});
  expect_gains(0x3F, Speakers::seven_one, {0, 0, 0, 0, 0, 1, 0, 0});
  expect_gains(0x60F, Speakers::seven_one, {0, 0, 0, 0, 0, 0, 0, 1});
  expect_gains(0xFF, Speakers::seven_one, {0, 1, 0, 0, 0, 0, 0, 0});
  expect_gains(0x2007, Speakers::seven_one, {0, 0, 1, 0, 0, 0, 0, 0});
}

TEST_P(ChannelMasks, WithTooFewBitsAssignTheFirstChannels) {
  EXPECT_THAT(measure_last_channel(GetParam(), 0x7, Speakers::stereo, 1),
              testing::Pointwise(testing::FloatNear(0.01F), {half_power_gain, half_power_gain}));
  EXPECT_THAT(measure_last_channel(GetParam(), 0x3, Speakers::five_one, 4),
              testing::Pointwise(testing::FloatNear(0.01F), {0.0F, 1.0F, 0.0F, 0.0F, 0.0F, 0.0F}));
}

TEST_P(ChannelMasks, ACentreChannelIsEqualOnBothSides) {
  for (const char* name : {"centre_4.0.wav", "centre_3.1.wav", "centre_4.0.flac"}) {
    OfflineFixture fixture{{.asset_root = DECODER_INPUTS_DIRECTORY}};
    fixture.world.play(value_or_throw(fixture.load_sound_file(GetParam(), name)));
    const StereoAudio audio = fixture.run_for(0.2);
    EXPECT_GT(measure_rms(audio.left), 0.1F);
    EXPECT_LT(measure_max_difference(audio.left, audio.right), 1e-6F) << name;
  }
}

TEST(OutOfMemory, ErrorMessageContainsFileName) {
  EngineOptions options;
  options.decoders = {
      [](ByteSource&) -> Result<std::unique_ptr<Decoder>> { throw std::bad_alloc{}; }};
  OfflineFixture fixture{options};
  const std::filesystem::path file = fixture.write_wav_file(make_100hz_sine(0.1));
  const std::vector<std::byte> bytes = read_file_bytes(fixture.asset_directory.get_path() / file);
  fixture.asset_directory.write_file("bank.toml", "[cue.a]\nfiles = 'sound1.wav'");
  for (const Error& error :
       {fixture.engine.load_sound(file).error(), fixture.engine.open_stream(file).error(),
        fixture.engine.load_sound_from_memory("sound1.wav", bytes).error(),
        fixture.engine.load_in_background({{file}}).take().failures.at(0).error,
        fixture.engine.load_bank("bank.toml").error()}) {
    EXPECT_EQ(error.code, ErrorCode::limit_exceeded);
    EXPECT_THAT(error.message, testing::EndsWith("sound1.wav: out of memory"));
  }
}

}  // namespace
}  // namespace fermata::test
