#pragma once

#include <fermata/reverb.hpp>

namespace fermata::detail {

/// One OpenAL effect slot. Every call requires a `LoopbackDevice::ScopedContext`.
class ReverbSlot {
 public:
  /// Starts a reverb with no tail, at full gain.
  explicit ReverbSlot(Reverb reverb);
  ReverbSlot(const ReverbSlot&) = delete;
  ReverbSlot& operator=(const ReverbSlot&) = delete;
  /// No source may still send to it. It drops the tail at once, which clicks unless the gain is 0.
  ~ReverbSlot();

  void set_gain(float gain);

  unsigned get_id() const { return id_; }

 private:
  unsigned id_ = 0;
  float gain_ = 1.0F;
};

}  // namespace fermata::detail
