#pragma once

#include "engine/src/content/content_system.hpp"
#include "scenes/src/snapshot/restore_problem_list.hpp"
#include "scenes/src/snapshot/stack_snapshot.hpp"

namespace fermata::detail::save {

SavedMusic capture_music(SceneContentState& content_state);

/// Restores the music into a new scene. Sounds, tempos and gains come from the currently loaded
/// banks.
void restore_music(const SavedMusic& saved, SceneContentState& content_state,
                   RestoreProblemList& problems);

}  // namespace fermata::detail::save
