#include <CLI/CLI.hpp>
#include <exception>
#include <filesystem>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

#include "playback.hpp"
#include "sounds.hpp"

namespace {

struct Options {
  std::string music_path;
  std::vector<std::string> sound_paths;
  std::string output_path = FERMATA_BUILD_DIRECTORY "/tour.wav";
  bool is_record_only = false;
};

fermata::Result<void> run_tour(const Options& options) {
  auto files = tour::write_sounds(FERMATA_BUILD_DIRECTORY "/tour_sounds");
  if (!files) {
    return std::unexpected(files.error());
  }
  if (!options.music_path.empty()) {
    files->music = options.music_path;
  }
  if (!options.sound_paths.empty()) {
    files->landmarks.assign(options.sound_paths.begin(), options.sound_paths.end());
  }

  // Records first, so that the file exists even if the user interrupts live playback.
  std::ostringstream narration;
  if (auto record_result = tour::render_to_wav(options.output_path, *files, narration);
      !record_result) {
    return record_result;
  }
  std::cout << "Recorded the tour in " << options.output_path << '\n' << std::flush;

  if (auto live_engine = options.is_record_only ? std::nullopt : tour::open_live_engine()) {
    std::cout << "Playing it on " << live_engine->status().device_name << ":\n";
    return tour::play_live(*live_engine, *files, std::cout);
  }
  std::cout << "Live playback is disabled or has no output device. The recording contains:\n"
            << narration.str();
  return {};
}

}  // namespace

int main(int argc, char** argv) try {
  Options options;
  CLI::App app{"A 20-second tour of Fermata: 3D sounds, streamed music and a pause menu."};
  app.add_option("-m,--music", options.music_path, "A file to stream as the music")
      ->type_name("FILE");
  app.add_option("-s,--sound,--sounds", options.sound_paths,
                 "Files to play as 3D sounds along the path")
      ->type_name("FILE");
  app.add_option("-o,--output", options.output_path, "The WAV file to record into")
      ->type_name("FILE")
      ->capture_default_str();
  app.add_flag("--no-speakers", options.is_record_only, "Record without playing");
  CLI11_PARSE(app, argc, argv);

  if (const auto result = run_tour(options); !result) {
    std::cerr << "error: " << result.error().message << '\n';
    return 1;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
