#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <fermata/export.hpp>
#include <initializer_list>
#include <span>

namespace fermata {

/// How a 3D sound is attenuated beyond `min_distance`. The gain is 0 from `max_distance` on.
enum class Rolloff : std::uint8_t {
  inverse,  ///< Doubling the distance halves the gain. Fades out over the last 20% of the range.
  linear,   ///< Falls linearly from 1 to 0.
  custom,   ///< Uses `Acoustics::curve`. Fades out as `inverse` does, unless the curve ends at 0.
};

/// The gain, from 0 to 1, at a distance in metres.
struct CurvePoint {
  float distance = 0.0F;
  float gain = 0.0F;

  friend bool operator==(const CurvePoint&, const CurvePoint&) = default;
};

/// Up to eight points sorted by distance. The gain is linear between them and constant outside
/// them.
class FERMATA_API DistanceCurve {
 public:
  /// The maximum number of points.
  static constexpr std::size_t max_points = 8;

  DistanceCurve() = default;
  DistanceCurve(std::initializer_list<CurvePoint> points) {
    for (const CurvePoint& point : points) {
      add(point);
    }
  }

  /// A play whose curve was given more than `max_points` is refused.
  void add(CurvePoint point) {
    if (point_count_ < max_points) {
      points_.at(point_count_++) = point;
    } else {
      is_overfull_ = true;
    }
  }

  /// In the order that they were added.
  std::span<const CurvePoint> points() const { return {points_.data(), point_count_}; }
  /// Whether it has been given more than `max_points`.
  bool is_overfull() const { return is_overfull_; }

  friend bool operator==(const DistanceCurve& a, const DistanceCurve& b) {
    return a.point_count_ == b.point_count_ && a.is_overfull_ == b.is_overfull_ &&
           (a.point_count_ == 0 || a.points_ == b.points_);
  }

 private:
  std::array<CurvePoint, max_points> points_{};
  std::uint8_t point_count_ = 0;
  bool is_overfull_ = false;
};

/// Attenuates a sound away from its emitter's direction. It has no effect if no direction is set.
struct Cone {
  /// The full angle within which there is no attenuation, 0 to 360.
  float inner_degrees = 360.0F;
  /// From `inner_degrees` to 360. Outside it, `outer_gain` and `outer_low_pass` apply in full.
  float outer_degrees = 360.0F;
  /// From 0 to 1.
  float outer_gain = 0.25F;
  /// The high-frequency gain, from 0 to 1.
  float outer_low_pass = 1.0F;

  friend bool operator==(const Cone&, const Cone&) = default;
};

/// A sound's propagation settings. Only `reverb_send` applies to a non-spatial sound.
struct Acoustics {
  Rolloff rolloff = Rolloff::inverse;
  /// For `Rolloff::custom`, which needs at least one point.
  DistanceCurve curve{};
  Cone cone{};
  /// High-frequency attenuation with distance, 0 to 100. 1 is normal air: 0.05 dB per metre at 5
  /// kHz.
  float air_absorption = 0.0F;
  /// Within this many metres the sound spreads around the listener, so that its panning never
  /// jumps.
  float radius = 0.25F;
  /// Scales the Doppler shift, 0 to 100.
  float doppler = 1.0F;
  /// Scales its emitter's occlusion, 0 to 1.
  float occlusion = 1.0F;
  /// Scales its bus's send to the listener's reverb, 0 to 1.
  float reverb_send = 1.0F;
  /// Makes the position and direction relative to the first listener, so that the sound moves and
  /// rotates with it. The sound then has no Doppler shift or occlusion.
  bool fixed_to_listener = false;

  friend bool operator==(const Acoustics&, const Acoustics&) = default;
};

/// An engine's Doppler settings. The shift is computed from the velocities that the game sets.
struct Doppler {
  /// Scales every velocity, 0 to 100. 0 is no shift.
  float factor = 1.0F;
  /// Metres per second.
  float speed_of_sound = 343.3F;
  /// Pitch is never raised or lowered by more than this factor, 1 to 10.
  float max_shift = 2.0F;
};

}  // namespace fermata
