#include "audio.hpp"

#include <iostream>
#include <utility>

namespace game {
namespace {

/// While a menu is open, the music continues, attenuated and low-passed. Other buses are suspended.
fermata::PushOptions make_menu_push_options() {
  return {.keep = {{.bus = fermata::Bus::music, .gain = 0.5F, .low_pass = 0.1F}}};
}

/// The engine queries occlusion round-robin, here at most 64 rays per update, and smooths the
/// results.
void install_occlusion_query(const fermata::Scene& level) {
  const auto query = [](const fermata::OcclusionRay& ray) {
    return is_segment_blocked(ray.sound, ray.listener) ? 1.0F : 0.0F;
  };
  level.set_occlusion_query(query, 64);
}

}  // namespace

fermata::Result<GameAudio> GameAudio::create(fermata::Engine engine,
                                             fermata::Result<std::filesystem::path> settings_file,
                                             const World& world) {
  if (const auto loaded = settings_file.and_then(fermata::load_settings)) {
    engine.set_settings(loaded->settings);
  } else {
    std::cerr << loaded.error().message << "; using the default settings\n";
  }
  return engine.load_bank("game.toml").transform([&](const fermata::Bank& bank) {
    GameAudio audio{std::move(engine), bank, std::move(settings_file)};
    audio.start_level_sounds(world);
    audio.sync_with_world(world);
    return audio;
  });
}

GameAudio::GameAudio(fermata::Engine engine, fermata::Bank bank,
                     fermata::Result<std::filesystem::path> settings_file)
    : engine_(std::move(engine)),
      bank_(std::move(bank)),
      settings_file_(std::move(settings_file)) {}

void GameAudio::start_level_sounds(const World& world) {
  const fermata::Scene level = scenes_.top();
  for (const glm::vec3& torch : torch_positions) {
    level.play_cue("torch", {.position = torch});
  }
  level.play_cue("chimes", {.position = chimes_position});
  level.play_cue("brook", {.position = brook_position});

  truck_emitter_ = level.add_emitter(world.get_truck_position());
  level.set_velocity(truck_emitter_, World::truck_velocity);
  level.play_cue("truck", {.emitter = truck_emitter_});

  // Play every voice: the engine assigns sources to the loudest, and submixes or virtualises the
  // rest.
  for (const glm::vec3& wasp : world.wasp_positions) {
    const fermata::Seconds start_offset{static_cast<double>(wasp_emitters_.size()) / swarm_size};
    wasp_emitters_.push_back(level.add_emitter(wasp));
    level.play_cue("wasp", {.emitter = wasp_emitters_.back(), .start_at = start_offset});
  }

  level.add_zone({.centre = cave.centre, .half_size = cave.half_size, .bank_reverb = "cave"});
  install_occlusion_query(level);
}

void GameAudio::sync_with_world(const World& world) const {
  const fermata::Scene level = scenes_.top();
  level.set_listener(
      {.position = world.eye_position, .forward = world.get_forward(), .velocity = world.velocity});
  level.move_emitter(truck_emitter_, world.get_truck_position());
  level.move_emitters(wasp_emitters_, world.wasp_positions);
  level.music().set_intensity(world.compute_danger(), {.sync = fermata::Sync::beat});
  if (world.has_stepped) {
    level.play_cue("step");
  }
}

void GameAudio::open_pause_menu() { scenes_.push(make_menu_push_options()).play_cue("menu"); }

void GameAudio::open_settings() {
  const fermata::Scene page = scenes_.push(make_menu_push_options());
  page.play_cue("effects_preview");
  page.play_cue("ambience_preview");
  play_click();
}

void GameAudio::close_page() {
  scenes_.pop();
  play_click();
}

void GameAudio::play_click() const { scenes_.top().play_cue("click"); }

fermata::Result<bool> GameAudio::save_settings() const {
  return settings_file_.and_then(
      [&](const auto& file) { return fermata::save_settings(engine_.settings(), file); });
}

std::string GameAudio::save_state() const { return scenes_.save(); }

fermata::Result<void> GameAudio::restore_state(std::string_view saved_state) {
  return scenes_.restore(saved_state)
      .transform([&](const std::vector<fermata::RestoreProblem>& problems) {
        for (const fermata::RestoreProblem& problem : problems) {
          std::cerr << problem.message << '\n';
        }
        // A save contains the voices and their ids, but not callbacks.
        install_occlusion_query(scenes_.top());
      });
}

}  // namespace game
