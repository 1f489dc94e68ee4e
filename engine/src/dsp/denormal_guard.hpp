#pragma once

#if defined(__SSE__) || defined(_M_X64)
#include <xmmintrin.h>
#endif

namespace fermata::detail {

/// Flushes denormals to zero on this thread for its lifetime. Only x86 is slow with them.
class DenormalGuard {
 public:
#if defined(__SSE__) || defined(_M_X64)
  DenormalGuard() { _mm_setcsr(saved_mode_ | flush_to_zero | denormals_are_zero); }
  ~DenormalGuard() { _mm_setcsr(saved_mode_); }

 private:
  static constexpr unsigned flush_to_zero = 0x8000;
  static constexpr unsigned denormals_are_zero = 0x0040;

  unsigned saved_mode_ = _mm_getcsr();
#else
  DenormalGuard() = default;
#endif

 public:
  DenormalGuard(const DenormalGuard&) = delete;
  DenormalGuard& operator=(const DenormalGuard&) = delete;
};

}  // namespace fermata::detail
