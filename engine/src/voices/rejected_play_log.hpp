#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <fermata/voice.hpp>
#include <functional>
#include <string_view>

#include "engine/src/base/clock.hpp"

namespace fermata::detail {

/// Counts recent rejected plays by cue or sound and by reason. There can be thousands per frame, so
/// it is a fixed-size, 4-way set-associative cache with LRU eviction.
class RejectedPlayLog {
 public:
  struct Entry {
    /// A cue's index in the `DefinitionRegistry`, or the hash of a name.
    std::size_t key = 0;
    Refusal refusal = Refusal::none;
    bool is_cue = false;
    std::uint64_t count = 0;
    double time = -infinite_time;
    /// Null-terminated. Unused if `is_cue`.
    std::array<char, 64> name{};
  };

  void record_cue(std::size_t cue_index, Refusal refusal, double time) {
    record_rejection(cue_index, true, refusal, time);
  }

  void record_name(std::string_view name, Refusal refusal, double time) {
    Entry& entry = record_rejection(std::hash<std::string_view>{}(name), false, refusal, time);
    // Keeps the end of a long path, which is the most specific part, and truncates at a UTF-8
    // character boundary.
    name.remove_prefix(name.size() - std::min(name.size(), entry.name.size() - 1));
    while (!name.empty() && (static_cast<unsigned char>(name.front()) & 0xC0U) == 0x80U) {
      name.remove_prefix(1);
    }
    *std::ranges::copy(name, entry.name.begin()).out = '\0';
  }

  template <typename Visitor>
  void for_each_entry(Visitor visitor) const {
    for (const CacheSet& cache_set : cache_sets_) {
      for (const Entry& entry : cache_set) {
        if (entry.count > 0) {
          visitor(entry);
        }
      }
    }
  }

 private:
  using CacheSet = std::array<Entry, 4>;

  Entry& record_rejection(std::size_t key, bool is_cue, Refusal refusal, double time) {
    CacheSet& cache_set = cache_sets_[key % cache_sets_.size()];
    Entry* oldest_entry = cache_set.data();
    for (Entry& entry : cache_set) {
      if (entry.key == key && entry.refusal == refusal && entry.is_cue == is_cue) {
        ++entry.count;
        entry.time = time;
        return entry;
      }
      oldest_entry = entry.time < oldest_entry->time ? &entry : oldest_entry;
    }
    oldest_entry->key = key;
    oldest_entry->refusal = refusal;
    oldest_entry->is_cue = is_cue;
    oldest_entry->count = 1;
    oldest_entry->time = time;
    return *oldest_entry;
  }

  std::array<CacheSet, 32> cache_sets_{};
};

}  // namespace fermata::detail
