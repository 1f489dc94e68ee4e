#include <algorithm>
#include <fermata/scene_stack.hpp>

#include "engine/src/assets/handle_access.hpp"
#include "engine/src/content/content_system.hpp"
#include "scenes/src/explain.hpp"

// The SceneStack members that provide data for a debug overlay.

namespace fermata {

namespace {

VoiceOverview make_voice_overview(detail::VoiceManager& voice_manager,
                                  const detail::VoiceExplainer& explainer,
                                  const detail::Voice& voice) {
  VoiceOverview overview{.id = voice.id,
                         .sound = detail::HandleAccess::make_sound(voice.get_sound()),
                         .bus = voice.bus,
                         .priority = voice.priority,
                         .cursor = voice_manager.get_voice_control().get_cursor(voice),
                         .max_distance = voice.max_distance,
                         .explanation = explainer.explain_voice(voice)};
  if (voice.is_spatial && !voice.get_acoustics().fixed_to_listener) {
    overview.position = voice_manager.get_emitters().get_position(voice.emitter);
  }
  if (const auto stream_progress = voice_manager.get_slots().get_stream_progress(voice)) {
    overview.stream =
        StreamFill{Seconds{stream_progress->buffered_seconds}, stream_progress->fill_fraction};
  }
  return overview;
}

std::vector<BusOverview> make_bus_overviews(const detail::BusTree& bus_tree,
                                            const detail::VoiceExplainer& explainer,
                                            std::span<const VoiceOverview> voices) {
  std::vector<BusOverview> buses;
  for (std::vector<Bus> pending_buses{Bus::master}; !pending_buses.empty();) {
    const Bus bus = pending_buses.back();
    pending_buses.pop_back();
    BusOverview& overview = buses.emplace_back(
        BusOverview{.id = bus,
                    .name = bus_tree[bus].definition.name,
                    .depth = static_cast<int>(bus_tree[bus].ancestor_mask.count()) - 1,
                    .gains = explainer.compute_bus_gains(bus)});
    for (const VoiceOverview& voice : voices) {
      if (bus_tree.is_in_subtree(voice.bus, bus)) {
        ++overview.voices;
        overview.heard += voice.explanation.tier == Tier::none ? 0U : 1U;
      }
    }
    for (std::size_t index = bus_tree.size() - 1; index > 0; --index) {
      if (const auto child = static_cast<Bus>(index); bus_tree[child].parent == bus) {
        pending_buses.push_back(child);
      }
    }
  }
  return buses;
}

SceneOverview make_scene_overview(const Scene& scene, detail::VoiceManager& voice_manager,
                                  const detail::SceneState& scene_state) {
  const detail::VoiceExplainer explainer{voice_manager, scene_state};
  std::vector<const detail::Voice*> voices;
  voice_manager.get_voices().for_each_voice(
      scene_state, [&](const detail::Voice& voice) { voices.push_back(&voice); });
  std::ranges::sort(voices, {}, &detail::Voice::id);

  SceneOverview overview{scene};
  overview.voices.reserve(voices.size());
  for (const detail::Voice* voice : voices) {
    overview.voices.push_back(make_voice_overview(voice_manager, explainer, *voice));
  }
  overview.buses = make_bus_overviews(voice_manager.get_bus_tree(), explainer, overview.voices);
  for (const auto& [id, zone] : scene_state.get_zones().get_entries()) {
    overview.zones.push_back({id, zone});
  }
  const auto& mixes = scene_state.get_content().get_active_mixes().get_active_names();
  overview.mixes.assign(mixes.begin(), mixes.end());
  return overview;
}

}  // namespace

Overview SceneStack::overview() const {
  detail::VoiceManager* voice_manager = top().get_voice_manager();
  if (voice_manager == nullptr) {
    return {};
  }
  Overview overview{.coordinates = voice_manager->get_spatial_settings().coordinates,
                    .max_bed_voices = voice_manager->get_voice_limits().submix_voice_count};
  for (const Scene& scene : scenes_) {
    overview.scenes.push_back(
        make_scene_overview(scene, *voice_manager, *scene.control_block_->scene));
  }
  return overview;
}

std::vector<SkippedPlay> SceneStack::skipped_plays() const {
  detail::VoiceManager* voice_manager = top().get_voice_manager();
  if (voice_manager == nullptr) {
    return {};
  }
  const auto& cues =
      scenes_.back().control_block_->scene->get_content().get_content_system().get_registry().cues;
  std::vector<SkippedPlay> plays;
  voice_manager->get_rejected_play_log().for_each_entry(
      [&](const detail::RejectedPlayLog::Entry& entry) {
        SkippedPlay& play = plays.emplace_back(
            SkippedPlay{.refusal = entry.refusal,
                        .count = entry.count,
                        .age = Seconds{voice_manager->get_audio_time() - entry.time}});
        if (!entry.is_cue) {
          play.name = entry.name.data();
        } else if (entry.key < cues.size()) {
          play.name = cues.get_name(entry.key);
        }
      });
  std::ranges::stable_sort(plays, {}, &SkippedPlay::age);
  return plays;
}

}  // namespace fermata
