#include "engine/src/voices/voice_manager.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/src/assets/push_buffer.hpp"
#include "engine/src/voices/validation.hpp"

namespace fermata::detail {

namespace {

Playback make_playback(const SoundData& sound_data, const PlayOptions& options, float pitch,
                       double unbounded_start_position) {
  const AudioInfo& info = sound_data.info;
  LoopRegion loop = options.loop_region.value_or(info.loop.value_or(LoopRegion{0, info.frames}));
  loop.end = std::min(loop.end, info.frames);
  Playback::StartParameters start{.range = PlayRange::make_range(info.frames, loop, options.loop),
                                  .sample_rate = info.sample_rate,
                                  .frame = time_to_frame(options.start_at, info.sample_rate),
                                  .delay = options.delay.count(),
                                  .fade_in = options.fade_in.count(),
                                  .gain = std::min(options.gain, max_gain),
                                  .pitch = pitch};
  if (info.frames == 0) {
    start.range = {PushBuffer::unbounded_frame_count};
    start.frame = unbounded_start_position;
  }
  return Playback{start};
}

std::string format_source_name(const SoundData* sound, const CueGroup* cue) {
  if (cue != nullptr) {
    return "cue \"" + cue->name + '"';
  }
  return sound == nullptr ? std::string{} : sound->name;
}

}  // namespace

VoiceManager::VoiceManager(const EngineOptions& options, const Status& status, Log& log)
    : log_(log),
      max_voice_count_(static_cast<std::size_t>(options.max_voices)),
      voice_limits_{static_cast<std::size_t>(options.max_sources),
                    static_cast<std::size_t>(options.max_bed_voices)},
      sample_rate_(status.sample_rate),
      is_offline_(status.output == Output::offline),
      decoders_(!is_offline_),
      scene_registry_(VoiceTable::initial_capacity),
      voices_(emitters_, pending_events_, options.coordinates.units_per_metre),
      voice_control_(voices_, emitters_, frame_time_, sample_rate_),
      spatializer_(emitters_, {options.coordinates, options.doppler, options.occlusion}),
      prioritizer_(voices_, emitters_, get_bus_tree(), spatializer_),
      slots_(voices_, get_bus_tree(), decoders_, get_max_slot_count(options)),
      push_streams_(voices_, slots_) {
  pending_events_.reserve(VoiceTable::initial_capacity);
  published_events_.reserve(VoiceTable::initial_capacity);
  emitters_.get_sparse_set().reserve(VoiceTable::initial_capacity);
}

VoiceManager::~VoiceManager() {
  for (const auto& scene : get_scenes()) {
    scene->invalidate_handles();
  }
}

SceneState& VoiceManager::add_scene() {
  SceneState& scene = scene_registry_.add_scene(*this, get_spatial_settings().coordinates);
  scene.get_culling_index().reserve(VoiceTable::initial_capacity);
  scene.set_non_spatial_emitter(emitters_.add_emitter(scene, {}, EmitterTable::Owner::scene));
  return scene;
}

void VoiceManager::set_output(const Status& status, std::size_t positioned_voice_limit) {
  has_output_ = status.output != Output::no_device;
  frame_time_.output_latency = status.output_latency.count();
  frame_time_.block_duration = static_cast<double>(status.block_frames) / sample_rate_;
  slots_.set_block_duration(frame_time_.block_duration);
  slots_.set_positioned_voice_limit(positioned_voice_limit);
}

float VoiceManager::get_limiter_reduction_db() const { return 20 * std::log10(1 / limiter_gain_); }

void VoiceManager::remove_scene(SceneState& scene, double fade_out) {
  voices_.for_each_voice(scene, [&](Voice& voice) {
    slots_.set_stop_fade(voice, fade_out);
    voices_.finish_voice(voice, FinishReason::scene_ended);
  });
  while (!scene.get_emitter_ids().empty()) {
    emitters_.remove_emitter(EmitterTable::get_slot(scene.get_emitter_ids().back()));
  }
  scene_mix_writer_.release_reverbs(scene, fade_out);
  scene_registry_.remove_scene(scene);
}

void VoiceManager::purge_finished_voice_ids() {
  push_streams_.remove_finished_voices();
  slots_.release_finished_slots();
}

VoiceId VoiceManager::play_sound(SceneState& scene, const SharedSound& sound, PlayOptions options,
                                 const CueGroup* cue) {
  scene.set_last_refusal(validate_play(scene, sound.get(), options, cue));
  if (scene.get_last_refusal() != Refusal::none) {
    return {};
  }
  PushBuffer* const push_buffer = sound->get_push_buffer();
  const Voice& voice =
      add_voice(scene, sound, options,
                push_buffer == nullptr ? 0.0 : static_cast<double>(push_buffer->get_played_end()));
  if (push_buffer != nullptr) {
    push_streams_.add_voice(voice, *push_buffer);
  }
  return voice.id;
}

VoiceId VoiceManager::play_internal_sound(SceneState& scene, const SharedSound& sound,
                                          const PlayOptions& options, double position) {
  Voice& voice = add_voice(scene, sound, options, position);
  voice.is_internal = true;
  return voice.id;
}

Voice& VoiceManager::add_voice(SceneState& scene, const SharedSound& sound,
                               const PlayOptions& options, double unbounded_start_position) {
  const Slot emitter = emitters_.get_or_create_emitter(scene, options);
  const Playback playback = make_playback(
      *sound, options, voice_control_.clamp_pitch(*sound, options.pitch), unbounded_start_position);
  return voices_.add_voice(
      {.descriptor = &voices_.acquire_descriptor(sound, scene, options.acoustics, playback),
       .playback_state = playback.get_state(),
       .min_distance = options.min_distance,
       .max_distance = options.max_distance,
       .pan = std::clamp(options.pan, -1.0F, 1.0F),
       .priority = options.priority,
       .bus = options.bus,
       .at_cap = options.at_cap,
       .is_spatial = emitter != scene.get_non_spatial_emitter()},
      emitter);
}

RejectedCallSubject VoiceManager::describe_voice(const Voice& voice) {
  const CueVoiceState* cue_voice_state = voices_.find_cue_voice_state(voice);
  return {"voice " + std::to_string(voice.id.value),
          format_source_name(voice.get_sound().get(),
                             cue_voice_state == nullptr ? nullptr : cue_voice_state->group)};
}

void VoiceManager::advance_time(double audio_time, const MixerFeedback* feedback) {
  // After a frame hitch or a loading screen, subtracting the elapsed time would shorten every
  // delay.
  constexpr double max_elapsed_seconds = 0.1;
  const double elapsed = audio_time - std::exchange(frame_time_.now, audio_time);
  frame_time_.elapsed_seconds = is_offline_ || elapsed > max_elapsed_seconds ? 0.0 : elapsed;
  log_.set_time(audio_time);
  if (feedback != nullptr) {
    limiter_gain_ = feedback->limiter_gain;
    slots_.apply_feedback(*feedback, static_cast<double>(feedback->frame) / sample_rate_,
                          audio_time, pending_events_, log_);
  }
  push_streams_.drain_streams(audio_time);
}

void VoiceManager::begin_update() {
  voice_control_.sync_proxy_emitters();
  for (const auto& scene : get_scenes()) {
    scene->get_buses().update(frame_time_);
  }
  voices_.schedule_new_plays(frame_time_);
}

void VoiceManager::end_update(TripleBuffer<MixerInput>& exchange) {
  voices_.commit_changes(frame_time_.now);
  for (const auto& scene : get_scenes()) {
    for (std::size_t index = 0; index < scene->get_buses().size(); ++index) {
      voices_.finish_due_voices(scene->get_bus(static_cast<Bus>(index)), frame_time_.now);
    }
  }
  MixerInput& input = exchange.get_back();
  input.time = frame_time_.now;
  input.is_suspended = frame_time_.is_suspended;
  scene_mix_writer_.write_reverbs(get_scenes(), get_spatial_settings().coordinates.units_per_metre,
                                  input);
  const std::span<const VoiceCandidate> selected_candidates = prioritizer_.select_real_voices(
      get_scenes(), slots_.get_slot_voice_ids(), voice_limits_, frame_time_.now);
  update_ducking(selected_candidates);
  slots_.assign_slots(selected_candidates, prioritizer_.get_spatialized_candidates(),
                      frame_time_.now);
  scene_mix_writer_.write_bus_gains(get_scenes(), slots_.get_serial(), input);
  slots_.publish_input(exchange);
  decoders_.update();
  finish_dropped_voices();
  voices_.free_unused_descriptors();
  for (const auto& scene : get_scenes()) {
    scene->get_buses().end_update();
  }
}

void VoiceManager::finish_dropped_voices() {
  for (const VoiceId id : prioritizer_.get_dropped_voices()) {
    Voice& voice = *voices_.find_voice(id);
    if (const CueVoiceState* cue_voice_state = voices_.find_cue_voice_state(voice);
        cue_voice_state != nullptr && cue_voice_state->group != nullptr) {
      rejected_play_log_.record_cue(cue_voice_state->group->cue_index, Refusal::no_free_source,
                                    get_audio_time());
    } else {
      rejected_play_log_.record_name(voice.get_sound()->name, Refusal::no_free_source,
                                     get_audio_time());
    }
    voices_.finish_voice(voice, FinishReason::dropped);
  }
}

void VoiceManager::update_ducking(std::span<const VoiceCandidate> selected_candidates) {
  BusSet active_bus_mask;
  for (const VoiceCandidate& selected_candidate : selected_candidates) {
    if (selected_candidate.is_due && !active_bus_mask[get_bus_index(selected_candidate.bus)]) {
      active_bus_mask |= get_bus_tree()[selected_candidate.bus].ancestor_mask;
    }
  }
  for (const auto& scene : get_scenes()) {
    scene->get_buses().update_ducking(active_bus_mask, frame_time_);
  }
}

void VoiceManager::publish_events() {
  published_events_.swap(pending_events_);
  pending_events_.clear();
}

Refusal VoiceManager::validate_play(const SceneState& scene, const SoundData* sound,
                                    PlayOptions& options, const CueGroup* cue) {
  const auto log_refusal = [&](Refusal refusal, std::string_view cause) {
    log_.write_rejected_call(cue == nullptr ? "play" : "play_cue",
                             {.name = format_source_name(sound, cue)}, cause);
    return refusal;
  };
  // An overview exposes a handle to a scene's music, but only that scene can play it.
  if (sound == nullptr || sound->get_music_streamer() != nullptr) {
    return log_refusal(Refusal::empty_sound, to_string(Refusal::empty_sound));
  }
  if (const auto error = validate_options(options, sound->info)) {
    return log_refusal(Refusal::invalid_option, *error);
  }
  if (!get_bus_tree().contains(options.bus)) {
    return log_refusal(Refusal::invalid_option,
                       "bus " + std::to_string(get_bus_index(options.bus)) + " does not exist");
  }
  if (const PushBuffer* push_buffer = sound->get_push_buffer();
      push_buffer != nullptr && push_streams_.is_in_use(*push_buffer)) {
    return log_refusal(Refusal::push_stream_in_use, to_string(Refusal::push_stream_in_use));
  }
  if (voices_.size() >= max_voice_count_) {
    return log_refusal(Refusal::too_many_voices, to_string(Refusal::too_many_voices));
  }
  if (options.emitter && emitters_.find_slot(options.emitter) == no_slot) {
    return Refusal::stale_emitter;
  }
  if (options.at_cap == AtCap::refuse && !scene.is_suspended() &&
      !prioritizer_.has_free_source(get_scenes(), voice_limits_.source_count, get_audio_time())) {
    return Refusal::no_free_source;
  }
  return Refusal::none;
}

}  // namespace fermata::detail
