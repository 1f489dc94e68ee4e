#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <fermata/loading.hpp>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "engine/src/assets/sound_library.hpp"

namespace fermata::detail {

/// The requests and results of one `Loading`. Any number of threads may load its files.
class LoadBatch {
 public:
  explicit LoadBatch(std::vector<LoadRequest> requests);

  /// Returns false if every request has already been started.
  bool load_next_file(SoundLibrary& library);

  void cancel();
  float get_progress() const;
  bool is_done() const { return completed_count_ == requests_.size(); }
  /// Blocks until every request is complete or cancelled.
  LoadResult take_result();

 private:
  void add_completed_files(std::size_t file_count);

  std::vector<LoadRequest> requests_;
  /// Indexed by request; `nullopt` if the request was cancelled.
  std::vector<std::optional<Result<SharedSound>>> results_;
  std::atomic<std::size_t> next_index_ = 0;
  std::atomic<std::size_t> completed_count_ = 0;
  std::atomic<bool> is_cancelled_ = false;
};

/// Loads batches in FIFO order on one thread per core. The threads start with the first batch.
class BackgroundLoader {
 public:
  explicit BackgroundLoader(SoundLibrary& library) : library_(library) {}
  BackgroundLoader(const BackgroundLoader&) = delete;
  BackgroundLoader& operator=(const BackgroundLoader&) = delete;
  /// Cancels every batch, so that nothing calls the game's file system afterwards.
  ~BackgroundLoader();

  std::shared_ptr<LoadBatch> start_batch(std::vector<LoadRequest> requests);

 private:
  void run_worker();

  SoundLibrary& library_;
  std::mutex mutex_;
  std::condition_variable work_available_;
  std::deque<std::shared_ptr<LoadBatch>> pending_batches_;
  /// Every batch that may have a file in progress.
  std::vector<std::weak_ptr<LoadBatch>> active_batches_;
  bool is_closing_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace fermata::detail
