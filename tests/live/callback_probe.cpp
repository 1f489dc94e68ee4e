#include "tests/live/callback_probe.hpp"

#include <cubeb/cubeb.h>
#include <pthread.h>

#include <chrono>
#include <new>
#include <thread>

namespace fermata::test {

namespace {

thread_local bool is_thread_in_callback = false;
std::atomic<cubeb_data_callback> engine_callback = nullptr;

void record_call(std::atomic<std::size_t> CallbackProbe::* count) {
  if (is_thread_in_callback) {
    ++(CallbackProbe::get_instance().*count);
  }
}

long run_callback(cubeb_stream* stream, void* user, const void* input, void* output,
                  long frame_count) {
  std::this_thread::sleep_for(
      std::chrono::milliseconds{CallbackProbe::get_instance().stall_milliseconds.exchange(0)});
  is_thread_in_callback = true;
  record_call(&CallbackProbe::callback_count);
  const long result = engine_callback.load()(stream, user, input, output, frame_count);
  is_thread_in_callback = false;
  return result;
}

}  // namespace

CallbackProbe& CallbackProbe::get_instance() {
  static constinit CallbackProbe probe;
  return probe;
}

void CallbackProbe::set_in_callback(bool is_in_callback) { is_thread_in_callback = is_in_callback; }

// NOLINTBEGIN(*-reserved-identifier,cert-dcl*,readability-identifier-naming,misc-use-internal-linkage):
// the linker sets these names.
extern "C" {

decltype(cubeb_stream_init) __real_cubeb_stream_init;
decltype(pthread_mutex_lock) __real_pthread_mutex_lock;
void* __real__Znwm(std::size_t size);
void* __real__ZnwmSt11align_val_t(std::size_t size, std::align_val_t alignment);
void __real__ZdlPv(void* memory);
void __real__ZdlPvm(void* memory, std::size_t size);

int __wrap_cubeb_stream_init(cubeb* context, cubeb_stream** stream, const char* name,
                             cubeb_devid input, cubeb_stream_params* input_parameters,
                             cubeb_devid output, cubeb_stream_params* output_parameters,
                             uint32_t latency, cubeb_data_callback on_data,
                             cubeb_state_callback on_state, void* user) {
  engine_callback = on_data;
  return __real_cubeb_stream_init(context, stream, name, input, input_parameters, output,
                                  output_parameters, latency, run_callback, on_state, user);
}

int __wrap_pthread_mutex_lock(pthread_mutex_t* mutex) {
  record_call(&CallbackProbe::lock_count);
  return __real_pthread_mutex_lock(mutex);
}

void* __wrap__Znwm(std::size_t size) {
  record_call(&CallbackProbe::heap_call_count);
  return __real__Znwm(size);
}

void* __wrap__ZnwmSt11align_val_t(std::size_t size, std::align_val_t alignment) {
  record_call(&CallbackProbe::heap_call_count);
  return __real__ZnwmSt11align_val_t(size, alignment);
}

void __wrap__ZdlPv(void* memory) {
  record_call(&CallbackProbe::heap_call_count);
  __real__ZdlPv(memory);
}

void __wrap__ZdlPvm(void* memory, std::size_t size) {
  record_call(&CallbackProbe::heap_call_count);
  __real__ZdlPvm(memory, size);
}

}  // extern "C"
// NOLINTEND(*-reserved-identifier,cert-dcl*,readability-identifier-naming,misc-use-internal-linkage)

}  // namespace fermata::test
