#pragma once

#include <algorithm>
#include <array>

#include "tests/support/engine_fixture.hpp"

namespace fermata::test {

/// Two voices that play silence. With `max_sources = 3`, a third voice is in the submix while these
/// have a high gain, and on a source otherwise.
class BlockingVoices {
 public:
  BlockingVoices(EngineFixture& fixture, bool is_loud) : scene_(fixture.world) {
    const Sound silence = fixture.make_clip(make_constant(0, 0.1));
    for (VoiceId& voice : voices_) {
      voice = scene_.play(
          silence, {.gain = get_gain(is_loud), .loop = true, .position = glm::vec3{0, 0, -1}});
    }
  }

  void set_loud(bool is_loud) const {
    for (const VoiceId voice : voices_) {
      scene_.set_gain(voice, get_gain(is_loud));
    }
  }

 private:
  static float get_gain(bool is_loud) { return is_loud ? 8.0F : 0.001F; }

  Scene scene_;
  std::array<VoiceId, 2> voices_;
};

/// Returns the minimum peak over overlapping windows of `window_frame_count` frames.
inline float measure_min_window_peak(std::span<const float> samples,
                                     std::size_t window_frame_count) {
  float min_peak = 1;
  for (std::size_t offset = 0; offset + window_frame_count <= samples.size();
       offset += window_frame_count / 4) {
    min_peak = std::min(min_peak, measure_peak(samples.subspan(offset, window_frame_count)));
  }
  return min_peak;
}

}  // namespace fermata::test
