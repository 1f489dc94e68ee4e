#include "engine/src/output/device_stream.hpp"

#include <cubeb/cubeb.h>

#include <algorithm>
#include <chrono>
#include <fermata/seconds.hpp>

#include "engine/src/base/error_handling.hpp"

#ifdef __linux__
#include <pthread.h>
#include <sched.h>

#include <tuple>
#include <utility>
#endif

namespace fermata::detail {

namespace {

cubeb_channel_layout get_channel_layout(std::size_t channel_count) {
  switch (channel_count) {
    case 1:
      return CUBEB_LAYOUT_MONO;
    case 4:
      return CUBEB_LAYOUT_QUAD;
    case 6:
      return CUBEB_LAYOUT_3F2_LFE_BACK;
    case 8:
      return CUBEB_LAYOUT_3F4_LFE;
    default:
      return CUBEB_LAYOUT_STEREO;
  }
}

/// Windows and macOS do this for an audio callback. On Linux it succeeds if the user's `rtprio`
/// limit allows it; otherwise dropouts increase the latency.
void request_real_time_priority() {
#ifdef __linux__
  const sched_param parameters{.sched_priority = sched_get_priority_min(SCHED_RR)};
  pthread_setschedparam(pthread_self(), SCHED_RR | SCHED_RESET_ON_FORK, &parameters);
#endif
}

}  // namespace

DeviceStream::DeviceStream(Mixer& mixer, std::uint32_t latency_frame_count)
    : mixer_(mixer),
      format_(mixer.get_stage().get_format()),
      dropout_detector_(static_cast<double>(latency_frame_count) / format_.sample_rate) {}

Result<std::unique_ptr<DeviceStream>> DeviceStream::open(const DeviceContext& context,
                                                         const DeviceInfo* device, Mixer& mixer,
                                                         std::uint32_t latency_frame_count) {
  std::unique_ptr<DeviceStream> stream{new DeviceStream{mixer, latency_frame_count}};
  const OutputFormat& format = stream->format_;
  cubeb_stream_params parameters{CUBEB_SAMPLE_FLOAT32NE,
                                 static_cast<std::uint32_t>(format.sample_rate),
                                 static_cast<std::uint32_t>(format.channel_count),
                                 get_channel_layout(format.channel_count), CUBEB_STREAM_PREF_NONE};
  const auto on_data = [](cubeb_stream* /*handle*/, void* self, const void* /*input*/, void* output,
                          long frame_count) {
    static_cast<DeviceStream*>(self)->fill_buffer(static_cast<float*>(output),
                                                  static_cast<std::size_t>(frame_count));
    return frame_count;
  };
  const auto on_state = [](cubeb_stream* /*handle*/, void* self, cubeb_state state) {
    auto& owner = *static_cast<DeviceStream*>(self);
    if (state == CUBEB_STATE_ERROR && owner.is_started_) {
      owner.has_failed_ = true;
    }
  };
  const int result =
      cubeb_stream_init(context.get_handle(), &stream->handle_, "Game audio", nullptr, nullptr,
                        device == nullptr ? nullptr : device->handle, &parameters,
                        latency_frame_count, on_data, on_state, stream.get());
  if (result != CUBEB_OK) {
    stream->handle_ = nullptr;
    return make_error(
        ErrorCode::device_error,
        "the audio device could not be opened: cubeb error " + std::to_string(result));
  }
  return stream;
}

DeviceStream::~DeviceStream() {
  if (handle_ != nullptr) {
    cubeb_stream_stop(handle_);
    cubeb_stream_destroy(handle_);
  }
  // cubeb has waited for the callbacks. These atomic loads make that ordering visible to a
  // sanitizer.
  std::ignore = dropout_count_.load();
  std::ignore = has_failed_.load();
}

void DeviceStream::start() {
  is_started_ = true;
  if (cubeb_stream_start(handle_) != CUBEB_OK) {
    has_failed_ = true;
  }
}

void DeviceStream::fill_buffer(float* output, std::size_t frame_count) {
  const bool is_started = is_started_;
  const std::span samples{output, frame_count * format_.channel_count};
  // A backend may call this to fill its buffer before the start.
  if (!is_started || frame_count == 0) {
    std::ranges::fill(samples, 0.0F);
    return;
  }
  if (!std::exchange(has_requested_priority_, true)) {
    request_real_time_priority();
  }
  mixer_.render(samples);
  const Seconds wall_time = std::chrono::steady_clock::now().time_since_epoch();
  dropout_count_ += dropout_detector_.record_callback(
                        wall_time.count(), static_cast<double>(frame_count) / format_.sample_rate)
                        ? 1
                        : 0;
}

}  // namespace fermata::detail
