#include "engine/src/engine_core.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <utility>

#include "engine/src/assets/push_buffer.hpp"
#include "engine/src/base/error_handling.hpp"
#include "engine/src/output/live_output.hpp"
#include "engine/src/voices/validation.hpp"

namespace fermata::detail {

namespace {

Result<std::unique_ptr<AudioOutput>> open_audio_output(const EngineOptions& options,
                                                       bool is_offline) {
  const std::size_t slot_count = get_max_slot_count(options);
  if (is_offline) {
    auto output = std::make_unique<OfflineOutput>(options, slot_count);
    return output->open(options).transform(
        [&] { return std::unique_ptr<AudioOutput>{std::move(output)}; });
  }
  auto output = std::make_unique<LiveOutput>(options, slot_count);
  return output->open().transform([&] { return std::unique_ptr<AudioOutput>{std::move(output)}; });
}

}  // namespace

Result<std::unique_ptr<EngineCore>> EngineCore::open(EngineOptions options, bool is_offline) {
  if (std::optional<std::string> error = validate_options(options)) {
    return std::unexpected(Error{ErrorCode::invalid_argument, std::move(*error)});
  }
  Result<AssetFiles> files = AssetFiles::create(options.asset_root, options.file_system);
  if (!files) {
    return std::unexpected(files.error());
  }
  return catch_exceptions([&]() -> Result<std::unique_ptr<EngineCore>> {
    return open_audio_output(options, is_offline)
        .transform([&](std::unique_ptr<AudioOutput>&& output) {
          OutputState state = output->take_state().value_or(OutputState{});
          return std::unique_ptr<EngineCore>{
              new EngineCore(options, std::move(*files), std::move(output), std::move(state))};
        });
  });
}

EngineCore::EngineCore(const EngineOptions& options, AssetFiles files,
                       std::unique_ptr<AudioOutput> output, OutputState state)
    : log_(options.log),
      output_state_(std::move(state)),
      default_hrtf_(options.hrtf),
      sounds_(std::move(files), options),
      loader_(sounds_),
      voice_manager_(options, get_status(), log_),
      content_system_(voice_manager_, sounds_, loader_, {options.seed, get_status().sample_rate}),
      output_(std::move(output)) {
  voice_manager_.set_output(get_status(), output_state_.positioned_voice_limit);
  if (get_status().output == Output::no_device) {
    log_.write(LogLevel::warning, "{}; playback continues without an output device",
               output_state_.error);
  }
  warn_if_hrtf_is_unavailable();
}

void EngineCore::request_output_change() {
  pending_output_selection_ = {voice_manager_.get_bus_tree().get_player_settings().device,
                               get_requested_hrtf()};
}

void EngineCore::run_update() {
  log_warnings();
  if (pending_output_selection_) {
    output_->set_selection(*pending_output_selection_);
    pending_output_selection_.reset();
  }
  if (get_status().output != Output::offline) {
    sync_with_output();
  }
  voice_manager_.begin_update();
  content_system_.update();
  voice_manager_.end_update(output_->get_exchange().input);
}

void EngineCore::render(std::span<float> out) {
  const bool is_offline = get_status().output == Output::offline;
  if (!is_offline || out.size() % static_cast<std::size_t>(get_status().channels) != 0) {
    log_.write_rejected_call(
        "render", {},
        is_offline ? std::format("out must hold whole frames of {} channels, not {} samples",
                                 get_status().channels, out.size())
                   : "engine must come from open_offline");
    std::ranges::fill(out, 0.0F);
    return;
  }
  output_->render(out);
  sync_with_output();
}

Stats EngineCore::get_stats() {
  const VoiceSlotAllocator& slots = voice_manager_.get_slots();
  const std::size_t voice_count = voice_manager_.get_voices().size();
  const std::size_t submix_voice_count = std::min(slots.get_submix_voice_count(), voice_count);
  return {.sources_in_use = slots.count_used_sources(),
          .voices = voice_count,
          .bed_voices = submix_voice_count,
          .virtual_voices = voice_count - std::min(voice_count, slots.get_source_voice_count() +
                                                                    submix_voice_count),
          .emitters = voice_manager_.get_emitters().get_game_emitter_count(),
          .underruns = output_->get_exchange().feedback.get_front().underrun_count +
                       output_state_.dropout_count,
          .clip_bytes = sounds_.get_clip_byte_count(),
          .time = Seconds{voice_manager_.get_audio_time()},
          .limiter_reduction_db = voice_manager_.get_limiter_reduction_db()};
}

void EngineCore::log_warnings() {
  for (const std::string& warning : sounds_.take_warnings()) {
    log_.write(LogLevel::warning, "{}", warning);
  }
}

Result<SharedSound> EngineCore::open_push_stream(PushStreamOptions options) {
  if (const auto error = validate_options(options, sounds_.get_limits())) {
    return make_error(ErrorCode::invalid_argument, options.name + ": " + *error);
  }
  const AudioInfo info{options.channels, options.sample_rate};
  // The mixer consumes whole blocks, and reads ahead for its resampling filter and the underrun
  // fade.
  const double block_frame_count =
      get_status().output == Output::offline
          ? double{OutputStage::max_frame_count}
          : std::max(2.0 * get_status().block_frames, 0.01 * get_status().sample_rate);
  const double buffer_seconds =
      options.lead.count() +
      (block_frame_count + underrun_fade_frame_count) / get_status().sample_rate;
  return std::make_shared<const SoundData>(SoundData{
      options.name, info,
      std::make_shared<PushBuffer>(
          info, std::llround(buffer_seconds * info.sample_rate) + underrun_fade_frame_count)});
}

void EngineCore::sync_with_output() {
  if (std::optional<OutputState> state = output_->take_state()) {
    apply_output_state(std::move(*state));
  }
  TripleBuffer<MixerFeedback>& exchange = output_->get_exchange().feedback;
  const bool has_new_feedback = exchange.consume();
  const MixerFeedback& feedback = exchange.get_front();
  voice_manager_.advance_time(output_->compute_audio_time(feedback),
                              has_new_feedback ? &feedback : nullptr);
  if (std::exchange(openal_error_count_, feedback.openal_error_count) !=
      feedback.openal_error_count) {
    log_.write_rate_limited(LogLevel::error, "OpenAL",
                            std::string{"OpenAL reported: "} + feedback.openal_error);
  }
}

void EngineCore::apply_output_state(OutputState state) {
  const OutputState previous_state = std::exchange(output_state_, std::move(state));
  std::vector<Event>& events = voice_manager_.get_pending_events();
  voice_manager_.set_output(get_status(), output_state_.positioned_voice_limit);
  if (output_state_.dropout_count != previous_state.dropout_count) {
    events.push_back({EventKind::underrun});
    log_.write_rate_limited(LogLevel::warning, "dropout",
                            "buffer underrun in the audio device: a callback was late");
  }
  if (get_status().output == Output::no_device) {
    if (previous_state.status.output != Output::no_device) {
      events.push_back({EventKind::device_lost});
      log_.write(LogLevel::warning,
                 "audio device lost; playback continues without an output device");
    }
  } else if (output_state_.change_count != previous_state.change_count) {
    events.push_back({EventKind::device_changed});
    warn_if_hrtf_is_unavailable();
  } else if (get_status().output_latency > previous_state.status.output_latency) {
    log_.write(LogLevel::warning, "output_latency is now {} ms, after repeated underruns",
               std::lround(1000 * get_status().output_latency.count()));
  }
}

Hrtf EngineCore::get_requested_hrtf() const {
  return voice_manager_.get_bus_tree().get_player_settings().hrtf.value_or(default_hrtf_);
}

void EngineCore::warn_if_hrtf_is_unavailable() const {
  if (get_requested_hrtf() == Hrtf::on && !get_status().hrtf &&
      get_status().output != Output::no_device) {
    log_.write(LogLevel::warning, "HRTF was requested, but the current output does not support it");
  }
}

}  // namespace fermata::detail
