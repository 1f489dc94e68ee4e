#pragma once

#include <atomic>
#include <cstddef>
#include <fermata/result.hpp>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

struct cubeb;

namespace fermata::detail {

struct DeviceInfo {
  /// Unique in its list.
  std::string name{};
  /// The system's device id, which is stable across contexts.
  std::string id{};
  /// Valid in the context that listed it.
  const void* handle = nullptr;
  bool is_default = false;
  std::size_t channel_count = 2;
  int sample_rate = 0;
};

/// The device of that name, or else the default. Null if there is none.
const DeviceInfo* find_device(std::span<const DeviceInfo> devices, std::string_view name);

/// A connection to the system's audio backend. Only the thread that opened it may use it. That must
/// be an engine thread, since on Windows it joins COM's multithreaded apartment.
class DeviceContext {
 public:
  static Result<std::unique_ptr<DeviceContext>> open();
  DeviceContext(const DeviceContext&) = delete;
  DeviceContext& operator=(const DeviceContext&) = delete;
  ~DeviceContext();

  /// The default comes first.
  std::vector<DeviceInfo> list_devices() const;
  /// Another thread sets `flag` when a device is added or removed, if the system reports that.
  void watch_devices(std::atomic<bool>& flag);

  cubeb* get_handle() const { return handle_; }

 private:
  DeviceContext();

  cubeb* handle_ = nullptr;
  bool is_watching_ = false;
};

}  // namespace fermata::detail
