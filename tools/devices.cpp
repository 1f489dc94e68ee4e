#include "tools/devices.hpp"

#include <algorithm>
#include <fermata/output.hpp>
#include <thread>

#include "tools/commands.hpp"
#include "tools/console.hpp"

namespace fermata::tool {

bool run_devices_command() {
  const std::vector<std::string> device_names = output_devices();
  std::ranges::for_each(device_names, print_line);
  return !device_names.empty() || print_error("there is no audio device");
}

bool switch_to_device(Engine& engine, const std::string& device_name) {
  // The engine would fall back to the default device, which would hide a mistyped `device_name`.
  if (const std::vector<std::string> device_names = output_devices();
      std::ranges::find(device_names, device_name) == device_names.end()) {
    return print_error("unknown audio device \"" + device_name +
                       "\"; `fermata devices` lists the devices");
  }
  engine.set_device(device_name);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{10};
  for (engine.update(); engine.status().device_name != device_name; engine.update()) {
    if (std::chrono::steady_clock::now() > deadline) {
      return print_error("cannot open audio device \"" + device_name + "\": timed out after 10 s");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
  return true;
}

}  // namespace fermata::tool
