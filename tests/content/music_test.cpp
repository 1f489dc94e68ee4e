#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "engine/src/content/music_scheduler.hpp"
#include "tests/content/music_fixture.hpp"
#include "tests/support/load_mode_suite.hpp"

namespace fermata::test {
namespace {

FOR_CLIPS_AND_STREAMS(Tracks);

TEST_P(Tracks, DefaultCrossfadeIsOneSecondEqualPowerOnOneSource) {
  MusicFixture fixture{GetParam(), {.max_sources = 1}};
  fixture.load_two_constant_tracks();
  fixture.world.play(fixture.make_clip(make_100hz_sine(1)), {.loop = true, .priority = 1000});
  fixture.music.play("a", no_fade);
  fixture.run_for(0.5);
  EXPECT_EQ(fixture.get_left_channel()[0], 0.5F);
  fixture.music.play("b");
  const StereoAudio crossfade_audio = fixture.run_for(1.5);
  EXPECT_LT(find_signal_start(crossfade_audio.right), to_frame_count(0.15));
  EXPECT_NEAR(static_cast<double>(find_signal_end(crossfade_audio.left) -
                                  find_signal_start(crossfade_audio.right)),
              test_sample_rate, 20);
  for (std::size_t i = 0; i < crossfade_audio.left.size(); ++i) {
    ASSERT_NEAR(std::hypot(crossfade_audio.left[i], crossfade_audio.right[i]), 0.5F, 1e-4F) << i;
  }
}

TEST(Music, LinearCrossfadePreservesGainSumAndFreezesOnPause) {
  MusicFixture fixture;
  fixture.load_two_constant_tracks();
  fixture.music.play("a", no_fade);
  fixture.run_for(0.5);
  fixture.music.play("b", {.fade = 2s, .curve = FadeCurve::linear});
  const StereoAudio audio_before_pause = fixture.run_for(1);
  fixture.scenes.push();
  fixture.run_for(3);
  fixture.scenes.pop();
  const StereoAudio audio_after_pause = fixture.run_for(0.5);
  EXPECT_NEAR(audio_after_pause.left.back(), audio_before_pause.left.back() - 0.125F, 1e-4F);
  EXPECT_NEAR(audio_after_pause.left.back() + audio_after_pause.right.back(), 0.5F, 1e-4F);
}

TEST(Music, RequestingCurrentTrackHasNoEffect) {
  MusicFixture fixture;
  const Samples theme_samples = make_noise(2);
  fixture.load_bank({.music = {{"theme", fixture.make_left_channel_sound(theme_samples)}}});
  fixture.music.play("theme", no_fade);
  for (int frame = 0; frame < 60; ++frame) {
    fixture.run_for(1.0 / 60);
    EXPECT_TRUE(fixture.music.play("theme"));
  }
  fixture.run_for(1.2);
  EXPECT_LT(measure_max_difference(theme_samples, fixture.get_left_channel()), 1e-6F);
  EXPECT_EQ(fixture.music.mode(), MusicMode::stopped);
  EXPECT_EQ(fixture.engine.stats().voices, 0U);
  EXPECT_TRUE(fixture.events.empty());
  EXPECT_FALSE(fixture.music.play("thmee"));
}

TEST(Music, RapidTransitionsAreContinuousAndBoundedInLevel) {
  MusicFixture fixture;
  BankDefinition bank;
  for (int i = 0; i < 12; ++i) {
    bank.music.push_back(
        {std::to_string(i), fixture.make_left_channel_sound(make_constant(0.2F, 1)), true});
  }
  fixture.load_bank(bank);
  std::mt19937 random{5};
  for (int frame = 0; frame < 400; ++frame) {
    fixture.music.play(std::to_string(random() % 12));
    fixture.run_for(static_cast<double>(1 + random() % 4) / 60);
  }
  fixture.run_for(1.3);
  EXPECT_LT(fixture.rendered_audio.measure_max_step(), 0.001F);
  // Five tracks at equal power would add up to 0.45.
  EXPECT_LT(measure_peak(fixture.get_left_channel()), 0.45F);
  EXPECT_NEAR(fixture.get_left_channel().back(), 0.2F, 1e-5F);
}

TEST(IntensityBands, SelectFirstMatchWithInclusiveBoundsAndHysteresis) {
  const BankDefinition bank{.music = {{.name = "by hand"},
                                      {.name = "calm", .intensity = Range{0, 0.5F}},
                                      {.name = "fight", .intensity = Range{0.4F, 0.9F}}}};
  detail::DefinitionRegistry registry;
  registry.add_bank(bank, 1);
  const auto select_track_name = [&](float intensity, std::string_view current_track_name) {
    const TrackDefinition* track =
        detail::select_track_by_intensity(registry, intensity, current_track_name, {});
    return track == nullptr ? "" : track->name;
  };
  EXPECT_EQ(select_track_name(0, ""), "calm");
  EXPECT_EQ(select_track_name(0.5F, ""), "calm");
  EXPECT_EQ(select_track_name(0.9F, ""), "fight");
  EXPECT_EQ(select_track_name(0.95F, ""), "");
  EXPECT_EQ(select_track_name(0.55F, "calm"), "calm");
  EXPECT_EQ(select_track_name(0.56F, "calm"), "fight");
  EXPECT_EQ(select_track_name(0.35F, "fight"), "fight");
  EXPECT_EQ(select_track_name(0.34F, "fight"), "calm");
}

TEST(IntensityBands, ManualTrackOverridesUntilSetIntensityAndStopEndsSelection) {
  MusicFixture fixture;
  fixture.load_two_constant_tracks();
  fixture.music.set_intensity(0.9F);
  EXPECT_EQ(fixture.music.mode(), MusicMode::bands);
  EXPECT_EQ(fixture.run_for(1.2).right.back(), 0.5F);
  fixture.music.play("a");
  EXPECT_EQ(fixture.run_for(2).left.back(), 0.5F);
  EXPECT_EQ(fixture.music.mode(), MusicMode::manual);
  fixture.music.set_intensity(0.9F);
  EXPECT_EQ(fixture.music.track(), "b");
  EXPECT_EQ(fixture.run_for(1.2).right.back(), 0.5F);
  fixture.world.stop_all(300ms);
  EXPECT_EQ(fixture.music.mode(), MusicMode::stopped);
  EXPECT_EQ(measure_peak(slice_by_time(fixture.run_for(2).right, 0.45, 2)), 0.0F);
  EXPECT_EQ(fixture.engine.stats().voices, 0U);
  EXPECT_LT(fixture.rendered_audio.measure_max_step(), 0.001F);
}

TEST_P(Tracks, PlaylistIsGaplessAndRepeatsWithoutUpdates) {
  MusicFixture fixture{GetParam()};
  Samples expected_samples = make_noise(0.7013, 1);
  const Samples second_track_samples = make_noise(0.4001, 2);
  fixture.load_bank({.music = {{"1", fixture.make_left_channel_sound(expected_samples)},
                               {"2", fixture.make_left_channel_sound(second_track_samples)}},
                     .playlists = {{"list", {"1", "2"}}}});
  expected_samples.insert(expected_samples.end(), second_track_samples.begin(),
                          second_track_samples.end());
  fixture.music.play_playlist("list", no_fade);
  fixture.run_for(1);
  EXPECT_EQ(fixture.music.track(), "2");
  fixture.render_frames(to_frame_count(4));
  for (std::size_t iteration = 0; iteration < 4; ++iteration) {
    EXPECT_LT(measure_max_difference(expected_samples, fixture.get_left_channel().subspan(
                                                           iteration * expected_samples.size())),
              1e-6F)
        << iteration;
  }
}

TEST(Playlist, ResampledTracksAreGapless) {
  MusicFixture fixture;
  const Samples tone = make_sine(1000, 1, 0.5F, 44'100);
  fixture.load_bank({.music = {{"1", fixture.make_left_channel_sound(
                                         {tone.begin(), tone.begin() + 20'011}, 44'100)},
                               {"2", fixture.make_left_channel_sound(
                                         {tone.begin() + 20'011, tone.end()}, 44'100)}},
                     .playlists = {{.name = "list", .tracks = {"1", "2"}, .repeat = false}}});
  fixture.music.play_playlist("list", no_fade);
  fixture.run_for(1.2);
  EXPECT_LT(measure_max_difference(slice_by_time(fixture.get_left_channel(), 0.01, 0.99),
                                   slice_by_time(make_sine(1000, 1), 0.01, 1)),
            1e-4F);
  EXPECT_EQ(fixture.music.mode(), MusicMode::stopped);
}

TEST(Playlist, ShufflesWithCrossfadeAndRejectsLoopingTrack) {
  MusicFixture fixture;
  const Sound constant_sound = fixture.make_left_channel_sound(make_constant(0.2F, 1));
  fixture.load_bank(
      {.music = {{"1", constant_sound},
                 {"2", constant_sound},
                 {"3", constant_sound},
                 {"loop", constant_sound, true}},
       .playlists = {
           {.name = "list", .tracks = {"1", "2", "3"}, .shuffle = true, .crossfade = 250ms}}});
  EXPECT_FALSE(fixture.engine.add_bank({.playlists = {{"bad", {"loop"}}}}));
  fixture.music.play_playlist("list", no_fade);
  fixture.run_for(0.5);
  for (int round = 0; round < 6; ++round) {
    std::set<std::string> played_tracks;
    for (int track = 0; track < 3; ++track) {
      played_tracks.insert(fixture.music.track());
      EXPECT_NEAR(measure_peak(fixture.run_for(0.75).left), 0.2F / half_power_gain, 1e-4F);
    }
    EXPECT_EQ(played_tracks.size(), 3U);
  }
  EXPECT_GE(std::ranges::min(fixture.get_left_channel()), 0.2F - 1e-5F);
}

TEST(Playlist, AmbientPresetReleasesSourceDuringGapAndRestartsImmediately) {
  MusicFixture fixture;
  fixture.load_bank({.music = {{"theme", fixture.make_left_channel_sound(make_constant(0.5F, 5))}},
                     .playlists = {PlaylistDefinition::ambient("world", {"theme"})}});
  fixture.music.play_playlist("world");
  fixture.run_for(20);
  EXPECT_EQ(fixture.engine.stats().sources_in_use, 0U);
  EXPECT_EQ(fixture.music.mode(), MusicMode::playlist);
  EXPECT_EQ(fixture.music.track(), "");
  fixture.scenes.push();
  fixture.run_for(2);
  fixture.scenes.pop();
  fixture.run_for(33.2);
  EXPECT_NEAR(fixture.get_left_channel()[to_frame_count(1.5)], 0.25F, 1e-4F);
  EXPECT_EQ(measure_peak(slice_by_time(fixture.get_left_channel(), 5.002, 52)), 0.0F);
  EXPECT_NEAR(fixture.get_left_channel()[to_frame_count(53.5)], 0.25F, 1e-4F);
  fixture.music.stop();
  EXPECT_NEAR(static_cast<double>(find_signal_end(fixture.run_for(2).left)) / test_sample_rate, 1.5,
              0.03);
  fixture.music.play_playlist("world");
  EXPECT_NEAR(fixture.run_for(1.5).left.back(), 0.25F, 1e-3F);
}

TEST(Music, FailedTrackIsReportedOnceAndOtherTracksContinue) {
  MusicFixture fixture;
  const Samples valid_samples = make_noise(0.5);
  fixture.load_bank(
      {.music = {{"gone", fixture.make_left_channel_sound(make_100hz_sine(1))},
                 {"good", fixture.make_left_channel_sound(valid_samples)},
                 {"also gone", fixture.make_left_channel_sound(make_100hz_sine(1))},
                 {"bed", fixture.make_right_channel_sound(make_constant(0.5F, 1)), true}},
       .playlists = {{"list", {"good", "also gone"}}}});
  std::filesystem::remove(fixture.asset_directory.get_path() / "sound1.wav");
  std::filesystem::remove(fixture.asset_directory.get_path() / "sound3.wav");
  fixture.music.play("bed", no_fade);
  for (int frame = 0; frame < 60; ++frame) {
    fixture.run_for(1.0 / 60);
    fixture.music.play("gone");
  }
  EXPECT_EQ(fixture.count_events(EventKind::stream_error), 1U);
  EXPECT_EQ(fixture.music.track(), "bed");
  EXPECT_EQ(std::ranges::min(fixture.get_right_channel()), 0.5F);

  fixture.music.stop(0s);
  fixture.music.play_playlist("list", no_fade);
  fixture.run_for(3.1);
  EXPECT_EQ(fixture.count_events(EventKind::stream_error), 2U);
  for (int iteration = 0; iteration < 6; ++iteration) {
    EXPECT_LT(measure_max_difference(
                  valid_samples, slice_by_time(fixture.get_left_channel(), 1 + iteration * 0.5, 9)),
              1e-6F)
        << iteration;
  }
}

TEST_P(Tracks, TransitionsAndStingersAreSampleAccurateOnNextBeatOrBar) {
  MusicFixture fixture{GetParam()};
  // At 130 BPM a beat is 22,153.8 frames. The loop is two bars of three beats.
  Samples pickup_samples = make_constant(0, 1);
  pickup_samples[480] = 0.25F;
  fixture.load_bank({.music = {{.name = "a",
                                .sound = fixture.make_left_channel_sound(Samples(132'923, 0.5F)),
                                .loop = true,
                                .bpm = 130,
                                .beats_per_bar = 3},
                               {.name = "b",
                                .sound = fixture.make_right_channel_sound(pickup_samples),
                                .bpm = 120,
                                .first_beat = 10ms},
                               {"hit", fixture.make_right_channel_sound({0.125F})}}});
  fixture.music.play("a", no_fade);
  fixture.run_for(3);
  fixture.music.play_stinger("hit");
  fixture.run_for(0.65);
  fixture.music.play_stinger("hit");
  fixture.run_for(0.6);
  fixture.music.play("b", {.fade = 0s, .sync = Sync::bar});
  fixture.run_for(1.5);
  std::vector<std::size_t> impulse_frames;
  for (std::size_t i = 0; i < fixture.get_right_channel().size(); ++i) {
    if (fixture.get_right_channel()[i] != 0) {
      impulse_frames.push_back(i);
    }
  }
  // The second stinger was requested 42 ms before a beat.
  EXPECT_EQ(impulse_frames, (std::vector<std::size_t>{132'923 + 22'154, 132'923 + 44'308,
                                                      std::size_t{2} * 132'923}));
  EXPECT_EQ(find_signal_end(fixture.get_left_channel(), 0.499995F), 2U * 132'923 + 1);
}

TEST(Music, BeatAndBarEventsAreEmittedOnceAcrossLoopsAndPauses) {
  MusicFixture fixture;
  fixture.load_bank(
      {.music = {{.name = "a",
                  .sound = fixture.make_left_channel_sound(make_100hz_sine(2, 44'100), 44'100),
                  .loop = true,
                  .bpm = 120,
                  .beats_per_bar = 2}}});
  fixture.music.play("a");
  fixture.run_for(1.2);
  fixture.scenes.push();
  fixture.run_for(2);
  fixture.scenes.pop();
  fixture.run_for(1.6);
  std::string beat_sequence;
  for (const Event& event : fixture.events) {
    beat_sequence += event.kind == EventKind::bar
                         ? "|"
                         : std::to_string(event.bar) + "." + std::to_string(event.beat) + " ";
  }
  EXPECT_EQ(beat_sequence, "|0.0 0.1 |1.0 1.1 |0.0 0.1 ");
}

TEST_P(Tracks, StemsFollowIntensityAndStaySynchronizedAcrossLoopsAndPauses) {
  MusicFixture fixture{GetParam()};
  const Samples layer_samples = make_noise(0.7);
  fixture.load_bank(
      {.music = {{.name = "a",
                  .sound = fixture.make_left_channel_sound(layer_samples),
                  .loop = true,
                  .stems = {{fixture.make_right_channel_sound(layer_samples), {0.2F, 0.6F}}}}}});
  fixture.music.play("a", no_fade);
  EXPECT_EQ(measure_peak(fixture.run_for(2.3).right), 0.0F);
  fixture.music.set_intensity(0.4F, {.fade = 200ms});
  fixture.run_for(0.2);
  fixture.scenes.push();
  fixture.run_for(0.3137);
  fixture.scenes.pop();
  fixture.run_for(0.2);
  const StereoAudio half_level_audio = fixture.run_for(2);
  EXPECT_GT(measure_peak(half_level_audio.left), 0.1F);
  EXPECT_LT(measure_max_difference(half_level_audio.right, half_level_audio.left, 0.5F), 1e-6F);
  EXPECT_EQ(fixture.music.mode(), MusicMode::manual);
}

}  // namespace
}  // namespace fermata::test
