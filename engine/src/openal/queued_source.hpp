#pragma once

#include <array>
#include <cstddef>
#include <glm/vec3.hpp>
#include <span>

namespace fermata::detail {

/// An OpenAL source that is one of the mixer's output channels. It plays at pitch 1 and constant
/// gain from a queue of three buffers.
///
/// A source stops when its queue underruns, so the queue always extends past the block. Frames are
/// written into the queued buffers just before OpenAL reads them, so the queue adds no latency.
/// Every call requires a `LoopbackDevice::ScopedContext`.
class QueuedSource {
 public:
  static constexpr std::size_t max_frame_count = 1024;

  /// A source of 2, 4, 6 or 8 channels feeds the speakers directly, and a mono one has a direction.
  /// It stops after `idle_frame_count` frames of silence, and then costs nothing.
  QueuedSource(int sample_rate, std::size_t channel_count, std::size_t idle_frame_count);
  QueuedSource(const QueuedSource&) = delete;
  QueuedSource& operator=(const QueuedSource&) = delete;
  ~QueuedSource();

  /// Call one of these before each block, with at most `max_frame_count` frames.
  void write(std::span<const float> samples);
  void write_silence(std::size_t frame_count);

  bool is_playing() const { return is_playing_; }
  /// In the listener's axes.
  const glm::vec3& get_direction() const { return direction_; }
  void set_direction(const glm::vec3& direction);
  /// Routes the source to the effect slot `slot` and mutes its direct path. 0 is no slot.
  void set_effect_slot(unsigned slot) const;

 private:
  static constexpr std::size_t buffer_count = 3;

  void requeue_played_buffer();
  void copy_to_queue(std::span<const float> samples) const;

  unsigned id_ = 0;
  /// In queue order.
  std::array<unsigned, buffer_count> buffers_{};
  std::size_t channel_count_;
  std::size_t idle_frame_count_;
  glm::vec3 direction_{0, 0, -1};
  bool is_playing_ = false;
  /// The next frame to play, from the start of the queue.
  std::size_t offset_ = 0;
  std::size_t silent_frame_count_ = 0;
};

}  // namespace fermata::detail
