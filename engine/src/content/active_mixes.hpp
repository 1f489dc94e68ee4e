#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "engine/src/content/definition_registry.hpp"
#include "engine/src/voices/scene_state.hpp"

namespace fermata::detail {

/// The active named mixes of a scene, and the product of their levels on each bus. The cost of
/// activating or deactivating a mix is independent of the number of active mixes.
class ActiveMixes {
 public:
  using MixNameSet = std::set<std::string, std::less<>>;

  ActiveMixes(SceneState& scene, const BusTree& buses, const DefinitionRegistry& registry)
      : scene_(scene), buses_(buses), registry_(registry) {}

  const MixNameSet& get_active_names() const { return active_names_; }
  void set_mix_active(std::string_view name, bool is_active, double fade_seconds);
  void set_active_names(MixNameSet names);
  /// Reloads every active mix from the registry, and fades the buses whose product has changed.
  void recompute_bus_levels(double fade_seconds);

 private:
  /// Stored as a sum of fixed-point logarithms, so that removing a factor has no rounding error.
  struct LevelProduct {
    std::int64_t log2_sum = 0;
    std::int64_t zero_count = 0;

    /// `exponent` is 1 to add the factor, and -1 to remove it.
    void multiply(float factor, int exponent);
    float get_value() const;
  };
  struct BusLevelProducts {
    LevelProduct gain;
    LevelProduct low_pass;
  };

  void multiply_levels(std::string_view name, int exponent);
  void fade_to_products(double fade_seconds);

  SceneState& scene_;
  const BusTree& buses_;
  const DefinitionRegistry& registry_;
  MixNameSet active_names_;
  /// Indexed by bus. Valid for `registry_revision_`.
  std::vector<BusLevelProducts> products_;
  std::uint64_t registry_revision_ = 0;
};

}  // namespace fermata::detail
