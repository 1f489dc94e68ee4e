#pragma once

#include <chrono>
#include <cstdint>
#include <fermata/bus.hpp>
#include <span>
#include <vector>

#include "engine/src/assets/sound_data.hpp"
#include "engine/src/base/gain_chain.hpp"
#include "engine/src/base/play_range.hpp"
#include "engine/src/mixer/triple_buffer.hpp"
#include "engine/src/spatial/reverb_selector.hpp"
#include "engine/src/spatial/spatial_parameters.hpp"

namespace fermata::detail {

// Messages between the game thread and the audio thread. Both threads send state, not commands. All
// times are audio time, in seconds.

struct MusicTimelineSnapshot;
class StreamBuffer;

/// Never reused.
using SceneId = std::uint64_t;
/// One continuous playback of a voice: a seek or a pause ends it. Never 0, and never reused.
using PlaybackId = std::uint64_t;

/// A voice's PCM data. The game thread keeps it alive until the mixer has stopped using it.
struct PcmSource {
  PcmSource() = default;
  PcmSource(const SoundData& data, StreamBuffer* stream_buffer,
            const MusicTimelineSnapshot* music_timeline, const PlayRange& play_range)
      : channel_count(static_cast<std::size_t>(data.info.channels)),
        range(play_range),
        sound(&data),
        stream(stream_buffer),
        music(music_timeline) {
    if (const auto* samples = std::get_if<ClipSamples>(&data.audio)) {
      clip = (*samples)->samples;
      oversampled = (*samples)->oversampled.empty() ? nullptr : (*samples)->oversampled.data();
    }
  }

  /// Copied from `sound`, to avoid two cache misses per voice per block.
  std::span<const float> clip;
  const float* oversampled = nullptr;
  std::size_t channel_count = 0;
  PlayRange range{};
  const SoundData* sound = nullptr;
  /// For a streamed file.
  StreamBuffer* stream = nullptr;
  /// For a scene's music.
  const MusicTimelineSnapshot* music = nullptr;
};

struct StartParameters {
  double time = 0;
  double position = 0;
  double fade_seconds = 0;
  /// If true, a late playback still starts at `position`. If false, it skips the elapsed frames.
  bool preserves_start_position = true;
  /// The earliest start time among one update's imminent plays. If it has passed, all of them are
  /// delayed by the same amount, which preserves their spacing.
  double group_time = infinite_time;
};

/// The fade-out applied to `playback` when its slot is reassigned or freed.
struct StopFade {
  PlaybackId playback = 0;
  double seconds = 0;
};

/// A real voice's parameters, except its `SpatialParameters`, which change far more often.
struct SlotState {
  /// 0 if the slot is free.
  PlaybackId playback = 0;
  PcmSource source{};
  /// Frames of the sound per bus second, and bus seconds per second.
  double source_frame_rate = 0;
  double time_scale = 1;
  SceneId scene = 0;
  Bus bus = Bus::effects;
  bool is_spatial = false;
  bool is_music = false;
  bool requests_positioned_source = false;
  // The audio thread reads the remaining fields only when they change.
  StartParameters start{};
  Ramp gain{};
  Ramp fade{};
  StopFade stop_fade{};
};

/// The gain of a bus in a running scene. Stored separately from `SlotState`, so that a bus fade
/// modifies no slot.
struct BusGain {
  SceneId scene = 0;
  Bus bus = Bus::master;
  GainChain chain{};
  /// Whether the bus's clock is running.
  bool is_running = false;
};

/// Exceeds the bus count times the running scene count of most games.
inline constexpr std::size_t initial_bus_gain_capacity = 64;

/// A scene's reverb, and its index in `SpatialParameters::reverb_sends`.
struct ReverbState {
  SceneId scene = 0;
  std::size_t send_index = 0;
  ReverbInstance instance{};
};

/// The state to render from `time` on.
struct MixerInput {
  /// Incremented by each update.
  std::uint64_t serial = 0;
  double time = 0;
  /// Whether the whole engine is suspended.
  bool is_suspended = false;
  /// By slot index. A revision is the serial at which the slot was last written.
  std::vector<SlotState> slots;
  std::vector<std::uint64_t> slot_revisions;
  std::vector<SpatialParameters> spatial_parameters;
  /// In order of scene and bus.
  std::vector<BusGain> bus_gains;
  std::uint64_t bus_gains_revision = 0;
  std::vector<ReverbState> reverbs;
  /// The fade-out duration for the reverbs of the most recently silenced scene.
  double reverb_fade_seconds = 0;
};

struct PlaybackStatus {
  enum class State : std::uint8_t {
    pending,    ///< Before its start time, or advancing `position` while it waits for audio.
    buffering,  ///< It waits at `position` for audio.
    playing,    ///< It is at `position`.
    ended,
    failed,
  };

  PlaybackId playback = 0;
  double position = 0;
  std::uint32_t underrun_count = 0;
  State state = State::pending;
};

/// The mixer's state after a render.
struct MixerFeedback {
  std::int64_t frame = 0;
  /// When the last render ended, and how many frames it had.
  std::chrono::steady_clock::time_point render_time{};
  std::int64_t render_frame_count = 0;
  /// The mixer uses no `PcmSource` referenced only by inputs older than these serials. The first
  /// excludes voices in long fade-outs; the second includes them.
  std::uint64_t oldest_serial_in_use = 0;
  std::uint64_t oldest_serial_in_long_fade = 0;
  /// By slot index; the first `slot_count` are valid.
  std::vector<PlaybackStatus> statuses;
  std::size_t slot_count = 0;
  std::uint64_t underrun_count = 0;
  float limiter_gain = 1.0F;
  /// OpenAL's latest error, as a static string.
  const char* openal_error = nullptr;
  std::uint64_t openal_error_count = 0;
};

struct MixerStateExchange {
  /// Reserves the memory that a frame would otherwise allocate.
  explicit MixerStateExchange(std::size_t max_slot_count)
      : input([&](MixerInput& value) {
          value.slots.reserve(max_slot_count);
          value.slot_revisions.reserve(max_slot_count);
          value.spatial_parameters.reserve(max_slot_count);
          value.bus_gains.reserve(initial_bus_gain_capacity);
          value.reverbs.reserve(4 * max_reverbs_per_scene);
        }),
        feedback([&](MixerFeedback& value) { value.statuses.resize(max_slot_count); }) {}

  TripleBuffer<MixerInput> input;
  TripleBuffer<MixerFeedback> feedback;
};

}  // namespace fermata::detail
