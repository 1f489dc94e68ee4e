#pragma once

#include <sys/wait.h>

#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/audio_setup.hpp"
#include "tests/support/pulse_server.hpp"
#include "tests/support/temporary_directory.hpp"

// Runs a program through a POSIX shell and captures its output.

namespace fermata::test {

struct ProcessResult {
  /// -1 if a signal terminated the process.
  int exit_code = -1;
  std::string standard_output;
  std::string standard_error;
  /// Set only by `record_program`.
  StereoAudio audio{};
};

inline std::string quote_shell_argument(std::string_view text) {
  std::string quoted = "'";
  for (const char character : text) {
    quoted += character == '\'' ? std::string{"'\\''"} : std::string{character};
  }
  return quoted + "'";
}

/// Runs the command `arguments` in `working_directory` and waits for it to exit.
inline ProcessResult run_program(const std::vector<std::string>& arguments,
                                 const std::filesystem::path& working_directory) {
  isolate_audio_system();
  const TemporaryDirectory output_directory;
  const std::filesystem::path stdout_path = output_directory.get_path() / "out";
  const std::filesystem::path stderr_path = output_directory.get_path() / "errors";
  std::string command = "cd " + quote_shell_argument(working_directory.string()) + " && exec";
  for (const std::string& argument : arguments) {
    command += " " + quote_shell_argument(argument);
  }
  command += " >" + quote_shell_argument(stdout_path.string()) + " 2>" +
             quote_shell_argument(stderr_path.string());
  // NOLINTNEXTLINE(concurrency-mt-unsafe,bugprone-command-processor): one caller, quoted arguments.
  const int wait_status = std::system(command.c_str());
  return {WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : -1, read_text_file(stdout_path),
          read_text_file(stderr_path)};
}

/// Like `run_program`, and also records the program's audio on a private PulseAudio server.
inline ProcessResult record_program(const std::vector<std::string>& arguments,
                                    const std::filesystem::path& working_directory) {
  PulseServer server;
  ProcessResult result = run_program(arguments, working_directory);
  server.wait_for_recorder();
  result.audio = server.stop();
  return result;
}

}  // namespace fermata::test
