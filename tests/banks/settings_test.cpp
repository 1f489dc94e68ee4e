#include <gmock/gmock.h>

#include <cmath>
#include <csignal>
#include <cstdlib>
#include <fermata/settings.hpp>
#include <fstream>
#include <iostream>

#ifdef __linux__
#include <sys/resource.h>
#endif

#include "tests/support/engine_fixture.hpp"

namespace fermata::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;

PlayerSettings make_settings(const std::string& bus_name, Volume volume) {
  PlayerSettings settings;
  settings.volumes[bus_name] = volume;
  return settings;
}

class SettingsFile : public testing::Test {
 public:
  LoadedSettings write_and_load_settings(std::string_view toml_source) const {
    return value_or_throw(load_settings(directory.write_file("audio.toml", toml_source)));
  }
  PlayerSettings load_saved_settings() const {
    return value_or_throw(load_settings(file_path)).settings;
  }
  auto count_files() const {
    return std::distance(fs::directory_iterator{directory.get_path()}, {});
  }

  TemporaryDirectory directory;
  fs::path file_path = directory.get_path() / "audio.toml";
};

#ifndef _WIN32
TEST_F(SettingsFile, SavePreservesPermissions) {
  for (const unsigned mode : {0600U, 0664U, 0444U}) {
    fs::remove(file_path);
    directory.write_file("audio.toml", "not = toml =");
    fs::permissions(file_path, static_cast<fs::perms>(mode));
    EXPECT_TRUE(value_or_throw(save_settings(make_settings("ui", {0.5F}), file_path)));
    EXPECT_EQ(fs::status(file_path).permissions(), static_cast<fs::perms>(mode));
    EXPECT_EQ(fs::status(fs::path{file_path} += ".broken").permissions(),
              static_cast<fs::perms>(mode));
  }
}

TEST_F(SettingsFile, SaveFollowsDanglingSymlinks) {
  fs::create_symlink("second_link.toml", file_path);
  fs::create_symlink("linked_directory/real.toml", directory.get_path() / "second_link.toml");
  fs::create_directory_symlink("cloud/game", directory.get_path() / "linked_directory");
  for (const float slider : {0.5F, 0.25F}) {
    EXPECT_TRUE(value_or_throw(save_settings(make_settings("ui", {slider}), file_path)));
    EXPECT_TRUE(fs::is_symlink(file_path));
    EXPECT_EQ(value_or_throw(load_settings(directory.get_path() / "cloud/game/real.toml")).settings,
              make_settings("ui", {slider}));
  }
}
#endif

TEST_F(SettingsFile, MissingFileOrKeyLoadsDefault) {
  EXPECT_EQ(load_saved_settings(), PlayerSettings{});
  const LoadedSettings loaded =
      write_and_load_settings("\xEF\xBB\xBF[volume]\r\nui = 0\r\n[muted]\r\nui = true");
  EXPECT_EQ(loaded.settings, make_settings("ui", {0, true}));
  EXPECT_THAT(loaded.warnings, IsEmpty());
}

TEST_F(SettingsFile, InvalidValuesAreClampedOrDefaultedWithWarning) {
  const LoadedSettings loaded = write_and_load_settings(
      "[volume]\nmusic = nan\nui = -3\nmaster = 1e300\neffects = '0.5'\n[muted]\nui = 1");
  EXPECT_EQ(loaded.settings, make_settings("ui", {0}));
  EXPECT_THAT(
      loaded.warnings,
      ElementsAre(HasSubstr("audio.toml:2: volume.music: must be from"), HasSubstr(":3: volume.ui"),
                  HasSubstr(":4: volume.master"), HasSubstr(":5: volume.effects: must be a number"),
                  HasSubstr(":7: muted.ui: must be true or false")));
}

TEST_F(SettingsFile, RoundingErrorIsClampedWithoutWarning) {
  const LoadedSettings loaded =
      write_and_load_settings("[volume]\nmusic = -0.00000004\nui = 1.0000001");
  EXPECT_EQ(loaded.settings.volumes.at("music").slider, 0.0F);
  EXPECT_EQ(loaded.settings.volumes.at("ui").slider, 1.0F);
  EXPECT_THAT(loaded.warnings, IsEmpty());
}

TEST_F(SettingsFile, WarnsOnMisspelledNamesButNotOnCustomBuses) {
  const LoadedSettings loaded =
      write_and_load_settings("[volume]\nmusci = 0.2\nsteps = 0.5\n[mute]\nui = true");
  EXPECT_EQ(loaded.settings.volumes.at("steps").slider, 0.5F);
  EXPECT_THAT(
      loaded.warnings,
      ElementsAre(EndsWith(R"(:2: volume.musci: not a built-in bus; did you mean "music"?)"),
                  EndsWith(R"(:4: unknown key "mute"; did you mean "muted"?)")));
}

TEST_F(SettingsFile, SaveCreatesDirectoryAndWritesShortestFloats) {
  file_path = directory.get_path() / "a" / "b" / "audio.toml";
  EXPECT_TRUE(value_or_throw(save_settings(make_settings("ui", {0.1F, true}), file_path)));
  EXPECT_EQ(read_text_file(file_path),
            "version = 1\n\n[muted]\nambience = false\ndialogue = false\neffects = false\n"
            "master = false\nmusic = false\nui = true\n\n[volume]\nambience = 1.0\n"
            "dialogue = 1.0\neffects = 1.0\nmaster = 1.0\nmusic = 0.7\nui = 0.1\n");
}

TEST_F(SettingsFile, SlidersAndBusNamesRoundTripExactly) {
  PlayerSettings settings =
      make_settings("a.b \"c\"\\\t\n\xC3\xA9\xE3\x81\x82", {7.038531e-26F, true});
  settings.volumes["tiny"].slider = 1e-45F;
  settings.volumes["nearly"].slider = std::nextafter(1.0F, 0.0F);
  for (int i = 0; i <= 997; ++i) {
    settings.volumes["bus" + std::to_string(i)].slider = static_cast<float>(i) / 997;
  }
  value_or_throw(save_settings(settings, file_path));
  EXPECT_EQ(load_saved_settings(), settings);
}

TEST_F(SettingsFile, DeviceAndHrtfAreSavedOnlyWhenSet) {
  for (const Hrtf hrtf : {Hrtf::on, Hrtf::off, Hrtf::automatic}) {
    const PlayerSettings settings{.device = "Headset", .hrtf = hrtf};
    EXPECT_TRUE(value_or_throw(save_settings(settings, file_path)));
    EXPECT_EQ(load_saved_settings(), settings);
    EXPECT_FALSE(value_or_throw(save_settings(settings, file_path)));
  }
  EXPECT_THAT(read_text_file(file_path), HasSubstr("device = \"Headset\"\n"));
  EXPECT_THAT(read_text_file(file_path), HasSubstr("hrtf = \"automatic\"\n"));
  EXPECT_TRUE(value_or_throw(save_settings({}, file_path)));
  EXPECT_EQ(load_saved_settings(), PlayerSettings{});
  EXPECT_THAT(read_text_file(file_path), testing::StartsWith("version = 1\n\n["));
}

TEST_F(SettingsFile, DeviceNameRoundTripsArbitraryBytes) {
  std::string all_byte_values;
  for (int byte = 0; byte < 256; ++byte) {
    all_byte_values += static_cast<char>(byte);
  }
  for (const std::string& device_name :
       {std::string{"\"\nhrtf = \"on\"\n[volume] # ' C:\\new"}, std::string{"Kopfh\xC3\xB6rer"},
        std::string{"Kopfh\xF6rer"}, std::string{"cut \xE3\x81"}, std::string(100, '['),
        all_byte_values.substr(0, 128), all_byte_values}) {
    value_or_throw(save_settings({.device = device_name}, file_path));
    const LoadedSettings loaded = value_or_throw(load_settings(file_path));
    EXPECT_EQ(loaded.settings, PlayerSettings{.device = device_name});
    EXPECT_THAT(loaded.warnings, IsEmpty());
  }
}

TEST_F(SettingsFile, InvalidDeviceAndHrtfWarnAndArePreserved) {
  EXPECT_THAT(write_and_load_settings("hrtf = true\ndevice = [300]").warnings,
              ElementsAre(HasSubstr(R"(:1: hrtf: must be "on", "off" or "automatic")"),
                          HasSubstr(":2: device: must be a string")));
  const LoadedSettings loaded = write_and_load_settings("hrtf = 'automatik'\ndevice = 3");
  EXPECT_EQ(loaded.settings, PlayerSettings{});
  EXPECT_THAT(loaded.warnings.at(0), EndsWith(R"(did you mean "automatic"?)"));
  value_or_throw(save_settings(make_settings("ui", {0}), file_path));
  EXPECT_THAT(read_text_file(file_path), HasSubstr("hrtf = \"automatik\"\ndevice = 3\n"));
}

TEST_F(SettingsFile, UnchangedSettingsAreNotWritten) {
  EXPECT_FALSE(value_or_throw(save_settings({}, file_path)));
  EXPECT_EQ(count_files(), 0);
  const std::string toml_source = "# mine\nvolume.ui = 0.25";
  EXPECT_FALSE(
      value_or_throw(save_settings(write_and_load_settings(toml_source).settings, file_path)));
  EXPECT_EQ(read_text_file(file_path), toml_source);
}

TEST_F(SettingsFile, SaveClampsSlidersAndResetsMissingBusToFullVolume) {
  write_and_load_settings("[volume]\nmusic = 0.2\nsteps = 0.5");
  PlayerSettings settings = make_settings("music", {NAN});
  settings.volumes["ui"].slider = -2;
  EXPECT_TRUE(value_or_throw(save_settings(settings, file_path)));
  PlayerSettings expected = make_settings("ui", {0});
  expected.volumes["steps"] = {};
  EXPECT_EQ(load_saved_settings(), expected);
  EXPECT_FALSE(value_or_throw(save_settings(settings, file_path)));
}

TEST_F(SettingsFile, SavePreservesKeysFromNewerVersion) {
  const std::string top_level_keys =
      "version = 2\nspeakers = [{ name = \"a\\\\b\", at = 0.1234567890123 }]\n";
  const std::string unknown_table = "\n[captions]\nsince = 2020-01-02\nsize = 3\n";
  const std::string volume_table = "\n[volume]\nui = 0.5\nmusic = { level = 0.3 }\n";
  PlayerSettings settings =
      write_and_load_settings(top_level_keys + unknown_table + volume_table).settings;
  settings.volumes["master"].slider = 0.9F;
  EXPECT_TRUE(value_or_throw(save_settings(settings, file_path)));
  EXPECT_THAT(read_text_file(file_path),
              testing::StartsWith(top_level_keys + unknown_table + volume_table));
  EXPECT_EQ(load_saved_settings(), settings);
}

TEST_F(SettingsFile, MalformedFileFailsToLoadAndIsBackedUpOnSave) {
  directory.write_file("audio.toml", "[volume]\nmusic = 0,5");
  const auto loaded = load_settings(file_path);
  ASSERT_FALSE(loaded);
  EXPECT_EQ(loaded.error().code, ErrorCode::invalid_data);
  EXPECT_THAT(loaded.error().message, HasSubstr("audio.toml:2: music: "));
  EXPECT_TRUE(value_or_throw(save_settings({}, file_path)));
  EXPECT_EQ(load_saved_settings(), PlayerSettings{});
  EXPECT_EQ(read_text_file(directory.get_path() / "audio.toml.broken"), "[volume]\nmusic = 0,5");
}

TEST_F(SettingsFile, FileWithNonTableSectionIsBackedUpOnSave) {
  EXPECT_THAT(write_and_load_settings("volume = 0.5").warnings,
              ElementsAre(HasSubstr(":1: volume: must be a table")));
  value_or_throw(save_settings(make_settings("ui", {0.5F}), file_path));
  EXPECT_EQ(load_saved_settings(), make_settings("ui", {0.5F}));
  EXPECT_EQ(read_text_file(directory.get_path() / "audio.toml.broken"), "volume = 0.5");
}

TEST_F(SettingsFile, SaveRejectsInvalidUtf8BusName) {
  const auto result = save_settings(make_settings("\xFF", {0.5F}), file_path);
  ASSERT_FALSE(result);
  EXPECT_EQ(result.error().code, ErrorCode::invalid_argument);
  EXPECT_EQ(count_files(), 0);
}

TEST_F(SettingsFile, LoadAndSaveFailIfPathIsDirectory) {
  EXPECT_FALSE(load_settings(directory.get_path()));
  EXPECT_FALSE(save_settings(make_settings("ui", {0}), directory.get_path()));
}

#ifdef __linux__

using SettingsFileDeathTest = SettingsFile;

/// Limits the file size to `max_byte_count`, and exits with 0 if `save_settings` returns
/// `io_error`.
[[noreturn]] void save_with_file_size_limit(rlim_t max_byte_count, const fs::path& path) {
  const rlimit limit{max_byte_count, max_byte_count};
  setrlimit(RLIMIT_FSIZE, &limit);
  std::signal(SIGXFSZ, SIG_IGN);
  const auto result = save_settings(make_settings("ui", {0.1F}), path);
  std::_Exit(!result && result.error().code == ErrorCode::io_error ? 0 : 1);
}

TEST_F(SettingsFileDeathTest, WriteFailureLeavesOldFileIntact) {
  write_and_load_settings("volume.ui = 0.5");
  EXPECT_EXIT(save_with_file_size_limit(20, file_path), testing::ExitedWithCode(0), "");
  EXPECT_EQ(read_text_file(file_path), "volume.ui = 0.5");
  EXPECT_EQ(count_files(), 1);
}

TEST_F(SettingsFile, SavePreservesSymlink) {
  fs::create_symlink(directory.write_file("real.toml", ""), file_path);
  value_or_throw(save_settings(make_settings("ui", {0.5F}), file_path));
  EXPECT_TRUE(fs::is_symlink(file_path));
  EXPECT_EQ(load_saved_settings(), make_settings("ui", {0.5F}));
}

[[noreturn]] void print_settings_path(const char* home_directory, const char* xdg_config_home) {
  // NOLINTBEGIN(concurrency-mt-unsafe): a death test runs in its own process.
  setenv("HOME", home_directory, 1);
  setenv("XDG_CONFIG_HOME", xdg_config_home, 1);
  // NOLINTEND(concurrency-mt-unsafe)
  const auto path = settings_path("My Game");
  std::cerr << (path ? path->string() : path.error().message);
  std::_Exit(0);
}

TEST(SettingsPathDeathTest, UsesXdgConfigHomeWithHomeFallback) {
  const testing::ExitedWithCode exited_with_success{0};
  EXPECT_EXIT(print_settings_path("/h", "/x"), exited_with_success, "^/x/My Game/audio.toml$");
  EXPECT_EXIT(print_settings_path("/h", "relative"), exited_with_success,
              "^/h/.config/My Game/audio.toml$");
  EXPECT_EXIT(print_settings_path("", ""), exited_with_success, "HOME is not set");
}

#endif

TEST(SettingsPath, RejectsInvalidDirectoryName) {
  for (const char* game_name : {"", "..", "a/b", "a\\b"}) {
    const auto path = settings_path(game_name);
    ASSERT_FALSE(path) << game_name;
    EXPECT_EQ(path.error().code, ErrorCode::invalid_argument);
  }
}

}  // namespace
}  // namespace fermata::test
