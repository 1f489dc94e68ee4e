#include <gmock/gmock.h>

#include <limits>

#include "tests/support/load_mode_suite.hpp"

namespace fermata::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr float nan = std::numeric_limits<float>::quiet_NaN();
constexpr float inf = std::numeric_limits<float>::infinity();

TEST(BadInput, LoadErrorNamesTheFileAndCause) {
  OfflineFixture game;
  game.asset_directory.write_file("notes.wav", "These are not samples.");
  for (const auto load : {&Engine::load_sound, &Engine::open_stream}) {
    const Error missing_file_error = (game.engine.*load)("absent.ogg").error();
    EXPECT_EQ(missing_file_error.code, ErrorCode::file_not_found);
    EXPECT_THAT(missing_file_error.message, AllOf(HasSubstr("absent.ogg"), HasSubstr("such file")));
    const Error format_error = (game.engine.*load)("notes.wav").error();
    EXPECT_EQ(format_error.code, ErrorCode::unsupported_format);
    EXPECT_THAT(format_error.message, HasSubstr("notes.wav"));
  }
}

TEST(BadInput, OutOfRangeEngineOptionIsNamedInTheError) {
  EXPECT_THAT(Engine::open({.max_sources = 0}).error().message, HasSubstr("max_sources"));
  EXPECT_THAT(Engine::open_offline({.sample_rate = 12}).error().message, HasSubstr("sample_rate"));
  for (const double latency : {0.0, 21.0, std::numeric_limits<double>::quiet_NaN()}) {
    EXPECT_THAT(Engine::open({.output_latency = Seconds{latency}}).error().message,
                HasSubstr("output_latency"));
  }
  EXPECT_THAT(Engine::open({.max_positioned_sources = 65}).error().message,
              HasSubstr("max_positioned_sources"));
}

TEST(BadInput, InvalidPlayOptionIsRejectedAndLogged) {
  OfflineFixture game;
  const Sound sound = game.make_clip(make_100hz_sine(1));
  const std::vector<std::pair<const char*, PlayOptions>> cases{
      {"gain", {.gain = -1}},
      {"gain", {.gain = inf}},
      {"pitch", {.pitch = 0}},
      {"pitch", {.pitch = nan}},
      {"position", {.position = glm::vec3{0, nan, 0}}},
      {"min_distance", {.min_distance = 0}},
      {"max_distance", {.max_distance = inf}},
      // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): that is the bad input.
      {"bus", {.bus = Bus{200}}},
      {"pan", {.pan = nan}},
      {"delay", {.delay = -1s}},
      {"start_at", {.start_at = Seconds{inf}}},
      {"fade_in", {.fade_in = Seconds{nan}}},
      {"loop_region", {.loop_region = LoopRegion{5, 5}}},
      {"loop_region", {.loop_region = LoopRegion{test_sample_rate, test_sample_rate + 9}}},
  };
  for (const auto& [name, options] : cases) {
    game.log.clear();
    EXPECT_FALSE(game.world.play(sound, options)) << name;
    EXPECT_EQ(game.world.last_refusal(), Refusal::invalid_option);
    EXPECT_THAT(game.log, testing::ElementsAre(AllOf(HasSubstr(name), HasSubstr("sound1.wav"))));
  }
  EXPECT_FALSE(game.world.play(Sound{}));
  EXPECT_EQ(game.world.last_refusal(), Refusal::empty_sound);
  EXPECT_EQ(measure_peak(game.run_for(0.1).left), 0.0F);
}

TEST(BadInput, InvalidSetterArgumentsAreLoggedAndIgnored) {
  std::array<OfflineFixture, 2> games;
  EmitterId emitter;
  VoiceId voice;
  for (OfflineFixture& game : games) {
    emitter = game.world.add_emitter({2, 0, -1});
    voice = game.world.play(game.make_clip(make_noise(1)), {.emitter = emitter});
    game.run_for(0.1);
  }
  const Scene scene = games[1].world;
  for (const float invalid_value : {nan, inf, -inf}) {
    scene.set_gain(voice, invalid_value);
    scene.set_gain(voice, 0.5F, Seconds{invalid_value});
    scene.set_pitch(voice, invalid_value);
    scene.set_pan(voice, invalid_value);
    scene.seek(voice, Seconds{invalid_value});
    scene.set_position(voice, {invalid_value, 0, 0});
    scene.move_emitter(emitter, {0, 0, invalid_value});
    scene.move_emitters(std::array{emitter}, std::array{glm::vec3{0, invalid_value, 0}});
    EXPECT_FALSE(scene.add_emitter({invalid_value, 0, 0}));
    scene.set_listener({.position = {invalid_value, 0, 0}});
    scene.set_listener({.forward = {invalid_value, 0, 1}});
    scene.set_listener({.up = {0, invalid_value, 0}});
    scene.set_listener({.velocity = {invalid_value, 0, 0}});
    scene.stop(voice, Seconds{invalid_value});
  }
  scene.set_gain(voice, -0.5F);
  scene.set_pitch(voice, 0);
  scene.set_listener({.forward = {0, 0, 0}});
  scene.move_emitters(std::array{emitter}, {});
  EXPECT_EQ(games[1].count_log_lines("refused"), 3U * 14 + 4);
  EXPECT_EQ(games[0].run_for(0.3).right, games[1].run_for(0.3).right);
}

TEST(BadInput, HugeButFiniteValuesKeepTheOutputFinite) {
  OfflineFixture game;
  constexpr float max_float = std::numeric_limits<float>::max();
  const Sound sound = game.make_clip(make_100hz_sine(1));
  game.world.set_listener(
      {.position = {-max_float, 0, 0}, .forward = {max_float, max_float, 0}, .up = {0, 1e-30F, 0}});
  game.world.play(sound, {.position = glm::vec3{max_float, max_float, 0},
                          .min_distance = max_float,
                          .max_distance = max_float});
  game.world.play(sound, {.position = glm::vec3{-max_float, 1e18F, 0},
                          .min_distance = max_float,
                          .max_distance = max_float});
  game.world.seek(game.world.play(sound, {.loop = true}), Seconds{1e300});
  EXPECT_LE(measure_peak(game.run_for(0.2).left), 1.0F);
  EXPECT_GT(measure_peak(game.get_left_channel()), 0.1F);
}

TEST(BadInput, PartialFrameBufferRendersSilenceAndLogs) {
  OfflineFixture game;
  Samples output(3, 1.0F);
  game.engine.render(output);
  EXPECT_EQ(measure_peak(output), 0.0F);
  EXPECT_EQ(game.count_log_lines("whole frames"), 1U);
}

TEST(BadInput, StreamWithDeletedFileFinishesWithStreamError) {
  OfflineFixture game;
  const std::filesystem::path file = game.write_wav_file(make_100hz_sine(1));
  const Sound stream = value_or_throw(game.engine.open_stream(file));
  std::filesystem::remove(game.asset_directory.get_path() / file);
  const VoiceId voice = game.world.play(stream, {.loop = true});
  game.run_for(0.1);
  ASSERT_EQ(game.count_events(EventKind::stream_error), 1U);
  EXPECT_THAT(game.events.front().message, HasSubstr(file.string()));
  EXPECT_EQ(game.find_finish_reason(voice), FinishReason::stream_error);
}

TEST(BadInput, StreamTruncatedDuringPlaybackFadesOutWithStreamError) {
  OfflineFixture game;
  const std::filesystem::path file = game.write_wav_file(make_constant(0.5F, 5));
  const VoiceId voice =
      game.world.play(value_or_throw(game.engine.open_stream(file)), {.fade_in = 10ms});
  game.run_for(0.1);
  std::filesystem::resize_file(game.asset_directory.get_path() / file, 400'000);
  game.run_for(3);
  EXPECT_GT(find_signal_end(game.get_left_channel()), to_frame_count(1.5));
  EXPECT_LT(game.rendered_audio.measure_max_step(), click_threshold);
  EXPECT_EQ(game.find_finish_reason(voice), FinishReason::stream_error);
  EXPECT_EQ(game.count_events(EventKind::underrun), 0U);
}

}  // namespace
}  // namespace fermata::test
