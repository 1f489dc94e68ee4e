#pragma once

#include <span>

#include "engine/src/voices/voice_manager.hpp"
#include "scenes/src/snapshot/stack_snapshot.hpp"

namespace fermata::detail::save {

enum class CapturePurpose : std::uint8_t {
  /// Includes push streams, references to emitters of other scenes, and the scheduled fade-outs of
  /// cue replacements.
  inspect,
  /// Omits those: a restore cannot use them, or schedules them again.
  save,
};

/// Captures `scene_states`, ordered bottom to top, with pending calls applied.
StackSnapshot capture_stack_snapshot(VoiceManager& voice_manager,
                                     std::span<SceneState* const> scene_states,
                                     CapturePurpose purpose);

}  // namespace fermata::detail::save
