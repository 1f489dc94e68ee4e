#include "engine/src/dsp/virtual_speakers.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <glm/trigonometric.hpp>
#include <numbers>
#include <numeric>

namespace fermata::detail {

namespace {

constexpr float right_angle = std::numbers::pi_v<float> / 2;
constexpr float ring_angle = right_angle * 4 / 9;
/// The median ring's speakers come first, by their polar angles in degrees. Then come four for the
/// left ring, four for the right one, and the ears.
constexpr std::array<float, 5> median_polar_angles{0, 50, 120, 180, 315};
constexpr std::size_t left_ring_speaker = median_polar_angles.size();
constexpr std::size_t right_ring_speaker = left_ring_speaker + 4;
constexpr std::size_t left_ear_speaker = right_ring_speaker + 4;
constexpr std::size_t right_ear_speaker = left_ear_speaker + 1;
static_assert(right_ear_speaker + 1 == VirtualSpeakers::speaker_count);

/// `polar` is 0 in front, and a right angle above.
glm::vec3 make_direction(float lateral, float polar) {
  return {std::sin(lateral), std::cos(lateral) * std::sin(polar),
          -std::cos(lateral) * std::cos(polar)};
}

/// The mean of the logarithms of the energy in the whole band, and in equal ratios of frequency
/// from about 120 Hz to 4.5 kHz. One gain has to serve both bright and dull sounds.
float measure_log_energy(const VirtualSpeakers::ImpulseResponse& response) {
  float band_energy = 1e-12F;
  for (int band = 0; band < 10; ++band) {
    const std::complex<float> rotation =
        std::polar(1.0F, 0.0165F * std::pow(1.49F, static_cast<float>(band)));
    std::array<std::complex<float>, 2> ears{};
    for (std::size_t index = 0; index < response.size(); ++index) {
      ears.at(index % 2) = ears.at(index % 2) * rotation + response.at(index);
    }
    band_energy += std::norm(ears[0]) + std::norm(ears[1]);
  }
  return (std::log(std::inner_product(response.begin(), response.end(), response.begin(), 1e-12F)) +
          std::log(band_energy)) /
         2;
}

}  // namespace

glm::vec3 VirtualSpeakers::get_direction(std::size_t speaker) {
  if (speaker >= left_ear_speaker) {
    return {speaker == left_ear_speaker ? -1 : 1, 0, 0};
  }
  if (speaker < left_ring_speaker) {
    return make_direction(0, glm::radians(median_polar_angles.at(speaker)));
  }
  return make_direction(speaker < right_ring_speaker ? -ring_angle : ring_angle,
                        static_cast<float>((speaker - left_ring_speaker) % 4) * right_angle);
}

VirtualSpeakers::VirtualSpeakers(
    const std::function<ImpulseResponse(const glm::vec3&)>& measure_response) {
  std::array<ImpulseResponse, speaker_count> responses{};
  for (std::size_t speaker = 0; speaker < speaker_count; ++speaker) {
    responses.at(speaker) = measure_response(get_direction(speaker));
  }
  for (std::size_t sector = 0; sector < polar_sector_count; ++sector) {
    const float polar = (static_cast<float>(sector) + 0.5F) * 4 * right_angle / polar_sector_count;
    median_speakers_.at(sector) = static_cast<std::size_t>(
        std::ranges::max_element(
            median_polar_angles, {},
            [&](float degrees) { return std::cos(glm::radians(degrees) - polar); }) -
        median_polar_angles.begin());
    for (std::size_t step = 0; step <= lateral_step_count; ++step) {
      const float lateral = static_cast<float>(step) * right_angle / lateral_step_count;
      const Gains gains = pan_without_correction(lateral, sector);
      ImpulseResponse panned{};
      for (std::size_t speaker = 0; speaker < speaker_count; ++speaker) {
        for (std::size_t index = 0; gains.at(speaker) > 0 && index < panned.size(); ++index) {
          panned.at(index) += gains.at(speaker) * responses.at(speaker).at(index);
        }
      }
      const float expected = measure_log_energy(measure_response(make_direction(lateral, polar)));
      corrections_.at(sector).at(step) = std::exp((expected - measure_log_energy(panned)) / 2);
    }
  }
}

VirtualSpeakers::Gains VirtualSpeakers::pan_without_correction(float lateral,
                                                               std::size_t polar_sector) const {
  const std::size_t quadrant =
      (polar_sector + polar_sector_count / 8) / (polar_sector_count / 4) % 4;
  const std::size_t ring_speaker =
      (lateral < 0 ? left_ring_speaker : right_ring_speaker) + quadrant;
  const float angle = std::abs(lateral);
  Gains gains{};
  if (angle < ring_angle) {
    gains.at(ring_speaker) = angle / ring_angle;
    gains.at(median_speakers_.at(polar_sector)) = 1 - gains.at(ring_speaker);
  } else {
    gains.at(ring_speaker) = std::max(right_angle - angle, 0.0F) / (right_angle - ring_angle);
    gains.at(lateral < 0 ? left_ear_speaker : right_ear_speaker) = 1 - gains.at(ring_speaker);
  }
  return gains;
}

VirtualSpeakers::Gains VirtualSpeakers::pan(const glm::vec3& direction,
                                            float directional_fraction) const {
  const float lateral = std::asin(std::clamp(direction.x, -1.0F, 1.0F));
  const float turns = std::atan2(direction.y, -direction.z) / (4 * right_angle) + 1;
  const std::size_t sector =
      static_cast<std::size_t>(turns * polar_sector_count) % polar_sector_count;
  const float steps = std::abs(lateral) / right_angle * lateral_step_count;
  const std::size_t step = std::min(static_cast<std::size_t>(steps), lateral_step_count - 1);
  const float correction =
      std::lerp(corrections_.at(sector).at(step), corrections_.at(sector).at(step + 1),
                steps - static_cast<float>(step));
  Gains gains = pan_without_correction(lateral, sector);
  for (float& gain : gains) {
    gain *= correction * directional_fraction;
  }
  gains[left_ear_speaker] += 0.55F * (1 - directional_fraction);
  gains[right_ear_speaker] += 0.55F * (1 - directional_fraction);
  return gains;
}

}  // namespace fermata::detail
