#pragma once

#include <fermata/snapshot.hpp>

#include "engine/src/voices/bus_tree.hpp"
#include "scenes/src/snapshot/stack_snapshot.hpp"

namespace fermata::detail::save {

/// Converts a capture of one scene to the public type that `Scene::snapshot` returns.
SceneSnapshot make_scene_snapshot(const StackSnapshot& capture, const BusTree& bus_tree,
                                  bool is_suspended);

}  // namespace fermata::detail::save
