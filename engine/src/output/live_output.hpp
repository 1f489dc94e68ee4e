#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

#include "engine/src/output/audio_output.hpp"
#include "engine/src/output/device_stream.hpp"
#include "engine/src/output/live_clock.hpp"

namespace fermata::detail {

/// The output of `Engine::open`. Its device thread opens and monitors the device, and renders on a
/// timer while there is none.
class LiveOutput final : public AudioOutput {
 public:
  LiveOutput(const EngineOptions& options, std::size_t max_slot_count);
  LiveOutput(const LiveOutput&) = delete;
  LiveOutput& operator=(const LiveOutput&) = delete;
  /// Fades out, and waits until the device has played the fade.
  ~LiveOutput() override;

  /// Waits for the first attempt to open a device. The absence of a device is not an error.
  Result<void> open();

  void set_selection(const OutputSelection& selection) override;
  std::optional<OutputState> take_state() override;
  double compute_audio_time(const MixerFeedback& feedback) override;

 private:
  using WallClock = std::chrono::steady_clock;

  // The methods below run on the device thread.

  void run_thread(std::promise<Result<void>> open_result);
  void run_step();
  bool should_reopen();
  /// Raises the latency after repeated dropouts, and returns whether it has.
  bool record_dropouts(std::uint64_t count);
  void reopen_device();
  Result<void> open_device();
  Result<void> open_stream(const DeviceInfo& device, std::size_t channel_count, bool requests_hrtf);
  void close_device();
  /// Renders and discards audio up to the current wall time.
  void render_silently();
  void publish_state();

  // Game thread only.
  LiveClock clock_;
  int sample_rate_ = 0;

  // Device thread only.
  int requested_sample_rate_;
  double latency_;
  OutputSelection selection_;
  /// The selection of the last open attempt, with `device` set to the device id.
  OutputSelection attempted_selection_;
  OutputState state_;
  std::unique_ptr<DeviceContext> context_;
  std::unique_ptr<DeviceStream> stream_;
  /// For listing devices. With PulseAudio, the stream's context would do that on the audio thread.
  std::unique_ptr<DeviceContext> monitor_context_;
  std::atomic<bool> has_device_list_changed_ = false;
  WallClock::time_point next_poll_time_;
  /// The wall time that the mixer has reached, while there is no stream.
  WallClock::time_point silent_render_time_;
  std::deque<WallClock::time_point> dropout_times_;
  std::vector<float> discarded_samples_;

  /// Guards the members below. Held only to copy them.
  std::mutex mutex_;
  std::condition_variable wake_condition_;
  OutputSelection requested_selection_;
  bool is_poll_requested_ = false;
  bool is_closing_ = false;
  OutputState published_state_;
  std::atomic<bool> has_state_changed_ = false;

  std::thread thread_;
};

}  // namespace fermata::detail
