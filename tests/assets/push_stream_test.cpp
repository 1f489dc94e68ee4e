#include <limits>

#include "tests/support/load_mode_suite.hpp"
#include "tests/support/push_stream_writer.hpp"

namespace fermata::test {
namespace {

/// Two game updates, the maximum offline block, and the underrun fade.
constexpr std::size_t default_lead_frame_count = 1600 + 1024 + 256;

void run_with_writer(OfflineFixture& fixture, PushStreamWriter& writer, int update_count) {
  for (int update_index = 0; update_index < update_count; ++update_index) {
    writer.refill_stream();
    fixture.run_for(1.0 / 60);
  }
}

TEST(PushStream, ShortWriterStallLosesNoSamples) {
  OfflineFixture fixture;
  PushStreamWriter writer{fixture.engine, make_noise(1)};
  EXPECT_EQ(writer.stream.frames_wanted(), default_lead_frame_count);
  const VoiceId voice = fixture.world.play(writer.stream.sound());
  run_with_writer(fixture, writer, 20);
  EXPECT_EQ(writer.stream.frames_wanted(), 800U);
  EXPECT_EQ(writer.stream.frames_queued(), default_lead_frame_count - 800);
  fixture.render_frames(800);
  run_with_writer(fixture, writer, 45);
  EXPECT_LT(measure_max_difference(writer.samples, fixture.get_left_channel(), 1 / half_power_gain),
            1e-6F);
  EXPECT_EQ(fixture.count_events(EventKind::underrun), 0U);
  EXPECT_EQ(fixture.find_finish_reason(voice), FinishReason::ended);
}

TEST(PushStream, RegularPacketsAtLowSampleRateStartWithoutUnderrun) {
  OfflineFixture fixture;
  PushStream chat = value_or_throw(fixture.engine.open_push_stream({.sample_rate = 8000}));
  fixture.world.play(chat.sound());
  const Samples packet(160, 0.25F);
  for (int packet_index = 0; packet_index < 50; ++packet_index) {
    ASSERT_EQ(chat.write(packet), packet.size());
    fixture.update_engine();
    fixture.render_frames(to_frame_count(0.02));
  }
  EXPECT_EQ(fixture.count_events(EventKind::underrun), 0U);
  EXPECT_NEAR(fixture.get_left_channel().back(), 0.25F * half_power_gain, 1e-3F);
}

TEST(PushStream, LongWriterStallCausesOneUnderrunWithoutClickOrAddedLatency) {
  OfflineFixture fixture;
  PushStreamWriter writer{fixture.engine, make_constant(0.5F, 5)};
  fixture.world.play(writer.stream.sound(), {.fade_in = 10ms});
  run_with_writer(fixture, writer, 30);
  EXPECT_EQ(measure_peak(slice_by_time(fixture.run_for(0.5).left, 0.1, 0.5)), 0.0F);
  EXPECT_EQ(writer.stream.frames_wanted(), default_lead_frame_count);
  run_with_writer(fixture, writer, 30);
  EXPECT_EQ(writer.stream.frames_queued(), default_lead_frame_count - 800);
  EXPECT_NEAR(fixture.get_left_channel()[to_frame_count(1.01)], 0.5F * half_power_gain, 1e-6F);
  EXPECT_LT(fixture.rendered_audio.measure_max_step(), click_threshold);
  EXPECT_EQ(fixture.count_events(EventKind::underrun), 1U);
}

TEST(PushStream, WriteIsLimitedToLeadAndZeroesNonFiniteSamples) {
  OfflineFixture fixture;
  PushStream stream =
      value_or_throw(fixture.engine.open_push_stream({.channels = 2, .lead = 100ms}));
  EXPECT_EQ(stream.write(Samples(3)), 1U);
  EXPECT_EQ(stream.write(make_constant(std::numeric_limits<float>::infinity(), 1)),
            4800U + 1024 + 256 - 1);
  EXPECT_EQ(stream.write(Samples(2)), 0U);
  fixture.world.play(stream.sound());
  EXPECT_EQ(measure_peak(fixture.run_for(0.2).left), 0.0F);
  EXPECT_FALSE(fixture.engine.open_push_stream({.channels = 9}));
  EXPECT_FALSE(fixture.engine.open_push_stream({.lead = 0s}));
}

TEST(PushStream, SceneSuspensionLosesNoSamples) {
  OfflineFixture fixture;
  PushStreamWriter writer{fixture.engine, make_noise(2)};
  fixture.world.play(writer.stream.sound());
  run_with_writer(fixture, writer, 30);
  fixture.scenes.push();
  run_with_writer(fixture, writer, 30);
  EXPECT_EQ(writer.stream.frames_wanted(), 0U);
  EXPECT_EQ(fixture.engine.stats().sources_in_use, 0U);
  fixture.scenes.pop();
  run_with_writer(fixture, writer, 40);
  EXPECT_LT(measure_max_difference(slice_by_time(fixture.get_left_channel(), 1.08, 1.5),
                                   slice_by_time(writer.samples, 0.58, 2), half_power_gain),
            1e-6F);
  EXPECT_EQ(fixture.count_events(EventKind::underrun), 0U);
}

TEST(PushStream, IsSpatializedAndAdvancesWhileVirtual) {
  OfflineFixture fixture;
  PushStreamWriter writer{fixture.engine, make_noise(2)};
  const EmitterId emitter = fixture.world.add_emitter({-2, 0, 0});
  fixture.world.play(writer.stream.sound(), {.emitter = emitter});
  run_with_writer(fixture, writer, 30);
  fixture.world.move_emitter(emitter, {500, 0, 0});
  run_with_writer(fixture, writer, 30);
  fixture.world.move_emitter(emitter, {2, 0, 0});
  run_with_writer(fixture, writer, 40);
  EXPECT_LT(measure_max_difference(slice_by_time(fixture.get_left_channel(), 0, 0.5),
                                   writer.samples, 0.5F),
            1e-4F);
  EXPECT_LT(measure_max_difference(slice_by_time(fixture.get_right_channel(), 1.1, 1.5),
                                   slice_by_time(writer.samples, 1.1, 2), 0.5F),
            1e-4F);
}

TEST(PushStream, StopAndRaisedPitchDoNotClick) {
  OfflineFixture fixture;
  PushStreamWriter writer{fixture.engine, make_constant(0.5F, 9, 22'050), {.sample_rate = 22'050}};
  const VoiceId voice = fixture.world.play(writer.stream.sound(), {.pitch = 1.5F, .fade_in = 10ms});
  run_with_writer(fixture, writer, 30);
  fixture.render_frames(800);
  fixture.world.stop(voice);
  fixture.run_for(0.2);
  EXPECT_LT(fixture.rendered_audio.measure_max_step(), click_threshold);
  EXPECT_EQ(fixture.count_events(EventKind::underrun), 0U);
}

TEST(PushStream, AllowsOneVoiceWhichEndsWhenHandleIsDestroyed) {
  OfflineFixture fixture;
  for (const float x : {0.0F, 500.0F}) {
    PushStream stream = value_or_throw(fixture.engine.open_push_stream());
    stream.write(make_100hz_sine(0.01));
    fixture.world.stop(fixture.world.play(stream.sound()));
    const VoiceId voice = fixture.world.play(stream.sound(), {.position = glm::vec3{x, 0, 0}});
    EXPECT_FALSE(fixture.world.play(stream.sound()));
    EXPECT_EQ(fixture.world.last_refusal(), Refusal::push_stream_in_use);
    fixture.world.seek(voice, 1s);
    stream = {};
    fixture.run_for(0.1);
    EXPECT_EQ(fixture.find_finish_reason(voice), FinishReason::ended);
  }
  EXPECT_EQ(fixture.count_log_lines("seek refused"), 2U);
  EXPECT_GT(measure_peak(fixture.get_left_channel()), 0.25F);
}

}  // namespace
}  // namespace fermata::test
