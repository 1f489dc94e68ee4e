#pragma once

// The whole API.
#include <fermata/camera.hpp>
#include <fermata/engine.hpp>
#include <fermata/scene.hpp>
#include <fermata/scene_stack.hpp>
#include <fermata/sound_group.hpp>
#include <fermata/wav_file.hpp>
