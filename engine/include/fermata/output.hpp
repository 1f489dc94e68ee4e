#pragma once

#include <cstdint>
#include <fermata/export.hpp>
#include <string>
#include <vector>

namespace fermata {

/// Whether to render for headphones.
enum class Hrtf : std::uint8_t {
  automatic,  ///< On if OpenAL knows that the device is headphones. Offline, off.
  on,
  off,
};

/// The channels of the output.
enum class Speakers : std::uint8_t {
  automatic,  ///< The device's layout. Offline, stereo.
  stereo,
  five_one,   ///< Front left, front right, centre, LFE, surround left, surround right.
  seven_one,  ///< Front left, front right, centre, LFE, back left and right, side left and right.
  mono,
  quad,  ///< Front left and right, back left and right.
};

/// The names of the sound devices, with the system's default first. Of two with one name, the
/// second ends in " #2". It asks the system, which can take some milliseconds, so call it when a
/// settings page opens and not on every frame.
FERMATA_API std::vector<std::string> output_devices();

}  // namespace fermata
