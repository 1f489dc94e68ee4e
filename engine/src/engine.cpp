#include <cmath>
#include <fermata/engine.hpp>
#include <utility>

#include "engine/src/base/error_handling.hpp"
#include "engine/src/content/settings/settings_format.hpp"
#include "engine/src/engine_core.hpp"

namespace fermata {

using detail::EngineCore;
using detail::HandleAccess;

namespace {

Result<Sound> finish_load(EngineCore& core, const Result<detail::SharedSound>& sound) {
  core.log_warnings();
  return sound.transform(HandleAccess::make_sound);
}

}  // namespace

Result<Engine> Engine::open(const EngineOptions& options) {
  return EngineCore::open(options, false)
      .transform(HandleAccess::make_handle<Engine, std::unique_ptr<EngineCore>>);
}

Result<Engine> Engine::open_offline(const EngineOptions& options) {
  return EngineCore::open(options, true)
      .transform(HandleAccess::make_handle<Engine, std::unique_ptr<EngineCore>>);
}

Engine::Engine(std::unique_ptr<EngineCore> core) : core_(std::move(core)) {}
Engine::Engine(Engine&& other) noexcept = default;
Engine& Engine::operator=(Engine&& other) noexcept = default;
Engine::~Engine() = default;

Result<Sound> Engine::load_sound(const std::filesystem::path& path) {
  return finish_load(*core_, core_->get_sound_library().load_sound(path, false));
}

Result<Sound> Engine::open_stream(const std::filesystem::path& path) {
  return finish_load(*core_, core_->get_sound_library().load_sound(path, true));
}

// NOLINTBEGIN(performance-unnecessary-value-param): the signatures are public.
Result<Sound> Engine::load_sound_from_memory(std::string name, std::span<const std::byte> bytes) {
  return finish_load(*core_, core_->get_sound_library().load_clip(name, bytes));
}

Result<Sound> Engine::open_stream_from_memory(std::string name, std::vector<std::byte> bytes) {
  return finish_load(*core_, core_->get_sound_library().open_stream(name, std::move(bytes)));
}

// NOLINTEND(performance-unnecessary-value-param)

Loading Engine::load_in_background(std::vector<LoadRequest> files) {
  return HandleAccess::make_handle<Loading>(core_->get_loader().start_batch(std::move(files)));
}

Result<PushStream> Engine::open_push_stream(const PushStreamOptions& options) {
  return core_->open_push_stream(options)
      .transform(HandleAccess::make_sound)
      .transform(HandleAccess::make_handle<PushStream, Sound>);
}

Result<Bank> Engine::load_bank(const std::filesystem::path& path) {
  const auto bank = detail::catch_exceptions(
      [&] { return core_->get_sound_library().get_files().resolve_path(path); },
      [&] { return core_->get_content_system().get_bank_manager().load_bank(path); });
  core_->log_warnings();
  return bank.transform(HandleAccess::make_handle<Bank, std::shared_ptr<detail::LoadedBank>>);
}

Result<Bank> Engine::add_bank(BankDefinition definition) {
  return core_->get_content_system()
      .get_bank_manager()
      .add_bank(std::move(definition))
      .transform(HandleAccess::make_handle<Bank, std::shared_ptr<detail::LoadedBank>>);
}

CueId Engine::cue_id(std::string_view name) {
  return CueId{core_->get_content_system().get_registry().cues.intern_name(name) + 1};
}

std::optional<Bus> Engine::find_bus(std::string_view name) const {
  return core_->get_voice_manager().get_bus_tree().find_bus(name);
}

std::string Engine::bus_name(Bus bus) const {
  const detail::BusTree& bus_tree = core_->get_voice_manager().get_bus_tree();
  return bus_tree.contains(bus) ? bus_tree[bus].definition.name : std::string{};
}

const PlayerSettings& Engine::settings() const {
  return core_->get_voice_manager().get_bus_tree().get_player_settings();
}

void Engine::set_settings(const PlayerSettings& settings) {
  PlayerSettings validated_settings = settings;
  for (auto& [name, volume] : validated_settings.volumes) {
    if (std::isnan(volume.slider)) {
      core_->get_voice_manager().get_log().write_rejected_call(
          "set_settings", {.name = "bus \"" + name + '"'}, "slider must be a number, not nan");
      volume.slider = detail::get_volume_or_default(this->settings(), name).slider;
    }
  }
  core_->get_voice_manager().get_bus_tree().set_player_settings(validated_settings);
  core_->request_output_change();
}

Volume Engine::volume(Bus bus) const {
  return detail::get_volume_or_default(settings(), bus_name(bus));
}

void Engine::set_volume(Bus bus, Volume volume) {
  if (const std::string name = bus_name(bus); !name.empty()) {
    PlayerSettings new_settings = settings();
    new_settings.volumes[name] = volume;
    set_settings(new_settings);
  }
}

void Engine::set_hrtf(Hrtf hrtf) {
  PlayerSettings new_settings = settings();
  new_settings.hrtf = hrtf;
  set_settings(new_settings);
}

void Engine::set_device(std::string name) {
  PlayerSettings new_settings = settings();
  new_settings.device = std::move(name);
  set_settings(new_settings);
}

void Engine::set_suspended(bool suspended) {
  if (suspended != is_suspended()) {
    core_->get_voice_manager().set_suspended(suspended);
    // Applied immediately, because an unfocused game may stop calling `update`.
    core_->run_update();
  }
}

bool Engine::is_suspended() const { return core_->get_voice_manager().is_suspended(); }

void Engine::update() {
  core_->run_update();
  core_->get_voice_manager().publish_events();
}

void Engine::render(std::span<float> out) { core_->render(out); }

std::span<const Event> Engine::events() const {
  return core_->get_voice_manager().get_published_events();
}

Stats Engine::stats() const { return core_->get_stats(); }

const Status& Engine::status() const { return core_->get_status(); }

}  // namespace fermata
