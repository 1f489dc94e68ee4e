#include "scenes/src/snapshot/scene_snapshot.hpp"

#include <algorithm>

#include "engine/src/assets/handle_access.hpp"

namespace fermata::detail::save {

namespace {

std::optional<FadeSnapshot> make_fade_snapshot(const Ramp& ramp) {
  if (ramp.is_finished(0)) {
    return std::nullopt;
  }
  return FadeSnapshot{ramp.get_gain_at(0), ramp.end_gain,
                      Seconds{ramp.end_time - std::max(0.0, ramp.start_time)}};
}

VoiceSnapshot make_voice_snapshot(const SavedVoice& voice, const StackSnapshot& capture,
                                  const BusTree& bus_tree) {
  const AudioInfo& info = voice.loaded_sound->info;
  return {.id = {voice.id},
          .sound = HandleAccess::make_sound(voice.loaded_sound),
          .state = voice.paused ? VoiceState::paused : VoiceState::playing,
          .cursor = Seconds{voice.frame / info.sample_rate},
          .delay = Seconds{voice.delay},
          .gain = voice.gain.end_gain,
          .gain_fade = make_fade_snapshot(voice.gain),
          .fade = make_fade_snapshot(voice.fade),
          .pitch = voice.pitch,
          .pan = voice.pan,
          .loop = voice.looping ? std::optional{voice.loop.value_or(LoopRegion{0, info.frames})}
                                : std::nullopt,
          .min_distance = voice.min_distance,
          .max_distance = voice.max_distance,
          .priority = voice.priority,
          .bus = bus_tree.find_bus(voice.bus).value_or(Bus::effects),
          .acoustics = capture.acoustics[voice.acoustics_index].to_acoustics()};
}

}  // namespace

SceneSnapshot make_scene_snapshot(const StackSnapshot& capture, const BusTree& bus_tree,
                                  bool is_suspended) {
  const SavedScene& scene = capture.scenes.front();
  SceneSnapshot snapshot{.listener = static_cast<const Listener&>(scene.listeners.front()),
                         .suspended = is_suspended,
                         .other_listeners = {scene.listeners.begin() + 1, scene.listeners.end()},
                         .time_scale = scene.time_scale};
  for (const SavedZone& zone : scene.zones) {
    snapshot.zones.push_back({{zone.id}, static_cast<const Zone&>(zone)});
  }
  for (const SavedVoice& voice : scene.voices) {
    snapshot.voices.push_back(make_voice_snapshot(voice, capture, bus_tree));
  }
  for (const SavedEmitter& emitter : scene.emitters) {
    if (emitter.id != 0) {
      snapshot.emitters.push_back(
          {{emitter.id}, emitter.position, emitter.velocity, emitter.direction, emitter.occlusion});
    }
    for (const SavedVoice& voice : emitter.voices) {
      VoiceSnapshot& spatial_voice =
          snapshot.voices.emplace_back(make_voice_snapshot(voice, capture, bus_tree));
      spatial_voice.position = emitter.position;
      spatial_voice.emitter = {emitter.id != 0 ? emitter.id : emitter.original_emitter_id};
    }
  }
  std::ranges::sort(snapshot.voices, {}, &VoiceSnapshot::id);
  std::ranges::sort(snapshot.emitters, {}, &EmitterSnapshot::id);
  return snapshot;
}

}  // namespace fermata::detail::save
