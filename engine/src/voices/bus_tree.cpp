#include "engine/src/voices/bus_tree.hpp"

#include <algorithm>
#include <cmath>

namespace fermata::detail {

float compute_slider_gain(const Volume& volume) {
  return volume.muted || volume.slider <= 0 ? 0.0F : std::pow(100.0F, volume.slider - 1);
}

BusTree::BusTree() {
  for (const char* name : {"master", "music", "effects", "dialogue", "ambience", "ui"}) {
    nodes_.push_back({{name}});
  }
  define_buses({});
}

void BusTree::define_buses(std::span<const BusDefinition> definitions) {
  for (Node& node : nodes_) {
    node = {{node.definition.name}};
  }
  for (const BusDefinition& definition : definitions) {
    if (const std::optional<Bus> existing_bus = find_bus(definition.name)) {
      nodes_[get_bus_index(*existing_bus)].definition = definition;
    } else if (nodes_.size() < max_bus_count) {
      nodes_.push_back({definition});
    }
  }
  rebuild_hierarchy();
  set_player_settings(player_settings_);
}

void BusTree::set_player_settings(const PlayerSettings& settings) {
  player_settings_ = settings;
  for (auto& [name, volume] : player_settings_.volumes) {
    volume.slider = std::clamp(volume.slider, 0.0F, 1.0F);
  }
  for (Node& node : nodes_) {
    const auto volume = player_settings_.volumes.find(node.definition.name);
    node.player_gain =
        volume == player_settings_.volumes.end() ? 1.0F : compute_slider_gain(volume->second);
  }
  ++revision_;
}

std::optional<Bus> BusTree::find_bus(std::string_view name) const {
  const auto found =
      std::ranges::find_if(nodes_, [&](const Node& node) { return node.definition.name == name; });
  return found == nodes_.end() ? std::nullopt
                               : std::optional{static_cast<Bus>(found - nodes_.begin())};
}

void BusTree::rebuild_hierarchy() {
  // A bus whose parent would create a cycle is attached to master. Banks are validated for cycles,
  // but unloading one can restore an earlier parent.
  for (std::size_t index = 1; index < nodes_.size(); ++index) {
    const Bus parent = find_bus(nodes_[index].definition.parent).value_or(Bus::master);
    Bus ancestor = parent;
    while (ancestor != Bus::master && get_bus_index(ancestor) != index) {
      ancestor = (*this)[ancestor].parent;
    }
    nodes_[index].parent = ancestor == Bus::master ? parent : Bus::master;
  }
  topological_order_.clear();
  ducked_buses_.clear();
  for (std::size_t index = 0; index < nodes_.size(); ++index) {
    Node& node = nodes_[index];
    const auto bus = static_cast<Bus>(index);
    node.ancestor_mask.set(0);
    for (Bus ancestor = bus; ancestor != Bus::master; ancestor = (*this)[ancestor].parent) {
      node.ancestor_mask.set(get_bus_index(ancestor));
    }
    topological_order_.push_back(bus);
    if (const auto& duck = node.definition.duck) {
      for (const std::string& name : duck->under) {
        if (const std::optional<Bus> trigger_bus = find_bus(name)) {
          node.duck_trigger_mask.set(get_bus_index(*trigger_bus));
        }
      }
      ducked_buses_.push_back(bus);
    }
  }
  std::ranges::stable_sort(topological_order_, {},
                           [&](Bus bus) { return (*this)[bus].ancestor_mask.count(); });
  for (const Bus bus : topological_order_) {
    Node& node = nodes_[get_bus_index(bus)];
    node.is_time_scaled = node.definition.time_scaled.value_or(!is_non_diegetic_bus(bus) &&
                                                               (*this)[node.parent].is_time_scaled);
  }
  voice_limited_buses_.assign(topological_order_.rbegin(), topological_order_.rend());
  std::erase_if(voice_limited_buses_,
                [&](Bus bus) { return (*this)[bus].definition.max_voices == 0; });
}

}  // namespace fermata::detail
