#pragma once

#include <fermata/result.hpp>
#include <memory>
#include <span>
#include <string>

namespace fermata::detail {

/// OpenAL Soft's loopback device and its context. It mixes only when `render` is called.
class LoopbackDevice {
 public:
  /// Makes the context current on this thread for its lifetime. Every other OpenAL call requires
  /// one.
  class ScopedContext {
   public:
    explicit ScopedContext(const LoopbackDevice& device);
    ScopedContext(const ScopedContext&) = delete;
    ScopedContext& operator=(const ScopedContext&) = delete;
    ~ScopedContext();

   private:
    void* previous_context_;
  };

  /// `channel_count` is 2, 4, 6 or 8.
  static Result<LoopbackDevice> open(int sample_rate, std::size_t channel_count,
                                     bool requests_hrtf);

  LoopbackDevice(LoopbackDevice&& other) noexcept;
  LoopbackDevice& operator=(LoopbackDevice&& other) noexcept;
  ~LoopbackDevice();

  bool has_hrtf() const;
  /// A player's OpenAL configuration can set it as low as 16.
  std::size_t get_source_limit() const;
  void render(float* output, std::size_t frame_count) const;

  /// These require a `ScopedContext`. The error is null if there has been none since the last call.
  static std::string get_version();
  static const char* take_error();

 private:
  struct Handles;

  explicit LoopbackDevice(std::unique_ptr<Handles> handles);

  std::unique_ptr<Handles> handles_;
};

/// Whether OpenAL would use HRTF on a real device, which it does for headphones or if the player's
/// configuration requests it. It can block `LoopbackDevice::render`, so call it while that is idle.
bool detect_headphones(const std::string& device_name);

}  // namespace fermata::detail
