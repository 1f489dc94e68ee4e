#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

namespace fermata::detail {

/// An index that is stable for the lifetime of its id.
using Slot = std::uint32_t;
inline constexpr Slot no_slot = std::numeric_limits<Slot>::max();

/// Allocates ids with a slot in the low bits and a generation in the high bits. All slots share one
/// generation counter, so ids are never reused and sort by age.
template <typename IdType>
class IdPool {
 public:
  static constexpr unsigned slot_bit_count = 24;
  static constexpr std::size_t max_size = std::size_t{1} << slot_bit_count;

  /// Generations from this one on are for objects that a restore creates and the game has no id
  /// for.
  static constexpr std::uint64_t first_internal_generation = std::uint64_t{1} << 39U;

  static std::uint64_t get_generation(IdType id) { return id.value >> slot_bit_count; }
  static Slot get_slot(IdType id) { return static_cast<Slot>(id.value & (max_size - 1)); }

  /// Requires fewer than `max_size` slots in use. Reuses a free slot before it adds a new one.
  IdType acquire_id() {
    if (free_slots_.empty()) {
      return renew_id(slot_count_++);
    }
    const Slot slot = free_slots_.back();
    free_slots_.pop_back();
    return renew_id(slot);
  }

  /// A new id for a slot that is in use.
  IdType renew_id(Slot slot) { return IdType{(++generation_ << slot_bit_count) | slot}; }

  void release_slot(Slot slot) { free_slots_.push_back(slot); }
  void reserve(std::size_t count) { free_slots_.reserve(count); }
  std::uint64_t get_last_generation() const { return generation_; }

  /// Reserves the slots of the saved `ids`, which must be free. Until `end_restore`, new ids have
  /// internal generations, which no save can contain.
  void begin_restore(std::span<const IdType> ids) {
    Slot slot_count = slot_count_;
    for (const IdType id : ids) {
      slot_count = std::max(slot_count, get_slot(id) + 1);
    }
    std::vector<bool> is_free(slot_count, true);
    std::fill_n(is_free.begin(), slot_count_, false);
    for (const Slot slot : free_slots_) {
      is_free[slot] = true;
    }
    for (const IdType id : ids) {
      is_free[get_slot(id)] = false;
    }
    free_slots_.reserve(slot_count);
    free_slots_.clear();
    for (Slot slot = slot_count; slot-- > 0;) {
      if (is_free[slot]) {
        free_slots_.push_back(slot);
      }
    }
    slot_count_ = slot_count;
    std::swap(generation_, inactive_generation_);
  }

  /// Later ids sort after every earlier id, and after the save's `last_generation`.
  void end_restore(std::uint64_t last_generation) {
    std::swap(generation_, inactive_generation_);
    // No game reaches this limit. It keeps a malformed save from exhausting the generations.
    generation_ = std::max(generation_, std::min(last_generation, first_internal_generation / 2));
  }

 private:
  std::vector<Slot> free_slots_;
  Slot slot_count_ = 0;
  std::uint64_t generation_ = 0;
  std::uint64_t inactive_generation_ = first_internal_generation;
};

}  // namespace fermata::detail
