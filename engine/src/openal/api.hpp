#pragma once

#include <AL/al.h>
#include <AL/alc.h>
#include <AL/alext.h>
#include <AL/efx.h>

// Fermata links OpenAL Soft itself and calls its extensions directly. Creative's router has neither
// the loopback device nor a way to look it up.
