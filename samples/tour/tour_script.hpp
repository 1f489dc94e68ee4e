#pragma once

#include <fermata/fermata.hpp>
#include <functional>
#include <ostream>

#include "sounds.hpp"

namespace tour {

inline constexpr int frames_per_second = 60;

/// Plays the tour on `engine` and writes each event to `narration`. `end_frame` must advance time
/// by one frame, by sleeping or rendering.
void run_tour_script(fermata::Engine& engine, const Sounds& sounds, std::ostream& narration,
                     const std::function<void()>& end_frame);

}  // namespace tour
