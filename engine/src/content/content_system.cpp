#include "engine/src/content/content_system.hpp"

#include <utility>

namespace fermata::detail {

SceneContentState::SceneContentState(ContentSystem& content_system, SceneState& scene,
                                     std::uint64_t seed)
    : content_system_(content_system),
      scene_(scene),
      random_{seed},
      cue_player_(content_system.get_voice_manager(), scene, content_system.get_registry(),
                  random_),
      music_player_(content_system.get_voice_manager(), scene, content_system.get_registry(),
                    random_, content_system.get_sample_rate()),
      active_mixes_(scene, content_system.get_voice_manager().get_bus_tree(),
                    content_system.get_registry()) {}

void SceneContentState::apply_bank_reverbs() {
  for (const auto& [id, zone] : scene_.get_zones().get_entries()) {
    if (const ReverbDefinition* definition =
            content_system_.get_registry().reverbs.find_definition(zone.bank_reverb)) {
      Zone updated_zone = zone;
      updated_zone.reverb = definition->reverb;
      scene_.get_zones().set_zone(
          id, updated_zone,
          content_system_.get_voice_manager().get_spatial_settings().coordinates.units_per_metre);
    }
  }
}

void SceneContentState::stop_bus(Bus bus, double fade_out) {
  VoiceManager& voice_manager = content_system_.get_voice_manager();
  if (voice_manager.get_bus_tree().is_in_subtree(Bus::music, bus)) {
    music_player_.get_scheduler().stop_playback(fade_out);
  }
  voice_manager.get_voices().for_each_voice(scene_, [&](Voice& voice) {
    if (!voice.is_internal && voice_manager.get_bus_tree().is_in_subtree(voice.bus, bus)) {
      voice_manager.get_voice_control().stop_voice(voice, fade_out, FinishReason::stopped);
    }
  });
}

ContentSystem::ContentSystem(VoiceManager& voice_manager, SoundLibrary& sounds,
                             BackgroundLoader& loader, const Options& options)
    : voice_manager_(voice_manager),
      sound_library_(sounds),
      bank_manager_(std::make_shared<BankManager>(voice_manager, sounds, loader)),
      seed_generator_{options.seed},
      sample_rate_(options.sample_rate) {}

SceneState& ContentSystem::add_scene() {
  SceneState& scene = voice_manager_.add_scene();
  scene.set_content(
      std::make_shared<SceneContentState>(*this, scene, seed_generator_.next_uint64()));
  return scene;
}

void ContentSystem::update() {
  const bool have_banks_changed =
      std::exchange(applied_revision_, get_registry().revision) != get_registry().revision;
  for (const auto& scene : voice_manager_.get_scenes()) {
    if (have_banks_changed) {
      scene->get_content().get_active_mixes().recompute_bus_levels(default_fade_seconds);
      scene->get_content().apply_bank_reverbs();
    }
    scene->get_content().get_cue_player().update(have_banks_changed);
    scene->get_content().get_music_player().update();
  }
}

void ContentSystem::log_unknown_name(std::string_view kind, std::string_view name) {
  // Bounds memory use if a game generates names at run time.
  constexpr std::size_t max_unknown_name_count = 256;
  if (unknown_names_.size() < max_unknown_name_count &&
      !unknown_names_.contains(std::pair{kind, name})) {
    unknown_names_.emplace(kind, name);
    voice_manager_.get_log().write(LogLevel::warning, "no loaded bank has a {} named \"{}\"", kind,
                                   name);
  }
}

}  // namespace fermata::detail
