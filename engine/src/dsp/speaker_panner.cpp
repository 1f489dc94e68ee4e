#include "engine/src/dsp/speaker_panner.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

namespace fermata::detail {

// The laws below were measured on OpenAL Soft 1.19's sources, so that a voice has the same level
// whether the mixer or OpenAL pans it.

namespace {

/// A speaker's gain as a series in the azimuth `a`: 1, cos a, sin a, cos 2a, sin 2a and sin 3a.
struct SpeakerLaw {
  std::size_t left_channel;
  /// For the right speaker, which is the next channel. The left one negates the sines.
  std::array<float, 6> terms;
};

constexpr float front_bias = 0.0957F;
constexpr std::array<SpeakerLaw, 2> quad_law{
    {{0, {0.3536F, 0.3536F, 0.3536F}}, {2, {0.3536F, -0.3536F, 0.3536F}}}};
constexpr std::array<SpeakerLaw, 2> five_one_law{
    {{0, {0.1885F, 0.2880F, 0.2212F, 0.0408F, 0.1415F}},
     {4, {0.3330F, -0.3465F, 0.3275F, -0.0222F, -0.0411F}}}};
constexpr std::array<SpeakerLaw, 3> seven_one_law{
    {{0, {0.2041F, 0.3266F, 0.1886F, 0.1443F, 0.25F, 0.0783F}},
     {4, {0.2041F, -0.3266F, 0.1886F, 0.1443F, -0.25F, 0.0783F}},
     {6, {0.2041F, 0, 0.3771F, -0.2887F, 0, -0.0783F}}}};

/// Multiplies a frontal azimuth by 1.5, up to 90 degrees, so that a sound at 60 degrees is in one
/// speaker of a stereo pair.
void widen_front(float& right, float& front) {
  const float radius = std::sqrt(right * right + front * front);
  if (front <= 0.5F * radius) {
    right = front > 0 ? std::copysign(radius, right) : right;
    front = std::min(front, 0.0F);
    return;
  }
  // Rotates by half the azimuth, whose direction is that of the vector plus straight ahead.
  const float half_front = front + radius;
  const float scale = 1 / std::sqrt(right * right + half_front * half_front);
  const float widened_right = right * (half_front + front) * scale;
  front = (front * half_front - right * right) * scale;
  right = widened_right;
}

ChannelGains pan_to_surround(std::span<const SpeakerLaw> laws, float right, float front,
                             float directional_fraction) {
  // The spherical harmonics of a cap whose first order is `directional_fraction`.
  const float cosine = 2 * directional_fraction - 1;
  const float second_order = directional_fraction * cosine;
  const float third_order = directional_fraction * (5 * cosine * cosine - 1) / 4;
  ChannelGains gains{};
  for (const auto& [channel, terms] : laws) {
    const float even = terms[0] + terms[1] * directional_fraction * front +
                       terms[3] * second_order * (front * front - right * right);
    const float odd =
        right * (terms[2] * directional_fraction + terms[4] * second_order * 2 * front +
                 terms[5] * third_order * (3 * front * front - right * right));
    gains.at(channel) = std::clamp(even - odd, 0.0F, 1.0F);
    gains.at(channel + 1) = std::clamp(even + odd, 0.0F, 1.0F);
  }
  return gains;
}

}  // namespace

ChannelGains pan_to_speakers(std::size_t channel_count, const glm::vec3& direction,
                             float directional_fraction) {
  float right = direction.x;
  float front = -direction.z;
  // A fully diffuse sound would otherwise be 1.5 dB below a frontal one.
  const float spread_gain = 1 + 0.19F * (1 - directional_fraction);
  if (channel_count == 1) {
    return {1.0F};
  }
  if (channel_count == 2) {
    widen_front(right, front);
    const float even = 0.5F + directional_fraction * front_bias * front;
    const float odd = 0.5F * directional_fraction * right;
    return {spread_gain * std::max(even - odd, 0.0F), spread_gain * std::max(even + odd, 0.0F)};
  }
  std::span<const SpeakerLaw> laws = seven_one_law;
  if (channel_count < 8) {
    laws = channel_count == 4 ? quad_law : five_one_law;
  }
  ChannelGains gains = pan_to_surround(laws, right, front, directional_fraction);
  for (float& gain : gains) {
    gain *= spread_gain;
  }
  return gains;
}

ChannelMatrix make_panned_matrix(const AudioInfo& input, std::size_t channel_count, float pan) {
  if (pan == 0 || channel_count == 1) {
    return make_channel_matrix(input, channel_count);
  }
  const float angle = pan * std::numbers::pi_v<float> / 2;
  if (input.channels == 1) {
    const float even = 0.5F + front_bias * std::cos(angle);
    const float odd = 0.5F * std::sin(angle);
    const float scale = 1 / std::hypot(even - odd, even + odd);
    return {ChannelGains{scale * (even - odd), scale * (even + odd)}};
  }
  // The far channel moves to the near speaker at constant power, so none of the sound is lost.
  ChannelMatrix matrix = make_channel_matrix(input, 2);
  const std::size_t far_channel = pan > 0 ? 0 : 1;
  for (ChannelGains& gains : matrix) {
    gains.at(1 - far_channel) += gains.at(far_channel) * std::abs(std::sin(angle));
    gains.at(far_channel) *= std::max(std::cos(angle), 0.0F);
  }
  return matrix;
}

}  // namespace fermata::detail
