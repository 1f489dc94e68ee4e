#include "engine/src/output/offline_output.hpp"

#include <algorithm>
#include <utility>

namespace fermata::detail {

Result<void> OfflineOutput::open(const EngineOptions& options) {
  requests_hrtf_ = options.hrtf == Hrtf::on;
  return set_format(options.sample_rate == 0 ? default_sample_rate : options.sample_rate,
                    get_requested_channel_count().value_or(2), requests_hrtf_);
}

void OfflineOutput::render(std::span<float> output) {
  // A change of HRTF happens between a fade-out and a fade-in. Small steps keep the gap short.
  constexpr std::size_t step_frame_count = 64;
  Mixer& mixer = get_mixer();
  while (!output.empty() && mixer.get_stage().get_format().requests_hrtf != requests_hrtf_) {
    const OutputFormat format = mixer.get_stage().get_format();
    const std::size_t sample_count =
        std::min(output.size(), step_frame_count * format.channel_count);
    mixer.set_muted(true);
    if (!mixer.is_silent()) {
      mixer.render(output.first(sample_count));
      output = output.subspan(sample_count);
    } else if (set_format(format.sample_rate, format.channel_count, requests_hrtf_)) {
      ++state_.change_count;
      has_state_changed_ = true;
    } else {
      requests_hrtf_ = format.requests_hrtf;
    }
  }
  if (!output.empty()) {
    mixer.set_muted(false);
    mixer.render(output);
  }
}

std::optional<OutputState> OfflineOutput::take_state() {
  if (!std::exchange(has_state_changed_, false)) {
    return std::nullopt;
  }
  write_mixer_state(state_);
  return state_;
}

double OfflineOutput::compute_audio_time(const MixerFeedback& feedback) {
  return static_cast<double>(feedback.frame) / state_.status.sample_rate;
}

}  // namespace fermata::detail
