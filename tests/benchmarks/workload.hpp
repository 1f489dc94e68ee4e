#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <glm/vec3.hpp>
#include <numbers>
#include <numeric>
#include <random>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "tests/support/signals.hpp"

// Input data shared by Fermata and the baselines.

namespace fermata::bench {

inline constexpr int frames_per_second = 60;
inline constexpr int file_sample_rate = 44'100;
inline constexpr std::size_t clip_count = 64;
inline constexpr std::size_t default_source_count = 32;
/// The distance in metres beyond which a voice is silent.
inline constexpr float default_max_distance = 100.0F;

/// Throws if `condition` is false, so that a benchmark that skipped its work reports no result.
inline void require_true(bool condition, const std::string& message) {
  if (!condition) {
    throw std::runtime_error{message};
  }
}

struct Clip {
  /// Mono.
  test::Samples samples;
  int sample_rate = file_sample_rate;
  /// If not empty, Fermata loads this file instead of `samples`.
  std::filesystem::path file{};
};

/// Uncorrelated noise, so that powers add. Low-passed, so that RMS is independent of the resampler.
inline const std::vector<Clip>& get_noise_clips() {
  static const std::vector<Clip> cached_clips = [] {
    std::vector<Clip> generated_clips;
    for (std::uint32_t seed = 1; seed <= clip_count; ++seed) {
      test::Samples& samples = generated_clips.emplace_back(test::make_noise(1.0, seed)).samples;
      for (int pass = 0; pass < 2; ++pass) {
        std::partial_sum(
            samples.begin(), samples.end(), samples.begin(),
            [](float previous, float sample) { return 0.7F * previous + 0.45F * sample; });
      }
    }
    return generated_clips;
  }();
  return cached_clips;
}

/// A PulseAudio sink for which OpenAL is configured with `period_size = 256`.
inline constexpr const char* short_period_device = "ShortPeriod";

/// How emitter positions are passed to Fermata.
enum class EmitterUpdateMode : std::uint8_t { batched, shuffled, individual };

struct BenchmarkConfig {
  /// In real time, on PulseAudio if that is installed. Otherwise through OpenAL's loopback device.
  bool is_live = false;
  std::size_t source_count = default_source_count;
  bool uses_hrtf = false;
  /// Fermata's `max_bed_voices`, with the same default.
  std::size_t max_submix_voice_count = 512;
  std::span<const Clip> clips = get_noise_clips();
  /// Whether each looping voice is fully occluded and sent to a reverb.
  bool has_occlusion_and_reverb = false;

  // Baseline only.
  /// OpenAL's fastest mode: linear resampling, no limiter. Otherwise cubic, with the limiter.
  bool uses_linear_resampler = false;
  bool has_short_period = false;
  /// Whether the OpenAL context is created with no attribute list.
  bool uses_default_attributes = false;

  // `FermataLoopingVoices` only.
  std::size_t zone_count = 0;
  bool has_occlusion_query = false;
  /// Whether each emitter is given a velocity on every frame.
  bool has_velocities = false;
  bool has_bus_fade = false;
  /// Suspended scenes below the measured one, each with one voice.
  std::size_t suspended_scene_count = 0;
  /// Emitters removed and added per frame. Removal swaps the last emitter into the freed index.
  std::size_t respawns_per_frame = 0;
  EmitterUpdateMode emitter_update_mode = EmitterUpdateMode::batched;
};

/// Assigns clips to voices round-robin.
template <typename Clips>
const auto& get_voice_clip(std::size_t voice_index, const Clips& clips) {
  return clips[voice_index % clips.size()];
}

/// Golden-ratio sequence: evenly distributed in [0, 1) over any range of indices.
inline double compute_low_discrepancy_value(std::size_t index) {
  return std::fmod(static_cast<double>(index) * std::numbers::phi, 1.0);
}

inline float get_voice_pitch(std::size_t voice_index) {
  return 0.8F + 0.45F * static_cast<float>(compute_low_discrepancy_value(voice_index));
}

/// Returns the duration of the voice's clip at the voice's pitch.
inline double compute_voice_seconds(std::size_t voice_index, std::span<const Clip> clips) {
  const Clip& clip = get_voice_clip(voice_index, clips);
  return static_cast<double>(clip.samples.size()) / clip.sample_rate /
         static_cast<double>(get_voice_pitch(voice_index));
}

enum class Motion : std::uint8_t { none, emitters, listener };

/// Entities are distributed uniformly over a horizontal annulus centred on the origin.
struct EntityLayout {
  std::size_t voice_count = 0;
  float inner_radius = 0;
  float outer_radius = 0;
  Motion motion = Motion::none;
  /// Whether maximum distances vary from 10 to 400 m. Otherwise all are `default_max_distance`.
  bool has_mixed_ranges = false;

  /// Chooses the radius so that about 128 voices are in range.
  static EntityLayout make_sparse(std::size_t voice_count, Motion motion) {
    return {voice_count, 0, default_max_distance * std::sqrt(static_cast<float>(voice_count) / 128),
            motion};
  }

  /// All voices are in range at similar gains, so that dropped voices change the output RMS.
  static EntityLayout make_dense(std::size_t voice_count, Motion motion) {
    return {voice_count, 10, 20, motion};
  }
};

/// The game-side state of entities that each have a looping voice.
class EntitySimulation {
 public:
  explicit EntitySimulation(const EntityLayout& layout) : motion_(layout.motion) {
    std::mt19937 random_engine{static_cast<std::uint32_t>(layout.voice_count)};
    std::uniform_real_distribution<float> angle_distribution{0, 2 * std::numbers::pi_v<float>};
    std::uniform_real_distribution<float> squared_radius_distribution{
        layout.inner_radius * layout.inner_radius, layout.outer_radius * layout.outer_radius};
    for (std::size_t i = 0; i < layout.voice_count; ++i) {
      const float radius = std::sqrt(squared_radius_distribution(random_engine));
      base_positions_.push_back(radius * make_direction(angle_distribution(random_engine)));
      oscillation_vectors_.push_back(motion_amplitude *
                                     make_direction(angle_distribution(random_engine)));
      if (layout.has_mixed_ranges) {
        max_distances_.push_back(
            i % 100 == 0 ? 400.0F : 10 + 90 * static_cast<float>(compute_low_discrepancy_value(i)));
      }
    }
    positions_ = base_positions_;
  }

  void advance_frame() {
    time_ += 1.0F / frames_per_second;
    if (motion_ == Motion::listener) {
      listener_position_ = motion_amplitude * make_direction(time_);
    } else if (motion_ == Motion::emitters) {
      const float oscillation = std::sin(time_);
      for (std::size_t i = 0; i < positions_.size(); ++i) {
        positions_[i] = base_positions_[i] + oscillation * oscillation_vectors_[i];
      }
    }
  }

  Motion get_motion() const { return motion_; }
  float get_time() const { return time_; }
  const glm::vec3& get_listener_position() const { return listener_position_; }
  const std::vector<glm::vec3>& get_positions() const { return positions_; }
  /// Empty if every voice uses `default_max_distance`.
  const std::vector<float>& get_max_distances() const { return max_distances_; }

 private:
  /// Maximum displacement in metres, which at 1 rad/s is also the peak speed in m/s.
  static constexpr float motion_amplitude = 5.0F;

  static glm::vec3 make_direction(float angle) { return {std::cos(angle), 0, std::sin(angle)}; }

  Motion motion_;
  float time_ = 0;
  glm::vec3 listener_position_{0};
  std::vector<glm::vec3> base_positions_;
  std::vector<glm::vec3> oscillation_vectors_;
  std::vector<glm::vec3> positions_;
  std::vector<float> max_distances_;
};

/// Looping streams of one stereo file, each with a different start offset.
struct StreamWorkload {
  std::filesystem::path file;
  std::size_t stream_count = 1;

  float get_gain() const { return 1.0F / static_cast<float>(stream_count); }
  static double get_start_seconds(std::size_t stream_index) {
    return 0.5 * static_cast<double>(stream_index);
  }
};

}  // namespace fermata::bench
