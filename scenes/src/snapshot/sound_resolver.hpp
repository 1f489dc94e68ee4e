#pragma once

#include <span>
#include <vector>

#include "engine/src/assets/sound_library.hpp"
#include "scenes/src/snapshot/restore_problem_list.hpp"
#include "scenes/src/snapshot/stack_snapshot.hpp"

namespace fermata::detail::save {

/// Resolves each saved sound to a loaded sound, else to a file inside the asset root, else to null.
std::vector<SharedSound> resolve_sounds(std::span<const SavedSound> saved_sounds,
                                        SoundLibrary& library, RestoreProblemList& problems);

/// Rescales and clamps `loop` for a sound whose sample rate or length may have changed. Returns the
/// whole sound if the result is empty.
LoopRegion remap_loop_region(const LoopRegion& loop, const SavedSound& saved,
                             const AudioInfo& info);

}  // namespace fermata::detail::save
