#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <fermata/seconds.hpp>
#include <glm/vec3.hpp>
#include <initializer_list>
#include <iterator>
#include <limits>
#include <random>

namespace fermata::soak {

/// Seeded random arguments. With the probability set by `set_invalid_probability`, a value is
/// non-finite, out of range or at a limit.
class RandomInputGenerator {
 public:
  explicit RandomInputGenerator(std::uint64_t seed) : generator_(seed) {}

  void set_invalid_probability(double probability) { invalid_probability_ = probability; }

  std::uint64_t next_bits() { return generator_(); }
  std::size_t next_index(std::size_t count) {
    return static_cast<std::size_t>(generator_() % count);
  }
  double next_uniform(double low, double high) {
    return low + (high - low) * static_cast<double>(generator_() >> 11U) * 0x1p-53;
  }
  bool next_bool(double probability) { return next_uniform(0, 1) < probability; }
  bool should_use_invalid() { return next_bool(invalid_probability_); }

  template <typename T>
  T pick_value(std::initializer_list<T> values) {
    return std::data(values)[next_index(values.size())];
  }
  template <typename Items>
  auto& pick_element(Items& items) {
    return items[next_index(std::size(items))];
  }

  float next_float(double low, double high) {
    using Limits = std::numeric_limits<float>;
    return should_use_invalid()
               ? pick_value({Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity(),
                             Limits::max(), Limits::lowest(), Limits::denorm_min(), 1e-30F, 1e-3F,
                             -1.0F, -0.0F, 0.0F, 1.0F, 10.0F, 100.0F, 1e9F, 1e19F})
               : static_cast<float>(next_uniform(low, high));
  }

  int next_int(int low, int high) {
    using Limits = std::numeric_limits<int>;
    const int count = high - low + 1;
    return should_use_invalid()
               ? pick_value({Limits::min(), -1, 0, Limits::max()})
               : low + static_cast<int>(next_index(static_cast<std::size_t>(count)));
  }

  /// Half of the valid durations are 0, which is a special case in most calls.
  Seconds next_duration(double max_seconds) {
    using Limits = std::numeric_limits<double>;
    if (should_use_invalid()) {
      return Seconds{pick_value({Limits::quiet_NaN(), Limits::infinity(), Limits::max(),
                                 Limits::denorm_min(), -1.0, 1e-9, 1e-4, 1e9})};
    }
    return Seconds{next_bool(0.5) ? 0.0 : next_uniform(0, max_seconds)};
  }

  glm::vec3 next_vector(double extent) {
    return {next_float(-extent, extent), next_float(-extent, extent) / 4,
            next_float(-extent, extent)};
  }

  /// Returns an enumerator from 0 to `last`, or any value below 256 as an invalid input.
  template <typename Enum>
  Enum next_enumerator(Enum last) {
    return static_cast<Enum>(
        next_index(should_use_invalid() ? 256 : static_cast<std::size_t>(last) + 1));
  }

 private:
  // The standard specifies this generator's output, but not that of the distributions.
  std::mt19937_64 generator_;
  double invalid_probability_ = 0;
};

/// A ring buffer of the 64 most recent ids, including stale ones.
template <typename Id>
class RecentIds {
 public:
  void add_id(Id id) {
    if (id) {
      ids_.at(added_count_++ % ids_.size()) = id;
    }
  }

  /// An invalid id is null, adjacent to a stored id, all ones or random.
  Id pick_id(RandomInputGenerator& random) const {
    const std::size_t age = random.next_index(random.next_bool(0.7) ? 8 : ids_.size());
    const Id id = ids_.at((added_count_ - 1 - age) % ids_.size());
    if (random.should_use_invalid()) {
      return Id{random.pick_value<std::uint64_t>(
          {0, id.value + 1, id.value - 1, ~0ULL, random.next_bits()})};
    }
    return id;
  }

 private:
  std::array<Id, 64> ids_{};
  std::size_t added_count_ = 0;
};

}  // namespace fermata::soak
