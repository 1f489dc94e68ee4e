#pragma once

#include <sndfile.h>

#include <mutex>

#include "engine/src/base/c_handle.hpp"

namespace fermata::detail {

using SndfileHandle = CHandle<SNDFILE, sf_close>;

/// libsndfile stores the error of a failed open in a global, which every open overwrites. Lock this
/// mutex from the open call until the error has been read.
inline std::mutex& get_sndfile_open_mutex() {
  static std::mutex mutex;
  return mutex;
}

}  // namespace fermata::detail
