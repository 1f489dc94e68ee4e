#include "engine/src/content/banks/bus_validation.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <set>

#include "engine/src/content/banks/bank_validator.hpp"

namespace fermata::detail {
namespace {

constexpr std::size_t max_defined_bus_count = 255;
constexpr std::string_view master_bus_name = "master";

using BusAncestors = std::map<std::string_view, std::set<std::string_view>>;

/// A bus in a cycle is among its own ancestors.
BusAncestors compute_bus_ancestors(const BusParents& parents) {
  BusAncestors ancestors;
  for (const auto& [bus, parent] : parents) {
    std::set<std::string_view>& bus_ancestors = ancestors[bus];
    auto ancestor = parents.find(parent);
    while (ancestor != parents.end() && bus_ancestors.insert(ancestor->first).second) {
      ancestor = parents.find(ancestor->second);
    }
  }
  return ancestors;
}

std::string format_bus_cycle(std::string_view bus, const BusParents& parents) {
  std::string cycle{bus};
  for (auto ancestor = parents.at(bus); ancestor != bus; ancestor = parents.at(ancestor)) {
    cycle.append(" -> ").append(ancestor);
  }
  return std::format("{} -> {}", cycle, bus);
}

/// A typo such as `[bus.musci]` would otherwise define an unused bus and leave "music" unchanged.
void validate_bus_name_spelling(const BankValidator& validator, const BusDefinition& bus,
                                const BankDefinition& bank) {
  const auto suggested_name = suggest_built_in_bus_name(bus.name);
  if (suggested_name && bus.parent.empty() &&
      std::ranges::count(bank.cues, bus.name, &CueDefinition::bus) == 0 &&
      std::ranges::count(bank.buses, bus.name, &BusDefinition::parent) == 0) {
    validator.record_error(
        "", "did you mean {}? If this is a new bus, give it a parent, such as \"master\"",
        quote_name(*suggested_name));
  }
}

void validate_duck_settings(const BankValidator& validator, std::string_view bus, Duck& duck,
                            const BusAncestors& ancestors) {
  constexpr std::string_view key = "duck.under";
  validator.check_condition(!duck.under.empty(), key, "must name at least one bus");
  for (const std::string& trigger_bus : duck.under) {
    if (validator.check_reference(key, "bus", trigger_bus, ancestors)) {
      validator.check_condition(trigger_bus != bus, key, "a bus cannot duck under itself");
      validator.check_condition(!ancestors.at(bus).contains(trigger_bus), key,
                                "cannot duck under its ancestor \"{}\"", trigger_bus);
      validator.check_condition(!ancestors.at(trigger_bus).contains(bus), key,
                                "cannot duck under its descendant \"{}\"", trigger_bus);
    }
  }
  validator.check_range("duck.by_db", duck.by_db, valid_range::non_positive);
  validator.check_range("duck.attack", duck.attack, valid_range::duration);
  validator.check_range("duck.release", duck.release, valid_range::duration);
}

}  // namespace

BusParents validate_bus_definitions(std::optional<BankValidationError>& first_error,
                                    BankDefinition& bank, const KnownNames& known_names) {
  BusParents parents{known_names.bus_parents.begin(), known_names.bus_parents.end()};
  validate_section(
      first_error, "bus", bank.buses,
      [&](const BankValidator& validator, const BusDefinition& bus) {
        if (bus.name == master_bus_name) {
          validator.check_condition(bus.parent.empty(), "parent", "master cannot have a parent");
        } else {
          parents[bus.name] = bus.parent.empty() ? master_bus_name : std::string_view{bus.parent};
        }
        validator.check_condition(parents.size() <= max_defined_bus_count, "",
                                  "there can be at most {} buses", max_defined_bus_count);
      });

  const BusAncestors ancestors = compute_bus_ancestors(parents);
  validate_section(
      first_error, "bus", bank.buses, [&](const BankValidator& validator, BusDefinition& bus) {
        if (!known_names.bus_parents.contains(bus.name)) {
          validate_bus_name_spelling(validator, bus, bank);
        }
        if (!bus.parent.empty() &&
            validator.check_reference("parent", "bus", bus.parent, parents) &&
            ancestors.at(bus.name).contains(bus.name)) {
          validator.record_error("parent", "the buses form a cycle: {}",
                                 format_bus_cycle(bus.name, parents));
        }
        validator.check_range("gain", bus.gain, valid_range::gain);
        validator.check_range("low_pass", bus.low_pass, valid_range::unit_interval);
        if (bus.reverb_send) {
          validator.check_range("reverb_send", *bus.reverb_send, valid_range::unit_interval);
        }
        validator.check_range("max_voices", bus.max_voices, valid_range::count);
        if (bus.duck) {
          validate_duck_settings(validator, bus.name, *bus.duck, ancestors);
        }
      });
  return parents;
}

}  // namespace fermata::detail
