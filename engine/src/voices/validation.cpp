#include "engine/src/voices/validation.hpp"

#include <format>
#include <glm/geometric.hpp>
#include <utility>

#include "engine/src/assets/sound_data.hpp"
#include "engine/src/base/reverb_fields.hpp"

namespace fermata::detail {

namespace {

void validate_curve(Validator& validator, DistanceCurve& curve) {
  if (curve.points().empty() || curve.is_overfull()) {
    validator.reject(std::format("curve must have 1 to {} points", DistanceCurve::max_points));
    return;
  }
  DistanceCurve clamped_curve;
  float previous_distance = -1;
  for (CurvePoint point : curve.points()) {
    if (!fit_to_range(point.distance, valid_range::non_negative) ||
        point.distance <= std::exchange(previous_distance, point.distance)) {
      validator.reject(std::format(
          "curve must have distances that are finite, non-negative and strictly increasing, not {}",
          point.distance));
    }
    if (!fit_to_range(point.gain, valid_range::unit_interval)) {
      validator.reject(std::format("curve must have gains from 0 to 1, not {}", point.gain));
    }
    clamped_curve.add(point);
  }
  curve = clamped_curve;
}

void validate_acoustics(Validator& validator, Acoustics& acoustics) {
  if (acoustics.rolloff > Rolloff::custom) {
    validator.reject("rolloff", "inverse, linear or custom",
                     static_cast<float>(std::to_underlying(acoustics.rolloff)));
  } else if (acoustics.rolloff == Rolloff::custom) {
    validate_curve(validator, acoustics.curve);
  } else if (!acoustics.curve.points().empty()) {
    validator.reject("curve requires rolloff to be custom");
  }
  Cone& cone = acoustics.cone;
  if (validator.check_range("cone.inner_degrees", cone.inner_degrees, {0, 360}) &&
      !clamp_rounding_error(cone.outer_degrees, cone.inner_degrees, 360) &&
      cone.outer_degrees < cone.inner_degrees) {
    validator.reject("cone.outer_degrees",
                     std::format("at least inner_degrees ({})", cone.inner_degrees),
                     cone.outer_degrees);
  }
  validator.check_range("cone.outer_degrees", cone.outer_degrees, {cone.inner_degrees, 360});
  validator.check_range("cone.outer_gain", cone.outer_gain, valid_range::unit_interval);
  validator.check_range("cone.outer_low_pass", cone.outer_low_pass, valid_range::unit_interval);
  validator.check_range("air_absorption", acoustics.air_absorption, {0, 100});
  validator.check_range("radius", acoustics.radius, valid_range::non_negative);
  validator.check_range("doppler", acoustics.doppler, {0, 100});
  validator.check_range("occlusion", acoustics.occlusion, valid_range::unit_interval);
  validator.check_range("reverb_send", acoustics.reverb_send, valid_range::unit_interval);
}

}  // namespace

bool Validator::reject(std::string error) {
  if (!first_error_) {
    first_error_ = std::move(error);
  }
  return false;
}

bool Validator::reject(std::string_view name, std::string_view constraint, float value) {
  return reject(std::format("{} must be {}, not {}", name, constraint, value));
}

bool Validator::reject(std::string_view name, std::string_view constraint, double value) {
  return reject(std::format("{} must be {}, not {}", name, constraint, value));
}

bool Validator::reject(std::string_view name, std::string_view constraint, const glm::vec3& value) {
  return reject(
      std::format("{} must be {}, not ({}, {}, {})", name, constraint, value.x, value.y, value.z));
}

std::optional<std::string> validate_options(PlayOptions& options, const AudioInfo& sound_info) {
  Validator validator;
  validator.check_range("gain", options.gain, valid_range::non_negative);
  validator.check_range("pitch", options.pitch, valid_range::positive);
  validator.check_range("min_distance", options.min_distance, valid_range::positive);
  validator.check_range("max_distance", options.max_distance, valid_range::positive);
  validator.check_range("delay", options.delay, valid_range::duration);
  validator.check_range("start_at", options.start_at, valid_range::duration);
  validator.check_range("fade_in", options.fade_in, valid_range::duration);
  validator.check_finite("pan", options.pan);
  validator.check_finite("position", options.position.value_or(glm::vec3{0}));
  validator.check_finite("direction", options.direction);
  static constexpr Acoustics default_acoustics;
  if (options.acoustics != default_acoustics) {
    validate_acoustics(validator, options.acoustics);
  }
  return validator.get_first_error() || !options.loop_region
             ? validator.get_first_error()
             : validate_loop_region(*options.loop_region, sound_info);
}

std::optional<std::string> validate_options(PushStreamOptions& options,
                                            const DecodeLimits& limits) {
  Validator validator;
  validator.check_range("channels", options.channels,
                        {1, static_cast<double>(limits.max_channels)});
  validator.check_range("sample_rate", options.sample_rate,
                        {1'000, static_cast<double>(limits.max_sample_rate)});
  validator.check_range("lead", options.lead, {0.01, 10, "from 0.01 to 10 seconds"});
  return validator.get_first_error();
}

std::optional<std::string> validate_options(EngineOptions& options) {
  Validator validator;
  validator.check_range("max_sources", options.max_sources, {1, 4'096});
  validator.check_range("max_bed_voices", options.max_bed_voices, {0, 65'536});
  if (options.sample_rate != 0) {
    validator.check_range("sample_rate", options.sample_rate, {8'000, 192'000});
  }
  validator.check_range("output_latency", options.output_latency,
                        {0.001, 0.5, "from 0.001 to 0.5 s"});
  if (options.max_positioned_sources) {
    validator.check_range("max_positioned_sources", *options.max_positioned_sources, {0, 64});
  }
  validator.check_range("max_voices", options.max_voices, {1, 8'000'000});
  DecodeLimits& limits = options.decode_limits;
  validator.check_range("decode_limits.max_channels", limits.max_channels, {1, 8});
  validator.check_range("decode_limits.max_sample_rate", limits.max_sample_rate,
                        valid_range::sample_rate);
  validator.check_range("coordinates.units_per_metre", options.coordinates.units_per_metre,
                        {1e-6F, 1e6F});
  validator.check_range("doppler.factor", options.doppler.factor, {0, 100});
  validator.check_range("doppler.speed_of_sound", options.doppler.speed_of_sound, {1, 1e6F});
  validator.check_range("doppler.max_shift", options.doppler.max_shift, {1, 10});
  validator.check_range("occlusion.gain", options.occlusion.gain, {0.001F, 1});
  validator.check_range("occlusion.low_pass", options.occlusion.low_pass, {0.001F, 1});
  return validator.get_first_error();
}

std::optional<std::string> validate_reverb(Reverb& reverb) {
  Validator validator;
  for (const ReverbField& field : reverb_fields) {
    validator.check_range(field.name, reverb.*field.member, field.range);
  }
  return validator.get_first_error();
}

std::optional<std::string> validate_zone(Zone& zone) {
  Validator validator;
  validator.check_finite("centre", zone.centre);
  for (int axis = 0; axis < 3; ++axis) {
    const glm::vec3& column = zone.rotation[axis];
    if (!is_finite(column) || std::abs(glm::length(column) - 1) > 0.01F ||
        std::abs(glm::dot(column, zone.rotation[(axis + 1) % 3])) > 0.01F) {
      validator.reject(
          std::format("rotation must have orthonormal axes, but axis {} is ({}, {}, {})", axis,
                      column.x, column.y, column.z));
    }
  }
  validator.check_range("half_size.x", zone.half_size.x, valid_range::non_negative);
  validator.check_range("half_size.y", zone.half_size.y, valid_range::non_negative);
  validator.check_range("half_size.z", zone.half_size.z, valid_range::non_negative);
  validator.check_range("radius", zone.radius, valid_range::non_negative);
  validator.check_range("blend", zone.blend, valid_range::non_negative);
  return validator.get_first_error() ? validator.get_first_error() : validate_reverb(zone.reverb);
}

}  // namespace fermata::detail
