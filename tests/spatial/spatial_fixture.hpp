#pragma once

#include <array>

#include "tests/spatial/measurements.hpp"
#include "tests/support/load_mode_suite.hpp"

/// Declares a suite whose `TEST_P`s run once for each `PlaybackPath`.
#define FOR_EACH_PLAYBACK_PATH(suite)                                                          \
  using suite = testing::TestWithParam<PlaybackPath>; /* NOLINT(bugprone-macro-parentheses) */ \
  INSTANTIATE_TEST_SUITE_P(, suite,                                                            \
                           testing::Values(PlaybackPath::clip, PlaybackPath::stream,           \
                                           PlaybackPath::cue, PlaybackPath::submix),           \
                           testing::PrintToStringParamName())

namespace fermata::test {

/// How a sound is loaded, played and mixed.
enum class PlaybackPath : std::uint8_t { clip, stream, cue, submix };

inline std::ostream& operator<<(std::ostream& out, PlaybackPath playback_path) {
  return out << std::array{"clip", "stream", "cue", "submix"}.at(
             static_cast<std::size_t>(playback_path));
}

inline constexpr glm::vec3 unit_forward{0, 0, -1};
inline constexpr double low_frequency_hz = 100;
inline constexpr double high_frequency_hz = 10'000;
inline Samples make_low_and_high_sines() {
  return make_sine_sum(std::array{low_frequency_hz, high_frequency_hz}, 0.1);
}

/// An offline fixture that plays every sound through one `PlaybackPath`.
class SpatialFixture : public OfflineFixture {
 public:
  explicit SpatialFixture(PlaybackPath playback_path, const EngineOptions& options = {})
      : OfflineFixture(playback_path == PlaybackPath::submix ? limit_to_two_sources(options)
                                                             : options),
        playback_path_(playback_path) {
    if (playback_path == PlaybackPath::submix) {
      // These silent voices outrank all others, which forces those into the submix.
      const Sound silence = make_clip(make_constant(0, 0.1));
      for (int i = 0; i < 2; ++i) {
        world.play(silence, {.gain = 1e-4F,
                             .loop = true,
                             .priority = 9,
                             .position = unit_forward,
                             .acoustics = {.reverb_send = 0, .fixed_to_listener = true}});
      }
    }
  }

  VoiceId play_samples(const Samples& samples, const PlayOptions& options, int channel_count = 1) {
    const Sound loaded_sound =
        make_sound(playback_path_ == PlaybackPath::stream ? LoadMode::stream : LoadMode::clip,
                   samples, channel_count);
    if (playback_path_ != PlaybackPath::cue) {
      return world.play(loaded_sound, options);
    }
    const std::string cue_name = std::to_string(banks_.size());
    banks_.push_back(
        value_or_throw(engine.add_bank({.cues = {{cue_name, {loaded_sound}, options}}})));
    return world.play_cue(cue_name, {.emitter = options.emitter});
  }

  /// Loops a sound on a new emitter.
  EmitterId play_loop_at(const glm::vec3& position, const Samples& samples,
                         PlayOptions options = {}) {
    options.loop = true;
    options.emitter = world.add_emitter(position);
    EXPECT_TRUE(play_samples(samples, options));
    return options.emitter;
  }

  /// Renders `seconds` for parameter changes to settle, then returns the next 0.1 s.
  StereoAudio render_steady_state(double seconds = 0.1) {
    run_for(seconds);
    return run_for(0.1);
  }

  /// Calls `step(progress)` before each 20 ms game frame, with `progress` from 0 to 1. Returns each
  /// frame's audio.
  template <typename Step>
  std::vector<StereoAudio> render_sweep(int frame_count, Step step) {
    std::vector<StereoAudio> rendered_frames;
    for (int frame = 0; frame <= frame_count; ++frame) {
      step(static_cast<float>(frame) / static_cast<float>(frame_count));
      rendered_frames.push_back(run_for(0.02));
    }
    return rendered_frames;
  }

  void suspend_scene_for(double seconds) {
    scenes.push().set_listener({.position = {500, 0, 0}});
    run_for(seconds);
    scenes.pop();
  }

 private:
  static EngineOptions limit_to_two_sources(EngineOptions options) {
    options.max_sources = 2;
    return options;
  }

  PlaybackPath playback_path_;
  std::vector<Bank> banks_;
};

/// Returns the gain at `hertz` of `after` relative to `before`, in dB.
inline float measure_gain_change_db(double hertz, const StereoAudio& after,
                                    const StereoAudio& before) {
  return to_decibels(measure_amplitude(after.left, hertz) / measure_amplitude(before.left, hertz));
}

}  // namespace fermata::test
