#include "engine/src/openal/loopback_device.hpp"

#include <array>
#include <string_view>

#include "engine/src/base/c_handle.hpp"
#include "engine/src/base/error_handling.hpp"
#include "engine/src/openal/api.hpp"

namespace fermata::detail {

namespace {

using DeviceHandle = CHandle<ALCdevice, alcCloseDevice>;
using ContextHandle = CHandle<ALCcontext, alcDestroyContext>;

ALCint get_layout(std::size_t channel_count) {
  if (channel_count <= 4) {
    return channel_count == 2 ? ALC_STEREO_SOFT : ALC_QUAD_SOFT;
  }
  return channel_count == 6 ? ALC_5POINT1_SOFT : ALC_7POINT1_SOFT;
}

bool is_hrtf_enabled(ALCdevice* device) {
  ALCint value = ALC_FALSE;
  alcGetIntegerv(device, ALC_HRTF_SOFT, 1, &value);
  return value == ALC_TRUE;
}

}  // namespace

struct LoopbackDevice::Handles {
  DeviceHandle device;
  ContextHandle context;
};

LoopbackDevice::ScopedContext::ScopedContext(const LoopbackDevice& device)
    : previous_context_(alcGetThreadContext()) {
  alcSetThreadContext(device.handles_->context.get());
}

LoopbackDevice::ScopedContext::~ScopedContext() {
  alcSetThreadContext(static_cast<ALCcontext*>(previous_context_));
}

Result<LoopbackDevice> LoopbackDevice::open(int sample_rate, std::size_t channel_count,
                                            bool requests_hrtf) {
  auto handles = std::make_unique<Handles>();
  handles->device.reset(alcLoopbackOpenDeviceSOFT(nullptr));
  if (!handles->device) {
    return make_error(ErrorCode::device_error, "OpenAL could not open its loopback device");
  }
  const std::array<std::array<ALCint, 2>, 7> attributes{
      {{ALC_FREQUENCY, sample_rate},
       {ALC_FORMAT_CHANNELS_SOFT, get_layout(channel_count)},
       {ALC_FORMAT_TYPE_SOFT, ALC_FLOAT_SOFT},
       {ALC_HRTF_SOFT, requests_hrtf ? ALC_TRUE : ALC_FALSE},
       {ALC_OUTPUT_LIMITER_SOFT, ALC_FALSE},
       {ALC_MAX_AUXILIARY_SENDS, 1},
       {0, 0}}};
  ALCdevice* const device = handles->device.get();
  handles->context.reset(alcCreateContext(device, attributes.front().data()));
  if (!handles->context) {
    return make_error(ErrorCode::device_error,
                      std::string{"OpenAL could not start its loopback device: "} +
                          alcGetString(device, alcGetError(device)));
  }
  return LoopbackDevice{std::move(handles)};
}

LoopbackDevice::LoopbackDevice(std::unique_ptr<Handles> handles) : handles_(std::move(handles)) {}
LoopbackDevice::LoopbackDevice(LoopbackDevice&& other) noexcept = default;
LoopbackDevice& LoopbackDevice::operator=(LoopbackDevice&& other) noexcept = default;
LoopbackDevice::~LoopbackDevice() = default;

bool LoopbackDevice::has_hrtf() const { return is_hrtf_enabled(handles_->device.get()); }

std::size_t LoopbackDevice::get_source_limit() const {
  std::size_t limit = 0;
  for (const ALCenum attribute : {ALC_MONO_SOURCES, ALC_STEREO_SOURCES}) {
    ALCint count = 0;
    alcGetIntegerv(handles_->device.get(), attribute, 1, &count);
    limit += static_cast<std::size_t>(count);
  }
  return limit;
}

void LoopbackDevice::render(float* output, std::size_t frame_count) const {
  alcRenderSamplesSOFT(handles_->device.get(), output, static_cast<ALCsizei>(frame_count));
}

std::string LoopbackDevice::get_version() { return alGetString(AL_VERSION); }

const char* LoopbackDevice::take_error() {
  const ALenum error = alGetError();
  return error == AL_NO_ERROR ? nullptr : alGetString(error);
}

bool detect_headphones(const std::string& device_name) {
  // On Windows OpenAL's names have a prefix.
  std::string listed_name;
  for (const char* name = alcGetString(nullptr, ALC_ALL_DEVICES_SPECIFIER);
       name != nullptr && *name != '\0'; name += std::string_view{name}.size() + 1) {
    if (name == device_name || name == "OpenAL Soft on " + device_name) {
      listed_name = name;
    }
  }
  const DeviceHandle device{alcOpenDevice(listed_name.empty() ? nullptr : listed_name.c_str())};
  const ContextHandle context{device ? alcCreateContext(device.get(), nullptr) : nullptr};
  return context && is_hrtf_enabled(device.get());
}

}  // namespace fermata::detail
