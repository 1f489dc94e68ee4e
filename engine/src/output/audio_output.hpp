#pragma once

#include <cstdint>
#include <fermata/engine_options.hpp>
#include <fermata/status.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "engine/src/mixer/mixer.hpp"

namespace fermata::detail {

inline constexpr int default_sample_rate = 48'000;

/// The device and HRTF mode selected by the game and the player.
struct OutputSelection {
  /// Empty for the system's default.
  std::string device{};
  Hrtf hrtf = Hrtf::automatic;

  friend bool operator==(const OutputSelection&, const OutputSelection&) = default;
};

struct OutputState {
  Status status{};
  std::size_t positioned_voice_limit = 0;
  /// Counts the changes of device or HRTF.
  std::uint64_t change_count = 0;
  /// Counts the device's buffer underruns.
  std::uint64_t dropout_count = 0;
  /// The error message if no device is open.
  std::string error{};
};

/// Owns the mixer and drives it, for a device or for `Engine::render`. Only the game thread calls
/// it.
class AudioOutput {
 public:
  AudioOutput(const EngineOptions& options, std::size_t max_slot_count);
  AudioOutput(const AudioOutput&) = delete;
  AudioOutput& operator=(const AudioOutput&) = delete;
  virtual ~AudioOutput() = default;

  virtual void set_selection(const OutputSelection& selection) = 0;
  /// The state, if it has changed since the last call.
  virtual std::optional<OutputState> take_state() = 0;
  /// The time at which an update takes effect. It never decreases.
  virtual double compute_audio_time(const MixerFeedback& feedback) = 0;

  /// For `Engine::render`. An output that has a clock of its own ignores it.
  virtual void render(std::span<float> /*output*/) {}

  MixerStateExchange& get_exchange() { return exchange_; }

 protected:
  /// Creates the mixer, or replaces its stage if the format differs. Nothing may be rendering.
  Result<void> set_format(int sample_rate, std::size_t channel_count, bool requests_hrtf);
  /// Requires a successful `set_format`.
  Mixer& get_mixer() { return *mixer_; }
  bool has_mixer() const { return mixer_ != nullptr; }
  /// Writes the mixer's format and limits to `state`.
  void write_mixer_state(OutputState& state) const;

  /// Unset for `Speakers::automatic`.
  std::optional<std::size_t> get_requested_channel_count() const;

 private:
  std::size_t max_slot_count_;
  int max_sources_;
  bool has_limiter_;
  Speakers speakers_;
  std::optional<int> max_positioned_sources_;
  MixerStateExchange exchange_;
  std::unique_ptr<Mixer> mixer_;
};

}  // namespace fermata::detail
