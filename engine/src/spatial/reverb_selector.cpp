#include "engine/src/spatial/reverb_selector.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/src/base/clock.hpp"

namespace fermata::detail {

namespace {

/// The seconds until the slowest band has decayed by 90 dB.
double compute_tail_seconds(const Reverb& reverb) {
  const float max_decay_ratio = std::max({1.0F, reverb.decay_hf_ratio, reverb.decay_lf_ratio});
  return 0.5 + 1.5 * static_cast<double>(reverb.decay_time * max_decay_ratio);
}

}  // namespace

void ReverbSelector::update_sends(ReverbZoneSet& zones, std::span<ListenerTransform> listeners,
                                  float units_per_metre, double audio_time) {
  struct SendRequest {
    ReverbZoneSet::ReverbWeight reverb_weight{};
    ListenerTransform* listener = nullptr;
  };
  // Ordered so that every listener's strongest reverb is allocated before any listener's second.
  std::array<SendRequest, max_reverbs_per_scene * max_listeners> requests{};
  std::array<bool, max_reverbs_per_scene> is_in_use{};
  for (std::size_t listener_index = 0; listener_index < listeners.size(); ++listener_index) {
    ListenerTransform& listener = listeners[listener_index];
    listener.reverb_sends = {};
    std::size_t rank = 0;
    for (const ReverbZoneSet::ReverbWeight& reverb_weight :
         zones.compute_weights(listener.get_attenuation_position(), units_per_metre)) {
      requests.at(rank++ * max_listeners + listener_index) = {reverb_weight, &listener};
      for (std::size_t instance_index = 0; instance_index < max_reverbs_per_scene;
           ++instance_index) {
        is_in_use.at(instance_index) |=
            instances_.at(instance_index).id != 0 &&
            instances_.at(instance_index).reverb == *reverb_weight.reverb;
      }
    }
  }
  for (const auto& [reverb_weight, listener] : requests) {
    const std::size_t instance_index = listener == nullptr
                                           ? max_reverbs_per_scene
                                           : acquire_instance(*reverb_weight.reverb, is_in_use);
    if (instance_index < max_reverbs_per_scene) {
      is_in_use.at(instance_index) = true;
      last_use_times_.at(instance_index) = audio_time;
      // The reverbs are uncorrelated, so the weights apply to power.
      listener->reverb_sends.at(instance_index) = std::sqrt(std::min(reverb_weight.weight, 1.0F));
    }
  }
  for (std::size_t instance_index = 0; instance_index < max_reverbs_per_scene; ++instance_index) {
    if (audio_time > last_use_times_.at(instance_index) +
                         compute_tail_seconds(instances_.at(instance_index).reverb)) {
      instances_.at(instance_index).id = 0;
    }
  }
}

bool ReverbSelector::release_all() {
  bool has_released = false;
  for (ReverbInstance& instance : instances_) {
    has_released = std::exchange(instance.id, 0) != 0 || has_released;
  }
  return has_released;
}

std::size_t ReverbSelector::acquire_instance(
    const Reverb& reverb, const std::array<bool, max_reverbs_per_scene>& is_in_use) {
  std::size_t oldest_index = max_reverbs_per_scene;
  double oldest_use_time = infinite_time;
  for (std::size_t instance_index = 0; instance_index < max_reverbs_per_scene; ++instance_index) {
    const bool is_active = instances_.at(instance_index).id != 0;
    if (is_active && instances_.at(instance_index).reverb == reverb) {
      return instance_index;
    }
    if (const double last_use_time =
            is_active ? last_use_times_.at(instance_index) : -infinite_time;
        !is_in_use.at(instance_index) && last_use_time < oldest_use_time) {
      oldest_index = instance_index;
      oldest_use_time = last_use_time;
    }
  }
  if (oldest_index < max_reverbs_per_scene) {
    instances_.at(oldest_index) = {++last_id_, reverb};
  }
  return oldest_index;
}

}  // namespace fermata::detail
