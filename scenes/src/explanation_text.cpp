#include <cmath>
#include <fermata/explanation.hpp>
#include <format>
#include <initializer_list>
#include <utility>

namespace fermata {

namespace {

std::string format_gain_in_decibels(float gain) {
  return std::format("{:.1f} dB", 20 * std::log10(gain));
}

std::string format_gain_factors(const Gains& gains) {
  std::string factor_list;
  for (const auto& [name, gain] : {std::pair{"voice", gains.voice},
                                   {"fade", gains.fade},
                                   {"bus", gains.buses.bus},
                                   {"mix", gains.buses.mix},
                                   {"duck", gains.buses.duck},
                                   {"player", gains.buses.player},
                                   {"push", gains.buses.push},
                                   {"distance", gains.distance},
                                   {"cone", gains.cone},
                                   {"occlusion", gains.occlusion}}) {
    // A gain closer to 1 would be formatted as 0.0 dB.
    if (std::abs(gain - 1) > 0.006F) {
      factor_list += std::format("{}{} {}", factor_list.empty() ? " (" : ", ", name,
                                 format_gain_in_decibels(gain));
    }
  }
  return factor_list.empty() ? factor_list : factor_list + ')';
}

}  // namespace

std::string_view to_string(Tier tier) {
  switch (tier) {
    case Tier::none:
      return "virtual";
    case Tier::bed:
      return "bed";
    case Tier::source:
      return "source";
  }
  return "unknown";
}

std::string_view to_string(SilenceReason reason) {
  switch (reason) {
    case SilenceReason::heard:
      return "heard";
    case SilenceReason::never_played:
      return "never played";
    case SilenceReason::finished:
      return "finished";
    case SilenceReason::not_updated:
      return "waiting for Engine::update";
    case SilenceReason::no_device:
      return "no sound device";
    case SilenceReason::engine_suspended:
      return "engine suspended";
    case SilenceReason::scene_suspended:
      return "scene suspended";
    case SilenceReason::bus_paused:
      return "bus paused";
    case SilenceReason::paused:
      return "paused";
    case SilenceReason::delayed:
      return "waiting out its delay";
    case SilenceReason::buffering:
      return "waiting for its stream";
    case SilenceReason::outranked:
      return "outranked";
    case SilenceReason::bus_full:
      return "bus at its voice limit";
    case SilenceReason::cue_full:
      return "cue at its voice limit";
    case SilenceReason::low_gain:
      return "its gain is low";
    case SilenceReason::fading:
      return "fading";
    case SilenceReason::bus_muted:
      return "bus muted";
    case SilenceReason::not_soloed:
      return "another bus is soloed";
    case SilenceReason::low_bus_gain:
      return "bus turned down";
    case SilenceReason::lowered_by_mix:
      return "lowered by a mix";
    case SilenceReason::ducked:
      return "ducked";
    case SilenceReason::player_volume:
      return "turned down by the player";
    case SilenceReason::lowered_by_push:
      return "lowered by the scene above";
    case SilenceReason::out_of_range:
      return "out of range";
    case SilenceReason::distant:
      return "far away";
    case SilenceReason::facing_away:
      return "facing away";
    case SilenceReason::occluded:
      return "occluded";
  }
  return "unknown";
}

std::string to_string(const Explanation& explanation) {
  if (explanation.reason == SilenceReason::never_played ||
      explanation.reason == SilenceReason::finished) {
    return std::string{to_string(explanation.reason)};
  }
  return std::format("{}, {}{}: {}{}{}{}", to_string(explanation.tier),
                     format_gain_in_decibels(explanation.gains.product()),
                     explanation.distance ? std::format(" at {:.1f} m", *explanation.distance) : "",
                     to_string(explanation.reason),
                     explanation.bus.empty() ? "" : " [" + explanation.bus + "]",
                     format_gain_factors(explanation.gains),
                     explanation.limiter_reduction_db >= 0.05F
                         ? std::format("; limiter -{:.1f} dB", explanation.limiter_reduction_db)
                         : "");
}

}  // namespace fermata
