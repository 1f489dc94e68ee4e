#include "engine/src/output/audio_output.hpp"

#include <utility>

namespace fermata::detail {

AudioOutput::AudioOutput(const EngineOptions& options, std::size_t max_slot_count)
    : max_slot_count_(max_slot_count),
      max_sources_(options.max_sources),
      has_limiter_(options.limiter),
      speakers_(options.speakers),
      max_positioned_sources_(options.max_positioned_sources),
      exchange_(max_slot_count) {}

Result<void> AudioOutput::set_format(int sample_rate, std::size_t channel_count,
                                     bool requests_hrtf) {
  const OutputFormat format{sample_rate, channel_count, requests_hrtf, max_positioned_sources_};
  if (mixer_ && mixer_->get_stage().get_format() == format) {
    return {};
  }
  return OutputStage::open(format).transform([this](std::unique_ptr<OutputStage>&& stage) {
    if (mixer_) {
      mixer_->set_stage(std::move(stage));
    } else {
      mixer_ = std::make_unique<Mixer>(std::move(stage), max_slot_count_, has_limiter_, exchange_);
    }
  });
}

void AudioOutput::write_mixer_state(OutputState& state) const {
  const OutputStage& stage = mixer_->get_stage();
  state.status.openal_version = stage.get_openal_version();
  state.status.sample_rate = stage.get_format().sample_rate;
  state.status.max_sources = max_sources_;
  state.status.hrtf = stage.get_virtual_speakers() != nullptr;
  state.status.channels = static_cast<int>(stage.get_format().channel_count);
  state.positioned_voice_limit = stage.get_positioned_voice_limit();
}

std::optional<std::size_t> AudioOutput::get_requested_channel_count() const {
  switch (speakers_) {
    case Speakers::mono:
      return 1;
    case Speakers::stereo:
      return 2;
    case Speakers::quad:
      return 4;
    case Speakers::five_one:
      return 6;
    case Speakers::seven_one:
      return 8;
    default:
      return std::nullopt;
  }
}

}  // namespace fermata::detail
