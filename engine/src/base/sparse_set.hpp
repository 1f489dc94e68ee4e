#pragma once

#include <cstddef>
#include <span>

#include "engine/src/base/id_pool.hpp"
#include "engine/src/base/paged_array.hpp"

namespace fermata::detail {

/// Packs values in a dense array, with O(1) insertion, erasure and lookup by id. A sparse array
/// maps the slot of each id to its dense index. `Value` has a member `id`.
///
/// `erase` moves the last value into the gap, so it invalidates references to both. Slots are
/// stable.
template <typename Value>
class SparseSet {
 public:
  using Id = decltype(Value::id);

  static Slot get_slot(Id id) { return IdPool<Id>::get_slot(id); }

  /// Stores `value` under a new id.
  Value& insert(const Value& value) { return append_value(value, id_pool_.acquire_id()); }
  /// Stores `value` under its own id, which must be one of those given to `begin_restore`.
  Value& restore_value(const Value& value) { return append_value(value, value.id); }
  /// Gives a stored `value` a new id with the same slot, which makes its old id stale.
  void renew_id(Value& value) { value.id = id_pool_.renew_id(get_slot(value.id)); }

  /// `value` must be in the set.
  void erase(Value& value) {
    const Slot slot = get_slot(value.id);
    id_pool_.release_slot(slot);
    const Value& last_value = values_[values_.size() - 1];
    dense_indices_[get_slot(last_value.id)] = dense_indices_[slot];
    dense_indices_[slot] = no_slot;
    value = last_value;
    values_.resize(values_.size() - 1);
  }

  bool contains_slot(Slot slot) const {
    return slot < dense_indices_.size() && dense_indices_[slot] != no_slot;
  }
  /// False for a null or stale id.
  bool contains(Id id) const { return contains_slot(get_slot(id)) && at(get_slot(id)).id == id; }
  Value* find(Id id) { return contains(id) ? &at(get_slot(id)) : nullptr; }
  /// `slot` must be in use.
  Value& at(Slot slot) { return values_[dense_indices_[slot]]; }
  const Value& at(Slot slot) const { return values_[dense_indices_[slot]]; }

  /// As in `IdPool`.
  void begin_restore(std::span<const Id> ids) { id_pool_.begin_restore(ids); }
  void end_restore(std::uint64_t last_generation) { id_pool_.end_restore(last_generation); }
  std::uint64_t get_last_generation() const { return id_pool_.get_last_generation(); }

  void reserve(std::size_t count) {
    id_pool_.reserve(count);
    dense_indices_.reserve(count);
    values_.reserve(count);
  }
  std::size_t size() const { return values_.size(); }

 private:
  Value& append_value(const Value& value, Id id) {
    while (dense_indices_.size() <= get_slot(id)) {
      dense_indices_.push_back(no_slot);
    }
    Value& stored_value = values_.push_back(value);
    stored_value.id = id;
    dense_indices_[get_slot(id)] = static_cast<Slot>(values_.size() - 1);
    return stored_value;
  }

  IdPool<Id> id_pool_;
  /// By slot; `no_slot` where the slot is free.
  PagedArray<Slot> dense_indices_;
  PagedArray<Value> values_;
};

}  // namespace fermata::detail
