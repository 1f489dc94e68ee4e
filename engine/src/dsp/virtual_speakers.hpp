#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <glm/vec3.hpp>

namespace fermata::detail {

/// Pans the submix under HRTF. The speakers are at both ears, and on three rings round the
/// interaural axis: in front, above, behind and below on each. The median ring, where the
/// spectrum changes fastest, has two above.
///
/// A sound is panned between two rings, and takes the nearest speaker on each. Speakers of one ring
/// have similar delays but different spectra, and blending them would comb-filter by up to 7 dB.
class VirtualSpeakers {
 public:
  static constexpr std::size_t speaker_count = 15;
  using Gains = std::array<float, speaker_count>;
  /// 128 interleaved stereo frames.
  using ImpulseResponse = std::array<float, 256>;

  /// A unit vector in the listener's axes.
  static glm::vec3 get_direction(std::size_t speaker);

  /// Measures the HRTF, so that each direction gets the level of a source that is there.
  explicit VirtualSpeakers(
      const std::function<ImpulseResponse(const glm::vec3&)>& measure_response);

  Gains pan(const glm::vec3& direction, float directional_fraction) const;

 private:
  static constexpr std::size_t lateral_step_count = 9;
  static constexpr std::size_t polar_sector_count = 48;

  /// `lateral` is the angle from the median plane, positive to the right.
  Gains pan_without_correction(float lateral, std::size_t polar_sector) const;

  /// By polar sector: the nearest speaker of the median ring.
  std::array<std::size_t, polar_sector_count> median_speakers_{};
  /// By polar sector, and by lateral angle in steps of 10 degrees.
  std::array<std::array<float, lateral_step_count + 1>, polar_sector_count> corrections_{};
};

}  // namespace fermata::detail
