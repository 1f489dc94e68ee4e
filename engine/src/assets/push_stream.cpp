#include <fermata/push_stream.hpp>
#include <utility>

#include "engine/src/assets/handle_access.hpp"
#include "engine/src/assets/push_buffer.hpp"

namespace fermata {

namespace {

detail::PushBuffer& get_push_stream_buffer(const Sound& sound) {
  return *detail::HandleAccess::get_sound_data(sound)->get_push_buffer();
}

}  // namespace

PushStream::PushStream(Sound sound) : sound_(std::move(sound)) {}

PushStream::PushStream(PushStream&& other) noexcept : sound_(std::exchange(other.sound_, {})) {}

PushStream& PushStream::operator=(PushStream&& other) noexcept {
  if (this != &other) {
    finish();
    sound_ = std::exchange(other.sound_, {});
  }
  return *this;
}

PushStream::~PushStream() { finish(); }

std::size_t PushStream::frames_wanted() const {
  return sound_
             ? static_cast<std::size_t>(get_push_stream_buffer(sound_).get_writable_frame_count())
             : 0;
}

std::size_t PushStream::frames_queued() const {
  return sound_ ? static_cast<std::size_t>(get_push_stream_buffer(sound_).get_queued_frame_count())
                : 0;
}

std::size_t PushStream::write(std::span<const float> samples) {
  return sound_ ? static_cast<std::size_t>(get_push_stream_buffer(sound_).write(samples)) : 0;
}

void PushStream::finish() {
  if (sound_) {
    get_push_stream_buffer(sound_).finish();
  }
}

}  // namespace fermata
