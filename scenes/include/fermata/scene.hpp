#pragma once

#include <cstdint>
#include <fermata/bank.hpp>
#include <fermata/bus_control.hpp>
#include <fermata/cue_overrides.hpp>
#include <fermata/explanation.hpp>
#include <fermata/export.hpp>
#include <fermata/listener.hpp>
#include <fermata/music.hpp>
#include <fermata/occlusion.hpp>
#include <fermata/reverb.hpp>
#include <fermata/snapshot.hpp>
#include <fermata/sound.hpp>
#include <fermata/voice.hpp>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace fermata {

namespace detail {
struct SceneControlBlock;
class VoiceManager;
}  // namespace detail

/// A lightweight handle to one scene of a `SceneStack`: its voices, emitters and listeners.
///
/// Calls become audible at the next `Engine::update` or, in a suspended scene, when it resumes.
/// Getters reflect them immediately. A voice or emitter id works through any live scene. With a
/// stale id or handle, setters do nothing. A NaN, infinite or out-of-range value is rejected and
/// logged, and the previous value is kept. A value that is out of range by a rounding error is
/// clamped.
class FERMATA_API Scene {
 public:
  /// Constructs a stale handle.
  Scene() = default;

  /// False once the scene has been popped, or its engine destroyed.
  explicit operator bool() const;

  /// Handles are equal when they refer to the same scene.
  friend bool operator==(const Scene&, const Scene&) = default;

  /// Starts a voice. On failure, returns a null id; `last_refusal` has the cause.
  VoiceId play(const Sound& sound, const PlayOptions& options = {}) const;
  /// Plays a cue of a loaded bank. If it is skipped, returns a null id; `last_refusal` has the
  /// cause.
  VoiceId play_cue(std::string_view name, const CueOverrides& overrides = {}) const;
  /// Plays a cue by an id from `Engine::cue_id`, without a name lookup.
  VoiceId play_cue(CueId cue, const CueOverrides& overrides = {}) const;
  /// Why the last `play` or `play_cue` in this scene was refused, or `Refusal::none`.
  Refusal last_refusal() const;

  /// Stops a voice after `fade_out`. A zero `fade_out` uses a short declick ramp.
  void stop(VoiceId id, Seconds fade_out = Seconds{0}) const;
  /// Stops this scene's voices of a cue.
  void stop_cue(std::string_view name, Seconds fade_out = Seconds{0}) const;
  /// Stops this scene's voices of a cue, by id.
  void stop_cue(CueId cue, Seconds fade_out = Seconds{0}) const;
  /// Stops this scene's voices and its music.
  void stop_all(Seconds fade_out = Seconds{0}) const;
  /// Pauses a voice, including its fades and delay, and releases its source.
  void pause(VoiceId id) const;
  /// Undoes `pause`.
  void resume(VoiceId id) const;
  /// Moves the cursor. A negative `time` is clamped to 0. A `time` past the end wraps around the
  /// loop, or finishes the voice as soon as it is not paused.
  void seek(VoiceId id, Seconds time) const;
  /// Fades linearly to `gain` (0 or more) over `fade`. A zero `fade` uses a short declick ramp.
  /// Requesting the same target again never extends the fade. A cue's `gain_db` still applies.
  void set_gain(VoiceId id, float gain, Seconds fade = Seconds{0}) const;
  /// Sets the playback rate, above 0. A cue's `pitch_semitones` still applies.
  void set_pitch(VoiceId id, float pitch) const;
  /// Pans a 2D voice, from -1 (left) to 1 (right).
  void set_pan(VoiceId id, float pan) const;
  /// Makes a voice 3D at a fixed `position`, and detaches it from its emitter.
  void set_position(VoiceId id, const glm::vec3& position) const;
  /// Enables or disables looping. If disabled, the voice plays to the end of its sound. If enabled
  /// past the loop end, the cursor moves to the loop start.
  void set_looping(VoiceId id, bool loop) const;

  /// Returns the playback position in the sound; 0 once the voice has finished.
  Seconds cursor(VoiceId id) const;
  /// A stale id is `finished`.
  VoiceState state(VoiceId id) const;
  /// Returns the voice's tier, each gain factor, and the main reason that it is silent or quiet.
  /// Call it after `Engine::update`, which computes the tiers and gains.
  Explanation explain(VoiceId id) const;

  /// Sets the first listener only. An invalid field keeps its previous value.
  void set_listener(const Listener& listener) const;
  /// The first listener.
  Listener listener() const;
  /// For split screen: sets 1 to `max_listeners` listeners. A voice plays once, for the listener
  /// for which it is loudest.
  void set_listeners(std::span<const Listener> listeners) const;
  /// All the listeners, in order.
  std::vector<Listener> listeners() const;

  /// Adds an emitter for voices to follow. It exists until it is removed or its scene is popped.
  /// Returns a null id if `position` is not finite.
  EmitterId add_emitter(const glm::vec3& position) const;
  /// Moves an emitter, and its voices with it.
  void move_emitter(EmitterId id, const glm::vec3& position) const;
  /// Moves `ids[i]` to `positions[i]`. Spans of different lengths are rejected. It is fastest when
  /// the order of `ids` is the same in every frame. Caching a new order occasionally allocates.
  void move_emitters(std::span<const EmitterId> ids, std::span<const glm::vec3> positions) const;
  /// For the Doppler shift, in units per second. It is never derived from positions.
  void set_velocity(EmitterId id, const glm::vec3& velocity) const;
  /// Sets the cone axis of the emitter's voices. A zero vector makes them omnidirectional.
  void set_direction(EmitterId id, const glm::vec3& direction) const;
  /// Sets `occlusion`, from 0 (clear) to 1 (fully occluded). Voice gains converge within 0.2 s, and
  /// high-frequency gains within 1 s. If an occlusion query is also set, the greater value applies.
  void set_occlusion(EmitterId id, float occlusion) const;
  /// Removes an emitter. Its one-shots finish at their last position; its loops fade out over 0.1
  /// s.
  void remove_emitter(EmitterId id) const;

  /// Sets the callback that tests occlusion for each potentially audible emitter: new emitters
  /// first, then round-robin, up to `rays_per_update` (1 or more) per update. An empty `query`
  /// disables it.
  void set_occlusion_query(OcclusionQuery query, int rays_per_update = 16) const;

  /// Adds a reverb zone, which exists until it is removed or its scene is popped. Returns a null id
  /// if a value is out of range or no bank defines `bank_reverb`.
  ZoneId add_zone(const Zone& zone) const;
  /// Replaces a zone. Has no effect if `add_zone` would reject `zone`.
  void set_zone(ZoneId id, const Zone& zone) const;
  /// Removes a zone. Its reverb tail decays normally.
  void remove_zone(ZoneId id) const;

  /// Scales the playback rate of the scene's voices, including pitch, fades and cooldowns. Buses
  /// that are not `time_scaled` are exempt. A positive `scale` outside 0.01 to 10 is clamped.
  void set_time_scale(float scale) const;
  /// Returns the value last set by `set_time_scale`; initially 1.
  float time_scale() const;

  /// Returns a handle to a bus of this scene. An unknown `bus_id` is logged, and gives a stale
  /// handle.
  BusControl bus(Bus bus_id) const;
  /// Returns a handle to this scene's music.
  Music music() const;
  /// Fades in a named mix. The gains of active mixes multiply. Returns false if no bank defines
  /// `name`.
  bool enter_mix(std::string_view name, Seconds fade = Seconds{0.5}) const;
  /// Fades out a named mix. Returns false if no bank defines `name` and the mix is not active.
  bool leave_mix(std::string_view name, Seconds fade = Seconds{0.5}) const;

  /// Captures a snapshot of the listeners, voices, emitters and zones. Empty for a stale handle.
  SceneSnapshot snapshot() const;

 private:
  friend class SceneStack;
  explicit Scene(std::shared_ptr<detail::SceneControlBlock> control_block);
  detail::VoiceManager* get_voice_manager() const;

  std::shared_ptr<detail::SceneControlBlock> control_block_;
};

}  // namespace fermata
