#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/src/dsp/channel_matrix.hpp"
#include "engine/src/dsp/mix_kernels.hpp"
#include "engine/src/dsp/virtual_speakers.hpp"
#include "engine/src/mixer/reverb_pool.hpp"
#include "engine/src/openal/loopback_device.hpp"

namespace fermata::detail {

/// The loopback device's format. Changing it requires a new `OutputStage`.
struct OutputFormat {
  int sample_rate = 48'000;
  /// 1, 2, 4, 6 or 8.
  std::size_t channel_count = 2;
  bool requests_hrtf = false;
  /// As in `EngineOptions`.
  std::optional<int> max_positioned_sources{};

  friend bool operator==(const OutputFormat&, const OutputFormat&) = default;
};

/// The mono buffers that voices are mixed into, and the OpenAL sources that play them: the music,
/// the direct mix, virtual speakers, reverb sends and positioned sources.
class OutputStage {
 public:
  static constexpr std::size_t max_frame_count = QueuedSource::max_frame_count;

  // The first buffer index of each group.
  static constexpr std::size_t first_direct_buffer = 0;
  static constexpr std::size_t first_music_buffer = first_direct_buffer + max_channel_count;
  static constexpr std::size_t first_reverb_buffer = first_music_buffer + max_channel_count;
  static constexpr std::size_t first_virtual_speaker_buffer =
      first_reverb_buffer + ReverbPool::max_reverb_count;
  static constexpr std::size_t first_positioned_buffer =
      first_virtual_speaker_buffer + VirtualSpeakers::speaker_count;

  static Result<std::unique_ptr<OutputStage>> open(const OutputFormat& format);
  OutputStage(const OutputFormat& format, LoopbackDevice device);
  OutputStage(const OutputStage&) = delete;
  OutputStage& operator=(const OutputStage&) = delete;
  ~OutputStage();

  const OutputFormat& get_format() const { return format_; }
  const LoopbackDevice& get_device() const { return device_; }
  const std::string& get_openal_version() const { return openal_version_; }
  /// Null without HRTF.
  const VirtualSpeakers* get_virtual_speakers() const {
    return virtual_speakers_ ? &*virtual_speakers_ : nullptr;
  }
  /// How many voices should have a positioned source.
  std::size_t get_positioned_voice_limit() const { return positioned_voice_limit_; }

  // The remaining methods require a `LoopbackDevice::ScopedContext`.

  ReverbPool& get_reverbs() { return sources_->reverbs; }
  /// The buffer index of a positioned source, if one is free.
  std::optional<std::size_t> acquire_positioned_source();
  void release_positioned_source(std::size_t buffer) { buffers_[buffer].is_acquired = false; }
  /// Rotates a positioned source to `direction` over `transition_frame_count` frames.
  void set_direction(std::size_t buffer, const glm::vec3& direction,
                     std::size_t transition_frame_count);

  /// Marks `buffer` as used in the current block, and returns its samples for accumulation.
  float* use_buffer(std::size_t buffer) {
    buffers_[buffer].is_used = true;
    return buffers_[buffer].samples.data();
  }
  /// Refills the queues from the buffers, clears those, and has OpenAL render the block.
  void render(std::span<float> output, double end_time);

 private:
  struct alignas(64) Buffer {
    std::array<float, max_frame_count + kernel_padding> samples{};
    bool is_used = false;
    bool is_acquired = false;
    /// For a positioned source that is rotating.
    glm::vec3 target_direction{0};
    std::size_t rotation_frame_count = 0;
  };
  struct Sources {
    Sources(int sample_rate, std::size_t channel_count, std::size_t reverb_count);

    QueuedSource direct;
    QueuedSource music;
    ReverbPool reverbs;
    /// By buffer index from `first_virtual_speaker_buffer`. Null for virtual speakers without HRTF.
    std::vector<std::unique_ptr<QueuedSource>> directional;
  };

  VirtualSpeakers::ImpulseResponse measure_response(const glm::vec3& direction);
  /// Advances the rotating sources by one step. Returns the step's length, at most `frame_count`.
  std::size_t rotate_sources(std::size_t frame_count);
  void refill_mono_queue(QueuedSource& source, std::size_t buffer, std::size_t frame_count);
  void refill_speaker_queue(QueuedSource& source, std::size_t first_buffer,
                            std::size_t frame_count);
  void clear_buffer(std::size_t buffer, std::size_t frame_count);

  OutputFormat format_;
  /// Mono is rendered as the left of two channels, since OpenAL has no direct mono source.
  std::size_t device_channel_count_;
  LoopbackDevice device_;
  std::string openal_version_;
  std::size_t positioned_voice_limit_ = 0;
  std::vector<Buffer> buffers_;
  std::vector<float> interleaved_;
  std::unique_ptr<Sources> sources_;
  std::optional<VirtualSpeakers> virtual_speakers_;
};

}  // namespace fermata::detail
