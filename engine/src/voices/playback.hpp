#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "engine/src/base/fader.hpp"
#include "engine/src/base/play_range.hpp"

namespace fermata::detail {

/// How a voice's audio begins if it becomes real now.
enum class StartMode : std::uint8_t {
  from_beginning,  ///< At the sound's first frame, with no declick ramp.
  from_offset,     ///< At a start offset or seek target, or with a fade-in.
  in_progress,     ///< At the position that the cursor has advanced to.
};

/// What a scheduled stop overwrites in a playback.
struct FadeState {
  Ramp fade{};
  bool is_stopping = false;
};

/// The changes to a voice that were requested since the last update. They are deferred because they
/// take effect at the next update's time.
struct PlaybackChange {
  std::optional<bool> paused{};
  std::optional<bool> looping{};
  std::optional<double> seek_frame{};
  std::optional<float> pitch{};
  GainChange gain{};
  std::optional<double> fade_out{};
  /// Cancels an earlier `stop_delay`. It applies before `fade_out` and `stop_delay`.
  std::optional<FadeState> restored_fade{};
  /// The seconds until the voice is silent. The gain is held until `declick_fade_seconds` before
  /// that.
  std::optional<double> stop_delay{};
};

/// When a change is applied.
struct ChangeTime {
  /// Bus time.
  double now = 0;
  /// Whether a step in the voice's gain would click.
  bool is_audible = false;
};

/// Returns `ramp` with times relative to `time`, or a constant ramp if it has finished.
Ramp make_relative_ramp(Ramp ramp, double time);

/// A voice's cursor and gain as functions of bus time. A virtual voice therefore needs no per-frame
/// update.
class Playback {
 public:
  struct StartParameters {
    PlayRange range{};
    int sample_rate = 1;
    double frame = 0;
    double delay = 0;
    double fade_in = 0;
    float gain = 1.0F;
    float pitch = 1.0F;
  };

  /// A playback's state, with times relative to the time of the snapshot.
  struct Snapshot {
    /// Created by `PlayRange::make_range`, so that `frame` is also a position.
    PlayRange range{};
    int sample_rate = 1;
    double frame = 0;
    double delay = 0;
    Ramp gain{};
    Ramp fade{};
    float pitch = 1.0F;
    StartMode start_mode = StartMode::from_beginning;
    /// Whether the voice finishes at the end of `fade`.
    bool is_stopping = false;
  };

  /// Immutable, so that voices of the same sound can share it.
  struct SourceFormat {
    std::int64_t frame_count = 0;
    LoopRegion loop{};
    int sample_rate = 1;

    friend bool operator==(const SourceFormat&, const SourceFormat&) = default;
  };

  /// The mutable state, which each voice stores.
  struct State {
    /// As in `PlayRange`.
    std::int64_t loop_exit_position = 0;
    double position = 0;
    /// The bus time at which the cursor is at `position`. It is in the future during a delay.
    double anchor_time = 0;
    Ramp gain{};
    Ramp fade{};
    float pitch = 1.0F;
    StartMode start_mode = StartMode::from_beginning;
    std::uint8_t seek_revision = 0;
    bool is_paused = true;
    bool is_stopping = false;
  };

  Playback() = default;
  Playback(const SourceFormat& source_format, const State& state)
      : format_(source_format), state_(state) {}
  /// The playback starts paused. The change that resumes it converts its times to bus time.
  explicit Playback(const StartParameters& start);

  /// Returns a paused playback.
  static Playback from_snapshot(const Snapshot& snapshot);
  Snapshot make_snapshot(double time) const;

  void apply_change(const PlaybackChange& change, const ChangeTime& time);

  /// Subtracts up to `seconds` from the delay. Requires a playback that has not started.
  void shorten_delay(double seconds) { shift_times(-std::min(seconds, get_remaining_delay(0))); }

  /// Corrects the predicted cursor.
  void set_cursor_at_time(double position, double time);

  double get_position_at(double time) const {
    return state_.position +
           std::max(0.0, get_local_time(time) - state_.anchor_time) * get_frame_rate();
  }
  double get_remaining_delay(double time) const {
    return std::max(0.0, state_.anchor_time - get_local_time(time));
  }
  /// Whether the cursor has advanced since it was last set.
  bool has_advanced(double time) const { return get_local_time(time) > state_.anchor_time; }
  StartMode get_start_mode(double time) const {
    return has_advanced(time) ? StartMode::in_progress : state_.start_mode;
  }

  float get_gain_at(double time) const {
    return state_.gain.get_gain_at(time) * state_.fade.get_gain_at(time);
  }
  float get_peak_gain(double time) const {
    return state_.gain.get_peak_gain(time) * state_.fade.get_peak_gain(time);
  }

  /// `infinite_time` if the voice is not stopping or is paused.
  double get_fade_out_end_time() const {
    return state_.is_stopping && !state_.is_paused ? state_.fade.end_time : infinite_time;
  }
  /// Whether the cursor was last set to the end of the sound.
  bool is_at_end() const {
    return state_.position >= static_cast<double>(get_range().get_end_position());
  }
  /// The predicted end of the audio; `infinite_time` if the voice loops or is paused.
  double get_end_time() const;

  /// The time at which the ramps are evaluated: `time`, or 0 while paused.
  double get_local_time(double time) const { return state_.is_paused ? 0.0 : time; }
  /// Frames per bus second.
  double get_frame_rate() const {
    return static_cast<double>(format_.sample_rate) * static_cast<double>(state_.pitch);
  }
  const SourceFormat& get_format() const { return format_; }
  const State& get_state() const { return state_; }
  PlayRange get_range() const {
    return {format_.frame_count, format_.loop, state_.loop_exit_position};
  }
  const Ramp& get_gain_ramp() const { return state_.gain; }
  const Ramp& get_fade_ramp() const { return state_.fade; }
  int get_sample_rate() const { return format_.sample_rate; }
  float get_pitch() const { return state_.pitch; }
  bool is_paused() const { return state_.is_paused; }
  /// Changes on every cursor jump, which requires a new `PlaybackId` in the mixer.
  std::uint8_t get_seek_revision() const { return state_.seek_revision; }

 private:
  void shift_times(double seconds);
  void apply_cursor_change(const PlaybackChange& change);
  void seek_to_frame(double frame, bool should_loop);
  void begin_fade_out(const Ramp& fade_out);
  void apply_gain_change(const PlaybackChange& change, const ChangeTime& time);

  SourceFormat format_;
  State state_;
};

}  // namespace fermata::detail
