// Overlapping music transitions: requests that are cancelled, superseded or repeated every frame.

#include <algorithm>
#include <cmath>
#include <random>

#include "engine/src/content/music_scheduler.hpp"
#include "tests/content/music_fixture.hpp"
#include "tests/support/load_mode_suite.hpp"

namespace fermata::test {
namespace {

/// Defines the tracks "a" (constant 0.5, left channel, 2 s per bar), "b" (the same, right channel)
/// and "hit" (one sample of 0.125, right channel), and starts "a".
struct BeatFixture : MusicFixture {
  BeatFixture() {
    load_bank({.music = {{.name = "a",
                          .sound = make_left_channel_sound(make_constant(0.5F, 4)),
                          .loop = true,
                          .bpm = 120},
                         {.name = "b",
                          .sound = make_right_channel_sound(make_constant(0.5F, 4)),
                          .loop = true,
                          .bpm = 120},
                         {"hit", make_right_channel_sound({0.125F})}}});
    music.play("a", no_fade);
  }
};

TEST(Retargeting, StartsFromCurrentGainsAndPreservesPower) {
  MusicFixture fixture;
  fixture.load_two_constant_tracks();
  fixture.music.play("a", no_fade);
  fixture.run_for(0.5);
  fixture.music.play("b");
  fixture.run_for(0.5);
  fixture.music.play("a");
  fixture.run_for(1.5);
  EXPECT_NEAR(measure_peak(fixture.get_right_channel()), 0.5F * half_power_gain, 0.02F);
  EXPECT_EQ(fixture.get_right_channel().back(), 0.0F);
  for (std::size_t i = 0; i < fixture.get_left_channel().size(); ++i) {
    ASSERT_NEAR(std::hypot(fixture.get_left_channel()[i], fixture.get_right_channel()[i]), 0.5F,
                1e-4F)
        << i;
  }
}

TEST(Retargeting, TransitionCancelledBeforeItsBarPreservesBeatGrid) {
  BeatFixture fixture;
  fixture.run_for(0.2);
  fixture.music.play("b", {.sync = Sync::bar});
  fixture.run_for(0.1);
  fixture.music.play("a", {.sync = Sync::bar});
  fixture.run_for(0.3);
  fixture.music.play_stinger("hit");
  fixture.run_for(2.3);
  EXPECT_EQ(fixture.count_events(EventKind::beat), 6U);
  EXPECT_EQ(find_signal_start(fixture.get_right_channel()), to_frame_count(1));
  EXPECT_EQ(find_signal_end(fixture.get_right_channel()), to_frame_count(1) + 1);
  EXPECT_EQ(std::ranges::min(fixture.get_left_channel()), 0.5F);
}

TEST(Retargeting, AlreadyQueuedBeatStillEmitsEvent) {
  BeatFixture fixture;
  fixture.run_for(0.45);
  fixture.music.play("b");
  fixture.run_for(1.0 / 30);
  fixture.music.play("a");
  fixture.run_for(0.3);
  EXPECT_EQ(std::ranges::count(fixture.events, 1, &Event::beat), 1);
}

TEST(Retargeting, RapidTransitionsKeepSegmentCountBounded) {
  MusicFixture fixture;
  BankDefinition bank;
  const Sound sound = fixture.make_left_channel_sound(make_constant(0.2F, 1));
  for (int i = 0; i < 40; ++i) {
    bank.music.push_back({std::to_string(i), sound, true});
  }
  detail::DefinitionRegistry registry;
  registry.add_bank(bank, 1);
  detail::Random random;
  detail::MusicScheduler scheduler{registry, random, test_sample_rate};
  std::vector<Event> events;
  for (int frame = 0; frame < 400; ++frame) {
    if (frame > 200) {
      scheduler.stop_playback(5.0);
    }
    scheduler.play_track(std::to_string(frame % 40), {.fade = 10s});
    const double cursor = frame * 4000.0;
    scheduler.update_timeline({cursor, cursor + 4000}, {}, events);
    ASSERT_LE(scheduler.get_state().timeline.segments.size(), 6U) << frame;
  }
}

TEST(MusicStop, NextTrackDoesNotExtendFadeOut) {
  for (const double delay_seconds : {0.0, 0.1}) {
    BeatFixture fixture;
    fixture.run_for(0.5);
    fixture.music.stop(300ms);
    fixture.run_for(delay_seconds);
    fixture.music.play("b", {.fade = 3s});
    fixture.run_for(3.3);
    EXPECT_LT(find_signal_end(fixture.get_left_channel()), to_frame_count(0.5 + 0.3 + 0.15))
        << delay_seconds;
    EXPECT_EQ(fixture.get_right_channel().back(), 0.5F);
  }
}

TEST(MusicStop, RepeatedStopPreservesPlaylistFadeOut) {
  MusicFixture fixture;
  fixture.load_bank({.music = {{"theme", fixture.make_left_channel_sound(make_constant(0.5F, 9))}},
                     .playlists = {{.name = "list", .tracks = {"theme"}, .fade_out = 3s}}});
  fixture.music.play_playlist("list", no_fade);
  fixture.run_for(1);
  for (int frame = 0; frame < 240; ++frame) {
    fixture.music.stop();
    fixture.run_for(1.0 / 60);
  }
  EXPECT_NEAR(static_cast<double>(find_signal_end(fixture.get_left_channel())) / test_sample_rate,
              4, 0.03);
}

TEST(MusicStop, EndsPlaylistDuringGapAndFadesOutStinger) {
  MusicFixture fixture;
  fixture.load_bank({.music = {{"theme", fixture.make_left_channel_sound(make_constant(0.5F, 0.2))},
                               {"long", fixture.make_right_channel_sound(make_constant(0.5F, 5))}},
                     .playlists = {{.name = "list", .tracks = {"theme"}, .rest = 1s}}});
  fixture.music.play_playlist("list", no_fade);
  fixture.run_for(0.5);
  fixture.world.bus(Bus::music).stop_all(100ms);
  fixture.music.play_stinger("long");
  fixture.run_for(0.5);
  fixture.music.stop();
  fixture.run_for(2);
  EXPECT_EQ(find_signal_end(fixture.get_left_channel()),
            to_frame_count(0.2) + declick_frame_count - 1);
  EXPECT_NEAR(static_cast<double>(find_signal_end(fixture.get_right_channel())) / test_sample_rate,
              2, 0.03);
  EXPECT_EQ(fixture.music.mode(), MusicMode::stopped);
  EXPECT_EQ(fixture.engine.stats().voices, 0U);
}

TEST(Stinger, DuplicateRequestsForOneBeatPlayOnce) {
  BeatFixture fixture;
  for (int frame = 0; frame < 12; ++frame) {
    fixture.run_for(1.0 / 60);
    for (int request_index = 0; request_index < 30; ++request_index) {
      ASSERT_TRUE(fixture.music.play_stinger("hit"));
    }
  }
  fixture.run_for(0.5);
  EXPECT_EQ(fixture.get_right_channel()[to_frame_count(0.5)], 0.125F);
}

TEST(Stinger, RequestQuarterSecondBeforeBeatStartsOnThatBeat) {
  BeatFixture fixture;
  fixture.run_for(0.25);
  for (int beat = 1; beat <= 8; ++beat) {
    fixture.music.play_stinger("hit");
    fixture.run_for(0.5);
    EXPECT_EQ(fixture.get_right_channel()[to_frame_count(0.5 * beat)], 0.125F) << beat;
  }
}

TEST(Beats, BarSyncedTransitionNeitherDropsNorDuplicatesEvents) {
  BeatFixture fixture;
  fixture.run_for(0.7);
  fixture.music.play("b", {.sync = Sync::bar});
  fixture.run_for(2.1);
  std::string beat_sequence;
  for (const Event& event : fixture.events) {
    beat_sequence += event.kind == EventKind::bar ? "|" + std::to_string(event.bar) + ":"
                                                  : std::to_string(event.beat);
  }
  EXPECT_EQ(beat_sequence, "|0:0123|0:01");
}

TEST(MusicInSuspendedScene, TransitionsAndAdvancesWhileMuted) {
  BeatFixture fixture;
  fixture.run_for(0.2);
  fixture.scenes.push({.keep = {{Bus::music, 0.5F}}});
  fixture.engine.set_volume(Bus::music, {1, true});
  fixture.music.play("b", {.fade = 0s, .sync = Sync::bar});
  EXPECT_EQ(fixture.run_for(1.5).left.back(), 0.0F);
  fixture.engine.set_volume(Bus::music, {1});
  fixture.run_for(0.6);
  EXPECT_EQ(find_signal_start(fixture.get_right_channel()), to_frame_count(2));
  EXPECT_NEAR(fixture.get_right_channel().back(), 0.25F, 1e-5F);
  EXPECT_EQ(fixture.count_events(EventKind::beat), 5U);
}

TEST(Playlist, IsReplacedByNewPlaylistAndEndedByManualTrack) {
  MusicFixture fixture;
  fixture.load_bank({.music = {{"1", fixture.make_left_channel_sound(make_constant(0.1F, 1))},
                               {"2", fixture.make_left_channel_sound(make_constant(0.2F, 1))},
                               {"3", fixture.make_right_channel_sound(make_constant(0.3F, 1))}},
                     .playlists = {{"first", {"1", "2"}}, {"second", {"3", "2"}}}});
  fixture.music.play_playlist("first", no_fade);
  fixture.run_for(0.5);
  fixture.music.play_playlist("second", no_fade);
  EXPECT_NEAR(fixture.run_for(0.5).right.back(), 0.3F, 1e-6F);
  EXPECT_EQ(fixture.rendered_audio.left.back(), 0.0F);
  EXPECT_NEAR(fixture.run_for(1).left.back(), 0.2F, 1e-6F);
  fixture.music.play("2");
  EXPECT_EQ(fixture.music.mode(), MusicMode::manual);
  EXPECT_EQ(measure_peak(fixture.run_for(3).right), 0.0F);
  EXPECT_EQ(fixture.music.mode(), MusicMode::stopped);
}

class RandomMusicCalls : public testing::TestWithParam<unsigned> {};
INSTANTIATE_TEST_SUITE_P(Seeds, RandomMusicCalls, testing::Range(0U, 4U));

TEST_P(RandomMusicCalls, CauseNoClicksAndLastRequestTakesEffect) {
  MusicFixture fixture;
  const auto make_tone = [&](double seconds, int sample_rate) {
    return fixture.make_left_channel_sound(make_sine(100, seconds, 0.1F, sample_rate), sample_rate);
  };
  const Sound loop_sound = make_tone(1, test_sample_rate);
  fixture.load_bank(
      {.music = {{.name = "0", .sound = loop_sound, .loop = true, .intensity = Range{0, 0.5F}},
                 {.name = "1",
                  .sound = loop_sound,
                  .loop = true,
                  .bpm = 240,
                  .intensity = Range{0.5F, 1},
                  .stems = {{loop_sound, {0.6F, 0.9F}}}},
                 {.name = "2", .sound = make_tone(0.7, 44'100), .bpm = 200, .first_beat = 50ms},
                 {"3", make_tone(0.3, test_sample_rate)},
                 {"last", fixture.make_right_channel_sound(make_constant(0.1F, 1)), true}},
       .playlists = {{"0", {"2", "3"}},
                     {.name = "1", .tracks = {"3", "2"}, .crossfade = 100ms},
                     {.name = "2", .tracks = {"3"}, .rest = 2500ms, .fade_in = 100ms}}});
  std::mt19937 random{GetParam()};
  const auto draw_index = [&](unsigned count) { return static_cast<unsigned>(random() % count); };
  for (int call_index = 0; call_index < 200; ++call_index) {
    const Transition transition{Seconds{0.2 * draw_index(4)}, static_cast<FadeCurve>(draw_index(2)),
                                static_cast<Sync>(draw_index(3))};
    switch (draw_index(7)) {
      case 0:
        fixture.music.play(std::to_string(draw_index(4)), transition);
        break;
      case 1:
        fixture.music.play_playlist(std::to_string(draw_index(3)), transition);
        break;
      case 2:
        fixture.music.set_intensity(0.1F * static_cast<float>(draw_index(11)), transition);
        break;
      case 3:
        fixture.music.play_stinger("3", transition.sync);
        break;
      case 4:
        fixture.music.stop(transition.fade);
        break;
      case 5:
        fixture.scenes.push();
        fixture.run_for(0.04 * draw_index(3));
        fixture.scenes.pop();
        break;
      default:
        fixture.run_for(0.3 * draw_index(4));
    }
    fixture.run_for(0.02 * draw_index(3));
  }
  fixture.music.play("last");
  fixture.run_for(2);
  EXPECT_LT(fixture.rendered_audio.measure_max_step(), click_threshold / 2);
  EXPECT_EQ(fixture.music.track(), "last");
  EXPECT_EQ(measure_peak(fixture.run_for(3).left), 0.0F);
  EXPECT_EQ(fixture.get_right_channel().back(), 0.1F);
}

}  // namespace
}  // namespace fermata::test
