#include "engine/src/assets/stream_decoder_pool.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

namespace fermata::detail {

namespace {

using namespace std::chrono_literals;

constexpr std::size_t initial_buffer_count = 64;
constexpr std::size_t max_running_job_count = 2;
/// A longer job is assumed to be blocked in a read, and no longer counts as running.
constexpr auto blocked_job_duration = 10ms;
/// At the maximum pitch, a ring at the refill threshold has audio for three intervals.
constexpr auto poll_interval = 20ms;
/// Keeps a stream that is restarted repeatedly on a stalled disk from occupying every worker.
constexpr std::ptrdiff_t max_jobs_per_sound = 8;

}  // namespace

StreamDecoderPool::StreamDecoderPool(bool has_workers) : has_workers_(has_workers) {
  open_buffers_.reserve(initial_buffer_count);
  workers_.reserve(max_worker_count);
  while (free_buffers_.size() < initial_buffer_count) {
    free_buffers_.push_back(std::make_shared<StreamBuffer>());
  }
}

StreamDecoderPool::~StreamDecoderPool() {
  {
    const std::scoped_lock lock{mutex_};
    is_closing_ = true;
  }
  work_available_.notify_all();
  for (std::thread& worker : workers_) {
    worker.join();
  }
}

std::shared_ptr<StreamBuffer> StreamDecoderPool::open(const SharedSound& sound,
                                                      const PlayRange& range,
                                                      std::int64_t position) {
  if (free_buffers_.empty()) {
    free_buffers_.push_back(std::make_shared<StreamBuffer>());
  }
  std::shared_ptr<StreamBuffer> buffer = std::move(free_buffers_.back());
  free_buffers_.pop_back();
  buffer->open(sound, range, position, !has_workers_);
  has_new_work_ = true;

  const std::scoped_lock lock{mutex_};
  open_buffers_.push_back(buffer);
  if (has_workers_ && workers_.empty()) {
    start_worker();
    if (workers_.empty()) {
      buffer->finish_job({}, std::unexpected{Error{ErrorCode::limit_exceeded,
                                                   "failed to start a decoder thread"}});
    }
  }
  return buffer;
}

bool StreamDecoderPool::change_range(StreamBuffer& buffer, const PlayRange& range,
                                     std::int64_t position) {
  const std::int64_t divergence_position = range.find_divergence_position(buffer.range_);
  if (divergence_position < position + (has_workers_ ? buffer.capacity_ / 8 : 0)) {
    return false;
  }
  const std::scoped_lock lock{mutex_};
  buffer.range_ = range;
  buffer.decoded_end_ = std::min(buffer.get_decoded_end(), divergence_position);
  return has_new_work_ = true;
}

void StreamDecoderPool::update() {
  if (open_buffers_.empty()) {
    return;
  }
  const std::scoped_lock lock{mutex_};
  std::erase_if(open_buffers_, [&](const std::shared_ptr<StreamBuffer>& buffer) {
    if (buffer.use_count() == 1 && buffer->state_ != StreamBuffer::State::closed) {
      buffer->state_ = StreamBuffer::State::closing;
      if (!has_workers_ || (!buffer->job_start_time_ && !buffer->decoder_)) {
        buffer->close();
        buffer->state_ = StreamBuffer::State::closed;
      }
    }
    const bool is_closed = buffer->state_ == StreamBuffer::State::closed;
    if (is_closed) {
      free_buffers_.push_back(buffer);
    }
    return is_closed;
  });
  if (std::exchange(has_new_work_, false)) {
    work_available_.notify_one();
  }
}

void StreamDecoderPool::start_worker() {
  try {
    workers_.emplace_back([this] { run_worker(); });
  } catch (const std::system_error&) {
    // The existing workers run the remaining jobs.
    return;
  }
}

bool StreamDecoderPool::is_job_limit_reached(const StreamBuffer& buffer) const {
  return std::cmp_greater_equal(busy_worker_count_, max_jobs_per_sound) &&
         std::ranges::count_if(open_buffers_, [&](const auto& other) {
           return other->job_start_time_ && other->sound_identity_ == buffer.sound_identity_;
         }) >= max_jobs_per_sound;
}

StreamBuffer* StreamDecoderPool::find_job(TimePoint now) {
  using State = StreamBuffer::State;
  std::size_t running_count = 0;
  StreamBuffer* next_buffer = nullptr;
  double max_free_fraction = -1;
  for (const std::shared_ptr<StreamBuffer>& buffer : open_buffers_) {
    if (buffer->job_start_time_) {
      running_count += now - *buffer->job_start_time_ < blocked_job_duration ? 1U : 0U;
      continue;
    }
    if (buffer->state_ == State::closed) {
      continue;
    }
    double free_fraction = 0;
    if (buffer->state_ != State::closing) {
      // Start refilling only when 25% is free, to reduce thread wake-ups.
      free_fraction =
          static_cast<double>(buffer->count_free_frames()) / static_cast<double>(buffer->capacity_);
      const bool needs_refill = buffer->is_active_ && buffer->make_next_job().frame_count > 0 &&
                                free_fraction >= (buffer->state_ == State::refilling ? 0.03 : 0.25);
      buffer->state_ = needs_refill ? State::refilling : State::idle;
      // An empty stream only starts late, but one that is playing and nearly empty would underrun.
      constexpr double empty_stream_rank = 0.75;
      free_fraction = free_fraction >= 1 ? empty_stream_rank : free_fraction;
    }
    if (buffer->state_ != State::idle && free_fraction > max_free_fraction &&
        !is_job_limit_reached(*buffer)) {
      next_buffer = buffer.get();
      max_free_fraction = free_fraction;
    }
  }
  return running_count < max_running_job_count ? next_buffer : nullptr;
}

void StreamDecoderPool::run_job(StreamBuffer& buffer, std::unique_lock<std::mutex>& lock) {
  if (buffer.state_ == StreamBuffer::State::closing) {
    lock.unlock();
    buffer.close();
    lock.lock();
    buffer.state_ = StreamBuffer::State::closed;
    return;
  }
  const StreamBuffer::Job job = buffer.make_next_job();
  lock.unlock();
  const Result<void> result = buffer.run_job(job);
  lock.lock();
  buffer.finish_job(job, result);
}

void StreamDecoderPool::run_worker() {
  std::unique_lock lock{mutex_};
  while (!is_closing_) {
    const TimePoint now = std::chrono::steady_clock::now();
    if (StreamBuffer* const buffer = find_job(now)) {
      // Another worker has to poll, in case this one blocks.
      if (++busy_worker_count_ == workers_.size() && workers_.size() < max_worker_count) {
        start_worker();
      } else if (!has_polling_worker_) {
        work_available_.notify_one();
      }
      buffer->job_start_time_ = now;
      run_job(*buffer, lock);
      buffer->job_start_time_.reset();
      --busy_worker_count_;
    } else if (has_polling_worker_ || open_buffers_.empty()) {
      work_available_.wait(lock);
    } else {
      has_polling_worker_ = true;
      work_available_.wait_for(lock, busy_worker_count_ > 0 ? blocked_job_duration : poll_interval);
      has_polling_worker_ = false;
    }
  }
}

}  // namespace fermata::detail
