#include "engine/src/mixer/output_stage.hpp"

#include <algorithm>
#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <utility>

#include "engine/src/base/error_handling.hpp"

namespace fermata::detail {

namespace {

/// The direct mix and the music.
constexpr std::size_t speaker_source_count = 2;
constexpr int default_hrtf_positioned_source_count = 16;
/// For new voices, while the sources of those that they displace fade out.
constexpr std::size_t spare_positioned_source_count = 4;
/// OpenAL crossfades to a new direction in as few frames as this, so a rotation of more than one
/// degree in one update is split into steps.
constexpr std::size_t rotation_step_frame_count = 64;
constexpr float max_unsplit_rotation = 0.0175F;
/// Longer than any HRTF's response.
constexpr std::size_t directional_idle_frame_count = 512;

}  // namespace

OutputStage::Sources::Sources(int sample_rate, std::size_t channel_count, std::size_t reverb_count)
    : direct(sample_rate, channel_count, max_frame_count),
      music(sample_rate, channel_count, max_frame_count),
      reverbs(sample_rate, reverb_count) {}

Result<std::unique_ptr<OutputStage>> OutputStage::open(const OutputFormat& format) {
  const auto open_device = [&](bool requests_hrtf) {
    return LoopbackDevice::open(format.sample_rate, std::max<std::size_t>(format.channel_count, 2),
                                requests_hrtf);
  };
  return open_device(format.requests_hrtf && format.channel_count == 2)
      .and_then([&](LoopbackDevice&& device) {
        const bool lacks_sources =
            device.has_hrtf() &&
            device.get_source_limit() <= speaker_source_count + VirtualSpeakers::speaker_count;
        return lacks_sources ? open_device(false) : Result<LoopbackDevice>{std::move(device)};
      })
      .and_then([&](LoopbackDevice&& device) -> Result<std::unique_ptr<OutputStage>> {
        auto stage = std::make_unique<OutputStage>(format, std::move(device));
        const LoopbackDevice::ScopedContext scoped_context{stage->device_};
        if (const char* error = LoopbackDevice::take_error()) {
          return make_error(ErrorCode::device_error,
                            std::string{"OpenAL could not create the mixer's sources; check the "
                                        "`sources` key of its configuration: "} +
                                error);
        }
        return stage;
      });
}

OutputStage::OutputStage(const OutputFormat& format, LoopbackDevice device)
    : format_(format),
      device_channel_count_(std::max<std::size_t>(format.channel_count, 2)),
      device_(std::move(device)),
      interleaved_(max_frame_count * device_channel_count_) {
  const LoopbackDevice::ScopedContext scoped_context{device_};
  openal_version_ = LoopbackDevice::get_version();
  const bool has_hrtf = device_.has_hrtf() && format.channel_count == 2;
  std::size_t free_source_count = device_.get_source_limit();
  const auto reserve_sources = [&](std::size_t count) {
    count = std::min(count, free_source_count);
    free_source_count -= count;
    return count;
  };
  reserve_sources(speaker_source_count + (has_hrtf ? VirtualSpeakers::speaker_count : 0));
  sources_ = std::make_unique<Sources>(format.sample_rate, device_channel_count_,
                                       reserve_sources(ReverbPool::max_reverb_count));
  if (format.channel_count > 1) {
    positioned_voice_limit_ =
        reserve_sources(static_cast<std::size_t>(format.max_positioned_sources.value_or(
            has_hrtf ? default_hrtf_positioned_source_count : 0)));
  }
  buffers_.resize(
      first_positioned_buffer + positioned_voice_limit_ +
      (positioned_voice_limit_ > 0 ? reserve_sources(spare_positioned_source_count) : 0));
  for (std::size_t buffer = first_virtual_speaker_buffer; buffer < buffers_.size(); ++buffer) {
    sources_->directional.push_back(
        has_hrtf || buffer >= first_positioned_buffer
            ? std::make_unique<QueuedSource>(format.sample_rate, 1, directional_idle_frame_count)
            : nullptr);
  }
  if (has_hrtf) {
    virtual_speakers_.emplace(
        [this](const glm::vec3& direction) { return measure_response(direction); });
    // Flushes the tail of the last impulse response, which must not reach the output.
    for (QueuedSource& source = *sources_->directional.front(); source.is_playing();) {
      source.write_silence(directional_idle_frame_count);
      device_.render(interleaved_.data(), directional_idle_frame_count);
    }
    for (std::size_t speaker = 0; speaker < VirtualSpeakers::speaker_count; ++speaker) {
      sources_->directional[speaker]->set_direction(VirtualSpeakers::get_direction(speaker));
    }
  }
}

OutputStage::~OutputStage() {
  const LoopbackDevice::ScopedContext scoped_context{device_};
  sources_.reset();
}

VirtualSpeakers::ImpulseResponse OutputStage::measure_response(const glm::vec3& direction) {
  VirtualSpeakers::ImpulseResponse response{};
  constexpr std::size_t frame_count = response.size() / 2;
  QueuedSource& source = *sources_->directional.front();
  source.set_direction(direction);
  // In the first block OpenAL crossfades to `direction`, and the previous response decays.
  source.write(std::array<float, frame_count>{});
  device_.render(response.data(), frame_count);
  source.write(std::array<float, frame_count>{1.0F});
  device_.render(response.data(), frame_count);
  return response;
}

std::optional<std::size_t> OutputStage::acquire_positioned_source() {
  for (std::size_t buffer = first_positioned_buffer; buffer < buffers_.size(); ++buffer) {
    // A source that is still playing its tail would apply its previous direction to the new voice's
    // attack.
    if (!buffers_[buffer].is_acquired &&
        !sources_->directional[buffer - first_virtual_speaker_buffer]->is_playing()) {
      buffers_[buffer].is_acquired = true;
      return buffer;
    }
  }
  return std::nullopt;
}

void OutputStage::set_direction(std::size_t buffer, const glm::vec3& direction,
                                std::size_t transition_frame_count) {
  QueuedSource& source = *sources_->directional[buffer - first_virtual_speaker_buffer];
  const bool is_immediate = transition_frame_count == 0 || !source.is_playing() ||
                            glm::distance(source.get_direction(), direction) < max_unsplit_rotation;
  buffers_[buffer].target_direction = direction;
  buffers_[buffer].rotation_frame_count = is_immediate ? 0 : transition_frame_count;
  if (is_immediate) {
    source.set_direction(direction);
  }
}

std::size_t OutputStage::rotate_sources(std::size_t frame_count) {
  for (std::size_t index = first_positioned_buffer; index < buffers_.size(); ++index) {
    if (Buffer& buffer = buffers_[index]; buffer.rotation_frame_count > 0) {
      frame_count = std::min(frame_count, rotation_step_frame_count);
      const std::size_t step_frame_count = std::min(frame_count, buffer.rotation_frame_count);
      QueuedSource& source = *sources_->directional[index - first_virtual_speaker_buffer];
      source.set_direction(glm::mix(
          source.get_direction(), buffer.target_direction,
          static_cast<float>(step_frame_count) / static_cast<float>(buffer.rotation_frame_count)));
      buffer.rotation_frame_count -= step_frame_count;
    }
  }
  return frame_count;
}

void OutputStage::render(std::span<float> output, double end_time) {
  const std::size_t frame_count = output.size() / format_.channel_count;
  refill_speaker_queue(sources_->direct, first_direct_buffer, frame_count);
  refill_speaker_queue(sources_->music, first_music_buffer, frame_count);
  for (std::size_t buffer = first_reverb_buffer;
       QueuedSource& send : sources_->reverbs.get_sends()) {
    refill_mono_queue(send, buffer++, frame_count);
  }
  for (std::size_t index = 0; index < sources_->directional.size(); ++index) {
    if (const auto& source = sources_->directional[index]) {
      refill_mono_queue(*source, first_virtual_speaker_buffer + index, frame_count);
    }
  }
  sources_->reverbs.update_gains(end_time);

  if (format_.channel_count > 1) {
    while (!output.empty()) {
      const std::size_t step_frame_count = rotate_sources(output.size() / format_.channel_count);
      device_.render(output.data(), step_frame_count);
      output = output.subspan(step_frame_count * format_.channel_count);
    }
    return;
  }
  device_.render(interleaved_.data(), frame_count);
  for (std::size_t frame = 0; frame < frame_count; ++frame) {
    output[frame] = interleaved_[2 * frame];
  }
}

void OutputStage::refill_mono_queue(QueuedSource& source, std::size_t buffer,
                                    std::size_t frame_count) {
  if (buffers_[buffer].is_used) {
    source.write(std::span{buffers_[buffer].samples}.first(frame_count));
    clear_buffer(buffer, frame_count);
  } else {
    source.write_silence(frame_count);
  }
}

void OutputStage::refill_speaker_queue(QueuedSource& source, std::size_t first_buffer,
                                       std::size_t frame_count) {
  const std::span<const Buffer> channels =
      std::span{buffers_}.subspan(first_buffer, device_channel_count_);
  if (std::ranges::none_of(channels, &Buffer::is_used)) {
    source.write_silence(frame_count);
    return;
  }
  if (channels.size() == 2) {
    interleave_stereo(channels[0].samples.data(), channels[1].samples.data(), frame_count,
                      interleaved_.data());
  }
  for (std::size_t channel = 0; channel < channels.size(); ++channel) {
    for (std::size_t frame = 0; channels.size() > 2 && frame < frame_count; ++frame) {
      interleaved_[frame * channels.size() + channel] = channels[channel].samples[frame];
    }
    clear_buffer(first_buffer + channel, frame_count);
  }
  source.write(std::span{interleaved_}.first(frame_count * channels.size()));
}

void OutputStage::clear_buffer(std::size_t buffer, std::size_t frame_count) {
  if (std::exchange(buffers_[buffer].is_used, false)) {
    std::fill_n(buffers_[buffer].samples.begin(), frame_count, 0.0F);
  }
}

}  // namespace fermata::detail
