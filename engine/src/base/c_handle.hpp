#pragma once

#include <memory>

namespace fermata::detail {

template <auto release>
struct CHandleDeleter {
  template <typename T>
  void operator()(T* handle) const {
    release(handle);
  }
};

/// Owns a C library's handle, and calls `release` on destruction.
template <typename T, auto release>
using CHandle = std::unique_ptr<T, CHandleDeleter<release>>;

/// A zero-initialised C struct that calls `clear` on destruction.
template <typename T, auto clear>
struct CStruct : T {
  CStruct() : T{} {}
  CStruct(const CStruct&) = delete;
  CStruct& operator=(const CStruct&) = delete;
  ~CStruct() { clear(this); }
};

}  // namespace fermata::detail
