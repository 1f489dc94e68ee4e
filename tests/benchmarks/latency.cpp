// The time from a play call until the sound reaches the monitor of a PulseAudio sink.

#include <array>
#include <chrono>
#include <fstream>
#include <thread>

#include "tests/benchmarks/comparison.hpp"
#include "tests/benchmarks/fermata_players.hpp"
#include "tests/benchmarks/openal_baseline.hpp"

namespace fermata::bench {

namespace {

using namespace std::chrono_literals;
using WallClock = std::chrono::steady_clock;

constexpr int play_count = 12;

/// Reads `recording` until a sample's magnitude reaches 0.05. Throws after a 2 s timeout.
void wait_for_onset(std::ifstream& recording) {
  const WallClock::time_point deadline = WallClock::now() + 2s;
  for (float sample = 0; std::abs(sample) < 0.05F;) {
    if (recording.rdbuf()->in_avail() >= static_cast<std::streamsize>(sizeof sample)) {
      recording.read(reinterpret_cast<char*>(&sample), sizeof sample);
    } else {
      require_true(WallClock::now() < deadline, "no onset in the sink's recording within 2 s");
      std::this_thread::sleep_for(100us);
    }
  }
}

/// Clip 0 is the timed sound. Clip 1 is silence, played by `background_voice_count` voices.
template <typename Player>
void benchmark_play_latency(benchmark::State& state, test::PulseServer& server,
                            std::size_t background_voice_count) {
  server.start_recorder(5);
  const std::array clips{Clip{test::make_constant(0.5F, 0.005)}, Clip{test::make_constant(0, 20)}};
  Player player{{.is_live = true, .clips = clips, .uses_default_attributes = true}};
  for (std::size_t index = 0; index < background_voice_count; ++index) {
    player.play(1, get_voice_pitch(index), {0, 0, -10});
  }
  player.update();
  std::this_thread::sleep_for(500ms);
  std::ifstream recording{test::PulseServer::get_recording_path(), std::ios::binary};
  for (std::size_t index = 0; state.KeepRunning(); ++index) {
    // Varies the phase of the call within the device period.
    std::this_thread::sleep_for(Seconds{0.05 + 0.04 * compute_low_discrepancy_value(index)});
    recording.seekg(
        static_cast<std::streamoff>(server.count_recorded_frames() * 2 * sizeof(float)));
    const WallClock::time_point start_time = WallClock::now();
    player.play(0, 1, {-1, 0, 0});
    player.update();
    wait_for_onset(recording);
    state.SetIterationTime(Seconds{WallClock::now() - start_time}.count());
  }
  player.verify_playback(background_voice_count);
  server.stop_recorder();
}

}  // namespace

Comparison make_latency_comparison(test::PulseServer& server) {
  return {.name = "latency",
          .title = "Play call to PulseAudio monitor, among 100 voices",
          .cpu_time_scope = CpuTimeScope::none,
          .iteration_count = play_count,
          .operation_count = play_count,
          .run_fermata =
              [&server](benchmark::State& state) {
                benchmark_play_latency<FermataOneShots>(state, server, 100);
              },
          .run_baseline =
              [&server](benchmark::State& state) {
                benchmark_play_latency<BaselineOneShots>(state, server, 0);
              }};
}

}  // namespace fermata::bench
