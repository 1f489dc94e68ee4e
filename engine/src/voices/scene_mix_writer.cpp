#include "engine/src/voices/scene_mix_writer.hpp"

#include <algorithm>
#include <utility>

namespace fermata::detail {

void SceneMixWriter::write_reverbs(SceneSpan scenes, float units_per_metre, MixerInput& input) {
  input.reverbs.clear();
  for (const auto& scene : scenes) {
    if (!scene->get_buses().has_reverb_send()) {
      release_reverbs(*scene, scene->get_buses().get_transition_fade());
      continue;
    }
    ReverbSelector& selector = scene->get_reverb_selector();
    selector.update_sends(scene->get_zones(), scene->get_listener_set().get_listeners(),
                          units_per_metre, input.time);
    for (std::size_t send_index = 0; send_index < max_reverbs_per_scene; ++send_index) {
      if (const ReverbInstance& reverb = selector.get_instances().at(send_index); reverb.id != 0) {
        input.reverbs.push_back({scene->get_id(), send_index, reverb});
      }
    }
  }
  input.reverb_fade_seconds = reverb_fade_;
}

void SceneMixWriter::write_bus_gains(SceneSpan scenes, std::uint64_t serial, MixerInput& input) {
  if (std::ranges::any_of(
          scenes, [](const auto& scene) { return scene->get_buses().has_gain_changes(); })) {
    bus_gains_.clear();
    bus_gains_revision_ = serial;
    for (const auto& scene : scenes) {
      const SceneBuses& buses = scene->get_buses();
      for (std::size_t index = 0; buses.is_running() && index < buses.size(); ++index) {
        const auto bus = static_cast<Bus>(index);
        bus_gains_.push_back(
            {scene->get_id(), bus, buses[bus].gain_chain, buses[bus].clock.is_running()});
      }
    }
  }
  if (std::exchange(input.bus_gains_revision, bus_gains_revision_) != bus_gains_revision_) {
    input.bus_gains = bus_gains_;
  }
}

void SceneMixWriter::release_reverbs(SceneState& scene, double fade_seconds) {
  if (scene.get_reverb_selector().release_all()) {
    reverb_fade_ = fade_seconds;
  }
}

}  // namespace fermata::detail
