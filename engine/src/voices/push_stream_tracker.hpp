#pragma once

#include <vector>

#include "engine/src/voices/voice_slot_allocator.hpp"

namespace fermata::detail {

/// Keeps push streams in step with the voices that play them.
class PushStreamTracker {
 public:
  PushStreamTracker(VoiceTable& voices, const VoiceSlotAllocator& slots)
      : voices_(voices), slots_(slots) {}

  bool is_in_use(const PushBuffer& push_buffer) const;
  void add_voice(const Voice& voice, PushBuffer& push_buffer);
  void remove_finished_voices();
  /// Reports each voice's rate to its stream, and discards frames at that rate while the voice is
  /// virtual.
  void drain_streams(double audio_time);

 private:
  VoiceTable& voices_;
  const VoiceSlotAllocator& slots_;
  std::vector<VoiceId> voice_ids_;
};

}  // namespace fermata::detail
