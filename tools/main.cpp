// Command-line parsing. Only this file includes CLI11.

#include <CLI/CLI.hpp>
#include <cmath>
#include <exception>
#include <iostream>
#include <limits>

#include "tools/commands.hpp"
#include "tools/console.hpp"
#include "tools/paths.hpp"

namespace fermata::tool {
namespace {

constexpr int failure_exit_code = 1;
constexpr int usage_exit_code = 2;

/// Replaces `CLI::Range`, which accepts NaN.
CLI::Validator make_range_validator(double min_value, double max_value,
                                    const std::string& range_description) {
  return {[=](const std::string& text) {
            double value = 0;
            const bool is_in_range =
                CLI::detail::lexical_cast(text, value) && value >= min_value && value <= max_value;
            return is_in_range ? std::string{} : '"' + text + "\" is not " + range_description;
          },
          ""};
}

/// Adds an option that stores each argument verbatim as a path.
CLI::Option* add_path_option(CLI::App& command, const std::string& name,
                             std::vector<std::filesystem::path>& paths, const std::string& help) {
  const auto assign_paths = [&paths](const CLI::results_t& arguments) {
    paths.assign(arguments.begin(), arguments.end());
    return true;
  };
  return command.add_option(name, assign_paths, help)->type_name("")->expected(1, -1);
}

CLI::App* add_info_subcommand(CLI::App& app, InfoOptions& options) {
  CLI::App* command = app.add_subcommand(
      "info", "Show the format, length, channels, rate, peak and loop points of audio files");
  add_path_option(*command, "FILE", options.files, "Audio files")->allow_extra_args()->required();
  command->add_flag("--json", options.use_json, "Print a JSON array, with an object for each file");
  command->footer(
      "Examples:\n"
      "  fermata info theme.ogg\n"
      "  fermata info --json sfx/*.wav");
  return command;
}

CLI::App* add_check_subcommand(CLI::App& app, CheckOptions& options) {
  CLI::App* command = app.add_subcommand(
      "check", "Find errors in banks and audio files, and fail if there are any");
  add_path_option(*command, "PATH", options.paths, "Banks, directories or audio files")
      ->allow_extra_args()
      ->required();
  command->add_flag("--strict", options.fail_on_warning, "Fail on a warning too");
  command->add_flag("--loops", options.check_all_as_loops,
                    "Check every file's loop boundary, as if it were looped");
  command
      ->add_option_function<double>(
          "--longest-clip", [&](double seconds) { options.max_clip_duration = Seconds{seconds}; },
          "Warn of a bank's clip that is longer than this (20)")
      ->type_name("SECONDS")
      ->check(make_range_validator(0, 1e9, "a number of seconds"));
  command->footer(
      "Errors:   missing and unreadable files, and bad keys and values.\n"
      "Warnings: damaged files, clipping, loops that click, and long files loaded as clips.\n\n"
      "Examples:\n"
      "  fermata check assets/audio\n"
      "  fermata check --strict common.toml level1.toml\n"
      "  fermata check --loops assets/ambience");
  return command;
}

void add_sound_options(CLI::App& command, PlayRequest& request) {
  command
      .add_option_function<std::vector<float>>(
          "--position",
          [&](const std::vector<float>& coordinates) {
            if (coordinates.size() != 3) {
              throw CLI::ValidationError{"--position", "needs three numbers, such as 3,0,-2"};
            }
            request.position = glm::vec3{coordinates[0], coordinates[1], coordinates[2]};
          },
          "Its position, in metres from the listener: x right, y up, -z ahead")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->option_text("X,Y,Z")
      ->check(make_range_validator(-1e9, 1e9, "a number of metres"));
  command.add_flag("--loop", request.loop, "Loop a file or a cue");
  command.add_option("--times", request.play_count, "Play it this many times, one after another")
      ->type_name("N")
      ->check(make_range_validator(1, 1e6, "a count from 1 to 1,000,000"));
  command
      .add_option("--intensity", request.intensity, "Set the intensity that fades music's stems")
      ->type_name("0..1")
      ->check(make_range_validator(0, 1, "a number from 0 to 1"));
  command.add_option("--seed", request.seed, "Fix the random choices (0 with --out, else any)")
      ->type_name("N");
}

CLI::App* add_play_subcommand(CLI::App& app, PlayRequest& request) {
  CLI::App* command =
      app.add_subcommand("play", "Play an audio file, or a bank's cue, music or playlist");
  command
      ->add_option_function<std::string>(
          "FILE", [&](const std::string& path) { request.file = path; },
          "An audio file, or a .toml bank")
      ->type_name("")
      ->required();
  command->add_option("NAME", request.name, "What to play from the bank: step, or cue.step")
      ->type_name("");
  add_sound_options(*command, request);
  command
      ->add_option_function<double>(
          "--seconds", [&](double seconds) { request.time_limit = Seconds{seconds}; },
          "Stop after this long")
      ->type_name("SECONDS")
      ->check(make_range_validator(0.001, 1e9, "a number of seconds from 0.001"));
  add_path_option(*command, "--with", request.dependency_banks,
                  "Load this bank first, for its buses and tracks")
      ->option_text("BANK");
  CLI::Option* watch_option =
      command->add_flag("--watch", request.watch, "Play again whenever one of its files is saved");
  CLI::Option* device_option =
      command->add_option("--device", request.device_name, "Play on one of `fermata devices`")
          ->option_text("NAME");
  command
      ->add_option_function<std::string>(
          "--out", [&](const std::string& path) { request.output_file = path; },
          "Render into a WAV file instead")
      ->option_text("FILE.wav")
      ->check([](const std::string& path) {
        return get_lower_case_extension(path) == ".wav" ? "" : "the name must end in .wav";
      })
      ->excludes(watch_option, device_option);
  command->footer(
      "Examples:\n"
      "  fermata play torch.ogg --position 3,0,-2 --loop\n"
      "  fermata play sounds.toml step --times 8 --watch\n"
      "  fermata play sounds.toml music.combat --intensity 1 --seconds 30 --out combat.wav");
  return command;
}

int run_command_line(int argc, char** argv) {
  CLI::App app{"Inspects, checks and plays a game's audio, as the Fermata engine reads it.",
               "fermata"};
  app.set_version_flag("--version", "fermata " FERMATA_COMMAND_VERSION);
  app.require_subcommand(0, 1);
  InfoOptions info_options;
  CheckOptions check_options;
  PlayRequest play_request;
  bool succeeded = false;
  add_info_subcommand(app, info_options)->callback([&] {
    succeeded = run_info_command(info_options);
  });
  add_check_subcommand(app, check_options)->callback([&] {
    succeeded = run_check_command(check_options);
  });
  add_play_subcommand(app, play_request)->callback([&] {
    succeeded = run_play_command(play_request);
  });
  app.add_subcommand("devices", "List the audio outputs, with the default first")
      ->footer(
          "Examples:\n"
          "  fermata devices\n"
          "  fermata play theme.ogg --device \"USB Headset\"")
      ->callback([&] { succeeded = run_devices_command(); });
  app.footer(
      "Examples:\n"
      "  fermata info theme.ogg\n"
      "  fermata check assets/audio\n"
      "  fermata play sounds.toml step --watch\n"
      "  fermata play --help");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& early_exit) {
    return app.exit(early_exit);
  } catch (const CLI::ParseError& error) {
    print_error(std::string{error.what()} + " (see --help)");
    return usage_exit_code;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return usage_exit_code;
  }
  if (!std::cout.flush()) {
    succeeded = print_error("cannot write to standard output");
  }
  return succeeded ? 0 : failure_exit_code;
}

}  // namespace
}  // namespace fermata::tool

int main(int argc, char** argv) try {
  return fermata::tool::run_command_line(argc, argv);
} catch (const std::exception& error) {
  fermata::tool::print_error(error.what());
  return fermata::tool::failure_exit_code;
}
