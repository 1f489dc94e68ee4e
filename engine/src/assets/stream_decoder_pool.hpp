#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "engine/src/assets/stream_buffer.hpp"

namespace fermata::detail {

/// Opens stream buffers and refills them on worker threads. Only the game thread may call it or
/// copy the buffers' pointers. One worker polls, because the audio thread cannot notify without a
/// lock.
class StreamDecoderPool {
 public:
  /// Workers that are blocked in a read are replaced, up to this many threads in all.
  static constexpr std::size_t max_worker_count = 64;

  /// If `has_workers` is false, the thread that reads a buffer decodes it on demand.
  explicit StreamDecoderPool(bool has_workers);
  StreamDecoderPool(const StreamDecoderPool&) = delete;
  StreamDecoderPool& operator=(const StreamDecoderPool&) = delete;
  /// Waits for the reads in progress.
  ~StreamDecoderPool();

  /// The buffer is not decoded until it is activated.
  std::shared_ptr<StreamBuffer> open(const SharedSound& sound, const PlayRange& range,
                                     std::int64_t position);
  /// Discards the decoded frames from the first position where the old and new ranges differ.
  /// Returns false if the audio thread, which is near `position`, may already be reading them.
  bool change_range(StreamBuffer& buffer, const PlayRange& range, std::int64_t position);
  /// Closes unreferenced buffers, and notifies a worker of new ones.
  void update();

 private:
  using TimePoint = std::chrono::steady_clock::time_point;

  // The caller must hold `mutex_`.
  void start_worker();
  StreamBuffer* find_job(TimePoint now);
  bool is_job_limit_reached(const StreamBuffer& buffer) const;
  static void run_job(StreamBuffer& buffer, std::unique_lock<std::mutex>& lock);

  void run_worker();

  bool has_workers_;
  /// Game thread only.
  std::vector<std::shared_ptr<StreamBuffer>> free_buffers_;
  bool has_new_work_ = false;

  std::mutex mutex_;
  std::condition_variable work_available_;
  /// Only the game thread changes the list.
  std::vector<std::shared_ptr<StreamBuffer>> open_buffers_;
  std::vector<std::thread> workers_;
  std::size_t busy_worker_count_ = 0;
  bool has_polling_worker_ = false;
  bool is_closing_ = false;
};

}  // namespace fermata::detail
