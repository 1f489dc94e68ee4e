#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "engine/src/base/prefetch.hpp"
#include "engine/src/dsp/biquad.hpp"
#include "engine/src/mixer/music_reader.hpp"
#include "engine/src/mixer/voice_routing.hpp"

namespace fermata::detail {

/// The length, in output frames, of the fade-out that precedes a stream underrun.
inline constexpr std::int64_t underrun_fade_frame_count = 128;

/// Resources shared by the audio thread's voices.
struct MixerContext {
  explicit MixerContext(int rate)
      : sample_rate(rate), frame_duration(1.0 / rate), shelf_designer(rate) {}

  double get_time(std::int64_t frame) const { return static_cast<double>(frame) / sample_rate; }

  double sample_rate;
  double frame_duration;
  HighShelfDesigner shelf_designer;
  std::unique_ptr<OutputStage> stage;
  std::uint64_t underrun_count = 0;

  std::array<ReadBuffer, max_channel_count> input{};
  ReadBuffer processed{};
  MusicScratch music_scratch{};
  VoiceRouting::Targets targets{};
};

/// One playback on the audio thread. Clips, streams, push streams and music all go through it: it
/// reads, resamples, filters, and adds to its outputs with gain ramps.
class MixerVoice {
 public:
  /// `arrival_frame` is the mixer's frame when it received the input that contains `slot`.
  void start(const SlotState& slot, std::int64_t arrival_frame, const MixerContext& context);
  /// For a change within the same playback.
  void set_slot_state(const SlotState& slot, const MixerContext& context);
  void set_bus_gain(const GainChain& chain);
  /// Interpolates direction, filter and pitch over `transition_frame_count` frames.
  void set_spatial_parameters(const SpatialParameters& spatial_parameters,
                              std::int64_t transition_frame_count, MixerContext& context);
  /// Forces the next `set_spatial_parameters` to recompute the routes.
  void invalidate_routing() { is_routing_stale_ = true; }
  /// Fades out and then finishes.
  void stop(double fade_seconds, std::int64_t frame, const MixerContext& context);
  /// Call it before the stage is replaced, or the voice is reused.
  void release_outputs(MixerContext& context);

  /// Adds a block to the stage's buffers, and prefetches `prefetch_samples` for the next voice.
  void render(std::int64_t frame, std::size_t frame_count, std::span<const float> prefetch_samples,
              MixerContext& context);
  /// The clip's samples that the next block will read, if they are contiguous.
  std::span<const float> predict_input(std::size_t frame_count) const;

  void prefetch_state() const {
    prefetch_objects(&state_);
    prefetch_objects(&slot_);
    hwy::Prefetch(&routing_);
  }

  const SlotState& get_slot_state() const { return slot_; }
  const SpatialParameters& get_spatial_parameters() const { return spatial_parameters_; }
  PlaybackStatus get_status() const;
  /// Whether the voice will produce no more output.
  bool is_finished() const { return state_ == State::finished || state_ == State::failed; }

 private:
  enum class State : std::uint8_t {
    delayed,    ///< Before `start_frame_`.
    buffering,  ///< It waits for audio.
    playing,
    underrun_fading,  ///< Fading out over the last available frames.
    finished,
    failed,
  };

  std::int64_t get_end_position() const;
  std::int64_t get_available_end(std::int64_t requested_end) const;
  void release_input() const;
  std::size_t get_channel_count() const;

  bool has_audio_to_begin(std::int64_t frame, std::int64_t end_frame, const MixerContext& context);
  /// Begins playback at `frame` if enough audio is available.
  bool try_begin_playback(std::int64_t frame, std::int64_t end_frame, const MixerContext& context);
  /// Each of these shortens a segment so that it ends at the next parameter or state change.
  std::int64_t limit_to_transition(std::int64_t frame_count) const;
  std::int64_t limit_to_available_audio(std::int64_t frame, std::int64_t frame_count,
                                        MixerContext& context);
  std::int64_t limit_to_level_breakpoint(std::int64_t frame, std::int64_t frame_count,
                                         const MixerContext& context);
  /// `oversampled` is left null unless the segment can be read from the clip's oversampled copy.
  std::int64_t limit_to_oversampled_run(std::int64_t frame_count, const float*& oversampled) const;
  bool can_use_oversampled() const;
  float compute_level(double time) const;

  void render_segment(VoiceRouting::Segment segment, const float* oversampled,
                      std::span<const float> prefetch_samples, MixerContext& context);
  ChannelPointers read_input(const Resampler& resampler, std::size_t frame_count,
                             MixerContext& context) const;

  // The members that every block reads come first, for cache locality.
  State state_ = State::finished;
  ResampleQuality quality_ = ResampleQuality::sinc;
  bool is_clip_ = false;
  bool is_stopping_ = false;
  /// Set during a short fade-out, since a new playback of the voice may be reading the same stream.
  bool shares_input_ = false;
  bool is_filtered_ = false;
  /// Set when the filter is enabled during playback, where a zero filter state would click.
  bool needs_filter_history_ = false;
  bool is_routing_stale_ = true;
  bool has_started_ = false;
  std::uint32_t underrun_count_ = 0;
  double position_ = 0;
  /// Input frames per output frame.
  double step_ = 1;
  double target_step_ = 1;
  /// The product of the voice, bus and declick ramps. Constant until `level_constant_end_frame_`.
  float level_ = 0.0F;
  float gain_hf_ = 1.0F;
  std::int64_t level_constant_end_frame_ = 0;
  /// Until the routes, step and filter reach their targets.
  std::int64_t transition_frame_count_ = 0;
  SpatialParameters spatial_parameters_;
  SlotState slot_;
  VoiceRouting routing_;

  std::int64_t start_frame_ = 0;
  /// Fades the voice in and out at a start, a stop or an underrun.
  Ramp declick_ramp_;
  GainChain bus_gain_;
  std::array<BiquadState, max_channel_count> filter_states_{};
};

}  // namespace fermata::detail
