#include "engine/src/assets/stream_buffer.hpp"

#include <algorithm>
#include <utility>

#include "engine/src/base/error_handling.hpp"

namespace fermata::detail {

namespace {

constexpr std::int64_t max_job_frame_count = 4096;

/// Returns 1 s of 48 kHz stereo, in frames. Higher data rates get a shorter duration, down to 1/3
/// s.
std::int64_t compute_capacity(const AudioInfo& info) {
  constexpr std::int64_t sample_count = 96'000;
  return std::max(sample_count / info.channels, std::int64_t{info.sample_rate} / 3);
}

}  // namespace

std::int64_t StreamBuffer::get_decoded_end(std::int64_t requested_end) {
  while (decodes_on_demand_ && get_decoded_end() < requested_end) {
    const Job job = make_next_job();
    if (job.frame_count == 0) {
      break;
    }
    finish_job(job, run_job(job));
  }
  return get_decoded_end();
}

void StreamBuffer::release_before(std::int64_t position) {
  if (const std::int64_t begin = position - capacity_ / 8; begin > get_retained_begin()) {
    retained_begin_.store(begin, std::memory_order_release);
  }
}

StreamProgress StreamBuffer::get_progress(double position, int sample_rate) const {
  const std::int64_t decoded_end = get_decoded_end();
  const double frame_count = std::max(static_cast<double>(decoded_end) - position, 0.0);
  // A refill starts when the ring is down to a little over half.
  const double fraction = std::min(2 * frame_count / static_cast<double>(capacity_), 1.0);
  return {frame_count / sample_rate, decodes_on_demand_ || decoded_end >= range_.get_end_position()
                                         ? 1.0F
                                         : static_cast<float>(fraction)};
}

bool StreamBuffer::can_start_at(const PlayRange& range, std::int64_t position) const {
  return range == range_ &&
         get_retained_begin() <= std::max<std::int64_t>(position - max_resampler_margin, 0) &&
         position <= get_decoded_end() + capacity_ / 2;
}

void StreamBuffer::open(SharedSound sound, const PlayRange& range, std::int64_t position,
                        bool decodes_on_demand) {
  sound_ = std::move(sound);
  sound_identity_ = sound_.get();
  range_ = range;
  capacity_ = compute_capacity(sound_->info);
  decodes_on_demand_ = decodes_on_demand;
  const std::int64_t begin =
      std::clamp<std::int64_t>(position - max_resampler_margin, 0, range.get_end_position());
  decoded_end_ = begin;
  retained_begin_ = begin;
  is_active_ = false;
  has_failed_ = false;
  state_ = State::idle;
}

void StreamBuffer::close() {
  decoder_.reset();
  ring_ = {};
  sound_.reset();
}

std::int64_t StreamBuffer::count_free_frames() const {
  return get_retained_begin() + capacity_ - get_decoded_end();
}

StreamBuffer::Job StreamBuffer::make_next_job() const {
  const std::int64_t begin = get_decoded_end();
  const std::int64_t frame_count =
      std::min({max_job_frame_count, count_free_frames(), range_.get_end_position() - begin,
                capacity_ - begin % capacity_});
  return {range_, begin, has_failed() ? 0 : std::max<std::int64_t>(frame_count, 0)};
}

Result<void> StreamBuffer::run_job(const Job& job) {
  return catch_exceptions([&]() -> Result<void> {
    if (ring_.get_capacity() == 0) {
      ring_ = {capacity_, sound_->info.channels};
    }
    const PlayRange& range = job.range;
    const std::int64_t end = job.begin + job.frame_count;
    for (std::int64_t position = job.begin; position < end;) {
      const std::int64_t frame_count =
          std::min(end - position, range.get_contiguous_frame_count(position));
      const std::span<float> output =
          ring_.get_contiguous_samples(position).first(ring_.get_sample_count(frame_count));
      // Copy the previous loop iteration from the ring if possible: seeking on every iteration of a
      // very short loop is too slow.
      const std::int64_t previous_iteration_position = position - range.get_loop_frame_count();
      if (position < range.loop_exit_position &&
          previous_iteration_position >= std::max(get_retained_begin(), range.loop.start)) {
        ring_.copy_samples(previous_iteration_position, output);
      } else if (Result<void> decode_result = decode(range.get_frame_at(position), output);
                 !decode_result) {
        return decode_result;
      }
      position += frame_count;
    }
    return {};
  });
}

Result<void> StreamBuffer::decode(std::int64_t frame, std::span<float> output) {
  if (!decoder_) {
    auto open_result = std::get<DecoderOpener>(sound_->audio)();
    if (!open_result) {
      return std::unexpected{open_result.error()};
    }
    decoder_ = std::move(*open_result);
    decoder_frame_ = 0;
  }
  return (frame == decoder_frame_ ? Result<void>{} : decoder_->seek(frame))
      .and_then([&] { return decoder_->read(output); })
      .and_then([&](std::size_t frame_count) -> Result<void> {
        decoder_frame_ = frame + static_cast<std::int64_t>(frame_count);
        if (ring_.get_sample_count(decoder_frame_ - frame) != output.size()) {
          return make_error(ErrorCode::corrupt_file, "is shorter than when it was opened");
        }
        return {};
      });
}

void StreamBuffer::finish_job(const Job& job, const Result<void>& result) {
  if (!result) {
    error_message_ = sound_->name + ": " + result.error().message;
    has_failed_.store(true, std::memory_order_release);
  } else if (job.range == range_ && job.begin == get_decoded_end()) {
    decoded_end_.store(job.begin + job.frame_count, std::memory_order_release);
  }
}

}  // namespace fermata::detail
