#include "engine/src/mixer/reverb_pool.hpp"

#include <algorithm>
#include <cmath>

namespace fermata::detail {

namespace {

/// OpenAL crossfades a new reverb in over this many frames.
constexpr double fade_in_frame_count = 128;
/// OpenAL spreads a change of a reverb's gain over at most this many frames.
constexpr std::size_t gain_step_frame_count = 64;
/// Seconds that a slot is kept after its fade, until its silence has been mixed.
constexpr double slot_release_delay = 0.05;

}  // namespace

ReverbPool::ReverbPool(int sample_rate, std::size_t reverb_count) : sample_rate_(sample_rate) {
  while (sends_.size() < reverb_count) {
    sends_.emplace_back(sample_rate, 1, QueuedSource::max_frame_count).set_effect_slot(0);
  }
}

ReverbPool::~ReverbPool() { sends_.clear(); }

bool ReverbPool::sync_reverbs(std::span<const ReverbState> reverbs, double time,
                              double fade_seconds) {
  bool has_changed = false;
  for (Instance& instance : instances_) {
    if (instance.is_active() && std::ranges::none_of(reverbs, [&](const auto& state) {
          return instance.is_playing_reverb(state);
        })) {
      // A reverb replaced by another of its scene must not use the fade of an earlier scene push.
      const bool is_replaced =
          std::ranges::contains(reverbs, instance.state.scene, &ReverbState::scene);
      instance.gain = instance.gain.make_ramp_to(
          0.0F, time,
          is_replaced ? default_fade_seconds : std::max(fade_seconds, default_fade_seconds));
      has_changed = true;
    }
  }
  const std::span instances = std::span{instances_}.first(sends_.size());
  for (const ReverbState& state : reverbs) {
    const auto unused =
        std::ranges::find_if(instances, [](const Instance& instance) { return !instance.slot; });
    if (unused == instances.end() || std::ranges::any_of(instances_, [&](const Instance& instance) {
          return instance.is_playing_reverb(state);
        })) {
      continue;
    }
    Reverb reverb = state.instance.reverb;
    // From half the sample rate on, OpenAL Soft 1.19's filters are unstable.
    reverb.hf_reference = std::min(reverb.hf_reference, 0.46F * static_cast<float>(sample_rate_));
    sends_[static_cast<std::size_t>(unused - instances.begin())].set_effect_slot(
        unused->slot.emplace(reverb).get_id());
    unused->state = state;
    unused->gain = {};
    unused->fade_in_end_time = time + fade_in_frame_count / sample_rate_;
    has_changed = true;
  }
  return has_changed;
}

std::optional<std::size_t> ReverbPool::find_reverb(SceneId scene, std::size_t send_index) const {
  for (std::size_t index = 0; index < instances_.size(); ++index) {
    const Instance& instance = instances_.at(index);
    if (instance.is_active() && instance.state.scene == scene &&
        instance.state.send_index == send_index) {
      return index;
    }
  }
  return std::nullopt;
}

std::size_t ReverbPool::limit_block_frame_count(double time, std::size_t frame_count) const {
  for (const Instance& instance : instances_) {
    if (instance.slot && instance.gain.is_active(time)) {
      frame_count = std::min(frame_count, gain_step_frame_count);
    }
    // OpenAL Soft 1.19 crashes in a block that runs past the fade-in from under 4 frames before its
    // end.
    if (instance.slot && time + time_epsilon < instance.fade_in_end_time) {
      frame_count = std::min(
          frame_count,
          static_cast<std::size_t>(std::lround((instance.fade_in_end_time - time) * sample_rate_)));
    }
  }
  return frame_count;
}

void ReverbPool::update_gains(double end_time) {
  for (std::size_t index = 0; index < instances_.size(); ++index) {
    Instance& instance = instances_.at(index);
    if (instance.slot && !instance.is_active()) {
      instance.slot->set_gain(instance.gain.get_gain_at(end_time));
      if (end_time > instance.gain.end_time + slot_release_delay) {
        sends_[index].set_effect_slot(0);
        instance.slot.reset();
      }
    }
  }
}

}  // namespace fermata::detail
