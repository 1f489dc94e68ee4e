#include "engine/src/output/live_output.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "engine/src/base/error_handling.hpp"

namespace fermata::detail {

namespace {

using namespace std::chrono_literals;

/// The thread's wake interval with a stream, and without one.
constexpr auto stream_check_interval = 50ms;
constexpr auto timer_interval = 10ms;
/// No system reports a change of the default device.
constexpr auto device_poll_interval = 1s;
constexpr auto reconnect_interval = 500ms;
/// A device that has stopped calling back must not hang the game's exit.
constexpr auto fade_out_timeout = 200ms;

/// This many dropouts within `dropout_window` double the latency, up to `max_adaptive_latency`.
constexpr std::size_t repeated_dropout_count = 3;
constexpr auto dropout_window = 10s;
constexpr double max_adaptive_latency = 0.1;

/// The layouts are mono, stereo, quad, 5.1 and 7.1. More channels are not a speaker layout.
std::size_t choose_channel_count(const DeviceInfo& device) {
  if (device.channel_count == 1) {
    return 1;
  }
  return device.channel_count > max_channel_count
             ? 2
             : std::max<std::size_t>(device.channel_count / 2 * 2, 2);
}

}  // namespace

LiveOutput::LiveOutput(const EngineOptions& options, std::size_t max_slot_count)
    : AudioOutput(options, max_slot_count),
      requested_sample_rate_(options.sample_rate),
      latency_(options.output_latency.count()),
      selection_{.hrtf = options.hrtf},
      discarded_samples_(OutputStage::max_frame_count * max_channel_count),
      requested_selection_(selection_) {}

LiveOutput::~LiveOutput() {
  {
    const std::scoped_lock lock{mutex_};
    is_closing_ = true;
  }
  wake_condition_.notify_one();
  if (thread_.joinable()) {
    thread_.join();
  }
}

Result<void> LiveOutput::open() {
  std::promise<Result<void>> open_result;
  std::future<Result<void>> result = open_result.get_future();
  thread_ = std::thread{&LiveOutput::run_thread, this, std::move(open_result)};
  return result.get();
}

void LiveOutput::set_selection(const OutputSelection& selection) {
  const std::scoped_lock lock{mutex_};
  if (std::exchange(requested_selection_, selection) != selection) {
    is_poll_requested_ = true;
    wake_condition_.notify_one();
  }
}

std::optional<OutputState> LiveOutput::take_state() {
  if (!has_state_changed_.load(std::memory_order_relaxed)) {
    return std::nullopt;
  }
  const std::scoped_lock lock{mutex_};
  has_state_changed_ = false;
  sample_rate_ = published_state_.status.sample_rate;
  return published_state_;
}

double LiveOutput::compute_audio_time(const MixerFeedback& feedback) {
  return clock_.compute_time(feedback, WallClock::now(), sample_rate_);
}

void LiveOutput::run_thread(std::promise<Result<void>> open_result) {
  const Result<void> result = catch_exceptions([this]() -> Result<void> {
    reopen_device();
    if (!has_mixer()) {
      return make_error(ErrorCode::device_error, state_.error);
    }
    return {};
  });
  open_result.set_value(result);
  while (result) {
    {
      std::unique_lock lock{mutex_};
      wake_condition_.wait_for(lock, stream_ ? stream_check_interval : timer_interval,
                               [this] { return is_closing_ || is_poll_requested_; });
      if (is_closing_) {
        break;
      }
      if (std::exchange(is_poll_requested_, false)) {
        selection_ = requested_selection_;
        next_poll_time_ = {};
      }
    }
    // After an allocation failure, the next step retries.
    std::ignore = catch_exceptions([this] {
      run_step();
      return Result<void>{};
    });
  }
  close_device();
}

void LiveOutput::run_step() {
  if (!stream_) {
    render_silently();
  }
  const bool has_latency_increased = stream_ && record_dropouts(stream_->take_dropout_count());
  if (should_reopen()) {
    ++state_.change_count;
    reopen_device();
  } else if (has_latency_increased) {
    reopen_device();
  }
}

bool LiveOutput::should_reopen() {
  if (stream_ && stream_->has_failed()) {
    return true;
  }
  if (!has_device_list_changed_.exchange(false) && WallClock::now() < next_poll_time_) {
    return false;
  }
  next_poll_time_ = WallClock::now() + device_poll_interval;
  if (!stream_ || selection_.hrtf != attempted_selection_.hrtf) {
    return true;
  }
  const std::vector<DeviceInfo> devices =
      (monitor_context_ ? monitor_context_ : context_)->list_devices();
  const DeviceInfo* const device = find_device(devices, selection_.device);
  return device != nullptr && device->id != attempted_selection_.device;
}

bool LiveOutput::record_dropouts(std::uint64_t count) {
  if (count == 0) {
    return false;
  }
  state_.dropout_count += count;
  publish_state();
  const WallClock::time_point now = WallClock::now();
  std::erase_if(dropout_times_,
                [&](WallClock::time_point time) { return now - time > dropout_window; });
  dropout_times_.insert(dropout_times_.end(), static_cast<std::size_t>(count), now);
  if (dropout_times_.size() < repeated_dropout_count || latency_ >= max_adaptive_latency) {
    return false;
  }
  dropout_times_.clear();
  latency_ = std::min(2 * latency_, max_adaptive_latency);
  return true;
}

void LiveOutput::reopen_device() {
  const bool was_reconnecting = has_mixer() && !stream_;
  // Closed first, since some devices can be opened only once.
  close_device();
  const Result<void> open_result = open_device();
  if (!open_result) {
    close_device();
    state_.status = {};
    state_.error = open_result.error().message;
  }
  if (!has_mixer()) {
    const Result<void> format_result = set_format(
        requested_sample_rate_ == 0 ? default_sample_rate : requested_sample_rate_, 2, false);
    if (!format_result) {
      state_.error = format_result.error().message;
      return;
    }
  }
  next_poll_time_ = WallClock::now() + (open_result ? device_poll_interval : reconnect_interval);
  write_mixer_state(state_);
  state_.status.hrtf = open_result && state_.status.hrtf;
  render_silently();
  if (open_result) {
    get_mixer().set_muted(false);
    stream_->start();
  }
  if (open_result || !was_reconnecting) {
    publish_state();
  }
}

Result<void> LiveOutput::open_device() {
  auto context = DeviceContext::open();
  if (!context) {
    return std::unexpected{context.error()};
  }
  context_ = std::move(*context);
  const std::vector<DeviceInfo> devices = context_->list_devices();
  const DeviceInfo* const selected_device = find_device(devices, selection_.device);
  if (selected_device == nullptr) {
    return make_error(ErrorCode::device_error, "there is no audio device");
  }
  attempted_selection_ = {selected_device->id, selection_.hrtf};

  Result<void> open_result;
  for (const DeviceInfo* device : {selected_device, &devices.front()}) {
    const std::size_t channel_count =
        get_requested_channel_count().value_or(choose_channel_count(*device));
    const bool allows_hrtf =
        channel_count == 2 || (channel_count > 2 && !get_requested_channel_count());
    const bool requests_hrtf =
        allows_hrtf && (selection_.hrtf == Hrtf::automatic ? detect_headphones(device->name)
                                                           : selection_.hrtf == Hrtf::on);
    open_result = open_stream(*device, requests_hrtf ? 2 : channel_count, requests_hrtf)
                      .or_else([&](const Error& /*error*/) {
                        return open_stream(*device, 2, requests_hrtf);
                      });
    if (open_result || device == &devices.front()) {
      break;
    }
  }
  if (auto monitor_context =
          open_result ? DeviceContext::open() : std::unexpected{open_result.error()}) {
    monitor_context_ = std::move(*monitor_context);
    monitor_context_->watch_devices(has_device_list_changed_);
  }
  return open_result;
}

Result<void> LiveOutput::open_stream(const DeviceInfo& device, std::size_t channel_count,
                                     bool requests_hrtf) {
  int sample_rate =
      has_mixer() ? get_mixer().get_stage().get_format().sample_rate : requested_sample_rate_;
  if (sample_rate == 0) {
    sample_rate = device.sample_rate == 44'100 ? device.sample_rate : default_sample_rate;
  }
  const auto latency_frame_count = static_cast<std::uint32_t>(std::lround(latency_ * sample_rate));
  // If the stream names no device, the player can move it in the system's mixer.
  const bool is_selected = !selection_.device.empty() && device.id == attempted_selection_.device;
  return set_format(sample_rate, channel_count, requests_hrtf)
      .and_then([&] {
        return DeviceStream::open(*context_, is_selected ? &device : nullptr, get_mixer(),
                                  latency_frame_count);
      })
      .transform([&](std::unique_ptr<DeviceStream>&& stream) {
        stream_ = std::move(stream);
        state_.status = {
            .output = Output::device,
            .device_name = device.name,
            .block_frames = static_cast<int>(latency_frame_count / 4),
            .output_latency = Seconds{static_cast<double>(latency_frame_count) / sample_rate}};
      });
}

void LiveOutput::close_device() {
  if (stream_) {
    get_mixer().set_muted(true);
    const WallClock::time_point deadline = WallClock::now() + fade_out_timeout;
    while (!stream_->has_failed() && !get_mixer().is_silent() && WallClock::now() < deadline) {
      std::this_thread::sleep_for(2ms);
    }
    // Closing discards what the device has not played.
    std::this_thread::sleep_for(Seconds{stream_->has_failed() ? 0.0 : latency_});
    stream_.reset();
    silent_render_time_ = WallClock::now();
  }
  monitor_context_.reset();
  has_device_list_changed_.exchange(false);
  context_.reset();
}

void LiveOutput::render_silently() {
  const OutputFormat& format = get_mixer().get_stage().get_format();
  const WallClock::time_point now = WallClock::now();
  // A process suspended for more than 2 s skips the excess time, as it would on a device.
  silent_render_time_ = silent_render_time_ == WallClock::time_point{}
                            ? now
                            : std::max(silent_render_time_, now - 2s);
  auto frame_count =
      static_cast<std::size_t>(Seconds{now - silent_render_time_}.count() * format.sample_rate);
  silent_render_time_ += std::chrono::duration_cast<WallClock::duration>(
      Seconds{static_cast<double>(frame_count) / format.sample_rate});
  while (frame_count > 0) {
    const std::size_t block_frame_count = std::min(frame_count, OutputStage::max_frame_count);
    get_mixer().render(
        std::span{discarded_samples_}.first(block_frame_count * format.channel_count));
    frame_count -= block_frame_count;
  }
}

void LiveOutput::publish_state() {
  const std::scoped_lock lock{mutex_};
  published_state_ = state_;
  has_state_changed_ = true;
}

}  // namespace fermata::detail
