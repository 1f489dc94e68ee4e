#include "engine/src/voices/push_stream_tracker.hpp"

#include "engine/src/assets/push_buffer.hpp"

namespace fermata::detail {

bool PushStreamTracker::is_in_use(const PushBuffer& push_buffer) const {
  // A restore may have assigned the previous voice's id to another voice.
  const Voice* voice = voices_.find_voice(push_buffer.last_voice_id);
  return voice != nullptr && voice->get_sound()->get_push_buffer() == &push_buffer;
}

void PushStreamTracker::add_voice(const Voice& voice, PushBuffer& push_buffer) {
  push_buffer.last_voice_id = voice.id;
  push_buffer.set_pitch(voice.playback_state.pitch);
  voice_ids_.push_back(voice.id);
}

void PushStreamTracker::remove_finished_voices() {
  std::erase_if(voice_ids_, [&](VoiceId id) { return voices_.find_voice(id) == nullptr; });
}

void PushStreamTracker::drain_streams(double audio_time) {
  remove_finished_voices();
  for (const VoiceId id : voice_ids_) {
    Voice& voice = *voices_.find_voice(id);
    PushBuffer& push_buffer = *voice.get_sound()->get_push_buffer();
    const Clock& clock = get_bus_clock(voice);
    const float doppler_ratio =
        voice.is_real() ? slots_.get_spatial_parameters(voice).doppler_ratio : 1.0F;
    push_buffer.set_pitch(voice.playback_state.pitch * doppler_ratio *
                          static_cast<float>(clock.is_running() ? clock.get_rate() : 1.0));
    if (!voice.is_real() && !voice.get_playback().is_at_end()) {
      const auto position = static_cast<std::int64_t>(
          voice.get_playback().get_position_at(clock.to_bus_time(audio_time)));
      push_buffer.skip_to(position);
      if (position >= push_buffer.get_end_position()) {
        voices_.finish_voice(voice, FinishReason::ended);
      }
    }
  }
}

}  // namespace fermata::detail
