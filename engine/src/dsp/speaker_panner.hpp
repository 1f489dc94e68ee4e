#pragma once

#include <glm/vec3.hpp>

#include "engine/src/dsp/channel_matrix.hpp"

namespace fermata::detail {

/// The gains of a 3D sound on a layout of 1, 2, 4, 6 or 8 speakers. `direction` is a unit vector in
/// the listener's axes. `directional_fraction` is 1 for a point source and 0 for a fully diffuse
/// one.
ChannelGains pan_to_speakers(std::size_t channel_count, const glm::vec3& direction,
                             float directional_fraction);

/// The gains of a non-spatial sound. `pan` is from -1 (left) to 1 (right).
ChannelMatrix make_panned_matrix(const AudioInfo& input, std::size_t channel_count, float pan);

}  // namespace fermata::detail
