#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "engine/src/assets/sample_ring.hpp"
#include "engine/src/assets/sound_data.hpp"
#include "engine/src/base/play_range.hpp"
#include "engine/src/dsp/resampler.hpp"

namespace fermata::detail {

/// One playback's decoder and ring buffer, indexed by playback position with loops unrolled. One
/// worker at a time writes it, and the audio thread reads it without a lock. Positions only
/// increase, so a seek needs a new `StreamBuffer`.
class StreamBuffer {
 public:
  /// One past the last position that can be read. Without workers, it first decodes up to
  /// `requested_end`.
  std::int64_t get_decoded_end(std::int64_t requested_end);
  std::int64_t get_decoded_end() const { return decoded_end_.load(std::memory_order_acquire); }
  /// The first position that can be read.
  std::int64_t get_retained_begin() const {
    return retained_begin_.load(std::memory_order_acquire);
  }
  /// The interleaved samples from a readable position to where the ring wraps.
  std::span<const float> get_contiguous_samples(std::int64_t position) {
    return ring_.get_contiguous_samples(position);
  }
  /// Releases the frames before `position`, except for 1/8 of the capacity, which lets a voice
  /// resume after its fade-out without file I/O.
  void release_before(std::int64_t position);

  /// Whether decoding stopped with an error. Read it before `get_decoded_end`.
  bool has_failed() const { return has_failed_.load(std::memory_order_acquire); }
  /// Valid only if `has_failed` is true.
  const std::string& get_error_message() const { return error_message_; }

  /// Lets workers open the file.
  void activate() { is_active_.store(true, std::memory_order_relaxed); }
  /// For the game thread.
  StreamProgress get_progress(double position, int sample_rate) const;
  /// For the game thread: whether a new playback of `range` can start at `position`.
  bool can_start_at(const PlayRange& range, std::int64_t position) const;

 private:
  friend class StreamDecoderPool;

  /// The next frames to decode, computed under the pool's lock.
  struct Job {
    PlayRange range;
    std::int64_t begin = 0;
    std::int64_t frame_count = 0;
  };

  void open(SharedSound sound, const PlayRange& range, std::int64_t position,
            bool decodes_on_demand);
  /// Closing a file can take as long as reading it.
  void close();
  std::int64_t count_free_frames() const;
  /// The job's `frame_count` is 0 if the ring is full, the range has ended or decoding has failed.
  Job make_next_job() const;
  Result<void> run_job(const Job& job);
  Result<void> decode(std::int64_t frame, std::span<float> output);
  void finish_job(const Job& job, const Result<void>& result);

  SharedSound sound_;
  PlayRange range_;
  std::int64_t capacity_ = 0;
  bool decodes_on_demand_ = false;
  std::atomic<std::int64_t> decoded_end_ = 0;
  std::atomic<std::int64_t> retained_begin_ = 0;
  std::atomic<bool> is_active_ = false;
  std::atomic<bool> has_failed_ = false;
  std::string error_message_;

  // Only the thread that runs a job changes these.
  SampleRing ring_;
  std::unique_ptr<Decoder> decoder_;
  std::int64_t decoder_frame_ = 0;

  // The pool's lock guards these.
  enum class State : std::uint8_t { idle, refilling, closing, closed };
  State state_ = State::closed;
  /// Set while a worker runs a job on this buffer.
  std::optional<std::chrono::steady_clock::time_point> job_start_time_;
  /// Only for comparison. Unlike `sound_`, it is safe to read while a worker runs `close`.
  const SoundData* sound_identity_ = nullptr;
};

}  // namespace fermata::detail
