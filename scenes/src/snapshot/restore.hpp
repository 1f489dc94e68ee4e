#pragma once

#include <fermata/restore_problem.hpp>
#include <fermata/result.hpp>
#include <vector>

#include "engine/src/voices/scene_state.hpp"
#include "scenes/src/snapshot/stack_snapshot.hpp"

namespace fermata::detail::save {

/// Replaces `scene_states` with the scenes of `snapshot`, which must come from `parse_snapshot`.
/// Voices are restored without slots, as in a suspended scene; the next update prioritises them and
/// assigns slots. After a validation error, `scene_states` is unchanged.
Result<std::vector<RestoreProblem>> restore_stack_snapshot(const StackSnapshot& snapshot,
                                                           std::vector<SceneState*>& scene_states);

}  // namespace fermata::detail::save
