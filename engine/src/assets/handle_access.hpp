#pragma once

#include <fermata/sound.hpp>
#include <utility>

#include "engine/src/assets/sound_data.hpp"

namespace fermata::detail {

/// Gives internal code access to the private members of the public handle classes.
struct HandleAccess {
  /// Calls the private constructor of `Handle`.
  template <typename Handle, typename State>
  static Handle make_handle(State state) {
    return Handle{std::move(state)};
  }

  template <typename Handle>
  static auto& get_core(const Handle& handle) {
    return *handle.core_;
  }

  static Sound make_sound(SharedSound data) { return Sound{std::move(data)}; }
  static const SharedSound& get_sound_data(const Sound& sound) { return sound.data_; }
};

}  // namespace fermata::detail
