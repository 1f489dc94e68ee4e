#include "engine/src/output/device_context.hpp"

#include <cubeb/cubeb.h>

#include <algorithm>
#include <set>
#include <utility>

#include "engine/src/base/error_handling.hpp"

#ifdef _WIN32
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <objbase.h>
#endif

namespace fermata::detail {

namespace {

/// Devices that share a name get " #2" and so on, in an order that does not depend on the default.
void make_names_unique(std::vector<DeviceInfo>& devices) {
  std::ranges::stable_sort(devices, {}, &DeviceInfo::id);
  std::set<std::string> used_names;
  for (DeviceInfo& device : devices) {
    const std::string name = device.name;
    for (int number = 2; !used_names.insert(device.name).second; ++number) {
      device.name = name + " #" + std::to_string(number);
    }
  }
}

}  // namespace

const DeviceInfo* find_device(std::span<const DeviceInfo> devices, std::string_view name) {
  // Settings of format 1 may hold OpenAL's name for a device, which on Windows has this prefix.
  if (constexpr std::string_view prefix = "OpenAL Soft on "; name.starts_with(prefix)) {
    name.remove_prefix(prefix.size());
  }
  const auto found = std::ranges::find(devices, name, &DeviceInfo::name);
  if (found != devices.end()) {
    return &*found;
  }
  return devices.empty() ? nullptr : &devices.front();
}

DeviceContext::DeviceContext() {
#ifdef _WIN32
  CoInitializeEx(nullptr, COINIT_MULTITHREADED);
#endif
}

Result<std::unique_ptr<DeviceContext>> DeviceContext::open() {
  std::unique_ptr<DeviceContext> context{new DeviceContext};
  if (cubeb_init(&context->handle_, "Fermata", nullptr) != CUBEB_OK) {
    context->handle_ = nullptr;
    return make_error(ErrorCode::device_error, "cubeb_init failed: no audio backend is available");
  }
  return context;
}

DeviceContext::~DeviceContext() {
  if (is_watching_) {
    cubeb_register_device_collection_changed(handle_, CUBEB_DEVICE_TYPE_OUTPUT, nullptr, nullptr);
  }
  if (handle_ != nullptr) {
    cubeb_destroy(handle_);
  }
#ifdef _WIN32
  CoUninitialize();
#endif
}

std::vector<DeviceInfo> DeviceContext::list_devices() const {
  std::vector<DeviceInfo> devices;
  cubeb_device_collection collection{};
  if (cubeb_enumerate_devices(handle_, CUBEB_DEVICE_TYPE_OUTPUT, &collection) != CUBEB_OK) {
    return devices;
  }
  for (const cubeb_device_info& info : std::span{collection.device, collection.count}) {
    const bool is_default = (info.preferred & CUBEB_DEVICE_PREF_MULTIMEDIA) != 0;
    const std::string id = info.device_id == nullptr ? "" : info.device_id;
    if (is_default || info.state == CUBEB_DEVICE_STATE_ENABLED) {
      devices.push_back({info.friendly_name == nullptr ? id : info.friendly_name, id, info.devid,
                         is_default, info.max_channels, static_cast<int>(info.default_rate)});
    }
  }
  cubeb_device_collection_destroy(handle_, &collection);
  make_names_unique(devices);
  std::ranges::stable_partition(devices, &DeviceInfo::is_default);
  return devices;
}

void DeviceContext::watch_devices(std::atomic<bool>& flag) {
  const auto set_flag = [](cubeb* /*handle*/, void* user_data) {
    *static_cast<std::atomic<bool>*>(user_data) = true;
  };
  is_watching_ = cubeb_register_device_collection_changed(handle_, CUBEB_DEVICE_TYPE_OUTPUT,
                                                          set_flag, &flag) == CUBEB_OK;
}

}  // namespace fermata::detail
