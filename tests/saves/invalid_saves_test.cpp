#include <gmock/gmock.h>

#include <cmath>
#include <memory>

#include "tests/saves/save_fixture.hpp"
#include "tests/support/heap_statistics.hpp"
#include "tests/support/load_mode_suite.hpp"
#include "tests/support/memory_file_system.hpp"

namespace fermata::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using ProblemKind = RestoreProblem::Kind;

std::vector<std::pair<ProblemKind, std::string>> restore_and_list_problems(EngineFixture& fixture,
                                                                           std::string_view save) {
  std::vector<std::pair<ProblemKind, std::string>> problems;
  for (const RestoreProblem& problem : value_or_throw(fixture.scenes.restore(save))) {
    EXPECT_GT(fixture.count_log_lines(problem.message), 0);
    problems.emplace_back(problem.kind, problem.name);
  }
  fixture.world = fixture.scenes.top();
  return problems;
}

std::string get_restore_error(EngineFixture& fixture, std::string_view save) {
  const auto result = fixture.scenes.restore(save);
  return result ? "restore succeeded" : result.error().message;
}

FOR_CLIPS_AND_STREAMS(ChangedFiles);

TEST_P(ChangedFiles, MissingSoundIsReportedAndOtherVoicesPlay) {
  OfflineFixture original;
  const VoiceId missing_voice = original.world.play(original.make_sound(GetParam(), make_noise(1)),
                                                    {.position = glm::vec3{1, 0, 0}});
  original.world.play(original.make_sound(GetParam(), make_100hz_sine(1)));
  OfflineFixture restored;
  std::filesystem::copy(original.asset_directory.get_path() / "sound2.wav",
                        restored.asset_directory.get_path());
  EXPECT_THAT(restore_and_list_problems(restored, original.scenes.save()),
              ElementsAre(Pair(ProblemKind::missing_sound, "sound1.wav")));
  restored.run_for(0.3);
  EXPECT_EQ(restored.find_finish_reason(missing_voice), FinishReason::stream_error);
  EXPECT_LT(
      measure_max_difference(restored.get_left_channel(), make_100hz_sine(1), half_power_gain),
      1e-4F);
}

TEST_P(ChangedFiles, ShortenedSoundIsReportedAndCursorsWrapOrFinish) {
  OfflineFixture original;
  const Sound sound = original.make_sound(GetParam(), make_100hz_sine(2));
  const VoiceId in_range_voice = original.world.play(sound, {.start_at = 100ms});
  const VoiceId past_end_voice = original.world.play(sound, {.start_at = 1500ms});
  const VoiceId looping_voice = original.world.play(
      sound, {.loop = true, .start_at = 1200ms, .loop_region = LoopRegion{48'000, 90'000}});
  OfflineFixture restored;
  restored.write_wav_file(make_100hz_sine(0.5));
  EXPECT_THAT(restore_and_list_problems(restored, original.scenes.save()),
              ElementsAre(Pair(ProblemKind::shortened_sound, "sound1.wav")));
  restored.run_for(0.1);
  EXPECT_EQ(restored.find_finish_reason(past_end_voice), FinishReason::ended);
  EXPECT_NEAR(restored.world.cursor(in_range_voice).count(), 0.2, 1e-4);
  EXPECT_NEAR(restored.world.cursor(looping_voice).count(), 0.3, 1e-4);
}

TEST_P(ChangedFiles, ChangedSampleRatePreservesCursorTime) {
  OfflineFixture original;
  const VoiceId voice =
      original.world.play(original.make_sound(GetParam(), make_ramp(1)), {.start_at = 500ms});
  OfflineFixture restored;
  restored.write_wav_file(make_ramp(1, 22'050), 1, 22'050);
  restore_or_throw(restored, original.scenes.save());
  EXPECT_NEAR(restored.run_for(0.1).left.back(), 0.3F * half_power_gain, 0.002F);
  EXPECT_NEAR(restored.world.cursor(voice).count(), 0.6, 1e-4);
}

TEST_P(ChangedFiles, AbsolutePathInsideAssetRootResolvesAfterRootMoves) {
  OfflineFixture original;
  original.world.play(value_or_throw(original.load_sound_file(
      GetParam(),
      original.asset_directory.get_path() / "." / original.write_wav_file(make_100hz_sine(1)))));
  OfflineFixture restored;
  restored.write_wav_file(make_100hz_sine(1));
  restore_or_throw(restored, original.scenes.save());
  EXPECT_GT(measure_rms(restored.run_for(0.1).left), 0.2F);
}

TEST_P(ChangedFiles, SoundFromMemoryOrOutsideAssetRootMustBePreloaded) {
  OfflineFixture original;
  const std::filesystem::path external_path =
      original.asset_directory.get_path() / original.write_wav_file(make_100hz_sine(1));
  const std::string invalid_utf8_name = "voice \xFF\"\n";
  const auto load_both = [&](EngineFixture& fixture) {
    const Sound memory_sound = value_or_throw(
        GetParam() == LoadMode::clip ? fixture.engine.load_sound_from_memory(
                                           invalid_utf8_name, read_file_bytes(external_path))
                                     : fixture.engine.open_stream_from_memory(
                                           invalid_utf8_name, read_file_bytes(external_path)));
    // Only the copy with a loop stays referenced.
    return std::pair{value_or_throw(memory_sound.with_loop(100ms)),
                     value_or_throw(fixture.load_sound_file(GetParam(), external_path))};
  };
  OfflineFixture saving_fixture;
  const auto [memory_sound, external_sound] = load_both(saving_fixture);
  saving_fixture.world.play(memory_sound, {.gain = 0.5F});
  saving_fixture.world.play(external_sound, {.gain = 0.5F});
  const std::string save = saving_fixture.scenes.save();

  OfflineFixture fixture;
  EXPECT_THAT(restore_and_list_problems(fixture, save),
              testing::UnorderedElementsAre(
                  Pair(ProblemKind::missing_sound, invalid_utf8_name),
                  Pair(ProblemKind::missing_sound, external_path.generic_string())));
  const auto preloaded_sounds = load_both(fixture);
  restore_or_throw(fixture, save);
  EXPECT_EQ(fixture.world.snapshot().voices.at(1).sound, preloaded_sounds.second);
  EXPECT_NEAR(measure_peak(fixture.run_for(0.1).left), 0.5F * half_power_gain, 1e-3F);
}

TEST(ChangedBanks, MissingDefinitionsAreReportedAndVoicesContinue) {
  SaveFixture original;
  original.populate_scenes();
  SaveFixture restored;
  restored.bank = {};
  OfflineFixture without_bank{{.asset_root = restored.asset_directory.get_path()}};
  std::vector<ProblemKind> kinds;
  for (const auto& [kind, name] : restore_and_list_problems(without_bank, original.scenes.save())) {
    kinds.push_back(kind);
  }
  EXPECT_THAT(kinds,
              testing::IsSupersetOf({ProblemKind::missing_sound, ProblemKind::missing_cue,
                                     ProblemKind::missing_bus, ProblemKind::missing_mix,
                                     ProblemKind::missing_track, ProblemKind::missing_playlist,
                                     ProblemKind::missing_reverb}));
  without_bank.scenes.pop_all();
  EXPECT_GT(measure_rms(without_bank.run_for(0.2).left), 0.01F);
  EXPECT_EQ(without_bank.scenes.top().music().mode(), MusicMode::stopped);
}

TEST(ChangedBanks, BusIsResolvedByName) {
  const SaveFixture original;
  original.world.play_cue("step");
  original.world.bus(original.engine.find_bus("rain").value_or(Bus::ui)).set_gain(0.5F);
  OfflineFixture restored{{.asset_root = original.asset_directory.get_path()}};
  const Bank bank = value_or_throw(restored.engine.add_bank({.buses = {{"snow"}, {"rain"}}}));
  EXPECT_THAT(restore_and_list_problems(restored, original.scenes.save()),
              ElementsAre(Pair(ProblemKind::missing_cue, "step")));
  const Bus rain_bus = restored.world.snapshot().voices.at(0).bus;
  EXPECT_EQ(restored.engine.bus_name(rain_bus), "rain");
  EXPECT_EQ(restored.world.bus(rain_bus).gain(), 0.5F);
}

TEST(ChangedBanks, PlaylistSkipsMissingTrack) {
  for (const double elapsed_seconds : {0.0, 0.3}) {
    for (const char* removed_track : {"one", "two", "three"}) {
      SaveFixture original;
      original.world.music().play_playlist("radio");
      original.run_for(elapsed_seconds);
      SaveFixture restored;
      std::erase_if(restored.definition.music,
                    [&](const auto& track) { return track.name == removed_track; });
      std::erase(restored.definition.playlists[0].tracks, removed_track);
      restored.load_bank(restored.definition);
      restore_and_list_problems(restored, original.scenes.save());
      restored.run_for(0.9);
      EXPECT_GT(measure_rms(restored.run_for(1).left), 0.02F)
          << removed_track << " at " << elapsed_seconds;
    }
  }
}

TEST(UntrustedSoundPaths, OpenNoFileOutsideAssetRoot) {
  const TemporaryDirectory temporary_directory;
  const std::filesystem::path asset_root = temporary_directory.get_path() / "game";
  std::filesystem::create_directories(asset_root / "sub");
  value_or_throw(write_wav(temporary_directory.get_path() / "private.wav", make_100hz_sine(1), 1,
                           test_sample_rate));
  value_or_throw(
      write_wav(asset_root / "sub" / "own.wav", make_100hz_sine(1), 1, test_sample_rate));
  std::vector<std::string> names{
      "../private.wav",      "sub/../../private.wav",
      "..\\\\private.wav",   (temporary_directory.get_path() / "private.wav").generic_string(),
      "sub/own.wav\\u0000x", ""};
  std::error_code symlink_error;
  std::filesystem::create_symlink(temporary_directory.get_path() / "private.wav",
                                  asset_root / "link.wav", symlink_error);
  std::filesystem::create_directory_symlink(temporary_directory.get_path(), asset_root / "up",
                                            symlink_error);
  names.insert(names.end(), {"link.wav", "up/private.wav"});

  OfflineFixture fixture{{.asset_root = asset_root}};
  fixture.world.play(value_or_throw(fixture.engine.load_sound("sub/own.wav")));
  const std::string save = fixture.scenes.save();
  for (const std::string& name : names) {
    EXPECT_THAT(restore_and_list_problems(fixture, replace_in_save(save, "sub/own.wav", name)),
                ElementsAre(Pair(ProblemKind::missing_sound, testing::_)))
        << name;
    EXPECT_EQ(measure_peak(fixture.run_for(0.05).left), 0) << name;
  }
  restore_or_throw(fixture, save);
}

TEST(UntrustedSoundPaths, OpenOnlyPathsInsideAssetRootOnCustomFileSystem) {
  OfflineFixture original;
  original.world.play(original.make_clip(make_100hz_sine(1)));
  const auto memory_files = std::make_shared<MemoryFileSystem>();
  memory_files->files["audio/sound1.wav"] =
      read_file_bytes(original.asset_directory.get_path() / "sound1.wav");
  EngineOptions options{.asset_root = "audio"};
  options.file_system = memory_files;
  OfflineFixture fixture{options};
  for (const char* name : {"../sound1.wav", "/sound1.wav", "C:/sound1.wav", "..\\\\sound1.wav"}) {
    EXPECT_EQ(restore_and_list_problems(fixture,
                                        replace_in_save(original.scenes.save(), "sound1.wav", name))
                  .size(),
              1);
  }
  EXPECT_EQ(memory_files->open_count, 0);
  restore_or_throw(fixture, original.scenes.save());
  EXPECT_GT(measure_rms(fixture.run_for(0.1).left), 0.2F);
}

TEST(InvalidSaves, AreRejectedWithCauseAndDoNotAffectPlayback) {
  const std::string valid_save = read_version_1_save();
  const auto make_edited_save = [&](std::string_view from, std::string_view to) {
    return replace_in_save(valid_save, from, to);
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "empty"},
      {valid_save.substr(0, valid_save.size() / 2), "cut short"},
      {valid_save + "x", "corrupt"},
      {valid_save + '\0', "corrupt"},
      {"RIFF", "not valid JSON at byte 1"},
      {"[]", "not a Fermata save"},
      {std::string(2'000'000, '['), "not a Fermata save"},
      {std::string(1'000'000, '['), "nested too deeply"},
      {make_edited_save(R"("scenes":)", R"("scenes":)" + std::string(100'000, '[')),
       "nested too deeply"},
      {make_edited_save(R"("version":1)", R"("version":3)"), "version 3, which is newer"},
      {make_edited_save(R"("version":1)", R"("version":2)"), "does not end with its checksum"},
      {R"({"clouds":[{}],"version":7,"format":"fermata-save"})", "version 7, which is newer"},
      {make_edited_save(R"("version":1)", R"("version":0)"), "unknown version 0"},
      {make_edited_save(R"("version":1)", R"("version":1,"version":1)"), "has version twice"},
      {make_edited_save(R"("pitch":1.5)", R"("pitch":0)"), ".pitch must be from 0.01 to 10, not 0"},
      {make_edited_save(R"("pitch":1.5)", R"("pitch":1e300)"), ".pitch must be a number"},
      {make_edited_save(R"("pitch":1.5)", R"("pitch":null)"), ".pitch must be a number"},
      {make_edited_save(R"("pitch":1.5)", R"("pi\ntch":1)"), R"(unknown key, "pi\ntch")"},
      {make_edited_save(R"("sound":0)", R"("sound":99)"), "a sound index out of range"},
      {make_edited_save(R"("acoustics":1)", R"("acoustics":99)"),
       "an acoustics index out of range"},
      {make_edited_save(R"("id":33554433)", R"("id":33554432)"), "the same slot"},
      {make_edited_save(R"("id":33554433,"sound")", R"("id":50331647,"sound")"),
       "slot index is too high"},
      {make_edited_save(R"("last_voice":)", R"("last_voice":-)"), "last_voice must be an integer"},
      {make_edited_save(R"("up":[0,1,0])", R"("up":[0,0,1])"), "listeners[0] has a forward and up"},
      {make_edited_save(R"("air_absorption":1)", R"("air_absorption":-1)"),
       "air_absorption must be"},
  };
  OfflineFixture fixture;
  fixture.world.play(fixture.make_clip(make_100hz_sine(1)), {.loop = true});
  for (const auto& [save, expected_error] : cases) {
    EXPECT_THAT(get_restore_error(fixture, save), HasSubstr(expected_error));
    fixture.run_for(0.01);
  }
  for (std::size_t size = 1; size < valid_save.size(); size += 97) {
    EXPECT_THAT(get_restore_error(fixture, valid_save.substr(0, size)), HasSubstr("cut short"));
  }
  EXPECT_THAT(get_restore_error(fixture, std::string((256U << 20U) + 1, ' ')),
              HasSubstr("256 MiB"));
  EXPECT_EQ(fixture.world, fixture.scenes.top());
  EXPECT_LT(measure_max_difference(fixture.get_left_channel(), make_100hz_sine(1), half_power_gain),
            1e-4F);
}

TEST(InvalidSaves, AnyCorruptByteIsRejected) {
  SaveFixture fixture;
  std::string corrupt_gain_save = read_version_2_save();
  corrupt_gain_save.at(corrupt_gain_save.find("0.25", corrupt_gain_save.find(R"("gain":{)"))) = '8';
  EXPECT_THAT(get_restore_error(fixture, corrupt_gain_save),
              HasSubstr("its checksum does not match"));
  std::string save = read_version_2_save();
  for (char& byte : save) {
    for (const int flipped_bits : {1, 3}) {
      byte = static_cast<char>(byte ^ flipped_bits);
      ASSERT_FALSE(fixture.scenes.restore(save)) << &byte - save.data();
      byte = static_cast<char>(byte ^ flipped_bits);
    }
  }
  EXPECT_TRUE(fixture.scenes.restore(save));
}

TEST(InvalidSaves, VoiceCountAboveMaxVoicesIsRejected) {
  EngineOptions options;
  options.max_voices = 3;
  SaveFixture fixture{options};
  EXPECT_THAT(get_restore_error(fixture, read_version_1_save()), HasSubstr("max_voices is 3"));
}

TEST(InvalidSaves, HighestUnpaddedSlotIndexAllocatesUnder8MiB) {
  OfflineFixture fixture;
  const EmitterId id = fixture.world.add_emitter({0, 0, 0});
  const std::string save = replace_in_save(fixture.scenes.save(), std::to_string(id.value),
                                           std::to_string(id.value | 0x3FFFFU));
  const std::size_t initial_heap_bytes = get_heap_bytes_in_use().value_or(0);
  restore_or_throw(fixture, save);
  EXPECT_LT(get_heap_bytes_in_use().value_or(0), initial_heap_bytes + (8U << 20U));
}

TEST(InvalidSaves, MaximumIdCountersStillAllowNewIds) {
  SaveFixture fixture;
  std::string save = fixture.scenes.save();
  for (const char* counter : {R"("last_voice":0)", R"("last_emitter":1)", R"("last_zone":0)"}) {
    const std::string key{counter};
    save = replace_in_save(save, key, key.substr(0, key.size() - 1) + "18446744073709551615");
  }
  restore_or_throw(fixture, save);
  EXPECT_TRUE(fixture.world.play(fixture.beep, {.emitter = fixture.world.add_emitter({0, 0, 0})}));
  EXPECT_TRUE(fixture.world.add_zone({}));
  restore_or_throw(fixture, fixture.scenes.save());
  EXPECT_GT(measure_rms(fixture.run_for(0.1).left), 0.01F);
}

/// The parameter replaces each number in version1.json in turn.
using SubstitutedNumber = testing::TestWithParam<const char*>;
INSTANTIATE_TEST_SUITE_P(, SubstitutedNumber, testing::Values("0", "-1", "1e-40", "7e16", "3e38"));

TEST_P(SubstitutedNumber, IsRejectedOrPlaysWithinFullScale) {
  const std::string valid_save = read_version_1_save();
  SaveFixture fixture;
  int accepted_count = 0;
  for (std::size_t offset = 1; offset < valid_save.size(); ++offset) {
    const std::size_t end = valid_save.find_first_not_of("0123456789.e+-", offset);
    if (end == offset || !std::string_view{":[,"}.contains(valid_save[offset - 1])) {
      continue;
    }
    if (fixture.scenes.restore(valid_save.substr(0, offset) + GetParam() +
                               valid_save.substr(end))) {
      ++accepted_count;
      fixture.rendered_audio = {};
      do {
        fixture.run_for(0.005);
      } while (fixture.scenes.pop());
      ASSERT_TRUE(std::ranges::all_of(fixture.rendered_audio.left, [](float sample) {
        return std::abs(sample) <= 1;
      })) << valid_save.substr(offset - 30, 60);
    }
  }
  EXPECT_GT(accepted_count, 10);
}

}  // namespace
}  // namespace fermata::test
