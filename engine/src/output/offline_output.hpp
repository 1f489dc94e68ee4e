#pragma once

#include "engine/src/output/audio_output.hpp"

namespace fermata::detail {

/// The output of `Engine::open_offline`, which renders on the game thread.
class OfflineOutput final : public AudioOutput {
 public:
  using AudioOutput::AudioOutput;

  Result<void> open(const EngineOptions& options);
  /// `output` must hold a whole number of frames.
  void render(std::span<float> output) override;

  void set_selection(const OutputSelection& selection) override {
    requests_hrtf_ = selection.hrtf == Hrtf::on;
  }
  std::optional<OutputState> take_state() override;
  double compute_audio_time(const MixerFeedback& feedback) override;

 private:
  bool requests_hrtf_ = false;
  OutputState state_{.status = {.output = Output::offline, .device_name = "Loopback"}};
  bool has_state_changed_ = true;
};

}  // namespace fermata::detail
