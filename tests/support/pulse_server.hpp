#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/signals.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fermata::test {

/// A child process. The destructor terminates it.
class Process {
 public:
  explicit Process(std::vector<std::string> command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// Waits for the process to exit. Throws if its status is not 0.
  void wait_for_exit();

 private:
  pid_t pid_ = 0;
};

struct SinkFormat {
  int sample_rate = test_sample_rate;
  int channel_count = 2;
  bool starts_recorder = true;
};

/// A private PulseAudio server with one null sink and a recorder on that sink. Sets `PULSE_SERVER`
/// so that clients in this process and its children connect to it.
class PulseServer {
 public:
  /// The name that `output_devices` gives the recorded sink.
  static constexpr const char* device_name = "Recorded";

  static bool is_installed();
  explicit PulseServer(const SinkFormat& format = {});

  void start(const SinkFormat& format = {});
  /// Begins a new recording.
  void start_recorder(int latency_milliseconds = 20);
  void stop_recorder() { recorder_.reset(); }
  /// The file holds raw 32-bit float samples and grows during playback.
  static std::filesystem::path get_recording_path();
  /// Adds a null sink that is not recorded.
  static void add_sink(const std::string& id, const std::string& description);
  /// The recorded sink's id is "out".
  static void set_default_sink(const std::string& id);

  /// Stops the server. Returns the audio recorded since `start`, interleaved at 48 kHz.
  Samples stop_interleaved();
  /// Like `stop_interleaved`, but deinterleaves. Requires a stereo sink.
  StereoAudio stop();
  std::size_t count_recorded_frames() const;
  /// Waits for 150 ms more of recording, so that it contains all audio played before the call.
  void wait_for_recorder() const;

 private:
  SinkFormat format_;
  std::optional<Process> server_;
  std::optional<Process> recorder_;
};

/// Skips the test if PulseAudio is not installed.
#define SKIP_WITHOUT_PULSEAUDIO()                  \
  if (!PulseServer::is_installed()) {              \
    GTEST_SKIP() << "PulseAudio is not installed"; \
  }

}  // namespace fermata::test
