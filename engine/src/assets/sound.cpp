#include <algorithm>
#include <cmath>
#include <fermata/sound.hpp>
#include <format>
#include <utility>

#include "engine/src/assets/sound_data.hpp"
#include "engine/src/base/error_handling.hpp"
#include "engine/src/base/play_range.hpp"

namespace fermata {

std::optional<std::string> detail::validate_loop_region(const LoopRegion& loop,
                                                        const AudioInfo& info) {
  if (loop.start >= 0 && loop.start < std::min(loop.end, info.frames)) {
    return std::nullopt;
  }
  return std::format("loop_region {} to {} is empty or outside the sound's {} frames", loop.start,
                     loop.end, info.frames);
}

Sound::Sound(std::shared_ptr<const detail::SoundData> data) : data_(std::move(data)) {}

std::int64_t Sound::frames() const { return data_ ? data_->info.frames : 0; }

int Sound::sample_rate() const { return data_ ? data_->info.sample_rate : 0; }

int Sound::channels() const { return data_ ? data_->info.channels : 0; }

Seconds Sound::duration() const {
  return Seconds{data_ ? static_cast<double>(frames()) / sample_rate() : 0.0};
}

std::optional<LoopRegion> Sound::loop_region() const {
  return data_ ? data_->info.loop : std::nullopt;
}

Result<Sound> Sound::with_loop(LoopRegion loop) const {
  if (const auto error_message =
          detail::validate_loop_region(loop, data_ ? data_->info : AudioInfo{})) {
    return detail::make_error(ErrorCode::invalid_argument,
                              std::format("{}: {}", name(), *error_message));
  }
  auto looped_data = std::make_shared<detail::SoundData>(*data_);
  looped_data->info.loop = {loop.start, std::min(loop.end, frames())};
  looped_data->original = data_->original ? data_->original : data_;
  return Sound{std::move(looped_data)};
}

Result<Sound> Sound::with_loop(Seconds start, std::optional<Seconds> end) const {
  if (std::isnan(start.count()) || (end && std::isnan(end->count()))) {
    return detail::make_error(ErrorCode::invalid_argument,
                              std::format("{}: a loop point is NaN", name()));
  }
  const auto convert_to_frame = [&](Seconds time) {
    return static_cast<std::int64_t>(
        detail::time_to_frame(std::clamp(time, Seconds{-1}, duration()), sample_rate()));
  };
  return with_loop(LoopRegion{convert_to_frame(start), convert_to_frame(end.value_or(duration()))});
}

bool Sound::is_stream() const { return data_ && !data_->is_clip(); }

std::string_view Sound::name() const { return data_ ? data_->name : std::string_view{}; }

}  // namespace fermata
