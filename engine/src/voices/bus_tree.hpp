#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <fermata/bank_definition.hpp>
#include <fermata/settings.hpp>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace fermata::detail {

inline constexpr std::size_t max_bus_count = 256;
using BusSet = std::bitset<max_bus_count>;

inline std::size_t get_bus_index(Bus bus) { return static_cast<std::size_t>(bus); }

/// Converts a volume slider (0 to 1) to a linear gain over a 40 dB range. Returns 0 if the slider
/// is 0 or muted.
float compute_slider_gain(const Volume& volume);

/// Whether `bus` has no reverb send and ignores the time scale by default.
inline bool is_non_diegetic_bus(Bus bus) { return bus == Bus::music || bus == Bus::ui; }

/// The bus hierarchy and definitions that all scenes of an engine share.
class BusTree {
 public:
  struct Node {
    BusDefinition definition{};
    Bus parent = Bus::master;
    /// The bus itself and its ancestors.
    BusSet ancestor_mask{};
    BusSet duck_trigger_mask{};
    float player_gain = 1.0F;
    bool is_time_scaled = true;
  };

  BusTree();

  /// Applies `definitions` and resets all other buses to their defaults. Buses are never removed,
  /// so their ids stay valid.
  void define_buses(std::span<const BusDefinition> definitions);
  void set_player_settings(const PlayerSettings& settings);

  std::optional<Bus> find_bus(std::string_view name) const;
  bool contains(Bus bus) const { return get_bus_index(bus) < nodes_.size(); }
  std::size_t size() const { return nodes_.size(); }
  const Node& operator[](Bus bus) const { return nodes_[get_bus_index(bus)]; }
  bool is_in_subtree(Bus bus, Bus ancestor) const {
    return (*this)[bus].ancestor_mask[get_bus_index(ancestor)];
  }

  std::span<const Bus> get_topological_order() const { return topological_order_; }
  /// Returns the buses with a voice limit, children before parents.
  std::span<const Bus> get_voice_limited_buses() const { return voice_limited_buses_; }
  std::span<const Bus> get_ducked_buses() const { return ducked_buses_; }
  const PlayerSettings& get_player_settings() const { return player_settings_; }
  /// Incremented by every change to the definitions or player settings.
  std::uint64_t get_revision() const { return revision_; }

 private:
  void rebuild_hierarchy();

  std::vector<Node> nodes_;
  std::vector<Bus> topological_order_;
  std::vector<Bus> voice_limited_buses_;
  std::vector<Bus> ducked_buses_;
  PlayerSettings player_settings_;
  std::uint64_t revision_ = 0;
};

}  // namespace fermata::detail
