#include <gmock/gmock.h>

#include <cstring>
#include <regex>
#include <set>

#include "tests/saves/save_fixture.hpp"
#include "tests/support/load_mode_suite.hpp"
#include "tests/support/memory_file_system.hpp"
#ifdef RESUME_PROGRAM
#include "tests/support/run_program.hpp"
#endif

namespace fermata::test {
namespace {

using testing::HasSubstr;

/// Returns the largest sample difference of two equally long renders after `start_seconds`. The
/// default skips the fade-in of a pop.
float compute_max_stereo_difference(const StereoAudio& actual, const StereoAudio& expected,
                                    double start_seconds = 0.04) {
  const std::size_t skipped_frame_count = to_frame_count(start_seconds);
  return std::max(measure_max_difference(std::span{actual.left}.subspan(skipped_frame_count),
                                         std::span{expected.left}.subspan(skipped_frame_count)),
                  measure_max_difference(std::span{actual.right}.subspan(skipped_frame_count),
                                         std::span{expected.right}.subspan(skipped_frame_count)));
}

FOR_CLIPS_AND_STREAMS(Restore);

#ifdef RESUME_PROGRAM
TEST_P(Restore, VoiceAndFadeResumeInNewProcess) {
  OfflineFixture fixture;
  const VoiceId dialogue_voice =
      fixture.world.play(fixture.make_sound(GetParam(), make_noise(3)), {.bus = Bus::dialogue});
  fixture.run_for(0.3);
  fixture.world.set_gain(dialogue_voice, 0.2F, 1s);
  fixture.run_for(0.25);
  fixture.asset_directory.write_file("audio.save", fixture.scenes.save());
  fixture.asset_directory.write_file("voice.id", std::to_string(dialogue_voice.value));
  fixture.run_for(0.6);

  const ProcessResult process_result =
      run_program({RESUME_PROGRAM}, fixture.asset_directory.get_path());
  ASSERT_EQ(process_result.exit_code, 0) << process_result.standard_error;
  const std::vector<std::byte> bytes =
      read_file_bytes(fixture.asset_directory.get_path() / "output.raw");
  Samples output(bytes.size() / sizeof(float));
  std::memcpy(output.data(), bytes.data(), bytes.size());
  EXPECT_GT(measure_rms(slice_by_time(output, 0.03, 0.5)), 0.03F);
  EXPECT_LT(measure_max_difference(slice_by_time(output, 0.03, 0.5),
                                   slice_by_time(fixture.get_left_channel(), 0.58, 1.1)),
            1e-3F);
  EXPECT_LT(measure_peak(slice_by_time(output, 0.58, 0.69)), 1e-5F);
}
#endif

TEST_P(Restore, OutputMatchesResumeByPop) {
  OfflineFixture original;
  const Sound sound = original.make_sound(GetParam(), make_noise(0.4, 1, 0.1F), 1, 44'100);
  const VoiceId stopped_loop =
      original.world.play(sound, {.loop = true, .position = glm::vec3{2, 0, 0}});
  const VoiceId released_loop = original.world.play(
      sound, {.pitch = 1.3F, .loop = true, .loop_region = LoopRegion{500, 9000}});
  original.world.play(sound, {.delay = 1200ms, .fade_in = 100ms});
  original.world.bus(Bus::effects).set_gain(0.5F, 1500ms);
  original.run_for(1);
  original.world.set_looping(released_loop, false);
  original.world.stop(stopped_loop, 400ms);
  original.scenes.push();
  original.run_for(0.2);

  OfflineFixture restored{{.asset_root = original.asset_directory.get_path()}};
  restore_or_throw(restored, original.scenes.save(original.world));
  EXPECT_EQ(restored.scenes.depth(), 0);
  original.scenes.pop();
  const StereoAudio expected = original.run_for(0.8);
  EXPECT_GT(measure_rms(expected.left), 0.01F);
  EXPECT_LT(compute_max_stereo_difference(restored.run_for(0.8), expected, 0.002), 1e-3F);
  EXPECT_EQ(restored.find_finish_reason(stopped_loop), FinishReason::stopped);
  EXPECT_EQ(restored.find_finish_reason(released_loop), FinishReason::ended);
}

TEST_P(Restore, DuringPlaybackCausesNoClickOrDuplicateVoice) {
  OfflineFixture fixture{{.max_sources = 1}};
  const VoiceId voice =
      fixture.world.play(fixture.make_sound(GetParam(), make_100hz_sine(1)), {.loop = true});
  fixture.run_for(0.1025);
  const std::string save = fixture.scenes.save();
  for (int iteration = 0; iteration < 20; ++iteration) {
    const Scene previous_scene = fixture.world;
    restore_or_throw(fixture, save);
    EXPECT_FALSE(previous_scene);
    fixture.run_for(iteration % 2 == 0 ? 0.005 : 0.0725);
  }
  EXPECT_NEAR(measure_peak(fixture.run_for(0.1).left), 0.5F * half_power_gain, 0.005F);
  EXPECT_LT(fixture.rendered_audio.measure_max_step(), click_threshold);
  EXPECT_EQ(fixture.engine.stats().voices, 1);
  EXPECT_EQ(fixture.world.state(voice), VoiceState::playing);
}

TEST_P(Restore, IdInUseByAnotherSoundPlaysSavedSound) {
  OfflineFixture original;
  const VoiceId saved_voice =
      original.world.play(original.make_sound(GetParam(), make_sine(300, 3)));
  const std::filesystem::path title_music_path = original.write_wav_file(make_sine(1000, 6), 2);
  original.run_for(0.2);

  OfflineFixture restored{{.asset_root = original.asset_directory.get_path()}};
  ASSERT_EQ(restored.world.play(value_or_throw(restored.engine.open_stream(title_music_path))),
            saved_voice);
  restored.run_for(0.2);
  restore_or_throw(restored, original.scenes.save());
  restored.render_frames(100);
  EXPECT_LT(compute_max_stereo_difference(restored.run_for(0.3), original.run_for(0.3)), 1e-4F);
  restored.scenes.push();
  restored.run_for(0.1);
  restored.scenes.pop();
  EXPECT_LT(compute_max_stereo_difference(restored.run_for(0.3), original.run_for(0.3)), 1e-4F);
}

TEST(RestoredIds, EmitOneFinishEventWhenVoiceEnds) {
  SaveFixture fixture;
  const VoiceId continuing_voice = fixture.world.play(fixture.beep);
  const VoiceId stopped_voice = fixture.world.play(fixture.beep);
  fixture.run_for(0.1);
  const std::string save = fixture.scenes.save();
  const VoiceId unsaved_voice = fixture.world.play(fixture.beep);
  fixture.world.stop(stopped_voice);
  restore_or_throw(fixture, save);
  fixture.run_for(0.1);
  EXPECT_EQ(fixture.find_finish_reason(unsaved_voice), FinishReason::scene_ended);
  EXPECT_EQ(fixture.count_events(EventKind::voice_finished), 1);
  fixture.run_for(1);
  EXPECT_EQ(fixture.find_finish_reason(continuing_voice), FinishReason::ended);
  EXPECT_EQ(fixture.find_finish_reason(stopped_voice), FinishReason::ended);
}

TEST(RestoredIds, RemainValidAndAreNeverReused) {
  SaveFixture original;
  std::set<std::uint64_t> seen_voice_ids;
  std::set<std::uint64_t> seen_emitter_ids;
  std::set<std::uint64_t> seen_zone_ids;
  const auto create_and_remove_objects = [&](SaveFixture& fixture) {
    for (int i = 0; i < 20; ++i) {
      const EmitterId emitter = fixture.world.add_emitter({0, 0, 0});
      const VoiceId voice = fixture.world.play(fixture.beep, {.emitter = emitter});
      const ZoneId zone = fixture.world.add_zone({});
      EXPECT_TRUE(seen_voice_ids.insert(voice.value).second &&
                  seen_emitter_ids.insert(emitter.value).second &&
                  seen_zone_ids.insert(zone.value).second);
      fixture.world.stop(voice);
      fixture.world.remove_emitter(emitter);
      fixture.world.remove_zone(zone);
    }
  };
  const EmitterId saved_emitter = original.world.add_emitter({-3, 0, 0});
  const ZoneId saved_zone = original.world.add_zone({.centre = {90, 0, 0}});
  original.world.play(original.beep, {.loop = true, .emitter = saved_emitter});
  create_and_remove_objects(original);
  const std::string save = original.scenes.save();

  SaveFixture restored;
  for (int iteration = 0; iteration < 2; ++iteration) {
    restore_or_throw(restored, save);
    create_and_remove_objects(restored);
  }
  restored.world.move_emitter(saved_emitter, {3, 0, 0});
  restored.world.remove_zone(saved_zone);
  const StereoAudio output = restored.run_for(0.2);
  EXPECT_GT(measure_rms(output.right), 2 * measure_rms(output.left));
  EXPECT_TRUE(restored.world.snapshot().zones.empty());
}

TEST(RestoredIds, ConflictWithAnotherStackFailsWithoutAffectingIt) {
  OfflineFixture fixture;
  SceneStack other_stack{fixture.engine};
  const std::string empty_save = other_stack.save();
  const VoiceId voice = fixture.world.play(fixture.make_clip(make_100hz_sine(1)), {.loop = true});
  fixture.run_for(0.1);
  const auto result = other_stack.restore(fixture.scenes.save());
  ASSERT_FALSE(result);
  EXPECT_THAT(result.error().message, HasSubstr("another SceneStack"));
  EXPECT_TRUE(other_stack.restore(empty_save));
  fixture.run_for(0.2);
  EXPECT_LT(measure_max_difference(slice_by_time(fixture.get_left_channel(), 0, 0.29),
                                   make_100hz_sine(1), half_power_gain),
            1e-4F);
  EXPECT_EQ(fixture.world.state(voice), VoiceState::playing);
}

TEST(RestoredIds, HighSlotIndexRoundTripsWithPadding) {
  OfflineFixture original;
  std::vector<EmitterId> emitter_ids(300'000);
  std::ranges::generate(emitter_ids, [&] { return original.world.add_emitter({1, 2, 3}); });
  for (const EmitterId id : std::span{emitter_ids}.first(emitter_ids.size() - 1)) {
    original.world.remove_emitter(id);
  }
  const std::string save = original.scenes.save();
  OfflineFixture restored;
  restore_or_throw(restored, save);
  EXPECT_EQ(restored.scenes.save(), save);
  EXPECT_EQ(restored.world.snapshot().emitters.at(0).id, emitter_ids.back());
}

TEST(RestoredVoices, PreserveTierAssignment) {
  const EngineOptions limited_options{.max_sources = 4, .max_bed_voices = 8};
  SaveFixture original{limited_options};
  const Sound fire_sound = value_or_throw(original.engine.load_sound("fire.wav"));
  std::vector<VoiceId> ids(40);
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const auto voice_index = static_cast<float>(i);
    ids[i] = original.world.play(
        fire_sound,
        {.loop = true, .position = glm::vec3{voice_index / 20 - 1, 0, -9}, .start_at = i * 10ms});
  }
  original.run_for(0.1);
  // The gain change is within the hysteresis, so no voice changes tier.
  original.world.set_listener({.position = {2, 0, 0}});
  original.run_for(0.2);
  SaveFixture restored{limited_options};
  restore_or_throw(restored, original.scenes.save());
  EXPECT_LT(compute_max_stereo_difference(restored.run_for(0.4), original.run_for(0.4), 0.1),
            1e-3F);
  EXPECT_EQ(restored.engine.stats().bed_voices, 8);
  for (const VoiceId id : ids) {
    EXPECT_NEAR(restored.world.cursor(id).count(), original.world.cursor(id).count(),
                1.0 / test_sample_rate);
  }
}

TEST(RestoredStack, RoundTripsToIdenticalBytesAtAnySampleRate) {
  for (const int capture_sample_rate : {48'000, 44'100, 37'123}) {
    SaveFixture original{{.sample_rate = capture_sample_rate}};
    original.populate_scenes();
    const std::string save = original.scenes.save();
    for (const int restore_sample_rate : {48'000, 44'100, 96'000, 37'123}) {
      SaveFixture restored{{.sample_rate = restore_sample_rate, .seed = 7}};
      restore_or_throw(restored, save);
      EXPECT_EQ(restored.scenes.save(), save)
          << capture_sample_rate << " to " << restore_sample_rate;
    }
  }
}

TEST(RestoredStack, OutputMatchesOriginalAfterEachPop) {
  SaveFixture original;
  original.populate_scenes();
  // A pending music transition would start earlier after a restore, because no audio is queued.
  original.run_for(0.05);
  SaveFixture restored{{.seed = 7}};
  restore_or_throw(restored, original.scenes.save());
  for (int scene_index = 0; scene_index < 3; ++scene_index) {
    const StereoAudio expected = original.run_for(0.6);
    EXPECT_GT(measure_rms(expected.left), 0.01F);
    EXPECT_LT(compute_max_stereo_difference(restored.run_for(0.6), expected, 0.15), 1e-4F)
        << scene_index;
    original.scenes.pop();
    restored.scenes.pop();
  }
}

TEST(RestoredStack, PreservesCueCooldownAndRandomState) {
  SaveFixture original{{.seed = 1}};
  original.world.play_cue("step");
  original.run_for(0.05);
  SaveFixture restored{{.seed = 2}};
  restore_or_throw(restored, original.scenes.save());
  EXPECT_FALSE(restored.world.play_cue("step"));
  EXPECT_EQ(restored.world.last_refusal(), Refusal::cooldown);
  const auto play_footsteps = [](SaveFixture& fixture) {
    for (int step = 0; step < 24; ++step) {
      (step == 12 ? fixture.scenes.push() : fixture.scenes.top()).play_cue("step");
      fixture.run_for(0.06);
    }
    return fixture.run_for(0.1);
  };
  EXPECT_LT(compute_max_stereo_difference(play_footsteps(restored), play_footsteps(original), 0),
            1e-5F);
  EXPECT_LT(measure_max_difference(slice_by_time(restored.get_left_channel(), 0.05, 1.4),
                                   slice_by_time(original.get_left_channel(), 0.1, 1.5)),
            1e-5F);
  EXPECT_EQ(restored.count_events(EventKind::voice_finished),
            original.count_events(EventKind::voice_finished));
}

TEST(RestoredMusic, PlaylistContinuesInSameOrder) {
  SaveFixture original{{.seed = 1}};
  original.world.music().play_playlist("radio");
  original.run_for(1.5);
  SaveFixture restored{{.seed = 2}};
  restore_or_throw(restored, original.scenes.save());
  EXPECT_EQ(restored.world.music().track(), original.world.music().track());
  // 14 s extends past the tracks that were scheduled at capture.
  EXPECT_LT(compute_max_stereo_difference(restored.run_for(14), original.run_for(14)), 1e-4F);
}

TEST(RestoredMusic, PreservesBeatAndPitchAtDifferentSampleRate) {
  SaveFixture original{{.sample_rate = 24'000}};
  original.world.music().play("calm", {.fade = 0s});
  original.run_for(0.3);  // 0.6 s at 24 kHz.
  SaveFixture restored;
  restore_or_throw(restored, original.scenes.save());
  restored.run_for(0.14);
  restored.update_engine();
  EXPECT_EQ(restored.count_events(EventKind::beat), 0);
  restored.run_for(0.2);
  ASSERT_EQ(restored.count_events(EventKind::beat), 1);
  EXPECT_EQ(restored.events.back().beat, 3);
  EXPECT_LT(
      measure_max_difference(slice_by_time(restored.get_left_channel(), 0.04, 0.3),
                             slice_by_time(make_sine(220, 1, 0.1F), 0.64, 1), half_power_gain),
      1e-4F);
}

TEST(SavedScenes, OmitPlayerSettingsAndPushStreams) {
  OfflineFixture fixture;
  const PushStream chat_stream = value_or_throw(fixture.engine.open_push_stream({.name = "chat"}));
  const VoiceId chat_voice = fixture.world.play(chat_stream.sound());
  fixture.run_for(0.05);
  const std::string save = fixture.scenes.save();
  EXPECT_EQ(fixture.count_log_lines("chat is a push stream"), 1);
  fixture.engine.set_volume(Bus::effects, {0.5F});
  fixture.run_for(0.05);
  EXPECT_EQ(fixture.scenes.save(), save);
  restore_or_throw(fixture, save);
  fixture.run_for(0.05);
  EXPECT_EQ(fixture.find_finish_reason(chat_voice), FinishReason::scene_ended);
  EXPECT_EQ(fixture.engine.volume(Bus::effects).slider, 0.5F);
}

TEST(SavedScenes, PushStreamIsPlayableAfterRestoreReusesItsVoiceId) {
  const SaveFixture original;
  const VoiceId saved_voice = original.world.play(original.beep);
  SaveFixture restored;
  const PushStream chat_stream = value_or_throw(restored.engine.open_push_stream({}));
  ASSERT_EQ(restored.world.play(chat_stream.sound()), saved_voice);
  restored.run_for(0.05);
  restore_or_throw(restored, original.scenes.save());
  EXPECT_GT(measure_rms(restored.run_for(0.1).left), 0.02F);
  EXPECT_TRUE(restored.world.play(chat_stream.sound()));
}

TEST(SavedScenes, SingleSceneKeepsVoiceWithEmitterInAnotherScene) {
  SaveFixture fixture;
  const EmitterId saved_emitter = fixture.world.add_emitter({3, 0, 0});
  const VoiceId voice =
      fixture.scenes.push().play(fixture.beep, {.loop = true, .emitter = saved_emitter});
  restore_or_throw(fixture, fixture.scenes.save(fixture.scenes.top()));
  const StereoAudio output = fixture.run_for(0.3);
  EXPECT_EQ(fixture.world.state(voice), VoiceState::playing);
  EXPECT_GT(measure_rms(output.right), 2 * measure_rms(output.left));
  EXPECT_EQ(fixture.scenes.save(Scene{}), "");
}

TEST(SavedScenes, SaveAndRestoreFailAfterEngineIsDestroyed) {
  SceneStack scenes = std::move(OfflineFixture{}.scenes);
  EXPECT_EQ(scenes.save(), "");
  EXPECT_THAT(scenes.restore(read_version_1_save()).error().message,
              HasSubstr("engine was destroyed"));
}

TEST(RestoredOcclusion, PersistsUntilEmittersAreQueriedAgain) {
  OfflineFixture fixture;
  const auto enable_full_occlusion = [&] {
    fixture.world.set_occlusion_query([](const OcclusionRay&) { return 1.0F; });
  };
  enable_full_occlusion();
  const Sound sound = fixture.make_clip(make_sine(100, 1, 0.002F));
  for (int i = 0; i < 200; ++i) {
    fixture.world.play(sound, {.loop = true, .position = glm::vec3{-1, 0, 0}});
  }
  fixture.run_for(1);
  const float occluded_peak = measure_peak(fixture.run_for(0.1).left);
  restore_or_throw(fixture, fixture.scenes.save());
  enable_full_occlusion();
  const StereoAudio output = fixture.run_for(0.3);
  EXPECT_NEAR(measure_peak(slice_by_time(output.left, 0.04, 0.3)), occluded_peak,
              0.02F * occluded_peak);
}

/// The stored files spell this number with an exponent, and the writer as an integer.
std::string expand_exponents(std::string save) {
  while (save.contains("3.528e+09")) {
    save = replace_in_save(save, "3.528e+09", "3528000000");
  }
  return save;
}

TEST(Version1, RestoresEveryField) {
  SaveFixture fixture;
  restore_or_throw(fixture, read_version_1_save());
  const std::regex version_2_keys{R"re(,"(cue_gain|cue_pitch|checksum)":[^,}]*)re"};
  EXPECT_EQ(replace_in_save(std::regex_replace(fixture.scenes.save(), version_2_keys, ""),
                            R"("version":2)", R"("version":1)"),
            replace_in_save(expand_exponents(read_version_1_save()), R"(,"padding":" ")", ""));
  ASSERT_EQ(fixture.scenes.depth(), 2);
  fixture.scenes.pop();
  EXPECT_EQ(fixture.scenes.top().music().mode(), MusicMode::playlist);
  fixture.scenes.pop();
  const Scene world = fixture.scenes.top();
  const SceneSnapshot snapshot = world.snapshot();
  ASSERT_EQ(snapshot.voices.size(), 6);
  const VoiceSnapshot& dialogue_voice = snapshot.voices[1];
  EXPECT_EQ(dialogue_voice.sound.name(), "speech.wav");
  EXPECT_NEAR(dialogue_voice.cursor.count(), 0.225, 1e-4);
  EXPECT_NEAR(dialogue_voice.gain_fade.value_or(FadeSnapshot{}).remaining.count(), 0.955, 1e-4);
  EXPECT_EQ(snapshot.voices[0].sound.loop_region(), (LoopRegion{100, 20'000}));
  EXPECT_EQ(snapshot.voices[2].state, VoiceState::paused);
  EXPECT_EQ(snapshot.emitters.at(0).occlusion, 0.25F);
  EXPECT_EQ(snapshot.zones.at(0).zone.bank_reverb, "cave");
  EXPECT_EQ(snapshot.other_listeners.at(0).position.x, 200);
  EXPECT_TRUE(world.bus(Bus::ui).is_muted());
  EXPECT_EQ(world.music().track(), "battle");
  EXPECT_GT(measure_rms(fixture.run_for(0.3).left), 0.01F);
}

TEST(Version2, RestoresEveryNewField) {
  SaveFixture fixture;
  const std::string save = read_version_2_save();
  for (const char* key : {"cue_gain", "cue_pitch", "awaits_admission", "played_level", "right"}) {
    EXPECT_NE(save.find(key), std::string::npos) << key;
  }
  restore_or_throw(fixture, save + "\r\n");
  EXPECT_EQ(fixture.scenes.save(), expand_exponents(save));
  EXPECT_GT(measure_rms(fixture.run_for(0.3).left), 0.01F);
}

}  // namespace
}  // namespace fermata::test
