#include "engine/src/openal/queued_source.hpp"

#include <algorithm>

#include "engine/src/openal/api.hpp"

namespace fermata::detail {

namespace {

constexpr std::size_t buffer_frame_count = 2048;
/// Newer versions fade a stopped source out from the frames that it would have played next.
constexpr std::size_t stop_lookahead_frame_count = 64;
constexpr std::array<float, 8 * buffer_frame_count> silence{};

ALenum get_format(std::size_t channel_count) {
  switch (channel_count) {
    case 1:
      return AL_FORMAT_MONO_FLOAT32;
    case 2:
      return AL_FORMAT_STEREO_FLOAT32;
    case 4:
      return AL_FORMAT_QUAD32;
    case 6:
      return AL_FORMAT_51CHN32;
    default:
      return AL_FORMAT_71CHN32;
  }
}

}  // namespace

QueuedSource::QueuedSource(int sample_rate, std::size_t channel_count, std::size_t idle_frame_count)
    : channel_count_(channel_count), idle_frame_count_(idle_frame_count) {
  alGenSources(1, &id_);
  alGenBuffers(buffer_count, buffers_.data());
  for (const ALuint buffer : buffers_) {
    alBufferData(buffer, get_format(channel_count), silence.data(),
                 static_cast<ALsizei>(buffer_frame_count * channel_count * sizeof(float)),
                 sample_rate);
  }
  alSourceQueueBuffers(id_, buffer_count, buffers_.data());
  // The engine computes distance and Doppler, so OpenAL's listener never moves.
  alSourcei(id_, AL_SOURCE_RELATIVE, AL_TRUE);
  alSourcef(id_, AL_ROLLOFF_FACTOR, 0.0F);
  alSourcefv(id_, AL_POSITION, &direction_.x);
  alSourcei(id_, AL_DIRECT_CHANNELS_SOFT, channel_count > 1 ? AL_TRUE : AL_FALSE);
}

QueuedSource::~QueuedSource() {
  alDeleteSources(1, &id_);
  alDeleteBuffers(buffer_count, buffers_.data());
}

void QueuedSource::write(std::span<const float> samples) {
  requeue_played_buffer();
  copy_to_queue(samples);
  offset_ += samples.size() / channel_count_;
  silent_frame_count_ = 0;
  if (!is_playing_) {
    is_playing_ = true;
    alSourcePlay(id_);
  }
}

void QueuedSource::write_silence(std::size_t frame_count) {
  if (!is_playing_) {
    return;
  }
  if (silent_frame_count_ >= idle_frame_count_) {
    // Not alSourceStop: a stopped source counts all of its buffers as played.
    alSourceRewind(id_);
    is_playing_ = false;
    offset_ = 0;
    return;
  }
  requeue_played_buffer();
  copy_to_queue(
      std::span{silence}.first((frame_count + stop_lookahead_frame_count) * channel_count_));
  offset_ += frame_count;
  silent_frame_count_ += frame_count;
}

void QueuedSource::set_direction(const glm::vec3& direction) {
  if (direction != direction_) {
    direction_ = direction;
    alSourcefv(id_, AL_POSITION, &direction_.x);
  }
}

void QueuedSource::set_effect_slot(unsigned slot) const {
  // The source takes a copy of the filter.
  ALuint mute_filter = 0;
  alGenFilters(1, &mute_filter);
  alFilteri(mute_filter, AL_FILTER_TYPE, AL_FILTER_LOWPASS);
  alFilterf(mute_filter, AL_LOWPASS_GAIN, 0.0F);
  alSourcei(id_, AL_DIRECT_FILTER, static_cast<ALint>(mute_filter));
  alDeleteFilters(1, &mute_filter);
  alSource3i(id_, AL_AUXILIARY_SEND_FILTER, static_cast<ALint>(slot), 0, AL_FILTER_NULL);
}

void QueuedSource::requeue_played_buffer() {
  if (offset_ > buffer_frame_count) {
    alSourceUnqueueBuffers(id_, 1, buffers_.data());
    alSourceQueueBuffers(id_, 1, buffers_.data());
    std::ranges::rotate(buffers_, buffers_.begin() + 1);
    offset_ -= buffer_frame_count;
  }
}

void QueuedSource::copy_to_queue(std::span<const float> samples) const {
  const std::size_t buffer_size = buffer_frame_count * channel_count_;
  for (std::size_t index = offset_ * channel_count_; !samples.empty();) {
    const std::span<const float> chunk =
        samples.first(std::min(samples.size(), buffer_size - index % buffer_size));
    alBufferSubDataSOFT(buffers_.at(index / buffer_size), get_format(channel_count_), chunk.data(),
                        static_cast<ALsizei>(index % buffer_size * sizeof(float)),
                        static_cast<ALsizei>(chunk.size_bytes()));
    samples = samples.subspan(chunk.size());
    index += chunk.size();
  }
}

}  // namespace fermata::detail
