#include "engine/src/content/banks/bank_file.hpp"

#include <gmock/gmock.h>

#include <format>

#include "decoders/src/memory_source.hpp"
#include "engine/src/base/reverb_fields.hpp"
#include "tests/support/engine_fixture.hpp"

namespace fermata::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

std::string repeat_string(std::string_view text, int repeat_count) {
  std::string result;
  for (int i = 0; i < repeat_count; ++i) {
    result += text;
  }
  return result;
}

class BankFileTest : public testing::Test {
 public:
  /// Returns the same 1 s clip for every file stem except "missing", "short" and "slow".
  Result<Sound> load_test_sound(const LoadRequest& request) {
    const std::u8string path = request.path.generic_u8string();
    loaded_paths.push_back(std::string{path.begin(), path.end()} +
                           (request.stream ? " streamed" : ""));
    if (request.path.stem() == "missing") {
      return fixture.engine.load_sound(request.path);
    }
    if (request.path.stem() == "short") {
      return fixture.make_clip(make_100hz_sine(0.5));
    }
    return request.path.stem() == "slow" ? fixture.make_clip(make_100hz_sine(2, 24'000), 1, 24'000)
                                         : sound;
  }

  Result<BankDefinition> parse_bank_text(std::string_view toml) const {
    return detail::parse_bank(toml, bank_file, known_names);
  }

  std::string get_parse_error(std::string_view toml) const {
    const auto bank = parse_bank_text(toml);
    return bank ? "no error" : bank.error().message;
  }

  std::string get_validation_error(BankDefinition bank) const {
    const auto validation_error = validate_bank(bank, known_names);
    return validation_error ? validation_error->format_message() : "no problem";
  }

  /// For each (TOML, message) pair, expects an error that starts with "b.toml:" and the message.
  void expect_errors(std::initializer_list<std::pair<std::string, std::string>> cases) const {
    for (const auto& [toml, expected_message] : cases) {
      EXPECT_THAT(get_parse_error(toml), StartsWith("b.toml:" + expected_message))
          << toml.substr(0, 200);
    }
  }

  OfflineFixture fixture;
  Sound sound = fixture.make_clip(make_100hz_sine(1));
  std::vector<std::string> loaded_paths;
  detail::KnownNames known_names{{{"master", ""},
                                  {"music", "master"},
                                  {"effects", "master"},
                                  {"dialogue", "master"},
                                  {"radio", "dialogue"}},
                                 {{"title", false}, {"drone", true}}};
  detail::BankFile bank_file{"audio/b.toml", "b.toml",
                             [this](const std::vector<LoadRequest>& requests) {
                               std::vector<Result<Sound>> sounds;
                               sounds.reserve(requests.size());
                               for (const LoadRequest& request : requests) {
                                 sounds.push_back(load_test_sound(request));
                               }
                               return sounds;
                             }};
  std::string cue_toml = "[cue.c]\nfiles = 'a.wav'\n";
  std::string track_toml = "[music.m]\nfile = 'a.wav'\n";
};

TEST_F(BankFileTest, OnlyFileKeysAreRequired) {
  EXPECT_EQ(value_or_throw(parse_bank_text("")), BankDefinition{});
  EXPECT_EQ(value_or_throw(parse_bank_text(cue_toml + track_toml)),
            (BankDefinition{.cues = {{"c", {sound}}}, .music = {{"m", sound}}}));
  EXPECT_THAT(loaded_paths, ElementsAre("audio/a.wav", "audio/a.wav streamed"));
}

TEST_F(BankFileTest, ReadsBusesAndMixes) {
  const BankDefinition bank = value_or_throw(parse_bank_text(R"(
    [bus.steps]
    parent = "effects"
    gain_db = -20
    low_pass = 0.5
    max_voices = 8.0
    duck = { under = "dialogue", by_db = -6, attack = 0.2, release = 1 }
    [bus.music]
    gain = 2
    [mix.underwater]
    steps = { gain = 0.5 }
    music = { gain_db = -inf, low_pass = 0.2 })"));
  const Duck expected_duck{{"dialogue"}, -6, Seconds{0.2}, Seconds{1}};
  EXPECT_THAT(bank.buses,
              ElementsAre(BusDefinition{"steps", "effects", 0.1F, 0.5F, 8, expected_duck},
                          BusDefinition{.name = "music", .gain = 2}));
  EXPECT_THAT(bank.mixes,
              ElementsAre(MixDefinition{"underwater", {{"steps", 0.5F}, {"music", 0, 0.2F}}}));
}

TEST_F(BankFileTest, ReadsCuePlaybackKeys) {
  const BankDefinition bank = value_or_throw(parse_bank_text(R"(
    [cue.step]
    files = ["a.wav", "b.wav"]
    stream = true
    bus = "radio"
    shuffle = true
    gain_db = [-3, 0]
    pitch_semitones = 1
    cooldown = 0.12
    max_voices = 2
    at_limit = "skip"
    gain = 0.5
    pitch = 2
    loop = true
    priority = -7
    position = [1, 2.5, 3]
    min_distance = 4
    max_distance = 40
    pan = -1
    delay = 0.1
    start_at = 0.2
    fade_in = 0.3
    loop_region = [10, 2000]
    at_cap = "drop")"));
  const PlayOptions expected_options{.gain = 0.5F,
                                     .pitch = 2,
                                     .loop = true,
                                     .priority = -7,
                                     .position = glm::vec3{1, 2.5F, 3},
                                     .min_distance = 4,
                                     .max_distance = 40,
                                     .pan = -1,
                                     .delay = Seconds{0.1},
                                     .start_at = Seconds{0.2},
                                     .fade_in = Seconds{0.3},
                                     .loop_region = LoopRegion{10, 2000},
                                     .at_cap = AtCap::drop};
  EXPECT_THAT(bank.cues, ElementsAre(CueDefinition{"step",
                                                   {sound, sound},
                                                   expected_options,
                                                   "radio",
                                                   true,
                                                   {-3, 0},
                                                   {-1, 1},
                                                   Seconds{0.12},
                                                   2,
                                                   AtCueLimit::skip}));
  EXPECT_THAT(loaded_paths, ElementsAre("audio/a.wav streamed", "audio/b.wav streamed"));
}

TEST_F(BankFileTest, ReadsAcousticsKeys) {
  const BankDefinition bank = value_or_throw(parse_bank_text(cue_toml + R"(
    curve = [[0, 1], [20, 0.5]]
    cone = { inner_degrees = 90, outer_degrees = 180, outer_gain = 0.1, outer_low_pass = 0.2 }
    direction = [1, 0, 0]
    air_absorption = 2
    radius = 3
    doppler = 4
    occlusion = 0.5
    reverb_send = 0.6
    fixed_to_listener = true
    [bus.music]
    reverb_send = 0.25
    time_scaled = true)"));
  const Acoustics expected_acoustics{
      Rolloff::custom, {{0, 1}, {20, 0.5F}}, {90, 180, 0.1F, 0.2F}, 2, 3, 4, 0.5F, 0.6F, true};
  EXPECT_EQ(bank.cues.at(0).play,
            (PlayOptions{.direction = {1, 0, 0}, .acoustics = expected_acoustics}));
  EXPECT_EQ(bank.buses.at(0),
            (BusDefinition{.name = "music", .reverb_send = 0.25F, .time_scaled = true}));
  EXPECT_EQ(value_or_throw(parse_bank_text(cue_toml + "rolloff = 'linear'"))
                .cues.at(0)
                .play.acoustics.rolloff,
            Rolloff::linear);
}

TEST_F(BankFileTest, ReverbKeysOverridePreset) {
  Reverb cave_reverb = Reverb::of(ReverbPreset::cave);
  cave_reverb.decay_hf_limit = true;
  for (const detail::ReverbField& field : detail::reverb_fields) {
    Reverb expected = cave_reverb;
    expected.*field.member = static_cast<float>(field.range.max_value);
    const std::string toml_prefix = std::format("[reverb.r]\n{} = ", field.name);
    EXPECT_THAT(value_or_throw(parse_bank_text(std::format(
                                   "{}{}\ndecay_hf_limit = true\npreset = 'cave'", toml_prefix,
                                   static_cast<float>(field.range.max_value))))
                    .reverbs,
                ElementsAre(ReverbDefinition{"r", expected}));
    for (const float invalid_value : {static_cast<float>(field.range.min_value) - 0.01F,
                                      static_cast<float>(field.range.max_value) * 1.01F, NAN}) {
      expect_errors({{std::format("{}{}", toml_prefix, invalid_value),
                      std::format("2: reverb.r.{}: must be from ", field.name)}});
    }
  }
  EXPECT_EQ(value_or_throw(parse_bank_text("[reverb.r]")).reverbs.at(0).reverb,
            Reverb::of(ReverbPreset::generic));
}

TEST_F(BankFileTest, InvalidAcousticsReportLineAndKey) {
  expect_errors({
      {cue_toml + "rolloff = 'custom'", "1: cue.c.curve: must have 1 to 8 points"},
      {cue_toml + "rolloff = 'linear'\ncurve = [[0, 1]]", "4: cue.c.curve: requires rolloff to be"},
      {cue_toml + "curve = [0, 1]", "3: cue.c.curve: must be a list of points"},
      {cue_toml + "curve = [[0, 1], [2]]", "3: cue.c.curve[1]: must be a list of 2 numbers"},
      {cue_toml + "curve = [[5, 1], [5, 0]]", "3: cue.c.curve: must have distances that are"},
      {cue_toml + "curve = [[0, 2]]", "3: cue.c.curve: must have gains from 0 to 1, not 2"},
      {cue_toml + "curve = [" + repeat_string("[0, 1],", 9) + "]",
       "3: cue.c.curve: must have 1 to 8"},
      {cue_toml + "cone.outer_degrees = 90",
       R"(3: cue.c.cone: missing required key "inner_degrees")"},
      {cue_toml + "cone.inner_degrees = 90\ncone.outer_degrees = 45",
       "4: cue.c.cone.outer_degrees: must be at least inner_degrees (90), not 45"},
      {cue_toml + "direction = [0, inf, 0]", "3: cue.c.direction: must be finite"},
      {"[bus.a]\nreverb_send = 2", "2: bus.a.reverb_send: must be from 0 to 1, not 2"},
      {"[reverb.r]\npreset = 'caev'", R"(2: reverb.r.preset: unknown preset "caev"; did you mean)"},
  });
  for (const std::string_view key :
       {"air_absorption", "radius", "doppler", "occlusion", "reverb_send", "cone.inner_degrees"}) {
    expect_errors(
        {{std::format("{}{} = nan", cue_toml, key), std::format("3: cue.c.{}: must be ", key)},
         {std::format("{}{} = -1", cue_toml, key), std::format("3: cue.c.{}: must be ", key)}});
  }
}

TEST_F(BankFileTest, ScalarGainIsFixedOffsetAndPitchPairIsRange) {
  const CueDefinition parsed_cue =
      value_or_throw(parse_bank_text(cue_toml + "gain_db = -3\npitch_semitones = [2, 5]"))
          .cues.at(0);
  EXPECT_EQ(parsed_cue.gain_db, (Range{-3, -3}));
  EXPECT_EQ(parsed_cue.pitch_semitones, (Range{2, 5}));
}

TEST_F(BankFileTest, ReadsTracksInFileOrder) {
  const BankDefinition bank = value_or_throw(parse_bank_text(R"(
    [music.zulu]
    file = "z.ogg"
    stream = false
    loop = true
    gain_db = -20
    bpm = 96
    beats_per_bar = 3
    first_beat = 0.25
    intensity = [0.0, 0.5]
    stems = [{ file = "drums.ogg", intensity = [0.3, 0.6] }]
    [music.alpha]
    file = "a.ogg"
    loop_start = 0.25
    loop_end = 0.5)"));
  ASSERT_EQ(bank.music.size(), 2U);
  EXPECT_EQ(bank.music[0], (TrackDefinition{"zulu",
                                            sound,
                                            true,
                                            0.1F,
                                            96,
                                            3,
                                            Seconds{0.25},
                                            Range{0, 0.5F},
                                            {{sound, {0.3F, 0.6F}}}}));
  EXPECT_EQ(bank.music[1].sound.loop_region(), (LoopRegion{12'000, 24'000}));
  EXPECT_THAT(loaded_paths, ElementsAre("audio/z.ogg", "audio/drums.ogg", "audio/a.ogg streamed"));
}

TEST_F(BankFileTest, PlaylistKeysOverrideAmbientDefaults) {
  const BankDefinition bank = value_or_throw(parse_bank_text(track_toml + R"(
    [playlist.world]
    rest = 10
    ambient = true
    tracks = "title"
    [playlist.radio]
    tracks = ["m", "title"]
    shuffle = true
    repeat = false
    crossfade = 2
    fade_in = 3
    fade_out = 4)"));
  PlaylistDefinition expected_playlist = PlaylistDefinition::ambient("world", {"title"});
  expected_playlist.rest = Seconds{10};
  EXPECT_THAT(bank.playlists, ElementsAre(expected_playlist, PlaylistDefinition{"radio",
                                                                                {"m", "title"},
                                                                                true,
                                                                                false,
                                                                                Seconds{2},
                                                                                Seconds{0},
                                                                                Seconds{3},
                                                                                Seconds{4}}));
}

TEST_F(BankFileTest, AcceptsBomCrlfAndBackslashPaths) {
  value_or_throw(
      parse_bank_text("\xEF\xBB\xBF[cue.c] # it's \"odd\r\n"
                      R"(files = ["sfx\step1.wav", "sfx\new\tick.wav", "ui\\ok.wav", 'x\y.wav',)"
                      "\r\n"
                      R"("a\ui\Up.wav", "caf\u00e9.wav", """b\run.wav""", "q\"\t.wav"])"
                      "\r\n"));
  EXPECT_THAT(loaded_paths,
              ElementsAre("audio/sfx/step1.wav", "audio/sfx/new/tick.wav", "audio/ui/ok.wav",
                          "audio/x/y.wav", "audio/a/ui/Up.wav", "audio/caf\xC3\xA9.wav",
                          "audio/b/run.wav", "audio/q\"/t.wav"));
}

TEST_F(BankFileTest, UnknownNameErrorSuggestsClosestMatch) {
  expect_errors({
      {cue_toml + "cooldwon = 1",
       R"(3: cue.c.cooldwon: unknown key "cooldwon"; did you mean "cooldown"?)"},
      {"[cue.c]\nfile = 'a'", R"(2: cue.c.file: unknown key "file"; did you mean "files"?)"},
      {"\n[cues.c]", R"(2: cues: unknown section "cues"; did you mean "cue"?)"},
      {cue_toml + "at_cap = 'Drop'",
       R"(3: cue.c.at_cap: unknown value "Drop"; did you mean "drop"?)"},
      {cue_toml + "at_limit = 'x'",
       R"(3: cue.c.at_limit: unknown value "x"; the choices are replace_)"},
      {cue_toml + "bus = 'efects'",
       R"(3: cue.c.bus: unknown bus "efects"; did you mean "effects"?)"},
      {"[bus.musci]\ngain = 0.5", R"(1: bus.musci: did you mean "music"?)"},
      {"[bus.a]\nparent = 'mastr'",
       R"(2: bus.a.parent: unknown bus "mastr"; did you mean "master")"},
      {"[bus.a]\nduck.under = 'dialog'", R"(2: bus.a.duck.under: unknown bus "dialog"; did you)"},
      {"[mix.x]\nmusik = {}", R"(2: mix.x.musik: unknown bus "musik"; did you mean "music"?)"},
      {"[playlist.p]\ntracks = 'titel'", R"(2: playlist.p.tracks: unknown track "titel"; did you)"},
  });
  EXPECT_EQ(get_parse_error("[bus.music2]\nparent = 'master'"), "no error");
  EXPECT_EQ(get_parse_error(cue_toml + "bus = 'music2'\n[bus.music2]"), "no error");
}

TEST_F(BankFileTest, MalformedValueReportsLineAndKey) {
  expect_errors({
      {cue_toml + "gain = 0,5", "3: gain: "},
      {cue_toml + "gain = '1'", "3: cue.c.gain: must be a number, not a string"},
      {cue_toml + "gain = 1e300", "3: cue.c.gain: 1e+300 is outside the range of a 32-bit float"},
      {cue_toml + "loop = 1", "3: cue.c.loop: must be true or false"},
      {cue_toml + "max_voices = 2.5", "3: cue.c.max_voices: must be an integer"},
      {cue_toml + "priority = 3000000000", "3: cue.c.priority: must be from -2147483648 to"},
      {cue_toml + "position = [1, 2]", "3: cue.c.position: must be a list of 3 numbers"},
      {cue_toml + "pitch_semitones = -2",
       "3: cue.c.pitch_semitones: a single number is a +/- random range"},
      {"[cue.c]\nfiles = ['a',\n3]", "3: cue.c.files[1]: must be a string"},
      {"[cue.c]\nfiles = ''", "2: cue.c.files: must be a non-empty file path"},
      {"\n[cue.c]", R"(2: cue.c: missing required key "files")"},
      {"[music.m]", R"(1: music.m: missing required key "file")"},
      {track_toml + "stems = [{}]", R"(3: music.m.stems[0]: missing required key "file")"},
      {"[cue]\nfiles = 'a'", "2: cue.files: must be a table under a header"},
      {"[mix.x]\nmusic = 0.5", "2: mix.x.music: must be a table of bus levels"},
      {track_toml + "gain = 1\ngain_db = 0", "4: music.m.gain_db: cannot be combined with gain"},
  });
}

TEST_F(BankFileTest, OutOfRangeValueReportsLineAndKey) {
  const std::string playlist_toml = "[playlist.p]\ntracks = 'title'\n";
  expect_errors({
      {cue_toml + "cooldown = -1", "3: cue.c.cooldown: must be from 0"},
      {cue_toml + "pitch = 0", "3: cue.c.pitch: must be finite and above 0, not 0"},
      {cue_toml + "loop_region = [48000, 50000]",
       "3: cue.c.loop_region: 48000 to 50000 is empty or outside"},
      {cue_toml + "gain_db = [0, -3]", "3: cue.c.gain_db: must have its lower end first: [-3, 0]"},
      {cue_toml + "max_voices = 0", "3: cue.c.max_voices: must be 1 or more"},
      {"[cue.c]\nfiles = []", "2: cue.c.files: must have at least one"},
      {"[cue.'']\nfiles = 'a'", "1: cue.: the name is empty"},
      {"[bus.'a.b']\n[mix.x]\n'a.b' = { gain = 17 }", "3: mix.x.a.b.gain: must be from 0 to 16"},
      {track_toml + "bpm = 1001", "3: music.m.bpm: must be from 1 to 1000"},
      {track_toml + "first_beat = 2", "3: music.m.first_beat: must be from 0 to 1,"},
      {track_toml + "loop_start = 5", "3: music.m.loop_start: "},
      {track_toml + "stems = [{ file = 'a' },\n{ file = 'short' }]", "4: music.m.stems[1].file: "},
      {track_toml + "[[music.m.stems]]\nfile = 'slow'", "4: music.m.stems[0].file: "},
      {"[playlist.p]", "1: playlist.p.tracks: must name at least one"},
      {"[playlist.p]\ntracks = 'drone'", R"(2: playlist.p.tracks: "drone" loops)"},
      {playlist_toml + "ambient = true\ncrossfade = 1",
       "4: playlist.p.crossfade: cannot be combined"},
  });
}

TEST_F(BankFileTest, RejectsNanInNumericKeys) {
  const auto expect_rejected = [&](const std::string& toml_prefix, std::string_view value,
                                   std::initializer_list<std::string_view> keys) {
    for (const std::string_view key : keys) {
      EXPECT_THAT(get_parse_error(std::format("{}{} = {}", toml_prefix, key, value)),
                  testing::AllOf(StartsWith("b.toml:3: "), HasSubstr(std::format("{}", key)),
                                 HasSubstr("must")));
    }
  };
  expect_rejected(
      "[bus.a]\nduck.under = 'music'\n", "nan",
      {"gain", "gain_db", "low_pass", "max_voices", "duck.by_db", "duck.attack", "duck.release"});
  expect_rejected("[mix.x]\n\n", "nan", {"music.gain", "music.gain_db", "music.low_pass"});
  expect_rejected(cue_toml, "nan",
                  {"gain_db", "pitch_semitones", "cooldown", "gain", "pitch", "priority",
                   "min_distance", "max_distance", "pan", "delay", "start_at", "fade_in"});
  expect_rejected(cue_toml, "[0, nan, 0]", {"position"});
  expect_rejected(track_toml, "nan", {"gain", "bpm", "beats_per_bar", "first_beat"});
  expect_rejected(track_toml, "[0, nan]", {"intensity"});
  expect_rejected(track_toml, "{ file = 'a', intensity = [nan, 1] }", {"stems"});
  expect_rejected("[playlist.p]\ntracks = 'title'\n", "nan",
                  {"crossfade", "rest", "fade_in", "fade_out"});
  expect_errors({{track_toml + "loop_end = nan", "3: music.m.loop_end: "}});
}

TEST_F(BankFileTest, BusesMustFormOneTree) {
  std::string max_buses_toml;
  for (int i = 0; i < 250; ++i) {
    max_buses_toml += std::format("[bus.b{}]\n", i);
  }
  EXPECT_EQ(get_parse_error(max_buses_toml), "no error");
  expect_errors({
      {max_buses_toml + "[bus.last]", "251: bus.last: there can be at most 255 buses"},
      {"[bus.master]\nparent = 'music'", "2: bus.master.parent: master cannot have a parent"},
      {"[bus.a]\nparent = 'a'", "2: bus.a.parent: the buses form a cycle: a -> a"},
      {"[bus.a]\nparent = 'radio'\n[bus.dialogue]\nparent = 'radio'",
       "4: bus.dialogue.parent: the buses form a cycle: dialogue -> radio -> dialogue"},
      {"[bus.a]\nduck = {}", "2: bus.a.duck.under: must name at least one"},
      {"[bus.a]\nduck.under = 'a'", "2: bus.a.duck.under: a bus cannot duck under itself"},
      {"[bus.a]\nduck.under = 'master'", "2: bus.a.duck.under: cannot duck under"},
      {"[bus.master]\nduck.under = 'radio'", "2: bus.master.duck.under: cannot duck under"},
  });
}

TEST_F(BankFileTest, MissingSoundReportsLineAndPreservesErrorCode) {
  const auto bank = parse_bank_text("[cue.c]\nfiles = ['a.wav',\n'missing.wav']");
  ASSERT_FALSE(bank);
  EXPECT_EQ(bank.error().code, ErrorCode::file_not_found);
  EXPECT_THAT(bank.error().message, StartsWith("b.toml:3: cue.c.files[1]: "));
  EXPECT_THAT(bank.error().message, HasSubstr("audio/missing.wav"));
}

TEST_F(BankFileTest, ValidatesDefinitionsCreatedInCode) {
  const Sound push_stream_sound = value_or_throw(fixture.engine.open_push_stream({})).sound();
  EXPECT_EQ(get_validation_error({.cues = {{"c", {sound}}, {"c", {sound}}}}),
            "cue.c: is defined twice");
  EXPECT_EQ(get_validation_error({.cues = {{"c", {Sound{}}}}}), "cue.c.files: the sound is empty");
  EXPECT_EQ(get_validation_error({.music = {{"m", push_stream_sound}}}),
            "music.m.file: a push stream cannot be in a bank");
  EXPECT_EQ(get_validation_error({.mixes = {{"x", {{"music"}, {"music"}}}}}),
            "mix.x.music: the bus appears twice in the mix");
  EXPECT_EQ(get_validation_error({.reverbs = {{"r"}, {"r"}}}), "reverb.r: is defined twice");
  EXPECT_EQ(get_validation_error({.reverbs = {{"r", {.decay_time = 0}}}}),
            "reverb.r.decay_time: must be from 0.1 to 20, not 0");
  EXPECT_THAT(get_validation_error({.buses = {{.name = "a", .reverb_send = NAN}}}),
              StartsWith("bus.a.reverb_send: must be from 0 to 1"));
  EXPECT_EQ(get_validation_error({.cues = {{"c", {sound}, {.acoustics = {.doppler = -1}}}}}),
            "cue.c.doppler: must be from 0 to 100, not -1");
}

TEST_F(BankFileTest, RejectsUtf16AndInputOverParserLimits) {
  const std::string deeply_nested_key = repeat_string("a.", 200'000) + "a";
  std::string dotted_keys_toml;
  std::string table_headers_toml;
  for (int i = 0; i <= 100'000; ++i) {
    dotted_keys_toml += std::format("k{}.a = 1\n", i);
    table_headers_toml += std::format("[k{}.a]\n", i);
  }
  expect_errors({
      {std::string{"\xFF\xFE[\0c\0", 6}, "1: the file is UTF-16"},
      {std::string{"[\0c\0", 4}, "1: the file is UTF-16"},
      {deeply_nested_key + " = 1", "1: keys or brackets are nested"},
      {"a = '''x''''\n[" + deeply_nested_key + "]", "2: keys or brackets are nested"},
      {"a = " + repeat_string("[", 200'000), "1: a: keys or brackets are nested"},
      {"a = " + repeat_string("{b=", 200'000), "1: a: keys or brackets are nested"},
      {dotted_keys_toml, "100001: k100000.a: there are more than 100000 dotted keys"},
      {table_headers_toml, "100001: there are more than 100000 dotted keys"},
  });
}

TEST_F(BankFileTest, TruncatedBankParsesOrReturnsInvalidData) {
  const std::string full_toml =
      cue_toml + "gain_db = [-3.0, 0]\n[bus.a]\nduck = { under = \"mus\\u0069c\" }";
  for (std::size_t size = 0; size <= full_toml.size(); ++size) {
    const auto bank = parse_bank_text(full_toml.substr(0, size));
    EXPECT_TRUE(bank || bank.error().code == ErrorCode::invalid_data) << size;
  }
}

TEST_F(BankFileTest, FileSizeLimitIs16MiB) {
  const std::vector<std::byte> bytes((16U << 20U) + 1, std::byte{'#'});
  detail::MemorySource max_size_source{std::span{bytes}.subspan(1), nullptr};
  EXPECT_EQ(value_or_throw(read_bank_text(max_size_source, bank_file)).size(), bytes.size() - 1);
  detail::MemorySource oversized_source{bytes, nullptr};
  const auto oversized_result = read_bank_text(oversized_source, bank_file);
  ASSERT_FALSE(oversized_result);
  EXPECT_EQ(oversized_result.error().code, ErrorCode::limit_exceeded);
  EXPECT_EQ(oversized_result.error().message, "b.toml: file size exceeds the limit of 16 MiB");
}

TEST_F(BankFileTest, DeduplicatesLoadRequestsAcrossTenThousandCues) {
  std::string toml;
  for (int i = 0; i < 10'000; ++i) {
    toml += std::format("[cue.c{}]\nfiles = ['a.wav', 'b.wav']\npriority = {}\n", i, i);
  }
  const BankDefinition bank = value_or_throw(parse_bank_text(toml));
  ASSERT_EQ(bank.cues.size(), 10'000U);
  EXPECT_EQ(bank.cues.back().play.priority, 9'999);
  EXPECT_THAT(loaded_paths, ElementsAre("audio/a.wav", "audio/b.wav"));
}

}  // namespace
}  // namespace fermata::test
