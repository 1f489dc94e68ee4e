#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "engine/src/mixer/mixer.hpp"
#include "engine/src/output/device_context.hpp"
#include "engine/src/output/dropout_detector.hpp"

struct cubeb_stream;

namespace fermata::detail {

/// A device's callback, which calls the mixer. Only its context's thread may use it.
class DeviceStream {
 public:
  /// Uses the format of `mixer`. `device` is null for the system's default.
  static Result<std::unique_ptr<DeviceStream>> open(const DeviceContext& context,
                                                    const DeviceInfo* device, Mixer& mixer,
                                                    std::uint32_t latency_frame_count);
  DeviceStream(const DeviceStream&) = delete;
  DeviceStream& operator=(const DeviceStream&) = delete;
  /// Stops the callback, after which another thread may use the mixer.
  ~DeviceStream();

  /// After this call, only the callback may render with the mixer.
  void start();
  bool has_failed() const { return has_failed_; }
  /// Since the last call.
  std::uint64_t take_dropout_count() { return dropout_count_.exchange(0); }

 private:
  DeviceStream(Mixer& mixer, std::uint32_t latency_frame_count);
  void fill_buffer(float* output, std::size_t frame_count);

  Mixer& mixer_;
  OutputFormat format_;
  cubeb_stream* handle_ = nullptr;
  DropoutDetector dropout_detector_;
  bool has_requested_priority_ = false;
  std::atomic<bool> is_started_ = false;
  std::atomic<bool> has_failed_ = false;
  std::atomic<std::uint64_t> dropout_count_ = 0;
};

}  // namespace fermata::detail
