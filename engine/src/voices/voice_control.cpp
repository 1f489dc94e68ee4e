#include "engine/src/voices/voice_control.hpp"

#include <algorithm>

#include "engine/src/base/value_range.hpp"
#include "engine/src/dsp/sinc_table.hpp"

namespace fermata::detail {

void VoiceControl::stop_voice(Voice& voice, double fade_out, FinishReason reason) {
  // The mixer fades out any voice whose slot is released, so an immediate stop needs no fade here.
  if (fade_out == 0 || voices_.will_be_paused(voice)) {
    voices_.finish_voice(voice, reason);
    return;
  }
  std::optional<double>& requested_fade_out = voices_.get_or_create_change(voice).fade_out;
  requested_fade_out = std::min(requested_fade_out.value_or(fade_out), fade_out);
  voice.stop_reason = reason;
}

void VoiceControl::seek_voice(Voice& voice, Seconds time) {
  voices_.get_or_create_change(voice).seek_frame =
      time_to_frame(Seconds{std::clamp(time.count(), 0.0, max_time_seconds)},
                    voice.get_sound()->info.sample_rate);
}

void VoiceControl::set_gain(Voice& voice, float gain, double fade_seconds) {
  const CueVoiceState* cue_voice_state = voices_.find_cue_voice_state(voice);
  gain *= cue_voice_state == nullptr ? 1.0F : cue_voice_state->gain_factor;
  voices_.get_or_create_change(voice).gain.request_change(std::min(gain, max_gain), fade_seconds);
}

void VoiceControl::set_pitch(Voice& voice, float pitch) {
  const CueVoiceState* cue_voice_state = voices_.find_cue_voice_state(voice);
  pitch *= cue_voice_state == nullptr ? 1.0F : cue_voice_state->pitch_factor;
  voices_.get_or_create_change(voice).pitch = clamp_pitch(*voice.get_sound(), pitch);
}

void VoiceControl::set_pan(Voice& voice, float pan) { voice.pan = std::clamp(pan, -1.0F, 1.0F); }

void VoiceControl::set_voice_position(Voice& voice, const glm::vec3& position) {
  const bool has_exclusive_emitter =
      emitters_.get_owner(voice.emitter) == EmitterTable::Owner::voices &&
      !emitters_.get_game_id(voice.emitter) && voice.previous_on_emitter == no_slot &&
      voice.next_on_emitter == no_slot;
  if (has_exclusive_emitter) {
    emitters_.set_position(voice.emitter, position);
  } else {
    voice.is_spatial = true;
    voices_.move_to_emitter(
        voice, emitters_.add_emitter(*voice.get_scene(), position, EmitterTable::Owner::voices));
  }
}

bool VoiceControl::is_looping(const Voice& voice) const {
  return voices_.preview_playback(voice, time_.now).get_range().is_looping();
}

Seconds VoiceControl::get_cursor(const Voice& voice) const {
  const Playback playback = voices_.preview_playback(voice, time_.now);
  const double position = playback.get_position_at(get_bus_clock(voice).to_bus_time(time_.now));
  return Seconds{playback.get_range().get_frame_at(position) / playback.get_sample_rate()};
}

float VoiceControl::clamp_pitch(const SoundData& sound, float pitch) const {
  return std::min(std::clamp(pitch, min_pitch, max_pitch),
                  static_cast<float>(max_resample_step * sample_rate_ / sound.info.sample_rate));
}

void VoiceControl::release_emitter(Slot emitter) {
  constexpr double orphaned_loop_fade_seconds = 0.1;
  if (emitters_.get_first_voice_slot(emitter) == no_slot) {
    emitters_.remove_emitter(emitter);
    return;
  }
  emitters_.invalidate_emitter_id(emitter);
  voices_.for_each_voice_on_emitter(emitter, [&](Voice& voice) {
    if (is_looping(voice)) {
      // A virtual voice must not become real only to fade out.
      stop_voice(
          voice,
          voice.is_real() || (!voice.get_scene()->is_suspended() && voice.change_index != no_slot)
              ? orphaned_loop_fade_seconds
              : 0,
          FinishReason::emitter_removed);
    }
  });
}

void VoiceControl::sync_proxy_emitters() {
  // Iterates backwards, since releasing a proxy moves the last one to its index.
  for (std::size_t index = emitters_.get_proxies().size(); index-- > 0;) {
    const auto [proxy_slot, target_id] = emitters_.get_proxies()[index];
    const Slot target_slot = emitters_.find_slot(target_id);
    if (target_slot == no_slot) {
      release_emitter(proxy_slot);
      continue;
    }
    emitters_.set_position(proxy_slot, emitters_.get_position(target_slot));
    EmitterAttributes& proxy_attributes = emitters_.edit_attributes(proxy_slot);
    const EmitterAttributes& attributes = emitters_.get_attributes(target_slot);
    proxy_attributes.velocity = attributes.velocity;
    proxy_attributes.direction = attributes.direction;
    proxy_attributes.occlusion = attributes.occlusion;
  }
}

}  // namespace fermata::detail
