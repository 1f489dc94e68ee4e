#pragma once

#include <fermata/engine.hpp>
#include <string>

namespace fermata::tool {

/// Switches `engine` to `device_name` and blocks until the device is open, so that the start of
/// playback is not lost. Prints an error and returns false on failure.
bool switch_to_device(Engine& engine, const std::string& device_name);

}  // namespace fermata::tool
