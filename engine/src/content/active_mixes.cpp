#include "engine/src/content/active_mixes.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace fermata::detail {

namespace {

constexpr double log2_fixed_point_scale = 0x1p32;

}  // namespace

void ActiveMixes::LevelProduct::multiply(float factor, int exponent) {
  if (factor == 0) {
    zero_count += exponent;
  } else {
    log2_sum +=
        exponent * std::llround(std::log2(static_cast<double>(factor)) * log2_fixed_point_scale);
  }
}

float ActiveMixes::LevelProduct::get_value() const {
  const double value = std::exp2(static_cast<double>(log2_sum) / log2_fixed_point_scale);
  return zero_count > 0 ? 0.0F : static_cast<float>(std::min<double>(value, max_gain));
}

void ActiveMixes::set_mix_active(std::string_view name, bool is_active, double fade_seconds) {
  const auto found = active_names_.find(name);
  if (is_active == (found != active_names_.end())) {
    return;
  }
  if (is_active) {
    active_names_.emplace(name);
  } else {
    active_names_.erase(found);
  }
  if (registry_revision_ != registry_.revision) {
    recompute_bus_levels(fade_seconds);
    return;
  }
  multiply_levels(name, is_active ? 1 : -1);
  fade_to_products(fade_seconds);
}

void ActiveMixes::set_active_names(MixNameSet names) {
  active_names_ = std::move(names);
  recompute_bus_levels(0);
}

void ActiveMixes::recompute_bus_levels(double fade_seconds) {
  registry_revision_ = registry_.revision;
  products_.assign(buses_.size(), {});
  for (const std::string& name : active_names_) {
    multiply_levels(name, 1);
  }
  fade_to_products(fade_seconds);
}

void ActiveMixes::multiply_levels(std::string_view name, int exponent) {
  const MixDefinition* mix = registry_.mixes.find_definition(name);
  for (const MixLevel& level : mix == nullptr ? std::span<const MixLevel>{} : mix->levels) {
    if (const std::optional<Bus> bus = buses_.find_bus(level.bus)) {
      products_[get_bus_index(*bus)].gain.multiply(level.gain, exponent);
      products_[get_bus_index(*bus)].low_pass.multiply(level.low_pass, exponent);
    }
  }
}

void ActiveMixes::fade_to_products(double fade_seconds) {
  for (std::size_t index = 0; index < products_.size(); ++index) {
    scene_.get_buses().set_mix_gains(static_cast<Bus>(index), products_[index].gain.get_value(),
                                     products_[index].low_pass.get_value(), fade_seconds);
  }
}

}  // namespace fermata::detail
