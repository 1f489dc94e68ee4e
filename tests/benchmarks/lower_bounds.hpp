#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "tests/benchmarks/workload.hpp"

// The minimum work that Fermata's design requires. A row that measures one of these instead of
// Fermata shows the best ratio possible on the machine.

namespace fermata::bench {

/// Reads each emitter id once and copies each position.
class PositionCopyLowerBound {
 public:
  PositionCopyLowerBound(const BenchmarkConfig& /*setup*/, const EntitySimulation& entities)
      : entities_(entities),
        ids_(entities.get_positions().size(), ~std::uint64_t{0}),
        copied_positions_(ids_.size()) {}

  void sync_entities() {
    // memchr is the fastest way to read the whole array.
    benchmark::DoNotOptimize(std::memchr(ids_.data(), 0, std::span{ids_}.size_bytes()));
    std::ranges::copy(entities_.get_positions(), copied_positions_.begin());
  }

  void verify_playback(std::size_t /*voices*/) const {
    require_true(copied_positions_ == entities_.get_positions(),
                 "the copied positions differ from the entity positions");
  }

 private:
  const EntitySimulation& entities_;
  std::vector<std::uint64_t> ids_;
  std::vector<glm::vec3> copied_positions_;
};

}  // namespace fermata::bench
