#pragma once

#include <cstdint>
#include <fermata/export.hpp>
#include <fermata/ids.hpp>
#include <glm/mat3x3.hpp>
#include <glm/vec3.hpp>
#include <string>

namespace fermata {

/// EFX's standard environments.
enum class ReverbPreset : std::uint8_t {
  generic,
  padded_cell,
  room,
  bathroom,
  living_room,
  stone_room,
  auditorium,
  concert_hall,
  cave,
  arena,
  hangar,
  carpeted_hallway,
  hallway,
  stone_corridor,
  alley,
  forest,
  city,
  mountains,
  quarry,
  plain,
  parking_lot,
  sewer_pipe,
  underwater,
};

/// The values of an EFX EAX reverb, with its ranges. Gains are linear, and times are in seconds.
struct Reverb {
  /// A preset's values, to use as they are or to change.
  FERMATA_API static Reverb of(ReverbPreset preset);

  float density = 1.0F;                    ///< 0 to 1.
  float diffusion = 1.0F;                  ///< 0 to 1.
  float gain = 0.3162F;                    ///< 0 to 1. At 0 the zone is dry.
  float gain_hf = 0.8913F;                 ///< 0 to 1.
  float gain_lf = 1.0F;                    ///< 0 to 1.
  float decay_time = 1.49F;                ///< 0.1 to 20.
  float decay_hf_ratio = 0.83F;            ///< 0.1 to 2.
  float decay_lf_ratio = 1.0F;             ///< 0.1 to 2.
  float reflections_gain = 0.05F;          ///< 0 to 3.16.
  float reflections_delay = 0.007F;        ///< 0 to 0.3.
  float late_gain = 1.2589F;               ///< 0 to 10.
  float late_delay = 0.011F;               ///< 0 to 0.1.
  float echo_time = 0.25F;                 ///< 0.075 to 0.25.
  float echo_depth = 0.0F;                 ///< 0 to 1.
  float modulation_time = 0.25F;           ///< 0.04 to 4.
  float modulation_depth = 0.0F;           ///< 0 to 1.
  float air_absorption_gain_hf = 0.9943F;  ///< 0.892 to 1.
  float hf_reference = 5000.0F;            ///< 1,000 to 20,000 Hz.
  float lf_reference = 250.0F;             ///< 20 to 1,000 Hz.
  bool decay_hf_limit = true;

  friend bool operator==(const Reverb&, const Reverb&) = default;
};

/// A reverb zone of a scene.
using ZoneId = Id<struct ZoneTag>;

/// Selects which size of a zone applies: `half_size` or `radius`.
enum class ZoneShape : std::uint8_t { box, sphere };

/// A region with a reverb. It applies by the listener's position, not the sound's.
struct Zone {
  ZoneShape shape = ZoneShape::box;
  glm::vec3 centre{0, 0, 0};
  /// For a box: from the centre to its faces, in the game's units.
  glm::vec3 half_size{1, 1, 1};
  /// For a sphere, in the game's units.
  float radius = 1.0F;
  /// For a box: its local-to-world rotation, such as `glm::mat3_cast` returns.
  glm::mat3 rotation{1.0F};
  Reverb reverb{};
  /// The name of a bank's reverb, which overrides `reverb`. It is updated when the bank reloads.
  std::string bank_reverb{};
  /// The distance outside the shape, in metres, over which the reverb fades out.
  float blend = 2.0F;
  /// Where zones overlap, the higher priority applies, and equal priorities are blended.
  int priority = 0;

  friend bool operator==(const Zone&, const Zone&) = default;
};

}  // namespace fermata
