#include <fermata/scene_stack.hpp>
#include <utility>

#include "engine/src/base/error_handling.hpp"
#include "engine/src/engine_core.hpp"
#include "scenes/src/call_validator.hpp"
#include "scenes/src/save/format.hpp"
#include "scenes/src/snapshot/capture.hpp"
#include "scenes/src/snapshot/restore.hpp"

namespace fermata {

namespace {

namespace valid_range = detail::valid_range;
using detail::CallValidator;

double sanitize_fade_seconds(const CallValidator& validator, std::string_view name, Seconds fade) {
  return validator.check_range(name, fade, valid_range::duration) ? fade.count() : 0.0;
}

std::vector<KeptBus> sanitize_kept_buses(const CallValidator& validator,
                                         std::vector<KeptBus> kept_buses) {
  std::erase_if(kept_buses, [&](const KeptBus& kept_bus) {
    return !validator.check_bus("keep.bus", kept_bus.bus);
  });
  for (KeptBus& kept_bus : kept_buses) {
    kept_bus.gain = validator.check_range("keep.gain", kept_bus.gain, valid_range::unit_interval)
                        ? kept_bus.gain
                        : 1.0F;
    kept_bus.low_pass =
        validator.check_range("keep.low_pass", kept_bus.low_pass, valid_range::unit_interval)
            ? kept_bus.low_pass
            : 1.0F;
  }
  return kept_buses;
}

std::string capture_and_serialize(detail::VoiceManager& voice_manager,
                                  std::span<detail::SceneState* const> scene_states) {
  Result<std::string> json = detail::catch_exceptions([&]() -> Result<std::string> {
    return detail::save::serialize_snapshot(detail::save::capture_stack_snapshot(
        voice_manager, scene_states, detail::save::CapturePurpose::save));
  });
  if (!json) {
    voice_manager.get_log().write(LogLevel::error, "save failed: {}", json.error().message);
    return {};
  }
  if (json->size() > detail::save::max_save_bytes) {
    voice_manager.get_log().write(LogLevel::error,
                                  "save size exceeds the limit of 256 MiB; restore will reject it");
  }
  return std::move(*json);
}

}  // namespace

SceneStack::SceneStack(Engine& engine) {
  scenes_.push_back(Scene{
      detail::HandleAccess::get_core(engine).get_content_system().add_scene().get_control_block()});
}

SceneStack::SceneStack(SceneStack&& other) noexcept : scenes_(std::exchange(other.scenes_, {})) {}

SceneStack& SceneStack::operator=(SceneStack&& other) noexcept {
  if (this != &other) {
    end_scenes();
    scenes_ = std::exchange(other.scenes_, {});
  }
  return *this;
}

SceneStack::~SceneStack() { end_scenes(); }

Scene SceneStack::top() const { return scenes_.empty() ? Scene{} : scenes_.back(); }

Scene SceneStack::push(const PushOptions& options) {
  const Scene previous_top = top();
  const CallValidator validator{previous_top.control_block_, "push"};
  if (!validator.require(depth() < max_depth, "depth has reached max_depth ({})", max_depth)) {
    return {};
  }
  detail::SceneState& suspended_state = *previous_top.control_block_->scene;
  detail::SceneState& scene_state = suspended_state.get_content().get_content_system().add_scene();
  scene_state.get_listener_set() = suspended_state.get_listener_set();
  suspended_state.get_buses().suspend_clocks(scene_state.get_buses(),
                                             sanitize_kept_buses(validator, options.keep));
  begin_transition(sanitize_fade_seconds(validator, "fade_out", options.fade_out));
  scenes_.push_back(Scene{scene_state.get_control_block()});
  return top();
}

bool SceneStack::pop(const PopOptions& options) {
  const Scene popped_scene = top();
  if (!popped_scene) {
    return false;
  }
  if (depth() == 0) {
    popped_scene.get_voice_manager()->get_log().write_rate_limited(
        LogLevel::warning, "pop", "pop ignored: the last scene cannot be popped");
    return false;
  }
  detail::VoiceManager* voice_manager = popped_scene.get_voice_manager();
  voice_manager->remove_scene(
      *popped_scene.control_block_->scene,
      sanitize_fade_seconds({popped_scene.control_block_, "pop"}, "fade_out", options.fade_out));
  scenes_.pop_back();
  scenes_.back().control_block_->scene->get_buses().resume_clocks();
  begin_transition(
      sanitize_fade_seconds({top().control_block_, "pop"}, "fade_in", options.fade_in));
  return true;
}

void SceneStack::pop_all(const PopOptions& options) {
  while (depth() > 0 && pop(options)) {
  }
}

void SceneStack::begin_transition(double fade_seconds) {
  for (const Scene& scene : scenes_) {
    scene.control_block_->scene->get_buses().begin_transition(fade_seconds);
  }
}

std::size_t SceneStack::depth() const { return scenes_.empty() ? 0 : scenes_.size() - 1; }

std::string SceneStack::save() const {
  return top() ? capture_and_serialize(*top().get_voice_manager(), get_scene_states())
               : std::string{};
}

std::string SceneStack::save(const Scene& scene) const {
  return CallValidator{top().control_block_, "save"}.require(static_cast<bool>(scene),
                                                             "scene has ended")
             ? capture_and_serialize(*scene.get_voice_manager(), {&scene.control_block_->scene, 1})
             : std::string{};
}

Result<std::vector<RestoreProblem>> SceneStack::restore(std::string_view save) {
  if (!top()) {
    return detail::make_error(
        ErrorCode::invalid_argument,
        "restore failed: the SceneStack's engine was destroyed, or the stack was moved from");
  }
  return detail::catch_exceptions([&] {
    return detail::save::parse_snapshot(save).and_then(
        [&](const detail::save::StackSnapshot& snapshot) {
          std::vector<detail::SceneState*> scene_states = get_scene_states();
          scenes_.reserve(snapshot.scenes.size());
          auto problems = detail::save::restore_stack_snapshot(snapshot, scene_states);
          scenes_.clear();
          for (const detail::SceneState* scene_state : scene_states) {
            scenes_.push_back(Scene{scene_state->get_control_block()});
          }
          for (const RestoreProblem& problem : problems.value_or(std::vector<RestoreProblem>{})) {
            top().get_voice_manager()->get_log().write(LogLevel::warning, "restore: {}",
                                                       problem.message);
          }
          return problems;
        });
  });
}

std::vector<detail::SceneState*> SceneStack::get_scene_states() const {
  std::vector<detail::SceneState*> scene_states;
  scene_states.reserve(scenes_.size());
  for (const Scene& scene : scenes_) {
    scene_states.push_back(scene.control_block_->scene);
  }
  return scene_states;
}

void SceneStack::end_scenes() {
  for (const Scene& scene : scenes_) {
    if (scene) {
      scene.get_voice_manager()->remove_scene(*scene.control_block_->scene);
    }
  }
  scenes_.clear();
}

}  // namespace fermata
