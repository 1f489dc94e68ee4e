#pragma once

#include <array>
#include <fermata/reverb.hpp>
#include <string_view>

#include "engine/src/base/value_range.hpp"

namespace fermata::detail {

/// A numeric field of `Reverb`, with its range and its name in banks, saves and messages.
struct ReverbField {
  std::string_view name;
  float Reverb::* member;
  ValueRange range;
};

inline constexpr auto reverb_fields = std::to_array<ReverbField>({
    {"density", &Reverb::density, {0.0F, 1.0F}},
    {"diffusion", &Reverb::diffusion, {0.0F, 1.0F}},
    {"gain", &Reverb::gain, {0.0F, 1.0F}},
    {"gain_hf", &Reverb::gain_hf, {0.0F, 1.0F}},
    {"gain_lf", &Reverb::gain_lf, {0.0F, 1.0F}},
    {"decay_time", &Reverb::decay_time, {0.1F, 20.0F}},
    {"decay_hf_ratio", &Reverb::decay_hf_ratio, {0.1F, 2.0F}},
    {"decay_lf_ratio", &Reverb::decay_lf_ratio, {0.1F, 2.0F}},
    {"reflections_gain", &Reverb::reflections_gain, {0.0F, 3.16F}},
    {"reflections_delay", &Reverb::reflections_delay, {0.0F, 0.3F}},
    {"late_gain", &Reverb::late_gain, {0.0F, 10.0F}},
    {"late_delay", &Reverb::late_delay, {0.0F, 0.1F}},
    {"echo_time", &Reverb::echo_time, {0.075F, 0.25F}},
    {"echo_depth", &Reverb::echo_depth, {0.0F, 1.0F}},
    {"modulation_time", &Reverb::modulation_time, {0.04F, 4.0F}},
    {"modulation_depth", &Reverb::modulation_depth, {0.0F, 1.0F}},
    {"air_absorption_gain_hf", &Reverb::air_absorption_gain_hf, {0.892F, 1.0F}},
    {"hf_reference", &Reverb::hf_reference, {1000.0F, 20000.0F}},
    {"lf_reference", &Reverb::lf_reference, {20.0F, 1000.0F}},
});

/// In the order of `ReverbPreset`.
inline constexpr auto reverb_preset_names = std::to_array<std::string_view>(
    {"generic",    "padded_cell",    "room",        "bathroom",   "living_room", "stone_room",
     "auditorium", "concert_hall",   "cave",        "arena",      "hangar",      "carpeted_hallway",
     "hallway",    "stone_corridor", "alley",       "forest",     "city",        "mountains",
     "quarry",     "plain",          "parking_lot", "sewer_pipe", "underwater"});

}  // namespace fermata::detail
