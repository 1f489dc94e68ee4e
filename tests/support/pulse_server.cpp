#include "tests/support/pulse_server.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <fstream>
#include <map>
#include <stdexcept>
#include <thread>
#include <utility>

#include "tests/support/audio_setup.hpp"

namespace fermata::test {

namespace {

namespace fs = std::filesystem;

/// The directory is shared by the process, so that a restarted server has the same socket path.
fs::path get_server_path(const char* name) {
  static const TemporaryDirectory directory;
  return directory.get_path() / name;
}

std::string get_channel_map(int channel_count) {
  const std::map<int, std::string> channel_maps{
      {1, "mono"},
      {2, "front-left,front-right"},
      {4, "front-left,front-right,rear-left,rear-right"},
      {6, "front-left,front-right,front-center,lfe,rear-left,rear-right"},
      {8, "front-left,front-right,front-center,lfe,rear-left,rear-right,side-left,side-right"}};
  return channel_maps.at(channel_count);
}

template <typename Condition>
void wait_until(const char* description, Condition is_met) {
  for (int attempt_count = 0; !is_met(); ++attempt_count) {
    if (attempt_count == 1000) {
      throw std::runtime_error{std::string{"timed out after 10 s waiting for "} + description};
    }
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
}

}  // namespace

Process::Process(std::vector<std::string> command) {
#ifdef __linux__
  // Terminates the child if the test crashes; otherwise it would keep CTest's pipe open.
  command.insert(command.begin(), {"setpriv", "--pdeathsig", "TERM"});
#endif
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& argument : command) {
    arguments.push_back(argument.data());
  }
  arguments.push_back(nullptr);
  if (posix_spawnp(&pid_, arguments[0], nullptr, nullptr, arguments.data(), environ) != 0) {
    throw std::runtime_error{"cannot run " + command[0]};
  }
}

Process::~Process() {
  if (pid_ != 0) {
    kill(pid_, SIGTERM);
    waitpid(pid_, nullptr, 0);
  }
}

void Process::wait_for_exit() {
  int wait_status = 0;
  waitpid(std::exchange(pid_, 0), &wait_status, 0);
  if (wait_status != 0) {
    throw std::runtime_error{"child process exited with a non-zero status"};
  }
}

bool PulseServer::is_installed() {
  try {
    Process{{"sh", "-c", "command -v pulseaudio >/dev/null"}}.wait_for_exit();
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

PulseServer::PulseServer(const SinkFormat& format) {
  isolate_audio_system();
  set_environment("PULSE_SERVER", "unix:" + get_server_path("socket").string());
  set_environment("PULSE_RUNTIME_PATH", get_server_path("run").string());
  set_environment("PULSE_STATE_PATH", get_server_path("state").string());
  set_environment("PULSE_COOKIE", get_server_path("cookie").string());
  set_environment("PULSE_CONFIG", get_server_path("daemon.conf").string());
  start(format);
}

void PulseServer::start(const SinkFormat& format) {
  format_ = format;
  const int sample_rate = format.sample_rate;
  const std::string channel_count_text = std::to_string(format.channel_count);
  const std::string channel_map = get_channel_map(format.channel_count);
  const fs::path socket = get_server_path("socket");
  fs::remove(socket);
  // Without these settings, the sink switches to the recorder's sample rate.
  std::ofstream{get_server_path("daemon.conf")} << "default-sample-rate = " << sample_rate
                                                << "\nalternate-sample-rate = " << sample_rate
                                                << '\n';
  server_.emplace(std::vector<std::string>{
      "pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no",
      "--log-target=file:" + get_server_path("log").string(), "-L",
      "module-null-sink sink_name=out norewinds=1 format=float32le rate=" +
          std::to_string(sample_rate) + " channels=" + channel_count_text +
          " channel_map=" + channel_map + " sink_properties=device.description=" + device_name,
      "-L",
      "module-native-protocol-unix auth-anonymous=1 auth-cookie-enabled=0 socket=" +
          socket.string()});
  wait_until("the PulseAudio server", [&] { return fs::exists(socket); });
  if (format.starts_recorder) {
    start_recorder();
  }
}

fs::path PulseServer::get_recording_path() { return get_server_path("recording"); }

void PulseServer::start_recorder(int latency_milliseconds) {
  const fs::path recording = get_recording_path();
  fs::remove(recording);
  // With shared memory, the server can pass the recorder a block that belongs to another client,
  // and PulseAudio 16 then fails with "non-registered memfd ID".
  const fs::path client_config = get_server_path("recorder.conf");
  std::ofstream{client_config} << "enable-shm = no\n";
  recorder_.emplace(std::vector<std::string>{
      "env", "PULSE_CLIENTCONFIG=" + client_config.string(), "parec", "--device=out.monitor",
      "--format=float32le", "--rate=48000", "--channels=" + std::to_string(format_.channel_count),
      "--channel-map=" + get_channel_map(format_.channel_count),
      "--latency-msec=" + std::to_string(latency_milliseconds), "--raw", recording.string()});
  wait_until("the recorder", [&] { return fs::exists(recording) && fs::file_size(recording) > 0; });
}

void PulseServer::add_sink(const std::string& id, const std::string& description) {
  Process{{"pactl", "load-module", "module-null-sink", "sink_name=" + id, "norewinds=1",
           "sink_properties=device.description=" + description}}
      .wait_for_exit();
}

void PulseServer::set_default_sink(const std::string& id) {
  Process{{"pactl", "set-default-sink", id}}.wait_for_exit();
}

std::size_t PulseServer::count_recorded_frames() const {
  return fs::file_size(get_recording_path()) / sizeof(float) /
         static_cast<std::size_t>(format_.channel_count);
}

void PulseServer::wait_for_recorder() const {
  const std::size_t frame_count = count_recorded_frames() + to_frame_count(0.15);
  wait_until("the recorder", [&] { return count_recorded_frames() >= frame_count; });
}

Samples PulseServer::stop_interleaved() {
  recorder_.reset();
  server_.reset();
  const fs::path recording = get_recording_path();
  Samples samples(fs::file_size(recording) / sizeof(float));
  std::ifstream{recording, std::ios::binary}.read(
      reinterpret_cast<char*>(samples.data()),
      static_cast<std::streamsize>(samples.size() * sizeof(float)));
  return samples;
}

StereoAudio PulseServer::stop() {
  StereoAudio audio;
  audio.append_interleaved(stop_interleaved());
  return audio;
}

}  // namespace fermata::test
