#pragma once

#include <fermata/ids.hpp>
#include <memory_resource>
#include <set>
#include <utility>

#include "engine/src/base/clock.hpp"

namespace fermata::detail {

/// The voices of one clock as an ordered set of (stop time, id), so that an update visits only
/// those that are due. Ids sort by age, so the older voice is first in a tie.
class StopQueue {
 public:
  /// `node_pool` must outlive the queue.
  explicit StopQueue(std::pmr::memory_resource& node_pool) : entries_(&node_pool) {}

  /// Moves `voice` from `old_time` to `new_time`. `infinite_time` means that it is not queued.
  void reschedule_voice(VoiceId voice, double old_time, double new_time) {
    if (old_time == new_time) {
      return;
    }
    if (new_time != infinite_time) {
      entries_.emplace(new_time, voice);
    }
    if (old_time != infinite_time) {
      entries_.erase({old_time, voice});
    }
  }

  /// Returns the earliest voice that is due at `time`, or a null id. Does not remove it.
  VoiceId find_first_due(double time) const {
    const bool is_due = !entries_.empty() && entries_.begin()->first <= time + time_epsilon;
    return is_due ? entries_.begin()->second : VoiceId{};
  }

 private:
  std::pmr::set<std::pair<double, VoiceId>> entries_;
};

}  // namespace fermata::detail
