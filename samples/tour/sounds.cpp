#include "sounds.hpp"

#include <system_error>

#include "composition.hpp"

namespace tour {

fermata::Result<SoundFiles> write_sounds(const std::filesystem::path& output_directory) {
  // If this fails, the first write also fails and reports the cause.
  std::error_code ignored_error;
  std::filesystem::create_directories(output_directory, ignored_error);

  fermata::Result<void> write_result;
  const auto write_track = [&](const char* name, const Track& track) {
    std::filesystem::path path = output_directory / name;
    if (write_result) {
      write_result = fermata::write_wav(path, track.get_samples(), track.get_channel_count(),
                                        Track::sample_rate);
    }
    return path;
  };
  SoundFiles files{.music = write_track("theme.wav", compose_theme()),
                   .landmarks = {write_track("chimes.wav", compose_chimes()),
                                 write_track("brook.wav", compose_brook()),
                                 write_track("bird.wav", compose_bird())},
                   .menu_music = write_track("menu.wav", compose_menu_theme()),
                   .blip = write_track("blip.wav", compose_blip())};
  return write_result.transform([&files] { return files; });
}

fermata::Result<Sounds> load_sounds(fermata::Engine& engine, const SoundFiles& files) {
  fermata::Result<void> load_result;
  const auto unwrap_or_record_error = [&load_result](const fermata::Result<fermata::Sound>& sound) {
    if (load_result && !sound) {
      load_result = std::unexpected(sound.error());
    }
    return sound.value_or(fermata::Sound{});
  };
  Sounds sounds{.music = unwrap_or_record_error(engine.open_stream(files.music)),
                .menu_music = unwrap_or_record_error(engine.open_stream(files.menu_music)),
                .blip = unwrap_or_record_error(engine.load_sound(files.blip))};
  for (const std::filesystem::path& file : files.landmarks) {
    sounds.landmarks.push_back(unwrap_or_record_error(engine.load_sound(file)));
  }
  return load_result.transform([&sounds] { return sounds; });
}

}  // namespace tour
