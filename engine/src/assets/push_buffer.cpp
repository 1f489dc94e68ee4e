#include "engine/src/assets/push_buffer.hpp"

#include <cmath>
#include <fermata/voice.hpp>

#include "decoders/src/sanitize_sample.hpp"

namespace fermata::detail {

namespace {

/// Scales `lead_frame_count` for the maximum pitch, adding at most 1 s.
std::int64_t compute_max_lead_frame_count(const AudioInfo& info, std::int64_t lead_frame_count) {
  return std::min(lead_frame_count * static_cast<std::int64_t>(max_pitch),
                  lead_frame_count + info.sample_rate);
}

}  // namespace

PushBuffer::PushBuffer(const AudioInfo& info, std::int64_t lead_frame_count)
    : channel_count_(info.channels),
      base_lead_frame_count_(lead_frame_count),
      max_lead_frame_count_(compute_max_lead_frame_count(info, lead_frame_count)),
      // The second half retains played frames, because a pause rewinds slightly.
      ring_(2 * max_lead_frame_count_, info.channels),
      lead_frame_count_(lead_frame_count) {}

std::int64_t PushBuffer::get_writable_frame_count() const {
  return is_finished_ ? 0 : std::max<std::int64_t>(lead_frame_count_ - get_queued_frame_count(), 0);
}

std::int64_t PushBuffer::get_queued_frame_count() const {
  const std::int64_t played_end = played_end_;
  return written_end_ - played_end;
}

std::int64_t PushBuffer::write(std::span<const float> samples) {
  const std::scoped_lock lock{write_mutex_};
  const std::int64_t frame_count =
      std::min<std::int64_t>(std::ssize(samples) / channel_count_, get_writable_frame_count());
  for (samples = samples.first(ring_.get_sample_count(frame_count)); !samples.empty();) {
    const std::span<float> destination = ring_.get_contiguous_samples(written_end_);
    const std::size_t sample_count = std::min(destination.size(), samples.size());
    std::ranges::transform(samples.first(sample_count), destination.begin(), sanitize_sample);
    written_end_ += static_cast<std::int64_t>(sample_count) / channel_count_;
    samples = samples.subspan(sample_count);
  }
  return frame_count;
}

void PushBuffer::finish() {
  const std::scoped_lock lock{write_mutex_};
  is_finished_ = true;
}

void PushBuffer::release_before(std::int64_t position) {
  position = std::min(position, written_end_.load());
  for (std::int64_t played_end = played_end_;
       played_end < position && !played_end_.compare_exchange_weak(played_end, position);) {
  }
}

void PushBuffer::skip_to(std::int64_t position) {
  const std::scoped_lock lock{write_mutex_};
  // Advance the write position too, or the skipped frames would add latency.
  if (!is_finished_ && position > written_end_) {
    skipped_end_ = position;
    written_end_ = position;
  }
  release_before(position);
}

StreamProgress PushBuffer::get_progress(int sample_rate) const {
  const auto frame_count = static_cast<double>(get_queued_frame_count());
  return {frame_count / sample_rate,
          is_finished_ ? 1.0F
                       : static_cast<float>(
                             std::min(frame_count / static_cast<double>(lead_frame_count_), 1.0))};
}

void PushBuffer::set_pitch(float pitch) {
  const auto lead_frame_count =
      static_cast<std::int64_t>(static_cast<double>(base_lead_frame_count_) * pitch);
  lead_frame_count_ = std::clamp(lead_frame_count, base_lead_frame_count_, max_lead_frame_count_);
}

}  // namespace fermata::detail
