#include <fermata/output.hpp>
#include <future>

#include "engine/src/base/error_handling.hpp"
#include "engine/src/output/device_context.hpp"

namespace fermata {

std::vector<std::string> output_devices() {
  const auto list_names = [] {
    std::vector<std::string> names;
    if (const auto context = detail::DeviceContext::open()) {
      for (const detail::DeviceInfo& device : (*context)->list_devices()) {
        names.push_back(device.name);
      }
    }
    return names;
  };
  // The caller's thread may be in the wrong COM apartment.
  return detail::catch_exceptions([&]() -> Result<std::vector<std::string>> {
           return std::async(std::launch::async, list_names).get();
         })
      .value_or(std::vector<std::string>{});
}

}  // namespace fermata
