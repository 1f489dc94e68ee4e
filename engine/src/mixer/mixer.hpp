#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/src/dsp/limiter.hpp"
#include "engine/src/mixer/mixer_voice.hpp"

namespace fermata::detail {

/// Renders the engine's audio: voices, then OpenAL, then the limiter. A device's callback, a timer
/// and `Engine::render` all call the same `render`, one at a time.
class Mixer {
 public:
  Mixer(std::unique_ptr<OutputStage> stage, std::size_t max_slot_count, bool has_limiter,
        MixerStateExchange& exchange);

  /// Fills `output` with interleaved frames, and publishes the feedback. It is real-time safe:
  /// Fermata's code in it takes no lock, allocates nothing and reads no file, except that offline
  /// it decodes the streams.
  void render(std::span<float> output);

  /// For a change of HRTF or layout, while nothing renders. Reverb tails are lost.
  void set_stage(std::unique_ptr<OutputStage> stage);
  const OutputStage& get_stage() const { return *context_->stage; }
  std::int64_t get_frame() const { return frame_; }

  /// Fades the output out or in, around a change of device. Any thread may call these two.
  void set_muted(bool is_muted) { is_muted_ = is_muted; }
  bool is_silent() const { return is_silent_; }

 private:
  /// A voice that is fading out after its slot was reassigned or freed.
  struct FadingVoice {
    MixerVoice* voice;
    /// The serial of the last input that referenced its `PcmSource`.
    std::uint64_t serial;
    bool is_long;
  };

  void apply_input(const MixerInput& input);
  /// When two updates fall within one block, the second input replaces the first. This starts the
  /// first update's voices without waiting for `input.time`.
  void start_earlier_voices(const MixerInput& input);
  /// A playback that was removed from the slot fades out from `stop_frame`.
  void apply_slot(const MixerInput& input, std::size_t index, std::int64_t stop_frame);
  /// Shortens the long fade-outs on resumed buses, whose voices would otherwise be audible twice.
  void shorten_long_fades(const MixerInput& input);
  MixerVoice& acquire_voice();
  void free_voice(MixerVoice& voice);
  void render_block(std::span<float> output);
  void apply_mute(std::span<float> output);
  void publish_feedback(std::int64_t frame_count);

  MixerStateExchange& exchange_;
  bool has_limiter_;
  std::unique_ptr<MixerContext> context_;
  std::optional<Limiter> limiter_;
  std::int64_t frame_ = 0;

  /// Whether the front input buffer holds an input whose time is in the future.
  bool has_pending_input_ = false;
  std::int64_t input_arrival_frame_ = 0;
  std::uint64_t applied_serial_ = 0;
  std::int64_t applied_frame_ = 0;
  /// The last applied reverbs, which `set_stage` restores.
  std::vector<ReverbState> reverbs_;

  // The constructor reserves the full capacity of these vectors.
  std::vector<MixerVoice> voices_;
  std::vector<MixerVoice*> free_voices_;
  /// By slot index; null where the slot is free.
  std::vector<MixerVoice*> slot_voices_;
  /// The non-null entries of `slot_voices_`, during a block.
  std::vector<MixerVoice*> active_voices_;
  std::vector<FadingVoice> fading_voices_;

  std::atomic<bool> is_muted_ = false;
  std::atomic<bool> is_silent_ = false;
  float mute_gain_ = 1.0F;
  std::size_t muted_frame_count_ = 0;
  const char* openal_error_ = nullptr;
  std::uint64_t openal_error_count_ = 0;
};

}  // namespace fermata::detail
