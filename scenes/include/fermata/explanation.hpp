#pragma once

#include <cstdint>
#include <fermata/bus.hpp>
#include <fermata/export.hpp>
#include <fermata/voice.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace fermata {

/// The main reason that a voice is silent or quiet. Values from `low_gain` onward each name a gain
/// factor, so they can apply to an audible voice.
enum class SilenceReason : std::uint8_t {
  heard,             ///< The voice is audible.
  never_played,      ///< The id is null. `SceneStack::skipped_plays` has the cause.
  finished,          ///< The voice has finished, or the scene handle is stale.
  not_updated,       ///< The voice is waiting for the next `Engine::update`.
  no_device,         ///< There is no output device.
  engine_suspended,  ///< By `Engine::set_suspended`.
  scene_suspended,   ///< Another scene is above its own.
  bus_paused,        ///< Its bus or an ancestor is paused.
  paused,            ///< By `Scene::pause`.
  delayed,           ///< Its `delay` has not elapsed.
  buffering,         ///< Its stream has no audio ready.
  outranked,         ///< Higher-ranked voices use all sources and submix capacity.
  bus_full,          ///< Other voices have reached a bus's `max_voices`.
  cue_full,          ///< Louder voices have reached its cue's `max_voices`.
  low_gain,          ///< The voice's gain is low.
  fading,            ///< It is fading in, or fading out before a stop.
  bus_muted,         ///< Its bus or an ancestor is muted in its scene.
  not_soloed,        ///< Another bus is soloed.
  low_bus_gain,      ///< The gain of its bus or an ancestor is low.
  lowered_by_mix,    ///< An active named mix attenuates it.
  ducked,            ///< Its bus or an ancestor is ducked by another bus.
  player_volume,     ///< The player's volume slider or mute attenuates it.
  lowered_by_push,   ///< `KeptBus::gain` attenuates its bus while another scene is above.
  out_of_range,      ///< It is at or beyond `max_distance`, or its distance curve is 0.
  distant,           ///< It is in range, but attenuated by distance.
  facing_away,       ///< The listener is outside its cone.
  occluded,          ///< Occlusion attenuates it.
};

/// Every factor of a voice's gain, apart from panning.
struct Gains {
  float voice = 1.0F;
  float fade = 1.0F;
  BusGains buses{};
  float distance = 1.0F;
  float cone = 1.0F;
  float occlusion = 1.0F;

  float product() const { return voice * fade * buses.product() * distance * cone * occlusion; }
};

/// A voice's tier, gain factors and main cause of attenuation. From `Scene::explain`.
struct Explanation {
  Tier tier = Tier::none;
  /// A voice that is audible above -40 dB has `heard`, `ducked` or `occluded`. Below -40 dB, the
  /// reason names its smallest gain factor.
  SilenceReason reason = SilenceReason::finished;
  /// The name of the bus that `reason` refers to, if any.
  std::string bus{};
  /// Valid in every tier: a virtual voice would have these gains if it had a source.
  Gains gains{};
  /// The high-frequency gain from its buses, cone, air absorption and occlusion.
  float low_pass = 1.0F;
  /// The Doppler pitch ratio.
  float doppler = 1.0F;
  /// For a 3D voice: the distance in metres to the listener for which it is loudest.
  std::optional<float> distance{};
  /// The output limiter's gain reduction, as in `Stats`.
  float limiter_reduction_db = 0.0F;
};

/// Returns the tier's name: "virtual", "bed" (the submix) or "source".
FERMATA_API std::string_view to_string(Tier tier);
/// Returns a short description, such as "out of range".
FERMATA_API std::string_view to_string(SilenceReason reason);
/// Formats one log line, such as "source, -22.5 dB at 4.0 m: occluded (distance -12.0 dB, occlusion
/// -10.5 dB)". It lists the factors that are not 1.
FERMATA_API std::string to_string(const Explanation& explanation);

}  // namespace fermata
