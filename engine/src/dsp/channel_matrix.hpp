#pragma once

#include <array>
#include <fermata/decoder.hpp>

namespace fermata::detail {

inline constexpr std::size_t max_channel_count = 8;

/// One gain for each channel of an output, in WAV order.
using ChannelGains = std::array<float, max_channel_count>;
/// By input channel.
using ChannelMatrix = std::array<ChannelGains, max_channel_count>;

/// Routes each channel of `input` to its speaker in a layout of 1, 2, 4, 6 or 8 channels. Speakers
/// that the layout lacks are downmixed as in ITU-R BS.775, which omits the LFE. A mono input goes
/// to both front speakers at constant power.
ChannelMatrix make_channel_matrix(const AudioInfo& input, std::size_t output_channel_count);

}  // namespace fermata::detail
