#include "engine/src/voices/voice_prioritizer.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "engine/src/base/prefetch.hpp"

namespace fermata::detail {

namespace {

/// Excludes spatial attenuation and bus gain.
float get_voice_peak_gain(const Playback& playback, double bus_time) {
  return playback.is_paused() ? 0.0F : playback.get_peak_gain(bus_time);
}

bool is_within_lookahead(const Playback& playback, const Clock& clock, double bus_time) {
  return playback.get_remaining_delay(bus_time) <=
         slot_lookahead_seconds * std::max(clock.get_rate(), 1.0);
}

float compute_range_scale(float max_bus_gain, float cull_threshold) {
  // Never 0, because 0 times an infinite `gain_distance_bound` is NaN.
  return cull_threshold > 0 ? std::max(1.001F * max_bus_gain / cull_threshold, 1e-30F)
                            : std::numeric_limits<float>::infinity();
}

/// As `select_most_important`, but the highest priority only multiplies the level by
/// `max_steal_gain_ratio`.
std::span<VoiceCandidate> select_loudest_candidates(std::span<VoiceCandidate> candidates,
                                                    std::size_t count) {
  const int max_priority =
      std::ranges::max_element(candidates, {}, &VoiceCandidate::priority)->priority;
  for (VoiceCandidate& candidate : candidates) {
    VoiceCandidate weighted = candidate;
    weighted.gain *= std::exchange(weighted.priority, 0) == max_priority ? max_steal_gain_ratio : 1;
    candidate.sort_key = compute_sort_key(Tier::bed, weighted, false);
  }
  return select_by_key(Tier::bed, candidates, count);
}

}  // namespace

VoicePrioritizer::VoicePrioritizer(VoiceTable& voices, EmitterTable& emitters, const BusTree& buses,
                                   const VoiceSpatializer& spatializer)
    : voices_(voices),
      emitters_(emitters),
      buses_(buses),
      spatializer_(spatializer),
      occlusion_tracker_(emitters) {
  candidates_.reserve(2 * VoiceTable::initial_capacity);
  spatialized_candidates_.reserve(2 * VoiceTable::initial_capacity);
  dropped_voices_.reserve(VoiceTable::initial_capacity);
}

std::span<const VoiceCandidate> VoicePrioritizer::select_real_voices(
    SceneSpan scenes, std::span<const VoiceId> real_voice_ids, const VoiceLimits& limits,
    double audio_time) {
  // At capacity, the real voices are evaluated first: they set a cull threshold that skips most
  // other voices.
  const bool was_at_capacity = std::exchange(cull_threshold_, 0.0F) > 0;
  candidates_.clear();
  dropped_voices_.clear();
  spatialized_candidates_.clear();
  limits_ = limits;
  pruned_size_ = limits.source_count + limits.submix_voice_count;
  audio_time_ = audio_time;
  occlusion_tracker_.begin_update(audio_time);
  scene_index_ = 0;
  for (const auto& scene : scenes) {
    if (scene->get_buses().is_running()) {
      collect_scene_candidates(*scene,
                               was_at_capacity ? real_voice_ids : std::span<const VoiceId>{});
      ++scene_index_;
    }
  }
  cull_candidates_from(assign_candidate_tiers());
  return candidates_;
}

bool VoicePrioritizer::has_free_source(SceneSpan scenes, std::size_t source_count,
                                       double audio_time) {
  std::size_t requested_count = 0;
  for (const auto& scene : scenes) {
    requested_count += !scene->is_suspended() && !scene->get_buses().is_running()
                           ? scene->get_candidate_count()
                           : 0;
  }
  const auto needs_source = [&](const Voice& voice) {
    if (voice.get_scene()->is_suspended()) {
      return false;
    }
    const BusState& bus = voice.get_scene()->get_bus(voice.bus);
    const Playback playback = voices_.preview_playback(voice, audio_time);
    const double bus_time = bus.clock.to_bus_time(audio_time);
    const float level = get_voice_peak_gain(playback, bus_time) *
                        bus.gain_chain.get_peak_gain(audio_time) *
                        spatializer_.compute_spatial_result(voice).parameters.attenuation;
    return is_within_lookahead(playback, bus.clock, bus_time) && level >= min_audible_gain;
  };
  for (auto previous_candidate = candidates_.begin();
       previous_candidate != candidates_.end() && requested_count < source_count;
       ++previous_candidate) {
    if (const Voice* voice = voices_.find_voice(previous_candidate->voice_id);
        voice != nullptr && voice->change_index == no_slot && needs_source(*voice)) {
      ++requested_count;
    }
  }
  requested_count += voices_.count_changed_voices(
      source_count - std::min(requested_count, source_count), needs_source);
  return requested_count < source_count;
}

void VoicePrioritizer::update_occlusion(const Voice& voice) {
  SceneState& scene = *voice.get_scene();
  if (!scene.get_raycaster().query || !scene.get_buses().is_running() || !voice.is_spatial ||
      voice.get_acoustics().occlusion <= 0 || voice.get_acoustics().fixed_to_listener) {
    return;
  }
  if (const SpatialResult spatial_result = spatializer_.compute_spatial_result(voice);
      spatial_result.parameters.attenuation >= min_audible_gain) {
    occlusion_tracker_.cast_pre_update_ray(scene, voice.emitter,
                                           scene.get_listener_set()
                                               .listeners.at(spatial_result.listener_index)
                                               .get_attenuation_position());
  }
}

void VoicePrioritizer::collect_scene_candidates(SceneState& scene,
                                                std::span<const VoiceId> real_voice_ids) {
  scene_candidate_count_ = 0;
  max_bus_gain_ = scene.get_buses().get_max_peak_gain();
  range_scale_ = compute_range_scale(max_bus_gain_, cull_threshold_);
  occlusion_tracker_.begin_scene(scene);
  for (const VoiceId id : real_voice_ids) {
    if (Voice* voice = voices_.find_voice(id); voice != nullptr && voice->get_scene() == &scene) {
      evaluate_voice(*voice, scene);
    }
  }
  if (!real_voice_ids.empty()) {
    prune_candidates();
  }
  scene.get_culling_index().begin_query(scene.get_listeners());
  for (auto batch = scene.get_culling_index().get_next_batch(range_scale_); !batch.empty();
       batch = scene.get_culling_index().get_next_batch(range_scale_)) {
    evaluate_emitter_batch(scene, batch, !real_voice_ids.empty());
  }
  occlusion_tracker_.end_scene(scene);
  if (!scene.is_suspended()) {
    scene.set_candidate_count(scene_candidate_count_);
  }
}

void VoicePrioritizer::evaluate_emitter_batch(SceneState& scene,
                                              std::span<const std::uint32_t> indices,
                                              bool skip_real_voices) {
  // Separate passes over the batch let the cache misses overlap.
  std::array<Slot, EmitterCullingIndex::max_batch_size> first_voice_slots{};
  std::array<Voice*, EmitterCullingIndex::max_batch_size> first_voices{};
  for (std::size_t i = 0; i < indices.size(); ++i) {
    first_voice_slots[i] =
        emitters_.get_first_voice_slot(EmitterTable::get_slot(scene.get_emitter_ids()[indices[i]]));
  }
  for (std::size_t i = 0; i < indices.size(); ++i) {
    first_voices[i] = voices_.get_voice_at(first_voice_slots[i]);
    if (first_voices[i] != nullptr) {
      prefetch_objects(first_voices[i]);
    }
  }
  const std::size_t max_added_count =
      limits_.source_count + limits_.submix_voice_count + mask_width;
  for (Voice* voice : std::span{first_voices}.first(indices.size())) {
    for (; voice != nullptr; voice = voices_.get_voice_at(voice->next_on_emitter)) {
      if (!skip_real_voices || !voice->is_real()) {
        evaluate_voice(*voice, scene);
      }
      if (candidates_.size() > pruned_size_ + max_added_count) {
        prune_candidates();
      }
    }
  }
}

void VoicePrioritizer::evaluate_voice(Voice& voice, SceneState& scene) {
  const BusState& bus = scene.get_bus(voice.bus);
  const double bus_time = bus.clock.to_bus_time(audio_time_);
  const float gain = get_voice_peak_gain(voice.get_playback(), bus_time) * bus.peak_gain;
  const CueVoiceState* cue_voice_state = voices_.find_cue_voice_state(voice);
  if (gain < min_audible_gain ||
      (cue_voice_state != nullptr && cue_voice_state->admission == Admission::rejected)) {
    return;
  }
  SpatialResult& spatial_result =
      spatialized_candidates_.emplace_back(voice, spatializer_).spatial_result;
  SpatialParameters& spatial_parameters = spatial_result.parameters;
  const Acoustics& acoustics = voice.get_acoustics();
  if ((scene.get_raycaster().query || emitters_.has_attributes(voice.emitter)) &&
      voice.is_spatial && acoustics.occlusion > 0 && !acoustics.fixed_to_listener &&
      gain * spatial_parameters.attenuation >= min_audible_gain) {
    const glm::vec3& listener_position = scene.get_listener_set()
                                             .listeners.at(spatial_result.listener_index)
                                             .get_attenuation_position();
    apply_occlusion(
        spatial_result,
        acoustics.occlusion * occlusion_tracker_.update_emitter_occlusion(
                                  scene, voice.emitter, listener_position,
                                  gain * spatial_parameters.attenuation, voice.is_real()),
        spatializer_.get_settings());
  }
  const float level = gain * spatial_parameters.attenuation;
  const bool is_submix_eligible = voice.is_submix_eligible();
  const bool is_below_threshold = level < cull_threshold_ && voice.tier == Tier::none &&
                                  is_submix_eligible && voice.is_spatial && voice.priority <= 0 &&
                                  voice.at_cap == AtCap::go_virtual;
  if (level < min_audible_gain || is_below_threshold) {
    spatialized_candidates_.pop_back();
    return;
  }
  const float reverb_send = bus.effective_reverb_send * acoustics.reverb_send;
  spatial_parameters.gain_hf *= bus.effective_gain_hf;
  for (float& send_gain : spatial_parameters.reverb_sends) {
    send_gain *= reverb_send;
  }
  ++scene_candidate_count_;
  VoiceCandidate& candidate = candidates_.emplace_back();
  candidate = {.voice_id = voice.id,
               .priority = voice.priority,
               .gain = level,
               .is_due = is_within_lookahead(voice.get_playback(), bus.clock, bus_time),
               .previous_tier = voice.tier,
               .at_cap = voice.at_cap,
               .bus = voice.bus,
               .can_use_submix = is_submix_eligible,
               .prefers_source = !voice.is_spatial,
               .scene_index = scene_index_,
               .limited_cue_number = find_limited_cue(voice, bus_time),
               .index = static_cast<std::uint32_t>(spatialized_candidates_.size() - 1)};
}

std::size_t VoicePrioritizer::assign_candidate_tiers() {
  apply_cue_limits();
  apply_bus_limits();
  const TierAssignment assignment = assign_tiers(candidates_, limits_);
  cull_threshold_ = assignment.cull_threshold;
  return assignment.real_count;
}

void VoicePrioritizer::prune_candidates() {
  const std::size_t real_count = assign_candidate_tiers();
  // A real voice is never pruned, since a candidate that outranks it may still be displaced by one
  // from a later scene.
  const std::span<VoiceCandidate> culled = std::ranges::partition(
      std::span{candidates_}.subspan(real_count), [this](const VoiceCandidate& culled_candidate) {
        return spatialized_candidates_[culled_candidate.index].voice->is_real();
      });
  cull_candidates_from(candidates_.size() - culled.size());
  pruned_size_ = candidates_.size();
  // Without compaction, this array would grow by one element for every voice in range.
  if (spatialized_candidates_.size() > 2 * candidates_.size() + VoiceTable::initial_capacity) {
    compaction_buffer_.clear();
    for (VoiceCandidate& kept_candidate : candidates_) {
      compaction_buffer_.push_back(spatialized_candidates_[kept_candidate.index]);
      kept_candidate.index = static_cast<std::uint32_t>(compaction_buffer_.size() - 1);
    }
    spatialized_candidates_.swap(compaction_buffer_);
  }
  range_scale_ = compute_range_scale(max_bus_gain_, cull_threshold_);
}

std::uint32_t VoicePrioritizer::find_limited_cue(const Voice& voice, double bus_time) {
  CueVoiceState* const cue_voice_state = voices_.find_cue_voice_state(voice);
  if (cue_voice_state == nullptr || cue_voice_state->group == nullptr) {
    return 0;
  }
  cue_voice_state->is_over_limit = false;
  const Playback playback = voice.get_playback();
  // An admitted one-shot counts only while it plays. An undecided one also counts during its delay,
  // since a long frame may skip past its start time.
  const bool counts_toward_limit =
      !cue_voice_state->is_replaced &&
      (playback.get_range().is_looping() || cue_voice_state->admission == Admission::undecided ||
       (playback.get_remaining_delay(bus_time) <= time_epsilon &&
        playback.get_end_time() > bus_time + time_epsilon));
  return counts_toward_limit &&
                 cue_voice_state->group->voice_count > cue_voice_state->group->max_voice_count
             ? static_cast<std::uint32_t>(cue_voice_state->group->cue_index + 1)
             : 0;
}

void VoicePrioritizer::apply_cue_limits() {
  const auto get_group_key = [](const VoiceCandidate& candidate) {
    return std::pair{candidate.scene_index, candidate.limited_cue_number};
  };
  const auto get_cue_voice_state = [this](const VoiceCandidate& candidate) -> CueVoiceState& {
    return *voices_.find_cue_voice_state(*spatialized_candidates_[candidate.index].voice);
  };
  std::span<VoiceCandidate> limited_candidates =
      std::ranges::partition(candidates_, std::logical_not{}, &VoiceCandidate::limited_cue_number);
  std::size_t kept_count = candidates_.size() - limited_candidates.size();
  std::ranges::sort(limited_candidates, {}, [&](const VoiceCandidate& candidate) {
    return std::pair{get_group_key(candidate), candidate.voice_id};
  });
  while (!limited_candidates.empty()) {
    const std::span<VoiceCandidate> group = std::ranges::equal_range(
        limited_candidates, get_group_key(limited_candidates.front()), {}, get_group_key);
    limited_candidates = limited_candidates.subspan(group.size());
    const std::span<VoiceCandidate> selected_candidates =
        select_loudest_candidates(group, get_cue_voice_state(group.front()).group->max_voice_count);
    for (const VoiceCandidate& culled_candidate : group.subspan(selected_candidates.size())) {
      get_cue_voice_state(culled_candidate).is_over_limit = true;
    }
    for (const VoiceCandidate& selected_candidate : selected_candidates) {
      candidates_[kept_count++] = selected_candidate;
    }
  }
  candidates_.resize(kept_count);
}

void VoicePrioritizer::apply_bus_limits() {
  for (const Bus bus : buses_.get_voice_limited_buses()) {
    for (std::uint32_t scene_index = 0; scene_index <= scene_index_; ++scene_index) {
      const std::span<VoiceCandidate> bus_candidates =
          std::ranges::partition(candidates_, [&](const VoiceCandidate& candidate) {
            return candidate.scene_index != scene_index ||
                   !buses_.is_in_subtree(candidate.bus, bus);
          });
      const auto limit = static_cast<std::size_t>(buses_[bus].definition.max_voices);
      cull_candidates_from(candidates_.size() - bus_candidates.size() +
                           select_most_important(bus_candidates, limit).size());
    }
  }
}

void VoicePrioritizer::cull_candidates_from(std::size_t first_index) {
  for (const VoiceCandidate& culled_candidate : std::span{candidates_}.subspan(first_index)) {
    if (culled_candidate.is_due && culled_candidate.at_cap != AtCap::go_virtual) {
      dropped_voices_.push_back(culled_candidate.voice_id);
    }
  }
  candidates_.resize(first_index);
}

}  // namespace fermata::detail
