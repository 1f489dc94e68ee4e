#include "engine/src/mixer/voice_routing.hpp"

#include <algorithm>

#include "engine/src/assets/sound_data.hpp"
#include "engine/src/dsp/speaker_panner.hpp"

namespace fermata::detail {

void VoiceRouting::update_targets(const SlotState& slot,
                                  const SpatialParameters& spatial_parameters,
                                  std::size_t transition_frame_count, OutputStage& stage) {
  for (Route& route : std::span{routes_}.first(route_count_)) {
    route.target = 0;
  }
  // OpenAL's versions spread a source differently, so a sound near the head stays in the submix.
  requests_positioned_source_ =
      slot.requests_positioned_source && spatial_parameters.directional_fraction >= 1;
  if (slot.is_spatial) {
    route_spatial(spatial_parameters, transition_frame_count, stage);
    route_sends(0, spatial_parameters.attenuation, slot.scene, spatial_parameters, stage);
  } else {
    const AudioInfo& info = slot.source.sound->info;
    const std::size_t output_count = stage.get_format().channel_count;
    const ChannelMatrix matrix = make_panned_matrix(info, output_count, spatial_parameters.pan);
    const ChannelMatrix stereo = make_channel_matrix(info, 2);
    const std::size_t first_buffer =
        slot.is_music ? OutputStage::first_music_buffer : OutputStage::first_direct_buffer;
    for (std::size_t channel = 0; std::cmp_less(channel, info.channels); ++channel) {
      for (std::size_t output = 0; output < output_count; ++output) {
        set_target(channel, first_buffer + output, matrix.at(channel).at(output));
      }
    }
    for (std::size_t channel = 0; std::cmp_less(channel, info.channels); ++channel) {
      route_sends(channel, stereo.at(channel)[0] + stereo.at(channel)[1], slot.scene,
                  spatial_parameters, stage);
    }
  }
  for (Route& route : std::span{routes_}.first(transition_frame_count == 0 ? route_count_ : 0)) {
    route.gain = route.target;
  }
  remove_silent_routes(stage);
}

void VoiceRouting::release(OutputStage& stage) {
  route_count_ = 0;
  if (const auto buffer = std::exchange(positioned_buffer_, std::nullopt)) {
    stage.release_positioned_source(*buffer);
  }
}

std::span<const MixTarget> VoiceRouting::advance_gains(std::size_t channel, const Segment& segment,
                                                       OutputStage& stage, Targets& targets) {
  const float frame_fraction = 1 / static_cast<float>(segment.frame_count);
  std::size_t target_count = 0;
  bool has_silent_route = false;
  for (Route& route : std::span{routes_}.first(route_count_)) {
    if (route.channel != channel) {
      continue;
    }
    const float start_gain = route.gain * segment.start_level;
    route.gain = segment.progress >= 1
                     ? route.target
                     : route.gain + (route.target - route.gain) * segment.progress;
    const float end_gain = route.gain * segment.end_level;
    has_silent_route = has_silent_route || route.gain == 0;
    if (start_gain != 0 || end_gain != 0) {
      targets[target_count++] = {stage.use_buffer(route.buffer) + segment.offset, start_gain,
                                 (end_gain - start_gain) * frame_fraction};
    }
  }
  if (has_silent_route) {
    remove_silent_routes(stage);
  }
  return std::span{targets}.first(target_count);
}

void VoiceRouting::set_target(std::size_t channel, std::size_t buffer, float target) {
  if (target == 0) {
    return;
  }
  for (Route& route : std::span{routes_}.first(route_count_)) {
    if (route.channel == channel && route.buffer == buffer) {
      route.target = target;
      return;
    }
  }
  // Only an 8-channel voice crossfading between four reverbs can exceed `max_route_count`; it loses
  // a send.
  if (route_count_ < routes_.size()) {
    routes_[route_count_++] = {static_cast<std::uint8_t>(channel),
                               static_cast<std::uint8_t>(buffer), 0.0F, target};
  }
}

void VoiceRouting::route_spatial(const SpatialParameters& spatial_parameters,
                                 std::size_t transition_frame_count, OutputStage& stage) {
  if (lacks_positioned_source()) {
    positioned_buffer_ = stage.acquire_positioned_source().transform(
        [](std::size_t buffer) { return static_cast<std::uint8_t>(buffer); });
  }
  if (requests_positioned_source_ && positioned_buffer_) {
    stage.set_direction(*positioned_buffer_, spatial_parameters.direction, transition_frame_count);
    set_target(0, *positioned_buffer_, spatial_parameters.attenuation);
  } else if (const VirtualSpeakers* speakers = stage.get_virtual_speakers()) {
    const VirtualSpeakers::Gains gains =
        speakers->pan(spatial_parameters.direction, spatial_parameters.directional_fraction);
    for (std::size_t speaker = 0; speaker < gains.size(); ++speaker) {
      set_target(0, OutputStage::first_virtual_speaker_buffer + speaker,
                 gains[speaker] * spatial_parameters.attenuation);
    }
  } else {
    const std::size_t channel_count = stage.get_format().channel_count;
    const ChannelGains gains = pan_to_speakers(channel_count, spatial_parameters.direction,
                                               spatial_parameters.directional_fraction);
    for (std::size_t channel = 0; channel < channel_count; ++channel) {
      set_target(0, OutputStage::first_direct_buffer + channel,
                 gains[channel] * spatial_parameters.attenuation);
    }
  }
}

void VoiceRouting::route_sends(std::size_t channel, float gain, SceneId scene,
                               const SpatialParameters& spatial_parameters, OutputStage& stage) {
  for (std::size_t send_index = 0; send_index < max_reverbs_per_scene; ++send_index) {
    if (const auto reverb = spatial_parameters.reverb_sends[send_index] > 0
                                ? stage.get_reverbs().find_reverb(scene, send_index)
                                : std::nullopt) {
      set_target(channel, OutputStage::first_reverb_buffer + *reverb,
                 gain * spatial_parameters.reverb_sends[send_index]);
    }
  }
}

void VoiceRouting::remove_silent_routes(OutputStage& stage) {
  const std::span<Route> routes = std::span{routes_}.first(route_count_);
  route_count_ -= std::ranges::remove_if(routes, [](const Route& route) {
                    return route.gain == 0 && route.target == 0;
                  }).size();
  if (positioned_buffer_ &&
      !std::ranges::contains(routes.first(route_count_), *positioned_buffer_, &Route::buffer)) {
    stage.release_positioned_source(*positioned_buffer_);
    positioned_buffer_.reset();
  }
}

}  // namespace fermata::detail
