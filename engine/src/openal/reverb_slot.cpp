#include "engine/src/openal/reverb_slot.hpp"

#include <AL/efx-presets.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "engine/src/base/reverb_fields.hpp"
#include "engine/src/openal/api.hpp"

namespace fermata {

namespace {

using Efx = EFXEAXREVERBPROPERTIES;

struct EfxField {
  ALenum name;
  float Efx::* preset;
};

/// In the order of `reverb_fields`.
constexpr std::array<EfxField, detail::reverb_fields.size()> efx_fields{{
    {AL_EAXREVERB_DENSITY, &Efx::flDensity},
    {AL_EAXREVERB_DIFFUSION, &Efx::flDiffusion},
    {AL_EAXREVERB_GAIN, &Efx::flGain},
    {AL_EAXREVERB_GAINHF, &Efx::flGainHF},
    {AL_EAXREVERB_GAINLF, &Efx::flGainLF},
    {AL_EAXREVERB_DECAY_TIME, &Efx::flDecayTime},
    {AL_EAXREVERB_DECAY_HFRATIO, &Efx::flDecayHFRatio},
    {AL_EAXREVERB_DECAY_LFRATIO, &Efx::flDecayLFRatio},
    {AL_EAXREVERB_REFLECTIONS_GAIN, &Efx::flReflectionsGain},
    {AL_EAXREVERB_REFLECTIONS_DELAY, &Efx::flReflectionsDelay},
    {AL_EAXREVERB_LATE_REVERB_GAIN, &Efx::flLateReverbGain},
    {AL_EAXREVERB_LATE_REVERB_DELAY, &Efx::flLateReverbDelay},
    {AL_EAXREVERB_ECHO_TIME, &Efx::flEchoTime},
    {AL_EAXREVERB_ECHO_DEPTH, &Efx::flEchoDepth},
    {AL_EAXREVERB_MODULATION_TIME, &Efx::flModulationTime},
    {AL_EAXREVERB_MODULATION_DEPTH, &Efx::flModulationDepth},
    {AL_EAXREVERB_AIR_ABSORPTION_GAINHF, &Efx::flAirAbsorptionGainHF},
    {AL_EAXREVERB_HFREFERENCE, &Efx::flHFReference},
    {AL_EAXREVERB_LFREFERENCE, &Efx::flLFReference},
}};

/// In the order of `ReverbPreset`.
constexpr std::array<Efx, detail::reverb_preset_names.size()> efx_presets{{
    EFX_REVERB_PRESET_GENERIC,    EFX_REVERB_PRESET_PADDEDCELL,
    EFX_REVERB_PRESET_ROOM,       EFX_REVERB_PRESET_BATHROOM,
    EFX_REVERB_PRESET_LIVINGROOM, EFX_REVERB_PRESET_STONEROOM,
    EFX_REVERB_PRESET_AUDITORIUM, EFX_REVERB_PRESET_CONCERTHALL,
    EFX_REVERB_PRESET_CAVE,       EFX_REVERB_PRESET_ARENA,
    EFX_REVERB_PRESET_HANGAR,     EFX_REVERB_PRESET_CARPETEDHALLWAY,
    EFX_REVERB_PRESET_HALLWAY,    EFX_REVERB_PRESET_STONECORRIDOR,
    EFX_REVERB_PRESET_ALLEY,      EFX_REVERB_PRESET_FOREST,
    EFX_REVERB_PRESET_CITY,       EFX_REVERB_PRESET_MOUNTAINS,
    EFX_REVERB_PRESET_QUARRY,     EFX_REVERB_PRESET_PLAIN,
    EFX_REVERB_PRESET_PARKINGLOT, EFX_REVERB_PRESET_SEWERPIPE,
    EFX_REVERB_PRESET_UNDERWATER,
}};

/// Converts a band's decay ratio to a value at which OpenAL's reverb is stable.
float compute_stable_decay_ratio(float ratio, const Reverb& reverb) {
  // `ratio` applies at the reference frequency. Far beyond it the shelf's gain is squared, so a
  // ratio of 2 would never decay. The result gives that region the requested decay time.
  if (ratio > 1) {
    return 2 * ratio / (1 + ratio);
  }
  // A ratio below 1 is a shelf in each delay line, and a deep shelf affects the mid band. The shelf
  // is limited to the depth that adds 10% to the loss at a fifth of the reference frequency, which
  // is far below the 100 dB at which OpenAL Soft 1.19 aborts.
  const float max_delay_line_seconds = 0.211F * std::max(std::cbrt(reverb.density), 0.1F);
  const float mid_band_loss_db = 60 * max_delay_line_seconds / reverb.decay_time;
  const float shelf_db = 10 * std::log10(1 + 625 * (std::pow(10.0F, 0.01F * mid_band_loss_db) - 1));
  return std::max(ratio, mid_band_loss_db / (mid_band_loss_db + shelf_db));
}

}  // namespace

Reverb Reverb::of(ReverbPreset preset) {
  const auto index = static_cast<std::size_t>(preset);
  const Efx& values = efx_presets.at(index < efx_presets.size() ? index : 0);
  Reverb reverb{.decay_hf_limit = values.iDecayHFLimit != 0};
  for (std::size_t i = 0; i < efx_fields.size(); ++i) {
    const detail::ReverbField& field = detail::reverb_fields.at(i);
    reverb.*field.member =
        std::clamp(values.*efx_fields.at(i).preset, static_cast<float>(field.range.min_value),
                   static_cast<float>(field.range.max_value));
  }
  return reverb;
}

namespace detail {

ReverbSlot::~ReverbSlot() { alDeleteAuxiliaryEffectSlots(1, &id_); }

ReverbSlot::ReverbSlot(Reverb reverb) {
  alGenAuxiliaryEffectSlots(1, &id_);
  reverb.decay_hf_ratio = compute_stable_decay_ratio(reverb.decay_hf_ratio, reverb);
  reverb.decay_lf_ratio = compute_stable_decay_ratio(reverb.decay_lf_ratio, reverb);
  ALuint effect = 0;
  alGenEffects(1, &effect);
  alEffecti(effect, AL_EFFECT_TYPE, AL_EFFECT_EAXREVERB);
  for (std::size_t i = 0; i < efx_fields.size(); ++i) {
    alEffectf(effect, efx_fields.at(i).name, reverb.*reverb_fields.at(i).member);
  }
  alEffecti(effect, AL_EAXREVERB_DECAY_HFLIMIT, reverb.decay_hf_limit ? 1 : 0);
  // The slot takes a copy.
  alAuxiliaryEffectSloti(id_, AL_EFFECTSLOT_EFFECT, static_cast<ALint>(effect));
  alDeleteEffects(1, &effect);
}

void ReverbSlot::set_gain(float gain) {
  if (std::exchange(gain_, gain) != gain) {
    alAuxiliaryEffectSlotf(id_, AL_EFFECTSLOT_GAIN, gain);
  }
}

}  // namespace detail

}  // namespace fermata
