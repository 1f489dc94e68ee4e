#pragma once

#include <cstdint>
#include <fermata/events.hpp>
#include <fermata/listener.hpp>
#include <fermata/reverb.hpp>
#include <fermata/transition.hpp>
#include <fermata/voice.hpp>
#include <optional>
#include <string>
#include <vector>

#include "engine/src/assets/sound_data.hpp"
#include "engine/src/base/envelope.hpp"
#include "engine/src/base/random.hpp"
#include "engine/src/voices/playback.hpp"

// `StackSnapshot` and its records. Times are relative to the moment of capture, and bank
// definitions are referenced by name. Default values are not serialised, so the defaults are part
// of the format.

namespace fermata::detail::save {

/// The unit of music positions. A frame at any common sample rate is an integer number of ticks.
inline constexpr double ticks_per_second = 705'600'000;

struct SavedSound {
  std::string name{};
  /// If false, the sound must be loaded before the restore.
  bool is_path = false;
  bool is_stream = false;
  std::int64_t frame_count = 0;
  int sample_rate = 0;
  /// The argument of `Sound::with_loop`, if any.
  std::optional<LoopRegion> loop{};
};

struct SavedAcoustics : Acoustics {
  /// Serialised instead of `curve`.
  std::vector<CurvePoint> points{};

  Acoustics to_acoustics() const {
    Acoustics acoustics = *this;
    acoustics.curve = {};
    for (const CurvePoint& point : points) {
      acoustics.curve.add(point);
    }
    return acoustics;
  }
};

struct SavedVoice {
  std::uint64_t id = 0;
  /// Indices into `StackSnapshot::sounds` and `StackSnapshot::acoustics`.
  std::uint32_t sound_index = 0;
  std::uint32_t acoustics_index = 0;
  std::string bus = "effects";
  double frame = 0;
  double delay = 0;
  /// Unset means the whole sound.
  std::optional<LoopRegion> loop{};
  Ramp gain{};
  Ramp fade{};
  float pitch = 1.0F;
  float pan = 0.0F;
  float min_distance = 1.0F;
  float max_distance = 100.0F;
  int priority = 0;
  /// Set if the voice finishes at the end of `fade`.
  std::optional<FinishReason> stop_reason{};
  StartMode start_mode = StartMode::in_progress;
  Tier tier = Tier::none;
  AtCap at_cap = AtCap::go_virtual;
  bool looping = false;
  bool paused = false;
  bool panned = false;
  /// Since version 2; see `CueVoiceState`. `gain` and `pitch` include these factors.
  float cue_gain = 1.0F;
  float cue_pitch = 1.0F;
  bool awaits_admission = false;
  /// For `Scene::snapshot`. Not serialised.
  SharedSound loaded_sound{};
};

struct SavedEmitter {
  /// 0 for an implicit emitter, for which the game has no id.
  std::uint64_t id = 0;
  /// For a proxy emitter: the id of the original emitter in another scene.
  std::uint64_t original_emitter_id = 0;
  glm::vec3 position{0};
  glm::vec3 velocity{0};
  glm::vec3 direction{0};
  float occlusion = 0.0F;
  /// The last result of the occlusion query, which applies until the next query.
  float ray_occlusion = 0.0F;
  std::vector<SavedVoice> voices{};
};

struct SavedListener : Listener {
  /// Since version 2: the right axis, if `forward` and `up` are parallel.
  std::optional<glm::vec3> right_axis{};
};

struct SavedZone : Zone {
  std::uint64_t id = 0;
};

struct SavedBus {
  std::string name{};
  Ramp gain{};
  Ramp low_pass{};
  Ramp mix_gain{};
  Ramp mix_low_pass{};
  Ramp duck{};
  std::optional<float> reverb_send{};
  bool muted = false;
  bool paused = false;
};

struct SavedKeptBus {
  std::string name{};
  float gain = 1.0F;
  float low_pass = 1.0F;
};

struct SavedCue {
  std::string name{};
  std::string bus = "effects";
  double last_play_time = -infinite_time;
  /// Since version 2: the level of the last play, as in `CooldownStart`. Unset means `max_gain`.
  std::optional<float> last_play_level{};
  std::vector<std::uint64_t> voice_ids{};
  ShuffleBag shuffle_bag{};
};

/// Positions here and in `SavedPlaylist`, `SavedMusicVoice` and `SavedMusic` are in ticks.
struct SavedMusicSegment {
  std::string track{};
  /// The track's duration at capture.
  double duration_seconds = 0;
  bool is_stinger = false;
  double start = 0;
  double tempo_start = infinite_time;
  Envelope gain_envelope{};
  std::vector<Envelope> stem_envelopes{};
};

struct SavedMusicRequest {
  std::string track{};
  double fade = 0;
  FadeCurve curve = FadeCurve::equal_power;
  Sync sync = Sync::now;
  bool is_stinger = false;
};

struct SavedPlaylist {
  std::string name{};
  ShuffleBag shuffle_bag{};
  std::size_t selected_track_count = 0;
  std::vector<std::string> requeued_tracks{};
  /// 1-based indices into `SavedMusic::segments`; 0 means none.
  std::uint32_t first_segment_number = 0;
  std::uint32_t last_segment_number = 0;
  double last_segment_start = infinite_time;
  double last_segment_end = infinite_time;
  bool is_exhausted = false;
};

/// The voice that plays the music.
struct SavedMusicVoice {
  double cursor = 0;
  StartMode start_mode = StartMode::in_progress;
  Tier tier = Tier::none;
  bool is_silent = false;
};

struct SavedMusic {
  MusicMode mode = MusicMode::stopped;
  std::string track{};
  float intensity = 0.0F;
  std::optional<SavedMusicVoice> voice{};
  std::vector<SavedMusicSegment> segments{};
  std::vector<SavedMusicRequest> requests{};
  std::optional<SavedPlaylist> playlist{};
  std::optional<double> stop_fade{};
  std::optional<double> stem_fade{};
  double beat_event_cursor = 0;
};

struct SavedScene {
  std::vector<SavedListener> listeners{};
  float time_scale = 1.0F;
  std::uint64_t random_state = 0;
  /// The `PushOptions::keep` of the scene above.
  std::vector<SavedKeptBus> kept_buses{};
  std::vector<SavedBus> buses{};
  std::vector<std::string> mixes{};
  std::vector<SavedZone> zones{};
  std::vector<SavedCue> cues{};
  SavedMusic music{};
  /// The 2D voices.
  std::vector<SavedVoice> voices{};
  std::vector<SavedEmitter> emitters{};

  template <typename Visitor>
  void for_each_voice(Visitor visitor) const {
    for (const SavedVoice& voice : voices) {
      visitor(voice);
    }
    for (const SavedEmitter& emitter : emitters) {
      for (const SavedVoice& voice : emitter.voices) {
        visitor(voice);
      }
    }
  }
};

struct StackSnapshot {
  std::string format{};
  int version = 0;
  /// The id counters: the last voice and emitter generations, and the last zone id.
  std::uint64_t last_voice_generation = 0;
  std::uint64_t last_emitter_generation = 0;
  std::uint64_t last_zone_id = 0;
  /// The state of the generator that seeds new scenes.
  std::uint64_t random_state = 0;
  std::vector<SavedSound> sounds{};
  std::vector<SavedAcoustics> acoustics{};
  /// Ordered bottom to top.
  std::vector<SavedScene> scenes{};
  /// See `compute_min_save_size`.
  std::string padding{};
  /// Since version 2. See checksum.hpp.
  std::string checksum{};
};

}  // namespace fermata::detail::save
