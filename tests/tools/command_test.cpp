// Runs the fermata command as a subprocess in a temporary directory.

#include <gmock/gmock.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tests/support/audio_setup.hpp"
#include "tests/support/engine_fixture.hpp"
#include "tests/support/run_program.hpp"

namespace fermata::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using Arguments = std::vector<std::string>;

class Command : public testing::Test {
 protected:
  ProcessResult run_command(Arguments arguments) const {
    arguments.insert(arguments.begin(), FERMATA_COMMAND);
    return run_program(arguments, fixture.asset_directory.get_path());
  }

  void write_wav_asset(const fs::path& name, const Samples& samples, int channel_count = 1) const {
    value_or_throw(write_wav(fixture.asset_directory.write_file(name, ""), samples, channel_count,
                             test_sample_rate));
  }

  static std::string get_test_file_path(const std::string& name) {
    return FORMS_DIRECTORY "/" + name;
  }

  StereoAudio render_audio_file(const fs::path& file) {
    const Sound sound = value_or_throw(fixture.engine.load_sound(file));
    fixture.world.play(sound);
    return fixture.run_for(sound.duration().count() + 0.01);
  }

  /// Runs `fermata play --out` with `arguments` and returns the audio of the output file.
  StereoAudio render_play_command(Arguments arguments) {
    const std::string output_name = "out" + std::to_string(++render_count) + ".wav";
    arguments.insert(arguments.begin(), {"play", "--out", output_name});
    if (const ProcessResult result = run_command(arguments);
        result.exit_code != 0 || !result.standard_error.empty()) {
      throw std::runtime_error{result.standard_error};
    }
    return render_audio_file(output_name);
  }

  void expect_failure(const Arguments& arguments, int expected_exit_code,
                      const std::string& expected_message) const {
    const ProcessResult result = run_command(arguments);
    EXPECT_EQ(result.exit_code, expected_exit_code) << expected_message;
    EXPECT_THAT(result.standard_error, HasSubstr(expected_message));
    EXPECT_EQ(result.standard_output, "") << expected_message;
  }

  OfflineFixture fixture;
  int render_count = 0;
};

Samples clip_to_full_scale(Samples samples) {
  std::ranges::transform(samples, samples.begin(),
                         [](float sample) { return std::clamp(sample, -1.0F, 1.0F); });
  return samples;
}

TEST_F(Command, HelpIncludesExamplesAndVersionHasThreeComponents) {
  for (const Arguments& arguments : {Arguments{"--help"},
                                     {"info", "--help"},
                                     {"check", "-h"},
                                     {"play", "--help"},
                                     {"devices", "-h"}}) {
    const ProcessResult help_result = run_command(arguments);
    EXPECT_EQ(help_result.exit_code, 0);
    EXPECT_THAT(help_result.standard_output, HasSubstr("Examples:\n  fermata "));
    EXPECT_EQ(help_result.standard_error, "");
  }
  EXPECT_THAT(run_command({"--version"}).standard_output,
              testing::MatchesRegex("fermata [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

#ifdef BUILD_DIRECTORY
TEST_F(Command, RunsFromInstallPrefix) {
  const fs::path& prefix = fixture.asset_directory.get_path();
  const ProcessResult install_result = run_program(
      {CMAKE_PROGRAM, "--install", BUILD_DIRECTORY, "--prefix", prefix.string()}, prefix);
  ASSERT_EQ(install_result.exit_code, 0) << install_result.standard_error;
  EXPECT_THAT(run_program({"bin/fermata", "info", get_test_file_path("vorbis.ogg")}, prefix)
                  .standard_output,
              HasSubstr("Ogg Vorbis"));
}
#endif

TEST_F(Command, UsageErrorPrintsToStandardErrorAndExitsWithCodeTwo) {
  expect_failure({}, 2, "Usage:");
  expect_failure({"chekc"}, 2, "chekc");
  expect_failure({"info"}, 2, "FILE is required");
  expect_failure({"play", "a.wav", "--position", "1,2"}, 2, "needs three numbers");
  expect_failure({"play", "a.wav", "--position", "1,nan,2"}, 2, "\"nan\" is not a number");
  expect_failure({"play", "a.wav", "--seconds", "-1"}, 2, "--seconds");
  expect_failure({"play", "a.wav", "--out", "b.ogg"}, 2, "must end in .wav");
  expect_failure({"play", "a.wav", "--out", "b.wav", "--watch"}, 2, "excludes");
}

TEST_F(Command, InfoPrintsFilePropertiesAndContinuesAfterError) {
  write_wav_asset("stereo file.wav",
                  interleave_channels({make_sine(100, 1.5, 0.25F), make_sine(100, 1.5, 0.5F)}), 2);
  const ProcessResult result = run_command({"info", "absent.wav", "stereo file.wav"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_EQ(result.standard_error, "error: absent.wav: no such file\n");
  EXPECT_EQ(result.standard_output,
            "stereo file.wav\n"
            "  format    WAV\n"
            "  length    1.500 s (72000 frames)\n"
            "  channels  2\n"
            "  rate      48000 Hz\n"
            "  peak      -6.0 dB\n"
            "  loop      none\n");
}

TEST_F(Command, InfoJsonDetectsFormatFromContentAndMatchesEngine) {
  for (const auto& [file, format] : {std::pair{"wav_named.mp3", "WAV"},
                                     {"wav_smpl_after.wav", "WAV"},
                                     {"wav_rf64.wav", "WAV"},
                                     {"aiff_loop.aiff", "AIFF"},
                                     {"flac_id3_front.flac", "FLAC"},
                                     {"vorbis_skeleton.ogg", "Ogg Vorbis"},
                                     {"vorbis_cover_theora.ogg", "Ogg Vorbis"},
                                     {"opus_ffmpeg.ogg", "Ogg Opus"},
                                     {"mp3_named.ogg", "MP3"}}) {
    const nlohmann::json file_info =
        nlohmann::json::parse(
            run_command({"info", "--json", get_test_file_path(file)}).standard_output)
            .at(0);
    const Sound sound = value_or_throw(fixture.engine.load_sound(get_test_file_path(file)));
    EXPECT_EQ(file_info.at("format"), format) << file;
    EXPECT_EQ(file_info.at("frames"), sound.frames());
    EXPECT_EQ(file_info.at("channels"), sound.channels());
    EXPECT_EQ(file_info.at("sample_rate"), sound.sample_rate());
    const std::optional<LoopRegion> loop = sound.loop_region();
    EXPECT_EQ(
        file_info.at("loop"),
        (loop ? nlohmann::json{{"start", loop->start}, {"end", loop->end}} : nlohmann::json()));
  }
}

TEST_F(Command, InfoEscapesControlCharactersAndAcceptsInvalidUtf8InFileNames) {
  const std::string name = "a\"b\n\x1B[2J é.wav";
  write_wav_asset(name, make_constant(0, 0.1));
  const auto json_array =
      nlohmann::json::parse(run_command({"info", "--json", name, "latin\xE9.wav"}).standard_output);
  EXPECT_EQ(json_array.at(0).at("file"), name);
  EXPECT_TRUE(json_array.at(0).at("peak_db").is_null());
  EXPECT_EQ(json_array.at(1).at("error"), "no such file");
  EXPECT_THAT(run_command({"info", name}).standard_output,
              testing::StartsWith("a\"b\\x0A\\x1B[2J é.wav\n"));
}

TEST_F(Command, CheckAcceptsValidDirectoryAndIgnoresUnrelatedFiles) {
  write_wav_asset("audio/sfx/Hum.WAV", make_100hz_sine(1));
  write_wav_asset("audio/no_extension", make_100hz_sine(1));
  fixture.asset_directory.write_file(
      "audio/a_level.toml", "[cue.hum]\nfiles = 'sfx\\Hum.WAV'\nloop = true\nbus = 'machines'\n");
  fixture.asset_directory.write_file("audio/z_common.toml", "\xEF\xBB\xBF[bus.machines]\n");
  fixture.asset_directory.write_file("audio/game.toml",
                                     "[window]\nwidth = 3\n[music]\non = true\n");
  fs::copy_file(FERMATA_COMMAND, fixture.asset_directory.get_path() / "audio/program");
  fixture.asset_directory.write_file("audio/LICENSE", "Not audio.");
  fixture.asset_directory.write_file("audio/sfx/._Hum.WAV", "A resource fork.");
  const ProcessResult result = run_command({"check", "--strict", "audio", "./audio/sfx/"});
  EXPECT_EQ(result.exit_code, 0) << result.standard_error;
  EXPECT_EQ(result.standard_output,
            "Skipped audio/game.toml: not a bank, since it has no section such as [cue.NAME]\n"
            "Checked 2 banks and 2 files: 0 errors, 0 warnings\n");
  EXPECT_THAT(result.standard_error, HasSubstr("Decoding 2 files"));
}

TEST_F(Command, CheckReportsEachInvalidFileAndKeyOnce) {
  write_wav_asset("good.wav", make_100hz_sine(0.1));
  fixture.asset_directory.write_file("text.ogg", "Not audio.");
  fixture.asset_directory.write_file(
      "a.toml", "[cue.a]\nfiles = ['good.wav', 'gone.wav', 'lost.wav', 'text.ogg']\n");
  fixture.asset_directory.write_file("b.toml", "[cue.b]\nfiles = 'good.wav'\ncooldwon = 1\n");
  const ProcessResult result = run_command({"check", "."});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.standard_error,
              AllOf(HasSubstr("error: a.toml:2: cue.a.files[1]: gone.wav: no such file\n"),
                    HasSubstr("error: a.toml: lost.wav: no such file\n"), HasSubstr("text.ogg: "),
                    HasSubstr("b.toml:3: cue.b.cooldwon: unknown key")));
  EXPECT_EQ(result.standard_output, "Checked 2 banks and 4 files: 4 errors, 0 warnings\n");
}

TEST_F(Command, CheckFailsOnMissingPathOrEmptyDirectory) {
  fs::create_directory(fixture.asset_directory.get_path() / "empty");
  for (const char* path : {"empty", "absent", "absent.toml"}) {
    const ProcessResult result = run_command({"check", path});
    EXPECT_EQ(result.exit_code, 1);
    EXPECT_THAT(result.standard_error, HasSubstr(std::string{"error: "} + path + ": "));
    EXPECT_THAT(result.standard_output, HasSubstr(" 1 error,"));
  }
}

TEST_F(Command, CheckResolvesRelativePathsOfBankInSymlinkedDirectory) {
  write_wav_asset("real/sfx/hum.wav", make_100hz_sine(0.1));
  fixture.asset_directory.write_file("real/banks/a.toml", "[cue.a]\nfiles = '../sfx/hum.wav'\n");
  fs::create_directory_symlink("real/banks", fixture.asset_directory.get_path() / "link");
  EXPECT_EQ(run_command({"check", "link/a.toml"}).standard_output,
            "Checked 1 bank and 1 file: 0 errors, 0 warnings\n");
}

TEST_F(Command, CheckWarnsOfClippingButNotOfNormalisedFile) {
  Samples clipped = make_constant(0, 0.5);
  const Samples burst = clip_to_full_scale(make_sine(100, 0.1, 1.2F));
  clipped.insert(clipped.end(), burst.begin(), burst.end());
  write_wav_asset("clipped.wav", interleave_channels({make_constant(0, 0.6), clipped}), 2);
  write_wav_asset("over.wav", make_sine(100, 0.1, 2));
  Samples low_frequency_sine = make_sine(20, 0.5, 1);
  std::ranges::transform(low_frequency_sine, low_frequency_sine.begin(),
                         [](float sample) { return std::round(sample * 32'767) / 32'768; });
  write_wav_asset("normalised.wav", low_frequency_sine);
  const ProcessResult result = run_command({"check", ".", get_test_file_path("wav_truncated.wav")});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_THAT(result.standard_error,
              AllOf(HasSubstr("clipped.wav: clips in 20 places, first at 0.502 s"),
                    HasSubstr("over.wav: peaks at +6.0 dB"),
                    HasSubstr("truncated.wav: is truncated"), Not(HasSubstr("normalised"))));
  EXPECT_EQ(run_command({"check", "--strict", "over.wav"}).exit_code, 1);
}

TEST_F(Command, CheckWarnsOnlyOfAudibleLoopDiscontinuities) {
  write_wav_asset("whole.wav", make_sine(1000, 1));
  write_wav_asset("noise.wav", make_noise(1));
  write_wav_asset("jump.wav", make_100hz_sine(1.0025));
  write_wav_asset("slope_change.wav", make_sine(1000, 1.0005));
  write_wav_asset("once.wav", make_100hz_sine(1.0025));
  write_wav_asset("trimmed.wav", make_100hz_sine(1.0025));
  write_wav_asset("region.wav", make_100hz_sine(1));
  write_wav_asset("stem.wav", interleave_channels({make_100hz_sine(1), make_ramp(1)}), 2);
  fixture.asset_directory.write_file(
      "bank.toml",
      "[cue.loops]\nfiles = ['whole.wav', 'noise.wav', 'jump.wav', 'slope_change.wav']\n"
      "loop = true\n[cue.once]\nfiles = 'once.wav'\n"
      "[cue.trimmed]\nfiles = 'trimmed.wav'\nloop = true\nloop_region = [0, 48000]\n"
      "[music.a]\nfile = 'region.wav'\nloop = true\nloop_start = 0.5025\n"
      "[music.b]\nfile = 'whole.wav'\nloop = true\nstems = { file = 'stem.wav' }\n");
  const ProcessResult result = run_command({"check", "bank.toml"});
  EXPECT_THAT(result.standard_error,
              AllOf(HasSubstr("jump.wav: clicks at -5.9 dB"), HasSubstr("slope_change.wav: clicks"),
                    HasSubstr("from 1.000 s back to 0.50"), HasSubstr("stem.wav: clicks")));
  EXPECT_THAT(result.standard_output, HasSubstr("0 errors, 4 warnings"));
  EXPECT_THAT(run_command({"check", "once.wav"}).standard_output, HasSubstr("0 warnings"));
  EXPECT_THAT(run_command({"check", "--loops", "once.wav"}).standard_error,
              HasSubstr("once.wav: clicks"));
}

TEST_F(Command, CheckWarnsOfLongClipButNotOfLongStream) {
  write_wav_asset("rain.wav", make_constant(0, 21));
  write_wav_asset("theme.wav", make_constant(0, 21));
  fixture.asset_directory.write_file(
      "bank.toml", "[cue.rain]\nfiles = 'rain.wav'\n[music.a]\nfile = 'theme.wav'\n");
  const ProcessResult result = run_command({"check", "bank.toml"});
  EXPECT_THAT(result.standard_error,
              HasSubstr("rain.wav: is 21.000 s long and takes 5 MB as a clip; "
                        "set stream = true in bank.toml: cue.rain"));
  EXPECT_THAT(result.standard_output, HasSubstr(" 1 warning"));
  EXPECT_EQ(run_command({"check", "--strict", "--longest-clip", "30", "bank.toml"}).exit_code, 0);
}

TEST_F(Command, PlayRendersEntireFileUnchanged) {
  const Samples left = make_noise(0.5, 1);
  const Samples right = make_noise(0.5, 2);
  write_wav_asset("a.wav", interleave_channels({left, right}), 2);
  const StereoAudio rendered_audio = render_play_command({"a.wav"});
  const std::size_t start_frame = find_signal_start(rendered_audio.left);
  EXPECT_LT(measure_max_difference(left, std::span{rendered_audio.left}.subspan(start_frame)),
            1e-6F);
  EXPECT_LT(measure_max_difference(right, std::span{rendered_audio.right}.subspan(start_frame)),
            1e-6F);
  EXPECT_LT(rendered_audio.left.size(), to_frame_count(0.55));
}

TEST_F(Command, PlayAppliesPositionLoopAndTimeLimit) {
  write_wav_asset("a.wav", make_100hz_sine(0.1));
  const StereoAudio near_audio =
      render_play_command({"--position", "-2,0,0", "a.wav", "--loop", "--seconds", "0.7"});
  const StereoAudio far_audio =
      render_play_command({"a.wav", "--position=4,0,0", "--loop", "--seconds", "0.7"});
  EXPECT_EQ(value_or_throw(fixture.engine.load_sound("out1.wav")).frames(), to_frame_count(0.7));
  EXPECT_GT(measure_rms(near_audio.left), 4 * measure_rms(near_audio.right));
  EXPECT_NEAR(measure_rms(slice_by_time(far_audio.right, 0.4, 0.6)) /
                  measure_rms(slice_by_time(near_audio.left, 0.4, 0.6)),
              0.5F, 0.01F);
  EXPECT_THAT(run_command({"play", "a.wav", "--position", "0,0,500"}).standard_error,
              HasSubstr("it is silent"));
}

TEST_F(Command, PlaySelectsCueTrackOrPlaylistFromBank) {
  write_wav_asset("low.wav", make_sine(500, 0.2));
  write_wav_asset("high.wav", make_sine(900, 0.2));
  fixture.asset_directory.write_file("common.toml", "[bus.feet]\ngain = 0.5\n");
  fixture.asset_directory.write_file(
      "bank.toml",
      "[cue.step]\nfiles = ['low.wav', 'high.wav']\nshuffle = true\nbus = 'feet'\n"
      "cooldown = 0.5\n[music.step]\nfile = 'high.wav'\n"
      "[music.theme]\nfile = 'low.wav'\nloop = true\n"
      "stems = { file = 'high.wav', intensity = [0, 1] }\n"
      "[playlist.radio]\ntracks = ['step', 'step']\nrepeat = false\n");
  const auto render_bank_entry = [&](Arguments arguments) {
    arguments.insert(arguments.begin(), {"--with", "common.toml", "bank.toml"});
    return render_play_command(arguments).left;
  };
  const Samples footstep_samples = render_bank_entry({"cue.step", "--times", "2"});
  EXPECT_NEAR(measure_frequency(slice_by_time(footstep_samples, 0.05, 0.15)) +
                  measure_frequency(slice_by_time(footstep_samples, 0.55, 0.65)),
              1400, 2);
  EXPECT_NEAR(measure_peak(footstep_samples), 0.25F * half_power_gain, 1e-3F);

  const Samples theme_samples =
      render_bank_entry({"theme", "--intensity", "0.5", "--seconds", "1"});
  EXPECT_NEAR(measure_amplitude(slice_by_time(theme_samples, 0.5, 0.9), 500),
              0.5F * half_power_gain, 1e-3F);
  EXPECT_NEAR(measure_amplitude(slice_by_time(theme_samples, 0.5, 0.9), 900),
              0.25F * half_power_gain, 1e-3F);
  EXPECT_NEAR(static_cast<double>(find_signal_end(render_bank_entry({"radio"}))) / test_sample_rate,
              0.4, 0.01);

  const auto expect_play_failure = [&](Arguments arguments, const std::string& expected_message) {
    arguments.insert(arguments.begin(), {"play", "--with", "common.toml", "bank.toml"});
    expect_failure(arguments, 1, expected_message);
  };
  expect_play_failure({}, "the bank contains cue.step, music.step, music.theme, playlist.radio");
  expect_play_failure({"stpe"}, "no entry named \"stpe\"");
  expect_play_failure({"step"}, "is ambiguous; it matches cue.step, music.step");
  expect_play_failure({"theme", "--position", "1,2,3"}, "not a music track or playlist");
  expect_play_failure({"theme", "--out", "x.wav"}, "--seconds");
  expect_failure({"play", "bank.toml", "theme"}, 1, "unknown bus \"feet\"");
}

TEST_F(Command, PlayNeverOverwritesInputFile) {
  write_wav_asset("a.wav", make_100hz_sine(0.1));
  fixture.asset_directory.write_file("bank.toml", "[cue.a]\nfiles = 'a.wav'\n");
  const std::string original_content = read_text_file(fixture.asset_directory.get_path() / "a.wav");
  expect_failure({"play", "a.wav", "--out", "./a.wav"}, 1, "must not be an input file");
  expect_failure({"play", "bank.toml", "a", "--out", "a.wav"}, 1, "must not be an input file");
  expect_failure({"play", "absent.wav", "--out", "a.wav"}, 1, "absent.wav: no such file");
  expect_failure({"play", "a.wav", "--out", "absent/b.wav"}, 1, "absent/b.wav: cannot be written");
  EXPECT_EQ(read_text_file(fixture.asset_directory.get_path() / "a.wav"), original_content);
}

TEST_F(Command, PlayExitsAfterLastSampleAndFailsWithoutDevice) {
  SKIP_WITHOUT_PULSEAUDIO();
  write_wav_asset("a.wav", make_sine(500, 0.3));
  const ProcessResult result =
      record_program({FERMATA_COMMAND, "play", "a.wav"}, fixture.asset_directory.get_path());
  ASSERT_EQ(result.exit_code, 0) << result.standard_error;
  const Samples& rendered_audio = result.audio.left;
  EXPECT_GT(find_signal_end(rendered_audio) - find_signal_start(rendered_audio),
            to_frame_count(0.299));
  EXPECT_NEAR(measure_peak(rendered_audio), 0.5F * half_power_gain, 0.01F);

  const ProcessResult no_device_result = run_command({"play", "a.wav"});
  EXPECT_EQ(no_device_result.exit_code, 1);
  EXPECT_THAT(no_device_result.standard_error, HasSubstr("no audio device"));
}

TEST_F(Command, DevicesListsNamesAcceptedByDeviceOption) {
  SKIP_WITHOUT_PULSEAUDIO();
  PulseServer server;
  write_wav_asset("a.wav", make_100hz_sine(0.1));
  EXPECT_EQ(run_command({"devices"}).standard_output, "Recorded\n");
  EXPECT_EQ(run_command({"play", "a.wav", "--device", "Recorded"}).standard_output,
            "Playing a.wav on Recorded\n");
  expect_failure({"play", "a.wav", "--device", "Headset"}, 1, "unknown audio device \"Headset\"");
  server.stop();
  const ProcessResult no_device_result = run_command({"devices"});
  EXPECT_EQ(no_device_result.exit_code, 1);
  EXPECT_THAT(no_device_result.standard_error, HasSubstr("no audio device"));
}

TEST_F(Command, WatchReloadsOnEachChangeAndRecoversFromLoadErrors) {
  SKIP_WITHOUT_PULSEAUDIO();
  write_wav_asset("a.wav", make_sine(500, 0.3));
  write_wav_asset("saved.wav", make_sine(900, 0.6));
  write_wav_asset("late.wav", make_sine(1300, 0.3));
  fixture.asset_directory.write_file("bank.toml", "[music.a]\nfile = 'a.wav'\n");
  const std::string edit_script = R"sh(
    "$0" play bank.toml a --watch --seconds 200 >log 2>&1 &
    wait_for_log() {
      until [ "$(grep -c "$2" log)" -ge "$1" ]; do kill -0 $! || exit 1; sleep 0.05; done
      sleep 0.7
    }
    wait_for_log 1 Playing;          cp saved.wav a.wav
    wait_for_log 1 Reloaded;         echo 'lopo = true' >>bank.toml
    wait_for_log 1 'unknown key';    printf '[music.a]\nfile = "new.wav"\n' >bank.toml
    wait_for_log 1 'no such file';   mv late.wav new.wav
    wait_for_log 2 Reloaded;         kill $!)sh";
  fixture.asset_directory.write_file("log", "");
  const ProcessResult result = record_program({"sh", "-c", edit_script, FERMATA_COMMAND},
                                              fixture.asset_directory.get_path());
  ASSERT_EQ(result.exit_code, 0) << read_text_file(fixture.asset_directory.get_path() / "log");
  const Samples& rendered_audio = result.audio.left;
  const std::size_t window_frame_count = to_frame_count(0.05);
  std::vector<int> detected_frequencies;
  for (std::size_t frame = 0; frame + window_frame_count < rendered_audio.size();
       frame += window_frame_count) {
    for (const int frequency_hz : {500, 900, 1300}) {
      if (measure_amplitude(std::span{rendered_audio}.subspan(frame, window_frame_count),
                            frequency_hz) > 0.3F &&
          (detected_frequencies.empty() || detected_frequencies.back() != frequency_hz)) {
        detected_frequencies.push_back(frequency_hz);
      }
    }
  }
  EXPECT_EQ(detected_frequencies, (std::vector{500, 900, 1300}));
}

TEST_F(Command, CheckFailsOnMalformedBank) {
  write_wav_asset("audio/a.wav", make_100hz_sine(0.1));
  std::string utf16 = "\xFF\xFE";
  for (const char character : std::string_view{"[cue.a]\r\nfiles = 'a.wav'\r\n"}) {
    utf16 += {character, '\0'};
  }
  for (const std::string& toml : Arguments{
           utf16, "[cues.a]\n", "[ Cue . a ]\n", "[buses.rain]\n", "[sound.a]\nfiles = ['a.wav']",
           "[mixes]\nlow = { ui = 1 }", "[bus.sfx\ngain = 0.5", "[cue.a",
           "[sounds.a]\nfiles = [\n'a.wav',\n]", "[cue_a]\nfiles = [\n'a.wav']",
           "[[bus]]\nname = 'x'", "[[playlist]]\nname = 'x'", "[bsu.a]\ngain_db = -3",
           "[bus_a]\ngain = 1", "[cue.a]\rfiles = 'a.wav'\r", "width = "}) {
    fixture.asset_directory.write_file("audio/bank.toml", toml);
    const ProcessResult result = run_command({"check", "audio"});
    EXPECT_EQ(result.exit_code, 1) << toml;
    EXPECT_THAT(result.standard_error, HasSubstr("bank.toml:1: "));
  }
}

TEST_F(Command, CheckDetectsBankWithNumberSignInCueName) {
  write_wav_asset("audio/a.wav", make_100hz_sine(0.1));
  fixture.asset_directory.write_file("audio/bank.toml",
                                     "[cue.\"shot#1\"]\nfiles = [\n  'missing.wav',\n]\n");
  const ProcessResult result = run_command({"check", "audio"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.standard_error, HasSubstr("missing.wav: no such file"));
}

TEST_F(Command, CheckReportsSkippedTomlFiles) {
  write_wav_asset("audio/a.wav", make_100hz_sine(0.1));
  fixture.asset_directory.write_file(
      "audio/game.toml",
      "[window]\nwidth = 800\n[music]\nvolume = 1\n[bases.red]\nsize = 1\n"
      "[clue.knife]\nfile = 'knife.png'\n[max.a]\ncount = 1\n");
  const ProcessResult result = run_command({"check", "--strict", "audio"});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_THAT(result.standard_output, HasSubstr("Skipped audio/game.toml: not a bank"));
}

}  // namespace
}  // namespace fermata::test
