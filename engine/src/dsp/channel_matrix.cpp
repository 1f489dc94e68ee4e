#include "engine/src/dsp/channel_matrix.hpp"

#include <numbers>

#include "decoders/src/channel_mask.hpp"

namespace fermata::detail {
namespace {

constexpr float minus_3_db = std::numbers::sqrt2_v<float> / 2;

/// For each bit of a channel mask, its gains on FL FR FC LFE BL BR SL SR.
constexpr std::array<ChannelGains, wav_speaker_count> gains_on_seven_one{{
    {1},                                         // Front left
    {0, 1},                                      // Front right
    {0, 0, 1},                                   // Front centre
    {0, 0, 0, 1},                                // LFE
    {0, 0, 0, 0, 1},                             // Back left
    {0, 0, 0, 0, 0, 1},                          // Back right
    {1},                                         // Front left of centre
    {0, 1},                                      // Front right of centre
    {0, 0, 0, 0, minus_3_db, minus_3_db},        // Back centre
    {0, 0, 0, 0, 0, 0, 1},                       // Side left
    {0, 0, 0, 0, 0, 0, 0, 1},                    // Side right
    {0, 0, 0, 0, 0, 0, minus_3_db, minus_3_db},  // Top centre
    {1},                                         // Top front left
    {0, 0, 1},                                   // Top front centre
    {0, 1},                                      // Top front right
    {0, 0, 0, 0, 1},                             // Top back left
    {0, 0, 0, 0, minus_3_db, minus_3_db},        // Top back centre
    {0, 0, 0, 0, 0, 1},                          // Top back right
}};

ChannelGains downmix_seven_one(const ChannelGains& gains, std::size_t output_channel_count) {
  const auto [left, right, centre, lfe, back_left, back_right, side_left, side_right] = gains;
  const float surround_left = back_left + side_left;
  const float surround_right = back_right + side_right;
  const float stereo_left = left + minus_3_db * (centre + surround_left);
  const float stereo_right = right + minus_3_db * (centre + surround_right);
  switch (output_channel_count) {
    case 1:
      return {(stereo_left + stereo_right) / 2};
    case 2:
      return {stereo_left, stereo_right};
    case 4:
      return {left + minus_3_db * centre, right + minus_3_db * centre, surround_left,
              surround_right};
    case 6:
      return {left, right, centre, lfe, surround_left, surround_right};
    default:
      return gains;
  }
}

}  // namespace

ChannelMatrix make_channel_matrix(const AudioInfo& input, std::size_t output_channel_count) {
  if (input.channels == 1) {
    return {output_channel_count == 1 ? ChannelGains{1} : ChannelGains{minus_3_db, minus_3_db}};
  }
  ChannelMatrix matrix{};
  std::size_t channel = 0;
  for (std::uint32_t mask = get_channel_mask(input); mask != 0; mask &= mask - 1) {
    const auto speaker = static_cast<std::size_t>(std::countr_zero(mask));
    matrix.at(channel++) = downmix_seven_one(gains_on_seven_one.at(speaker), output_channel_count);
  }
  return matrix;
}

}  // namespace fermata::detail
