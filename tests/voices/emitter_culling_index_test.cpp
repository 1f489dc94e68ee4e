#include "engine/src/spatial/emitter_culling_index.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <array>
#include <cmath>
#include <glm/geometric.hpp>
#include <numbers>
#include <set>

#include "engine/src/base/random.hpp"
#include "tests/support/instruction_sets.hpp"
#include "tests/support/signals.hpp"

namespace fermata::detail {
namespace {

/// Applies random changes to an `EmitterCullingIndex` and to reference arrays of the same emitters.
class CullingIndexModel {
 public:
  void apply_random_changes() {
    for (std::size_t remaining_count = random_.next_index(40); remaining_count > 0;
         --remaining_count) {
      add_emitter();
    }
    for (std::size_t i = 0; i < 4 && ids_.size() > 1; ++i) {
      remove_emitter(random_.next_index(ids_.size()));
    }
    if (random_.next_index(8) == 0 && !ids_.empty()) {
      move_random_suffix();
    }
    const float max_listener_step = random_.next_index(30) == 0 ? 200.0F : 3.0F;
    listener_set_.listener_count = random_.next_index(20) == 0
                                       ? 1 + random_.next_index(max_listeners)
                                       : listener_set_.listener_count;
    for (ListenerTransform& listener : listener_set_.get_listeners()) {
      const glm::vec3 listener_position =
          glm::clamp(listener.get_attenuation_position() + make_random_point(max_listener_step) +
                         glm::vec3{1, 0, 0},
                     -200.0F, 200.0F);
      listener = ListenerTransform{{.position = listener_position}, {}, Handedness::right};
    }
  }

  void expect_query_matches_reference() {
    std::set<std::size_t> visited_indices;
    culling_index_.begin_query(listener_set_.get_listeners());
    for (std::span<const std::uint32_t> batch;
         !(batch = culling_index_.get_next_batch(std::numeric_limits<float>::infinity()))
              .empty();) {
      visited_indices.insert(batch.begin(), batch.end());
    }
    for (std::size_t i = 0; i < ids_.size(); ++i) {
      float distance = 1e9F;
      for (const ListenerTransform& listener : listener_set_.get_listeners()) {
        distance =
            std::min(distance, glm::distance(listener.get_attenuation_position(), positions_[i]));
      }
      ASSERT_EQ(culling_index_.get_position(i), positions_[i]);
      ASSERT_TRUE(distance >= max_ranges_[i] || visited_indices.contains(i));
      ASSERT_TRUE(distance <= max_ranges_[i] + 17 || !visited_indices.contains(i));
    }
  }

 private:
  glm::vec3 make_random_point(float half_extent) {
    return {random_.next_float(-half_extent, half_extent), 0,
            random_.next_float(-half_extent, half_extent)};
  }

  void add_emitter() {
    ids_.push_back(EmitterId{random_.next_uint64()});
    positions_.push_back(make_random_point(300));
    max_ranges_.push_back(random_.next_float(1, 60));
    culling_index_.extend_range(culling_index_.add_emitter(ids_.back(), positions_.back()),
                                {max_ranges_.back(), 1});
  }

  void remove_emitter(std::size_t index) {
    culling_index_.remove_emitter(index);
    const auto swap_remove = [index](auto& list) {
      list[index] = list.back();
      list.pop_back();
    };
    swap_remove(ids_);
    swap_remove(positions_);
    swap_remove(max_ranges_);
  }

  void move_random_suffix() {
    const std::size_t first_index = random_.next_index(ids_.size());
    for (glm::vec3& position : std::span{positions_}.subspan(first_index)) {
      position += make_random_point(30);
    }
    EXPECT_EQ(
        culling_index_.set_consecutive_positions(first_index, std::span{ids_}.subspan(first_index),
                                                 std::span{positions_}.subspan(first_index)),
        ids_.size() - first_index);
  }

  Random random_{7};
  EmitterCullingIndex culling_index_;
  ListenerSet listener_set_;
  std::vector<EmitterId> ids_;
  std::vector<glm::vec3> positions_;
  std::vector<float> max_ranges_;
};

TEST(EmitterCullingIndex, SequentialUpdateStopsAtFirstMismatchedId) {
  test::run_on_each_instruction_set([] {
    EmitterCullingIndex culling_index;
    std::vector<EmitterId> ids;
    for (std::uint64_t id = 1; id <= 5 * mask_width; ++id) {
      culling_index.add_emitter(ids.emplace_back(EmitterId{7 * id}), {});
    }
    const std::vector<glm::vec3> positions(ids.size(), glm::vec3{1});
    for (std::size_t mismatch_index = 0; mismatch_index < ids.size(); ++mismatch_index) {
      ids[mismatch_index].value ^= std::uint64_t{1} << 40U;
      ASSERT_EQ(culling_index.set_consecutive_positions(0, ids, positions), mismatch_index);
      ASSERT_EQ(culling_index.get_position(mismatch_index), glm::vec3{0});
      ids[mismatch_index].value ^= std::uint64_t{1} << 40U;
    }
    culling_index.set_id(100, EmitterId{1});
    EXPECT_EQ(culling_index.set_consecutive_positions(0, ids, positions), 100U);
    culling_index.remove_emitter(3);
    EXPECT_EQ(culling_index.set_consecutive_positions(0, ids, positions), 3U);
  });
}

TEST(EmitterCullingIndex, QueryReturnsEveryEmitterInRange) {
  test::run_on_each_instruction_set([] {
    CullingIndexModel model;
    for (int frame = 0; frame < 150; ++frame) {
      model.apply_random_changes();
      model.expect_query_matches_reference();
    }
  });
}

}  // namespace
}  // namespace fermata::detail
