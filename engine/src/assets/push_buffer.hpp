#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <fermata/ids.hpp>
#include <mutex>
#include <span>

#include "engine/src/assets/sample_ring.hpp"
#include "engine/src/base/play_range.hpp"

namespace fermata::detail {

/// The ring buffer of a push stream. The game writes it, and the audio thread reads it without a
/// lock. Positions are in frames since it was opened. The lead is the target number of frames
/// queued ahead of playback.
class PushBuffer {
 public:
  /// The length reported for a stream that has not been finished.
  static constexpr std::int64_t unbounded_frame_count = std::int64_t{1} << 50U;

  /// `lead_frame_count` includes the device's block size.
  PushBuffer(const AudioInfo& info, std::int64_t lead_frame_count);

  std::int64_t get_writable_frame_count() const;
  std::int64_t get_queued_frame_count() const;
  std::int64_t write(std::span<const float> samples);
  void finish();

  /// For the audio thread: everything before `position` has been played.
  void release_before(std::int64_t position);
  /// For a virtual voice: discards everything before `position`, even frames not yet written.
  void skip_to(std::int64_t position);
  /// Scales the lead by `pitch`, so that its duration stays constant.
  void set_pitch(float pitch);

  StreamProgress get_progress(int sample_rate) const;
  std::int64_t get_played_end() const { return played_end_; }
  std::int64_t get_lead_frame_count() const { return lead_frame_count_; }
  /// One past the last position that can be read.
  std::int64_t get_written_end() const { return written_end_; }
  /// The first position that can be read.
  std::int64_t get_retained_begin() const {
    return std::max(played_end_ - max_lead_frame_count_, skipped_end_.load());
  }
  /// One past the last position after `finish`; `PlayRange::infinite_position` before.
  std::int64_t get_end_position() const {
    return is_finished_ ? written_end_.load() : PlayRange::infinite_position;
  }
  /// The interleaved samples from a readable position to where the ring wraps.
  std::span<const float> get_contiguous_samples(std::int64_t position) {
    return ring_.get_contiguous_samples(position);
  }

  /// The voice that last played it. Only the game thread uses this.
  VoiceId last_voice_id{};

 private:
  const int channel_count_;
  const std::int64_t base_lead_frame_count_;
  const std::int64_t max_lead_frame_count_;
  /// Serialises `write` and `skip_to`, which both advance `written_end_`.
  std::mutex write_mutex_;
  SampleRing ring_;
  std::atomic<std::int64_t> lead_frame_count_;
  std::atomic<std::int64_t> written_end_ = 0;
  std::atomic<std::int64_t> played_end_ = 0;
  /// One past the last position that was skipped without being written.
  std::atomic<std::int64_t> skipped_end_ = 0;
  std::atomic<bool> is_finished_ = false;
};

}  // namespace fermata::detail
