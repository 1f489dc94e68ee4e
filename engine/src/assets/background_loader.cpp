#include "engine/src/assets/background_loader.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

#include "engine/src/assets/handle_access.hpp"

namespace fermata::detail {

LoadBatch::LoadBatch(std::vector<LoadRequest> requests)
    : requests_(std::move(requests)), results_(requests_.size()) {}

bool LoadBatch::load_next_file(SoundLibrary& library) {
  const std::size_t index = next_index_++;
  if (index >= requests_.size()) {
    return false;
  }
  const LoadRequest& request = requests_[index];
  Result<SharedSound> sound = library.load_sound(request.path, request.stream, &is_cancelled_);
  if (sound || !is_cancelled_) {
    results_[index] = std::move(sound);
  }
  add_completed_files(1);
  return true;
}

void LoadBatch::cancel() {
  is_cancelled_ = true;
  // Complete the unstarted requests here, because the workers may be busy with an earlier batch.
  if (const std::size_t started_count = next_index_.exchange(requests_.size());
      started_count < requests_.size()) {
    add_completed_files(requests_.size() - started_count);
  }
}

void LoadBatch::add_completed_files(std::size_t file_count) {
  if (completed_count_.fetch_add(file_count) + file_count == requests_.size()) {
    completed_count_.notify_all();
  }
}

float LoadBatch::get_progress() const {
  return requests_.empty()
             ? 1.0F
             : static_cast<float>(completed_count_) / static_cast<float>(requests_.size());
}

LoadResult LoadBatch::take_result() {
  for (std::size_t completed_count = completed_count_; completed_count < requests_.size();
       completed_count = completed_count_) {
    completed_count_.wait(completed_count);
  }
  LoadResult result;
  for (std::size_t index = 0; index < requests_.size(); ++index) {
    const std::optional<Result<SharedSound>> sound = std::exchange(results_[index], std::nullopt);
    if (!sound) {
      result.cancelled = true;
    } else if (*sound) {
      result.sounds.add(HandleAccess::make_sound(**sound));
    } else {
      result.failures.push_back({requests_[index].path, sound->error()});
    }
  }
  return result;
}

BackgroundLoader::~BackgroundLoader() {
  {
    const std::scoped_lock lock{mutex_};
    is_closing_ = true;
    for (const std::weak_ptr<LoadBatch>& active_batch : active_batches_) {
      if (const auto batch = active_batch.lock()) {
        batch->cancel();
      }
    }
  }
  work_available_.notify_all();
  for (std::thread& thread : threads_) {
    thread.join();
  }
}

std::shared_ptr<LoadBatch> BackgroundLoader::start_batch(std::vector<LoadRequest> requests) {
  auto batch = std::make_shared<LoadBatch>(std::move(requests));
  try {
    while (threads_.size() < std::max(1U, std::thread::hardware_concurrency())) {
      threads_.emplace_back([this] { run_worker(); });
    }
  } catch (const std::system_error&) {
    // Continue with fewer threads. With none, load synchronously.
    while (threads_.empty() && batch->load_next_file(library_)) {
    }
  }
  const std::scoped_lock lock{mutex_};
  std::erase_if(active_batches_, [](const auto& active_batch) { return active_batch.expired(); });
  active_batches_.push_back(batch);
  pending_batches_.push_back(batch);
  work_available_.notify_all();
  return batch;
}

void BackgroundLoader::run_worker() {
  std::unique_lock lock{mutex_};
  while (true) {
    work_available_.wait(lock, [this] { return is_closing_ || !pending_batches_.empty(); });
    if (pending_batches_.empty()) {
      return;
    }
    const std::shared_ptr<LoadBatch> batch = pending_batches_.front();
    lock.unlock();
    while (batch->load_next_file(library_)) {
    }
    lock.lock();
    std::erase(pending_batches_, batch);
  }
}

}  // namespace fermata::detail
