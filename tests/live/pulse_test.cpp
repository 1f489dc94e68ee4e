#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "tests/live/live_fixture.hpp"
#include "tests/support/load_mode_suite.hpp"
#include "tests/support/pulse_server.hpp"
#include "tests/support/push_stream_writer.hpp"
#include "tests/voices/submix_fixture.hpp"

namespace fermata::test {
namespace {

TEST(PulseAudio, StreamSkipsNoFramesAcrossAPauseAndAGameThreadStall) {
  PulseServer server;
  LiveFixture game;
  ASSERT_EQ(game.engine.status().output, Output::device);
  const Sound music = game.make_sound(LoadMode::stream, make_timecode(3), 2);
  game.run_for(0.3);
  const VoiceId voice = game.world.play(music);
  game.run_for(0.5);
  game.scenes.push();
  game.run_for(0.5);
  EXPECT_EQ(game.engine.stats().sources_in_use, 0U);
  game.scenes.pop();
  game.update_engine();
  std::this_thread::sleep_for(1500ms);
  game.run_until([&] { return game.find_finish_reason(voice).has_value(); });
  game.run_for(0.5);
  EXPECT_EQ(game.engine.stats().underruns, 0U);
  game.close_engine();

  const StereoAudio recorded_audio = server.stop();
  const CursorStatistics statistics = CursorStatistics::measure_timecode(recorded_audio, 3);
  EXPECT_EQ(statistics.first_frame, 0);
  EXPECT_NEAR(statistics.last_frame, 3 * test_sample_rate - 1, 0.1);
  EXPECT_LT(statistics.max_forward_step, 1.1);
  EXPECT_GT(find_signal_end(recorded_audio.right) - find_signal_start(recorded_audio.right),
            to_frame_count(3.4));
}

TEST(PulseAudio, VoicesAdvanceSilentlyAfterTheServerStops) {
  PulseServer server;
  LiveFixture game;
  const VoiceId loop =
      game.world.play(game.make_sound(LoadMode::stream, make_100hz_sine(60)), {.loop = true});
  const VoiceId one_shot = game.world.play(game.make_clip(make_100hz_sine(2)));
  game.run_for(0.3);
  server.stop();
  game.run_until([&] { return game.engine.status().output == Output::no_device; });
  EXPECT_EQ(game.world.state(one_shot), VoiceState::playing);
  game.run_until([&] { return game.find_finish_reason(one_shot).has_value(); });
  EXPECT_NEAR(game.world.cursor(loop).count(), 2, 0.2);
}

TEST(PulseAudio, RestartAtAnotherRateResumesAllVoicesOnSchedule) {
  PulseServer server;
  LiveFixture game{{.max_sources = 4}, 0};
  const VoiceId suspended_voice =
      game.world.play(game.make_clip(make_sine(2000, 1)), {.loop = true});
  game.run_for(0.2);
  game.world = game.scenes.push();
  const BlockingVoices blocking_voices{game, true};
  game.world.add_zone({.reverb = Reverb::of(ReverbPreset::room)});
  const VoiceId music = game.world.play(
      game.make_sound(LoadMode::stream, interleave_channels({make_constant(0, 30), make_ramp(30)}),
                      2),
      {.bus = Bus::music});
  const VoiceId submix_voice =
      game.world.play(game.make_clip(make_sine(500, 30, 0.1F)),
                      {.position = glm::vec3{-1, 0, 0}, .acoustics = {.reverb_send = 0.8F}});
  game.run_for(0.5);
  EXPECT_EQ(game.engine.stats().bed_voices, 1U);
  const Seconds paused_cursor = game.world.cursor(suspended_voice);
  const Seconds music_start_time = game.engine.stats().time - game.world.cursor(music);
  server.stop();
  game.run_until([&] { return game.count_events(EventKind::device_lost) == 1; });
  game.run_for(1);
  server.start({.sample_rate = 32'000});
  game.update_engine();
  const Seconds restart_time = game.engine.stats().time;
  game.run_until([&] { return game.count_events(EventKind::device_changed) == 1; });
  EXPECT_LT(game.engine.stats().time - restart_time, 2s);
  EXPECT_EQ(game.engine.status().sample_rate, test_sample_rate);
  game.run_for(1);
  const double cursor = game.world.cursor(music).count();
  EXPECT_NEAR(cursor, (game.engine.stats().time - music_start_time).count(), 0.1);
  EXPECT_NEAR(game.world.cursor(submix_voice).count(), cursor, 0.2);
  EXPECT_EQ(game.world.cursor(suspended_voice), paused_cursor);
  EXPECT_EQ(game.count_events(EventKind::voice_finished), 0U);

  const StereoAudio recorded_audio = server.stop();
  const auto get_tail = [](const Samples& channel) {
    return std::span{channel}.last(to_frame_count(0.2));
  };
  EXPECT_GT(measure_amplitude(get_tail(recorded_audio.left), 500), 0.05F);
  EXPECT_LT(measure_amplitude(get_tail(recorded_audio.left), 2000), 0.001F);
  const float music_gain = std::pow(100.0F, 0.7F - 1);
  const float mean = std::accumulate(get_tail(recorded_audio.right).begin(),
                                     get_tail(recorded_audio.right).end(), 0.0F) /
                     static_cast<float>(to_frame_count(0.2));
  EXPECT_NEAR(mean / music_gain / 0.5F * 30, cursor - 0.2, 0.3);
}

TEST(PulseAudio, DeviceLossWithoutUpdatesKeepsAllVoiceTypesOnSchedule) {
  PulseServer server;
  LiveFixture game{{.max_sources = 8}};
  const auto make_tone = [&](LoadMode load_mode, double frequency_hz) {
    return game.make_sound(load_mode, make_sine(frequency_hz, 40, 0.05F));
  };
  const glm::vec3 left_position{-1, 0, 0};
  const Bank bank = value_or_throw(
      game.engine.add_bank({.music = {{"theme", make_tone(LoadMode::stream, 300)}}}));
  game.engine.set_volume(Bus::music, {1});
  const Sound immediate_sound = make_tone(LoadMode::clip, 500);
  const Sound delayed_sound = make_tone(LoadMode::clip, 700);
  PushStreamWriter writer{game.engine, make_sine(900, 40, 0.05F)};
  game.update_engine();
  game.world.music().play("theme");
  const VoiceId push_stream_voice = game.world.play(writer.stream.sound());
  const VoiceId immediate_voice = game.world.play(immediate_sound, {.position = left_position});
  const VoiceId delayed_voice =
      game.world.play(delayed_sound, {.position = left_position, .delay = 1s});
  game.run_for(0.1);
  // No update runs from before the device loss until after the restart.
  server.stop();
  std::this_thread::sleep_for(2500ms);
  server.start();
  std::this_thread::sleep_for(1500ms);
  game.run_until([&] { return game.count_events(EventKind::device_changed) == 1; });
  const auto is_offset_preserved = [&] {
    return std::abs(
               (game.world.cursor(immediate_voice) - game.world.cursor(delayed_voice)).count() -
               1) < 0.1;
  };
  EXPECT_TRUE(is_offset_preserved()) << game.world.cursor(delayed_voice).count();

  // Repeat with the voice in the submix, which must be restored too.
  const std::array blocking_voices{BlockingVoices{game, true}, BlockingVoices{game, true},
                                   BlockingVoices{game, true}};
  game.run_for(0.3);
  EXPECT_EQ(game.world.explain(immediate_voice).tier, Tier::bed);
  server.stop();
  std::this_thread::sleep_for(500ms);
  server.start();
  std::this_thread::sleep_for(1500ms);
  game.run_until([&] { return game.count_events(EventKind::device_changed) == 2; });
  const Seconds end_time = game.engine.stats().time + 1s;
  game.run_until([&] {
    writer.refill_stream();
    return game.engine.stats().time >= end_time;
  });
  EXPECT_TRUE(is_offset_preserved()) << game.world.cursor(delayed_voice).count();
  EXPECT_EQ(game.world.state(push_stream_voice), VoiceState::playing);
  EXPECT_EQ(game.count_events(EventKind::voice_finished), 0U);
  const StereoAudio recorded_audio = server.stop();
  // Uses short windows, because an underrun on a loaded machine shifts the tone's phase.
  for (const double frequency_hz : {300, 500, 700, 900}) {
    float max_amplitude = 0;
    for (std::size_t window_index = 1; window_index <= 25; ++window_index) {
      const auto window = std::span{recorded_audio.left}
                              .last(window_index * to_frame_count(0.02))
                              .first(to_frame_count(0.02));
      max_amplitude = std::max(max_amplitude, measure_amplitude(window, frequency_hz));
    }
    EXPECT_GT(max_amplitude, 0.025F) << frequency_hz;
  }
}

TEST(PulseAudio, SelectedDeviceOverridesTheSystemDefault) {
  PulseServer server;
  LiveFixture game;
  const std::string initial_device_name = game.engine.status().device_name;
  const VoiceId voice =
      game.world.play(game.make_sound(LoadMode::stream, make_100hz_sine(1)), {.loop = true});
  const auto run_until_device = [&](const std::string& name) {
    game.run_until([&] { return game.engine.status().device_name == name; });
    game.run_for(0.5);
  };
  // Select the device before it exists.
  game.engine.set_device("Spare");
  game.run_for(0.5);
  EXPECT_EQ(game.count_events(EventKind::device_changed), 0U);
  PulseServer::add_sink("spare", "Spare");
  run_until_device("Spare");
  EXPECT_EQ(output_devices(), (std::vector<std::string>{initial_device_name, "Spare"}));
  game.engine.set_device("");
  run_until_device(initial_device_name);
  PulseServer::set_default_sink("spare");
  run_until_device("Spare");
  EXPECT_EQ(game.count_events(EventKind::device_changed), 3U);
  EXPECT_EQ(game.count_events(EventKind::device_lost), 0U);
  EXPECT_EQ(game.world.state(voice), VoiceState::playing);
  const StereoAudio recorded_audio = server.stop();
  EXPECT_GT(measure_peak(recorded_audio.left), 0.3F);
  // Switching to the selected device fades out. A change of default device does not, because the
  // server moves the stream itself.
  const auto signal_samples =
      std::span{recorded_audio.left}.subspan(find_signal_start(recorded_audio.left));
  const auto gap_start = std::ranges::search_n(signal_samples, test_sample_rate / 4, 0.0F).begin() -
                         signal_samples.begin();
  ASSERT_GT(gap_start, 1000);
  EXPECT_LT(
      measure_max_step(signal_samples.first(static_cast<std::size_t>(gap_start) + 1).last(1000)),
      click_threshold);
}

}  // namespace
}  // namespace fermata::test
