#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <fermata/decoder.hpp>

namespace fermata::detail {

/// WAV defines a speaker for each of the low 18 bits of a channel mask.
inline constexpr std::size_t wav_speaker_count = 18;

/// The mask with at most `channel_count` speakers. As WAV specifies, surplus high bits are ignored,
/// and surplus channels have no speaker.
constexpr std::uint32_t fit_channel_mask(std::uint32_t mask, int channel_count) {
  mask &= (1U << wav_speaker_count) - 1;
  while (std::popcount(mask) > channel_count) {
    mask ^= std::bit_floor(mask);
  }
  return mask;
}

/// Returns `info.channel_mask`, or the default mask for 1 to 8 channels if that is 0.
constexpr std::uint32_t get_channel_mask(const AudioInfo& info) {
  constexpr std::array<std::uint32_t, 9> default_masks{0,     0x4,   0x3,   0x7,  0x33,
                                                       0x607, 0x60F, 0x70F, 0x63F};
  return info.channel_mask != 0 ? info.channel_mask
                                : default_masks.at(static_cast<std::size_t>(info.channels));
}

}  // namespace fermata::detail
