#pragma once

#include "synthesis.hpp"

// The tour's default sounds. All pitched sounds are in C major, so that any mix of them is in tune.
namespace tour {

Track compose_theme();
Track compose_chimes();
Track compose_brook();
Track compose_bird();
Track compose_menu_theme();
Track compose_blip();

}  // namespace tour
