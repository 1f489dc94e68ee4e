#include <cstdlib>
#include <fermata/settings.hpp>

#ifdef _WIN32
#include <shlobj.h>
#endif

#include "engine/src/base/c_handle.hpp"
#include "engine/src/base/error_handling.hpp"
#include "engine/src/content/toml/name_suggestion.hpp"
#include "engine/src/content/toml/utf8_path.hpp"

namespace fermata {
namespace {

namespace fs = std::filesystem;

#ifdef _WIN32

Result<fs::path> get_settings_directory() {
  wchar_t* directory = nullptr;
  const HRESULT status = SHGetKnownFolderPath(FOLDERID_RoamingAppData, 0, nullptr, &directory);
  const detail::CHandle<wchar_t, CoTaskMemFree> owner{directory};
  if (FAILED(status)) {
    return detail::make_error(ErrorCode::io_error, "cannot find the AppData directory");
  }
  return fs::path{directory};
}

#else

/// The XDG Base Directory Specification requires relative paths to be ignored.
Result<fs::path> get_directory_from_environment(const char* variable_name) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): it races only with a change to the environment.
  const char* value = std::getenv(variable_name);
  if (value == nullptr || !fs::path{value}.is_absolute()) {
    return detail::make_error(ErrorCode::io_error,
                              std::string{"cannot find the settings directory: "} + variable_name +
                                  " is not set to an absolute path");
  }
  return fs::path{value};
}

Result<fs::path> resolve_in_home_directory(const char* relative_path) {
  return get_directory_from_environment("HOME").transform(
      [&](const fs::path& home_directory) { return home_directory / relative_path; });
}

Result<fs::path> get_settings_directory() {
#ifdef __APPLE__
  return resolve_in_home_directory("Library/Application Support");
#else
  const Result<fs::path> xdg_directory = get_directory_from_environment("XDG_CONFIG_HOME");
  return xdg_directory ? xdg_directory : resolve_in_home_directory(".config");
#endif
}

#endif

bool is_valid_directory_name(std::string_view name) {
  using namespace std::string_view_literals;
#ifdef _WIN32
  constexpr auto forbidden_characters = "/\\\0<>:\"|?*"sv;
#else
  constexpr auto forbidden_characters = "/\\\0"sv;
#endif
  return name.find_first_not_of('.') != std::string_view::npos &&
         name.find_first_of(forbidden_characters) == std::string_view::npos;
}

}  // namespace

Result<fs::path> settings_path(std::string_view game_name) {
  return detail::catch_exceptions([&]() -> Result<fs::path> {
    if (!is_valid_directory_name(game_name)) {
      return detail::make_error(
          ErrorCode::invalid_argument,
          detail::quote_name(game_name) + " is not a valid directory name for game_name");
    }
    return get_settings_directory().transform([&](const fs::path& directory) {
      return directory / detail::make_path_from_utf8(game_name) / "audio.toml";
    });
  });
}

}  // namespace fermata
