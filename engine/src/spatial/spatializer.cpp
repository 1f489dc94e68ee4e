#include "engine/src/spatial/spatializer.hpp"

#include <hwy/base.h>

#include <algorithm>
#include <glm/geometric.hpp>
#include <glm/trigonometric.hpp>

namespace fermata::detail {

namespace {

/// In metres. Below this, rounding errors in the game's transforms would decide the direction.
constexpr float min_directional_distance = 1e-3F;

float evaluate_distance_curve(std::span<const CurvePoint> points, float distance_metres) {
  const auto next_point =
      std::ranges::upper_bound(points, distance_metres, {}, &CurvePoint::distance);
  if (next_point == points.begin() || next_point == points.end()) {
    return next_point == points.end() ? points.back().gain : next_point->gain;
  }
  const CurvePoint& previous_point = *std::prev(next_point);
  return std::lerp(previous_point.gain, next_point->gain,
                   (distance_metres - previous_point.distance) /
                       (next_point->distance - previous_point.distance));
}

/// A smoothstep factor that fades a rolloff curve to 0 at `max_distance`.
float compute_range_fade(const SpatialInput& input, float distance_metres) {
  const float fade_start_distance =
      std::clamp(input.min_distance, 0.8F * input.max_distance, 0.95F * input.max_distance);
  if (distance_metres <= fade_start_distance) {
    return 1.0F;
  }
  const float remaining_fraction =
      (input.max_distance - distance_metres) / (input.max_distance - fade_start_distance);
  return remaining_fraction * remaining_fraction * (3.0F - 2.0F * remaining_fraction);
}

float compute_custom_rolloff(const SpatialInput& input, float distance_metres) {
  const std::span<const CurvePoint> curve = input.acoustics.curve.points();
  return evaluate_distance_curve(curve, distance_metres) *
         (evaluate_distance_curve(curve, input.max_distance) > 0
              ? compute_range_fade(input, distance_metres)
              : 1.0F);
}

HWY_INLINE float compute_rolloff_gain(const SpatialInput& input, float distance_metres) {
  if (distance_metres >= input.max_distance) {
    return 0.0F;
  }
  if (input.acoustics.rolloff == Rolloff::inverse) {
    return input.min_distance / std::max(distance_metres, input.min_distance) *
           compute_range_fade(input, distance_metres);
  }
  if (input.acoustics.rolloff == Rolloff::linear) {
    const float fade_start_distance = std::min(input.min_distance, 0.95F * input.max_distance);
    return std::min(
        (input.max_distance - distance_metres) / (input.max_distance - fade_start_distance), 1.0F);
  }
  return compute_custom_rolloff(input, distance_metres);
}

/// From 0 inside the inner cone to 1 outside the outer one.
float compute_cone_fraction(const Cone& cone, const glm::vec3& direction,
                            const glm::vec3& to_listener) {
  const float degrees =
      2 * glm::degrees(std::acos(std::clamp(glm::dot(direction, to_listener), -1.0F, 1.0F)));
  // With equal angles the gain would be a step, and would flutter for a listener on the boundary.
  const float transition_degrees = std::max(cone.outer_degrees - cone.inner_degrees, 2.0F);
  return std::clamp((degrees - cone.inner_degrees) / transition_degrees, 0.0F, 1.0F);
}

float compute_doppler_ratio(const SpatialInput& input, const ListenerTransform& listener,
                            const glm::vec3& to_listener, const SpatialSettings& settings) {
  const Doppler& doppler = settings.doppler;
  const double scale = static_cast<double>(doppler.factor * input.acoustics.doppler) /
                       static_cast<double>(doppler.speed_of_sound) /
                       static_cast<double>(settings.coordinates.units_per_metre);
  const auto compute_mach_number = [&](const glm::vec3& velocity) {
    return std::min(glm::dot(glm::dvec3{velocity}, glm::dvec3{to_listener}) * scale, 0.99);
  };
  const double ratio = (1 - compute_mach_number(listener.get_listener().velocity)) /
                       (1 - compute_mach_number(input.velocity));
  const auto max_ratio = static_cast<double>(doppler.max_shift);
  return static_cast<float>(std::clamp(ratio, 1 / max_ratio, max_ratio));
}

/// Scales all directional effects, from 1 at `acoustics.radius` to 0 at the source.
float compute_directivity(float distance_metres, const Acoustics& acoustics) {
  return distance_metres >= acoustics.radius ? 1.0F : distance_metres / acoustics.radius;
}

SpatialResult spatialize_for_listener(const ListenerTransform& listener, const SpatialInput& input,
                                      const SpatialSettings& settings) {
  const Acoustics& acoustics = input.acoustics;
  const float metres_per_unit = 1 / settings.coordinates.units_per_metre;
  const glm::vec3 to_attenuation_position = listener.get_attenuation_position() - input.position;
  const float distance_units = glm::length(to_attenuation_position);
  SpatialResult result{.distance = distance_units * metres_per_unit};
  SpatialParameters& parameters = result.parameters;
  parameters.attenuation = result.distance_gain = compute_rolloff_gain(input, result.distance);
  if (result.distance_gain == 0) {
    return result;
  }
  parameters.reverb_sends = listener.reverb_sends;

  const glm::vec3 offset = listener.to_listener_space(input.position);
  const float offset_length =
      listener.get_listener().distance_from ? glm::length(offset) : distance_units;
  const bool has_direction =
      offset_length * metres_per_unit > min_directional_distance && std::isfinite(offset_length);
  parameters.direction = has_direction ? offset * (1 / offset_length) : listener_forward;
  parameters.directional_fraction = compute_directivity(offset_length * metres_per_unit, acoustics);
  if (acoustics.air_absorption > 0) {
    // EFX's default air absorption is a high-frequency gain of 0.994 per metre.
    parameters.gain_hf = std::pow(
        0.994F, acoustics.air_absorption * std::max(result.distance - input.min_distance, 0.0F));
  }

  const bool has_cone = acoustics.cone.inner_degrees < 360 && input.direction != glm::vec3{0};
  const bool has_velocity =
      input.velocity != glm::vec3{0} || listener.get_listener().velocity != glm::vec3{0};
  if ((!has_cone && !has_velocity) || result.distance <= min_directional_distance) {
    return result;
  }
  const glm::vec3 to_listener = to_attenuation_position / distance_units;
  const float directional_fraction = compute_directivity(result.distance, acoustics);
  if (has_cone) {
    const float cone_fraction =
        directional_fraction * compute_cone_fraction(acoustics.cone, input.direction, to_listener);
    result.cone_gain = std::lerp(1.0F, acoustics.cone.outer_gain, cone_fraction);
    parameters.attenuation *= result.cone_gain;
    parameters.gain_hf *= std::lerp(1.0F, acoustics.cone.outer_low_pass, cone_fraction);
  }
  if (has_velocity && !acoustics.fixed_to_listener) {
    parameters.doppler_ratio =
        compute_doppler_ratio(input, listener, directional_fraction * to_listener, settings);
  }
  return result;
}

/// Uses the loudest listener's attenuation, and blends the other parameters over the listeners
/// within 3 dB of it. The transition between listeners is thus continuous and stateless.
SpatialResult spatialize_for_listeners(const SpatialInput& input,
                                       std::span<const ListenerTransform> listeners,
                                       const SpatialSettings& settings) {
  std::array<SpatialResult, max_listeners> results;
  SpatialResult loudest_result;
  for (std::size_t i = 0; i < listeners.size(); ++i) {
    SpatialResult& result = results.at(i) = spatialize_for_listener(listeners[i], input, settings);
    result.listener_index = static_cast<std::uint8_t>(i);
    if (i == 0 || std::pair{result.parameters.attenuation, loudest_result.distance} >
                      std::pair{loudest_result.parameters.attenuation, result.distance}) {
      loudest_result = result;
    }
  }
  const float max_attenuation = loudest_result.parameters.attenuation;
  if (max_attenuation == 0) {
    return loudest_result;
  }
  SpatialParameters blended{
      .attenuation = max_attenuation, .direction = {}, .gain_hf = 0, .doppler_ratio = 0};
  const auto compute_weight = [&](const SpatialResult& result) {
    return std::max(result.parameters.attenuation / max_attenuation - 0.7F, 0.0F);
  };
  float total_weight = 0;
  for (const SpatialResult& result : std::span{results}.first(listeners.size())) {
    total_weight += compute_weight(result);
  }
  for (const SpatialResult& result : std::span{results}.first(listeners.size())) {
    const float fraction = compute_weight(result) / total_weight;
    blended.direction +=
        fraction * result.parameters.directional_fraction * result.parameters.direction;
    blended.gain_hf += fraction * result.parameters.gain_hf;
    blended.doppler_ratio += fraction * result.parameters.doppler_ratio;
    for (std::size_t reverb_index = 0; reverb_index < max_reverbs_per_scene; ++reverb_index) {
      blended.reverb_sends.at(reverb_index) +=
          fraction * result.parameters.reverb_sends.at(reverb_index);
    }
  }
  const float direction_length = glm::length(blended.direction);
  blended.direction =
      direction_length > 1e-4F ? blended.direction / direction_length : listener_forward;
  blended.directional_fraction = direction_length > 0.9999F ? 1.0F : direction_length;
  loudest_result.parameters = blended;
  return loudest_result;
}

}  // namespace

float compute_distance_gain(const SpatialInput& input, float distance_metres) {
  return compute_rolloff_gain(input, distance_metres);
}

SpatialResult spatialize_voice(const SpatialInput& input,
                               std::span<const ListenerTransform> listeners,
                               const SpatialSettings& settings) {
  if (input.acoustics.fixed_to_listener) {
    ListenerTransform local_listener{settings.coordinates};
    local_listener.reverb_sends = listeners.front().reverb_sends;
    return spatialize_for_listener(local_listener, input, settings);
  }
  return listeners.size() == 1 ? spatialize_for_listener(listeners.front(), input, settings)
                               : spatialize_for_listeners(input, listeners, settings);
}

SpatialResult pan_non_spatial_voice(float pan, std::span<const ListenerTransform> listeners) {
  SpatialResult result{.parameters = {.pan = pan}};
  for (const ListenerTransform& listener : listeners) {
    for (std::size_t reverb_index = 0; reverb_index < max_reverbs_per_scene; ++reverb_index) {
      result.parameters.reverb_sends.at(reverb_index) +=
          listener.reverb_sends.at(reverb_index) / static_cast<float>(listeners.size());
    }
  }
  return result;
}

void apply_occlusion(SpatialResult& result, float occlusion, const SpatialSettings& settings) {
  if (occlusion > 0) {
    result.occlusion_gain = std::pow(settings.occlusion.gain, occlusion);
    result.parameters.attenuation *= result.occlusion_gain;
    result.parameters.gain_hf *= std::pow(settings.occlusion.low_pass, occlusion);
  }
}

}  // namespace fermata::detail
