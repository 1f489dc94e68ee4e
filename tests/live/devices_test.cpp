#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "tests/live/recording_fixture.hpp"
#include "tests/support/audio_setup.hpp"
#include "tests/support/load_mode_suite.hpp"
#include "tests/support/memory_file_system.hpp"

namespace fermata::test {
namespace {

TEST(Devices, DefaultsTo21MillisecondsAndTheDeviceRateUpTo48Kilohertz) {
  for (const auto& [device_rate, expected_rate] :
       {std::pair{44'100, 44'100}, {48'000, 48'000}, {96'000, 48'000}}) {
    const PulseServer server{{.sample_rate = device_rate}};
    const Status status = value_or_throw(Engine::open()).status();
    EXPECT_EQ(status.output, Output::device);
    EXPECT_EQ(status.device_name, PulseServer::device_name);
    EXPECT_EQ(status.sample_rate, expected_rate);
    EXPECT_NEAR(status.output_latency.count(), 0.0213, 0.0001);
    EXPECT_FALSE(status.hrtf);
  }
}

TEST(Devices, EachLayoutRoutesChannelsToMatchingSpeakers) {
  for (const int channel_count : {1, 2, 4, 6, 8}) {
    RecordingFixture game{{}, {.channel_count = channel_count}};
    ASSERT_EQ(game.engine.status().channels, channel_count);
    std::vector<Samples> channels;
    channels.reserve(static_cast<std::size_t>(channel_count));
    for (int channel = 0; channel < channel_count; ++channel) {
      channels.push_back(make_constant(0.1F * static_cast<float>(channel + 1), 0.1));
    }
    game.world.play(game.make_clip(interleave_channels(channels), channel_count));
    game.run_for(0.3);
    game.close_engine();
    game.server.wait_for_recorder();
    const Samples recorded = game.server.stop_interleaved();
    const std::size_t middle_index =
        find_signal_start(recorded) + channels.size() * to_frame_count(0.05);
    ASSERT_LT(middle_index, recorded.size());
    for (std::size_t channel = 0; channel < channels.size(); ++channel) {
      EXPECT_NEAR(recorded[middle_index + channel], channels[channel].front(), 1e-5F)
          << channel << " of " << channel_count;
    }
  }
}

TEST(Devices, StereoMusicIsMixedDownForAMonoDevice) {
  RecordingFixture game{{}, {.channel_count = 1}};
  game.engine.set_volume(Bus::music, {1});
  const Sound theme = game.make_sound(
      LoadMode::stream, interleave_channels({make_sine(300, 1), make_sine(500, 1)}), 2);
  const Bank bank = value_or_throw(game.engine.add_bank({.music = {{"theme", theme}}}));
  game.world.music().play("theme", {.fade = 0s});
  game.run_for(0.6);
  const Samples recorded = game.server.stop_interleaved();
  for (const double frequency_hz : {300, 500}) {
    EXPECT_GT(
        measure_amplitude(
            std::span{recorded}.subspan(find_signal_start(recorded)).first(to_frame_count(0.2)),
            frequency_hz),
        0.24F);
  }
}

TEST(Devices, DuplicateNamesAreNumberedAndOpenALNamesAreAccepted) {
  RecordingFixture game;
  PulseServer::add_sink("second", PulseServer::device_name);
  EXPECT_EQ(output_devices(), (std::vector<std::string>{"Recorded", "Recorded #2"}));
  game.engine.set_device("OpenAL Soft on Recorded #2");
  game.run_until([&] { return game.engine.status().device_name == "Recorded #2"; });
  game.world.play(game.make_clip(make_100hz_sine(0.1)));
  game.run_for(0.3);
  PulseServer::set_default_sink("second");
  EXPECT_EQ(output_devices(), (std::vector<std::string>{"Recorded #2", "Recorded"}));
  EXPECT_EQ(measure_peak(game.finish_recording().left), 0.0F);
}

TEST(Devices, ReverbTailContinuesAfterADeviceChange) {
  RecordingFixture game;
  PulseServer::add_sink("spare", "Spare");
  game.engine.set_device("Spare");
  game.run_until([&] { return game.count_events(EventKind::device_changed) == 1; });
  game.world.add_zone({.reverb = {.decay_time = 10}});
  const VoiceId one_shot =
      game.world.play(game.make_clip(make_noise(0.1)), {.position = glm::vec3{0, 0, -1}});
  game.run_until([&] { return game.find_finish_reason(one_shot).has_value(); });
  game.engine.set_device("");
  game.run_until([&] { return game.count_events(EventKind::device_changed) == 2; });
  game.run_for(0.3);
  EXPECT_GT(measure_peak(game.finish_recording().left), 1e-3F);
}

TEST(Devices, ServerStartedAfterTheEngineIsDetected) {
  PulseServer server;
  server.stop();
  LiveFixture game;
  ASSERT_EQ(game.engine.status().output, Output::no_device);
  game.world.play(game.make_clip(make_100hz_sine(1)), {.loop = true});
  game.update_engine();
  server.start();
  game.run_until([&] { return game.count_events(EventKind::device_changed) == 1; });
  game.run_for(0.3);
  EXPECT_GT(measure_peak(server.stop().left), 0.3F);
}

[[noreturn]] void exit_with_hrtf_status() {
  // In OpenAL Soft 1.25, the default `stereo-encoding` of the tests would turn HRTF off.
  isolate_audio_system("stereo-mode = headphones\nstereo-encoding =\n");
  bool is_as_expected = false;
  {
    RecordingFixture game;
    is_as_expected = game.engine.status().hrtf;
    game.engine.set_hrtf(Hrtf::off);
    game.run_until([&] { return game.count_events(EventKind::device_changed) == 1; });
    is_as_expected = is_as_expected && !game.engine.status().hrtf;
  }
  std::exit(is_as_expected ? 0 : 1);  // NOLINT(concurrency-mt-unsafe): the engine has closed.
}

TEST(DevicesDeathTest, AutomaticHrtfIsOnForHeadphones) {
  // OpenAL reads its configuration once in a process.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_with_hrtf_status(), testing::ExitedWithCode(0), "");
}

TEST(StreamWorkers, ManyStreamsShareAFewThreads) {
  RecordingFixture game;
  const auto count_threads = [] {
    return std::ranges::distance(std::filesystem::directory_iterator{"/proc/self/task"});
  };
  const Sound sound = game.make_sound(LoadMode::stream, make_sine(100, 8, 0.01F));
  const std::ptrdiff_t idle_thread_count = count_threads();
  for (int index = 0; index < 31; ++index) {
    game.world.play(sound);
    // A job that is preempted counts as blocked, so a burst on a busy machine starts more workers.
    game.run_for(0.03);
  }
  game.run_for(0.5);
  ASSERT_EQ(game.engine.stats().sources_in_use, 31U);
  EXPECT_LT(count_threads() - idle_thread_count, 12);
  EXPECT_EQ(game.engine.stats().underruns, 0U);
}

TEST(StreamWorkers, StreamsBlockedOnFirstReadDoNotDelayOtherSounds) {
  const auto file_system = std::make_shared<MemoryFileSystem>();
  std::atomic<bool> is_stalled = false;
  file_system->before_read = [&](const std::string& path, std::uint64_t /*offset*/) {
    if (path != "quick") {
      is_stalled.wait(true);
    }
    return std::size_t{65'536};
  };
  RecordingFixture game{{.asset_root = ".", .file_system = file_system}};
  const auto open_stream = [&](const std::string& name, const Samples& stereo) {
    file_system->files[name] =
        read_file_bytes(game.asset_directory.get_path() / game.write_wav_file(stereo, 2));
    return value_or_throw(game.engine.open_stream(name));
  };
  const Samples samples = make_noise(1.5);
  std::vector<Sound> sounds;
  sounds.reserve(13);
  for (int index = 0; index < 12; ++index) {
    sounds.push_back(open_stream(std::to_string(index),
                                 interleave_channels({make_constant(index == 0 ? 0.5F : 0.0F, 0.1),
                                                      make_constant(0, 0.1)})));
  }
  sounds.push_back(open_stream("quick", interleave_channels({make_constant(0, 1.5), samples})));
  is_stalled = true;
  for (const Sound& sound : sounds) {
    game.world.play(sound);
  }
  game.run_for(2);
  EXPECT_EQ(game.count_events(EventKind::voice_finished), 1U);
  is_stalled = false;
  is_stalled.notify_all();
  game.run_until([&] { return game.count_events(EventKind::voice_finished) == sounds.size(); });
  const StereoAudio audio = game.finish_recording();
  EXPECT_LT(measure_max_difference(
                samples, std::span{audio.right}.subspan(find_signal_start(audio.right, 1e-6F))),
            1e-6F);
  EXPECT_EQ(std::ranges::count(audio.left, 0.5F), to_frame_count(0.1));
}

}  // namespace
}  // namespace fermata::test
