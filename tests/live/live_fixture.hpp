#pragma once

#include <chrono>
#include <thread>

#include "tests/support/engine_fixture.hpp"

namespace fermata::test {

/// A fixture whose engine runs in real time.
class LiveFixture : public EngineFixture {
 public:
  static constexpr Seconds test_latency{0.1};

  /// A `sample_rate` of 0 selects the device's rate.
  explicit LiveFixture(EngineOptions options = {}, int sample_rate = test_sample_rate)
      : EngineFixture(Engine::open, make_live_options(std::move(options), sample_rate)) {}

  /// Updates at about 60 Hz until `seconds` of audio time have elapsed.
  void run_for(double seconds) {
    update_engine();
    const Seconds end_time = engine.stats().time + Seconds{seconds};
    run_until([&] { return engine.stats().time >= end_time; });
  }

  template <typename Condition>
  void run_until(Condition is_done) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{30};
    while (!is_done()) {
      if (std::chrono::steady_clock::now() > deadline) {
        throw std::runtime_error{"run_until timed out after 30 s"};
      }
      std::this_thread::sleep_for(std::chrono::milliseconds{16});
      update_engine();
    }
  }

  void close_engine() { const Engine closed_engine = std::move(engine); }

 private:
  static EngineOptions make_live_options(EngineOptions options, int sample_rate) {
    options.sample_rate = sample_rate;
    // Parallel tests and sanitizers load the CPU, and an underrun invalidates a recording.
    if (options.output_latency == EngineOptions{}.output_latency) {
      options.output_latency = test_latency;
    }
    return options;
  }
};

/// Returns a stereo signal whose left/right ratio encodes the frame index, independent of gain.
inline Samples make_timecode(double seconds) {
  return interleave_channels({make_ramp(seconds), make_constant(0.5F, seconds)});
}

/// Playback cursor movement, in frames, decoded from a recording of `make_timecode`.
struct CursorStatistics {
  double first_frame = 0;
  double last_frame = 0;
  /// Maximum cursor increase between consecutive non-silent samples. 1 means no skipped frames.
  double max_forward_step = 0;
  /// Maximum cursor decrease between them. 0 means no backward jump.
  double max_backward_step = 0;

  static CursorStatistics measure_timecode(const StereoAudio& audio, double seconds) {
    CursorStatistics statistics;
    bool has_started = false;
    for (std::size_t i = 0; i < audio.left.size(); ++i) {
      if (audio.right[i] > 1e-6F) {
        const double frame = static_cast<double>(audio.left[i]) /
                             static_cast<double>(audio.right[i]) * seconds * test_sample_rate;
        statistics.first_frame = has_started ? statistics.first_frame : frame;
        const double step = has_started ? frame - statistics.last_frame : 0.0;
        statistics.max_forward_step = std::max(statistics.max_forward_step, step);
        statistics.max_backward_step = std::max(statistics.max_backward_step, -step);
        statistics.last_frame = frame;
        has_started = true;
      }
    }
    return statistics;
  }
};

}  // namespace fermata::test
