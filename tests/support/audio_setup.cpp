#include "tests/support/audio_setup.hpp"

#include <cstdlib>
#include <utility>

#include "tests/support/temporary_directory.hpp"

namespace fermata::test {

namespace {

const TemporaryDirectory& get_config_directory() {
  static const TemporaryDirectory directory;
  return directory;
}

}  // namespace

void set_environment(const std::string& name, const std::string& value) {
#ifdef _WIN32
  _putenv_s(name.c_str(), value.c_str());
#else
  setenv(name.c_str(), value.c_str(), 1);  // NOLINT(concurrency-mt-unsafe): before any thread.
#endif
}

void isolate_audio_system(const std::string& openal_settings) {
  static bool is_isolated = false;
  if (std::exchange(is_isolated, true)) {
    return;
  }
  const std::string settings =
      "[general]\n"
      "channels = stereo\n"
      "sample-type = float32\n"
      "stereo-mode = speakers\n"
      "stereo-encoding = panpot\n"
      "hrtf-mode = full\n"
      "dither = false\n"
      "volume-adjust = 0\n"
      "rt-prio = 0\n" +
      openal_settings;
  set_environment("ALSOFT_CONF",
                  get_config_directory().write_file("alsoft.conf", settings).string());
  set_environment("ALSOFT_DRIVERS", "null");
  set_environment("PULSE_SERVER",
                  "unix:" + (get_config_directory().get_path() / "absent").string());
  set_environment("ALSA_CONFIG_PATH", get_config_directory().write_file("alsa.conf", "").string());
}

}  // namespace fermata::test
