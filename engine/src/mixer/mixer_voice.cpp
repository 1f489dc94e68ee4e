#include "engine/src/mixer/mixer_voice.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/src/assets/push_buffer.hpp"

namespace fermata::detail {

namespace {

/// The segment lengths over which a curve is approximated as linear, or as constant.
constexpr std::int64_t level_product_frame_count = 128;
constexpr std::int64_t glide_frame_count = 64;
/// Below this change of the step over a segment, times its length, a constant step is within 0.004
/// input frames of the glide.
constexpr double max_unsplit_glide = 0.03;
/// A larger change of pitch in one update is a jump that the game intends, and is not smoothed.
constexpr double max_glide_ratio = 1.1;
constexpr float max_level_error = 1e-3F;
/// Below this ratio between `gain_hf` values, the filter is updated once per block.
constexpr float max_unsplit_filter_ratio = 1.02F;

ResampleQuality choose_quality(const SlotState& slot) {
  const SoundData& sound = *slot.source.sound;
  return slot.is_spatial && sound.is_clip() && sound.info.sample_rate >= min_cubic_sample_rate
             ? ResampleQuality::cubic
             : ResampleQuality::sinc;
}

}  // namespace

void MixerVoice::start(const SlotState& slot, std::int64_t arrival_frame,
                       const MixerContext& context) {
  slot_ = slot;
  state_ = State::delayed;
  quality_ = choose_quality(slot);
  is_clip_ = slot.source.sound->is_clip();
  is_stopping_ = shares_input_ = is_filtered_ = has_started_ = false;
  is_routing_stale_ = true;
  position_ = slot.start.position;
  underrun_count_ = 0;
  level_ = 0;
  start_frame_ = std::llround(slot.start.time * context.sample_rate);
  if (slot.start.preserves_start_position && slot.start.group_time != infinite_time) {
    start_frame_ += std::max<std::int64_t>(
        arrival_frame - std::llround(slot.start.group_time * context.sample_rate), 0);
  }
}

void MixerVoice::set_slot_state(const SlotState& slot, const MixerContext& context) {
  if (state_ == State::delayed && slot.start.time != slot_.start.time) {
    start_frame_ = std::llround(slot.start.time * context.sample_rate);
  }
  // A change of `time_scale` applies to the bus's clock immediately, so it is not smoothed here.
  double ratio = slot.time_scale / slot_.time_scale;
  if (std::max(slot.source_frame_rate, slot_.source_frame_rate) >
      max_glide_ratio * std::min(slot.source_frame_rate, slot_.source_frame_rate)) {
    ratio *= slot.source_frame_rate / slot_.source_frame_rate;
  }
  step_ = std::min(step_ * ratio, max_resample_step);
  is_routing_stale_ = is_routing_stale_ || slot.source_frame_rate != slot_.source_frame_rate ||
                      slot.time_scale != slot_.time_scale || slot.is_music != slot_.is_music ||
                      slot.requests_positioned_source != slot_.requests_positioned_source;
  slot_ = slot;
  level_constant_end_frame_ = 0;
}

void MixerVoice::set_bus_gain(const GainChain& chain) {
  bus_gain_ = chain;
  level_constant_end_frame_ = 0;
}

void MixerVoice::set_spatial_parameters(const SpatialParameters& spatial_parameters,
                                        std::int64_t transition_frame_count,
                                        MixerContext& context) {
  if (!is_routing_stale_ && spatial_parameters == spatial_parameters_ &&
      !routing_.lacks_positioned_source()) {
    return;
  }
  is_routing_stale_ = false;
  spatial_parameters_ = spatial_parameters;
  spatial_parameters_.gain_hf = context.shelf_designer.limit_gain(spatial_parameters.gain_hf);
  const bool is_immediate =
      state_ == State::delayed || state_ == State::buffering || transition_frame_count == 0;
  transition_frame_count_ = is_immediate ? 0 : transition_frame_count;
  routing_.update_targets(slot_, spatial_parameters_,
                          static_cast<std::size_t>(transition_frame_count_), *context.stage);
  target_step_ =
      std::min(slot_.source_frame_rate * slot_.time_scale *
                   static_cast<double>(spatial_parameters.doppler_ratio) / context.sample_rate,
               max_resample_step);
  if (is_immediate) {
    step_ = target_step_;
    gain_hf_ = spatial_parameters_.gain_hf;
  }
  if (spatial_parameters_.gain_hf < 1 && !std::exchange(is_filtered_, true)) {
    needs_filter_history_ = true;
  }
}

void MixerVoice::stop(double fade_seconds, std::int64_t frame, const MixerContext& context) {
  if (state_ != State::playing && state_ != State::underrun_fading) {
    state_ = State::finished;
    return;
  }
  const double time = context.get_time(frame);
  // Past the end position only the decay tail remains, which must not depend on update timing.
  if (position_ < static_cast<double>(get_end_position())) {
    declick_ramp_ = declick_ramp_.retarget_ramp(0.0F, time, fade_seconds);
  }
  is_stopping_ = true;
  shares_input_ = fade_seconds <= default_fade_seconds;
  level_constant_end_frame_ = 0;
}

void MixerVoice::release_outputs(MixerContext& context) {
  routing_.release(*context.stage);
  is_routing_stale_ = true;
}

PlaybackStatus MixerVoice::get_status() const {
  using ReportedState = PlaybackStatus::State;
  ReportedState state = ReportedState::playing;
  if (state_ == State::failed) {
    state = ReportedState::failed;
  } else if (state_ == State::delayed) {
    state = ReportedState::pending;
  } else if (state_ == State::finished || position_ >= static_cast<double>(get_end_position())) {
    state = ReportedState::ended;
  } else if (state_ == State::buffering) {
    state = has_started_ || slot_.start.preserves_start_position ? ReportedState::buffering
                                                                 : ReportedState::pending;
  }
  return {slot_.playback, position_, underrun_count_, state};
}

std::int64_t MixerVoice::get_end_position() const {
  return is_clip_ || slot_.source.music != nullptr ? slot_.source.range.get_end_position()
                                                   : PcmReader{slot_.source}.get_end_position();
}

std::int64_t MixerVoice::get_available_end(std::int64_t requested_end) const {
  return slot_.source.music != nullptr ? MusicReader{*slot_.source.music}.get_available_end(
                                             static_cast<std::int64_t>(position_), requested_end)
                                       : PcmReader{slot_.source}.get_available_end(requested_end);
}

void MixerVoice::release_input() const {
  if (slot_.source.music != nullptr) {
    MusicReader{*slot_.source.music}.release_before(static_cast<std::int64_t>(position_));
  } else {
    PcmReader{slot_.source}.release_before(static_cast<std::int64_t>(position_));
  }
}

std::size_t MixerVoice::get_channel_count() const {
  return slot_.is_spatial ? 1 : slot_.source.channel_count;
}

std::span<const float> MixerVoice::predict_input(std::size_t frame_count) const {
  if (!is_clip_ || state_ != State::playing) {
    return {};
  }
  const PcmReader reader{slot_.source};
  const auto position = static_cast<std::int64_t>(position_);
  const auto input_frame_count =
      static_cast<std::int64_t>(step_ * static_cast<double>(frame_count));
  if (can_use_oversampled()) {
    const auto [samples, end] = reader.find_oversampled_run(position);
    return {samples, samples == nullptr ? 0
                                        : static_cast<std::size_t>(
                                              std::min(input_frame_count, end - position) * 2)};
  }
  const float* const frames =
      reader.find_clip_frames(position, static_cast<std::size_t>(input_frame_count));
  return {frames, frames == nullptr ? 0 : static_cast<std::size_t>(input_frame_count)};
}

void MixerVoice::render(std::int64_t frame, std::size_t frame_count,
                        std::span<const float> prefetch_samples, MixerContext& context) {
  const std::int64_t first_frame = frame;
  const std::int64_t end_frame = frame + static_cast<std::int64_t>(frame_count);
  if (state_ == State::delayed || state_ == State::buffering) {
    frame = std::max(frame, start_frame_);
    if (frame >= end_frame || !try_begin_playback(frame, end_frame, context)) {
      return;
    }
  }
  while (frame < end_frame && (state_ == State::playing || state_ == State::underrun_fading)) {
    std::int64_t segment_frame_count = limit_to_transition(end_frame - frame);
    const float* oversampled = nullptr;
    if (!is_clip_) {
      segment_frame_count = limit_to_available_audio(frame, segment_frame_count, context);
    } else if (can_use_oversampled()) {
      segment_frame_count = limit_to_oversampled_run(segment_frame_count, oversampled);
    }
    if (segment_frame_count == 0) {
      break;
    }
    float end_level = level_;
    if (frame + segment_frame_count > level_constant_end_frame_) {
      segment_frame_count = limit_to_level_breakpoint(frame, segment_frame_count, context);
      end_level = compute_level(context.get_time(frame + segment_frame_count));
    }
    render_segment({static_cast<std::size_t>(frame - first_frame),
                    static_cast<std::size_t>(segment_frame_count), 1.0F, level_, end_level},
                   oversampled, std::exchange(prefetch_samples, {}), context);
    level_ = end_level;
    frame += segment_frame_count;
    const double tail_frame_count = declick_frame_count * step_ + max_resampler_margin;
    if ((is_stopping_ && level_ == 0) ||
        position_ - tail_frame_count >= static_cast<double>(get_end_position())) {
      state_ = State::finished;
    }
    if (!is_clip_ && !shares_input_) {
      release_input();
    }
  }
}

bool MixerVoice::has_audio_to_begin(std::int64_t frame, std::int64_t end_frame,
                                    const MixerContext& context) {
  const auto has_frames = [this](double frame_count) {
    const auto required_end = static_cast<std::int64_t>(position_ + frame_count);
    return get_available_end(required_end) >= required_end;
  };
  const double fade_frame_count = 2 * underrun_fade_frame_count * step_;
  const auto sample_rate = static_cast<double>(slot_.source.sound->info.sample_rate);
  if (const PushBuffer* push_buffer = slot_.source.sound->get_push_buffer()) {
    // With less than half of `lead_frame_count` buffered, playback begins after waiting for the
    // duration of `lead_frame_count`.
    const auto lead_frame_count = static_cast<double>(push_buffer->get_lead_frame_count());
    if (!has_frames(fade_frame_count + max_resampler_margin)) {
      start_frame_ = end_frame;
    }
    return has_frames(lead_frame_count / 2) ||
           context.get_time(frame - start_frame_) >= lead_frame_count / sample_rate;
  }
  // After an underrun, more audio is required, so that one stall causes one gap. Every ring buffer
  // has this capacity.
  const double recovery_frame_count = 0.15 * sample_rate;
  return has_frames(
      has_started_ ? recovery_frame_count
                   : std::min(step_ * static_cast<double>(end_frame - frame) + fade_frame_count,
                              recovery_frame_count));
}

bool MixerVoice::try_begin_playback(std::int64_t frame, std::int64_t end_frame,
                                    const MixerContext& context) {
  if (!has_started_ && !slot_.start.preserves_start_position) {
    position_ += static_cast<double>(frame - start_frame_) * step_;
    start_frame_ = frame;
  }
  state_ = State::buffering;
  if (position_ >= static_cast<double>(get_end_position())) {
    state_ = State::finished;
    return false;
  }
  if (!is_clip_) {
    release_input();
    if (!has_audio_to_begin(frame, end_frame, context)) {
      if (slot_.source.stream != nullptr && slot_.source.stream->has_failed()) {
        state_ = State::failed;
      }
      return false;
    }
  }
  const double time = context.get_time(frame);
  double fade_seconds =
      std::exchange(has_started_, true) ? declick_fade_seconds : slot_.start.fade_seconds;
  if (slot_.fade.start_gain == 0 && time > slot_.fade.start_time + context.frame_duration) {
    // Playback begins after the start of its fade-in, at a nonzero gain.
    fade_seconds = std::max(fade_seconds, declick_fade_seconds);
  }
  declick_ramp_ = fade_seconds > 0 ? Ramp{0.0F, 1.0F, time, time + fade_seconds} : Ramp{};
  level_ = compute_level(time);
  level_constant_end_frame_ = 0;
  filter_states_ = {};
  needs_filter_history_ = false;
  state_ = State::playing;
  return true;
}

std::int64_t MixerVoice::limit_to_transition(std::int64_t frame_count) const {
  const double max_step = std::max(step_, target_step_);
  constexpr auto max_input_frame_count =
      static_cast<double>(max_read_frame_count - 2 * max_resampler_margin);
  if (max_step * static_cast<double>(frame_count) > max_input_frame_count) {
    frame_count = static_cast<std::int64_t>(max_input_frame_count / max_step);
  }
  if (transition_frame_count_ == 0 ||
      (step_ == target_step_ && gain_hf_ == spatial_parameters_.gain_hf)) {
    return frame_count;
  }
  frame_count = std::min(frame_count, transition_frame_count_);
  const double step_change = std::abs(target_step_ - step_) * static_cast<double>(frame_count) /
                             static_cast<double>(transition_frame_count_);
  const bool is_steep =
      step_change * static_cast<double>(frame_count) > max_unsplit_glide ||
      std::max(gain_hf_, spatial_parameters_.gain_hf) >
          max_unsplit_filter_ratio * std::min(gain_hf_, spatial_parameters_.gain_hf);
  return is_steep ? std::min(frame_count, glide_frame_count) : frame_count;
}

std::int64_t MixerVoice::limit_to_available_audio(std::int64_t frame, std::int64_t frame_count,
                                                  MixerContext& context) {
  const double step = std::max(step_, target_step_);
  const std::int64_t lookahead =
      step_ == target_step_ ? Resampler{quality_, position_, step}.get_lookahead_frame_count()
                            : max_resampler_margin;
  const std::int64_t required_end =
      static_cast<std::int64_t>(std::ceil(
          position_ + step * static_cast<double>(frame_count + underrun_fade_frame_count))) +
      lookahead;
  const std::int64_t available_end = get_available_end(required_end);
  const double time = context.get_time(frame);
  if (available_end >= required_end) {
    if (state_ == State::underrun_fading && !is_stopping_) {
      declick_ramp_ = declick_ramp_.make_ramp_to(1.0F, time, declick_fade_seconds);
      level_constant_end_frame_ = 0;
      state_ = State::playing;
    }
    return frame_count;
  }
  const auto usable_frame_count = static_cast<std::int64_t>(
      std::max(static_cast<double>(available_end - lookahead) - position_, 0.0) / step);
  if (state_ == State::playing && usable_frame_count > underrun_fade_frame_count) {
    return std::min(frame_count, usable_frame_count - underrun_fade_frame_count);
  }
  if (state_ == State::playing) {
    declick_ramp_ = declick_ramp_.retarget_ramp(
        0.0F, time, static_cast<double>(usable_frame_count) * context.frame_duration);
    level_constant_end_frame_ = 0;
    state_ = State::underrun_fading;
  }
  if (!declick_ramp_.is_finished(time)) {
    return frame_count;
  }
  level_ = 0;
  if (is_stopping_) {
    state_ = State::finished;
  } else if (slot_.source.stream != nullptr && slot_.source.stream->has_failed()) {
    state_ = State::failed;
  } else {
    state_ = State::buffering;
    start_frame_ = frame;
    ++underrun_count_;
    ++context.underrun_count;
  }
  return 0;
}

std::int64_t MixerVoice::limit_to_level_breakpoint(std::int64_t frame, std::int64_t frame_count,
                                                   const MixerContext& context) {
  const double time = context.get_time(frame);
  if (std::abs(compute_level(time) - level_) > max_level_error) {
    // A ramp arrived late and may be nearly finished. Ending the segment at its breakpoint could
    // click.
    return std::min(frame_count,
                    static_cast<std::int64_t>(declick_fade_seconds * context.sample_rate));
  }
  double breakpoint = infinite_time;
  int active_ramp_count = 0;
  const auto visit_ramp = [&](const Ramp& ramp) {
    breakpoint = std::min(breakpoint, ramp.get_next_breakpoint(time));
    active_ramp_count += ramp.is_active(time) ? 1 : 0;
  };
  visit_ramp(slot_.gain);
  visit_ramp(slot_.fade);
  visit_ramp(declick_ramp_);
  std::ranges::for_each(bus_gain_.get_active_ramps(), visit_ramp);
  const std::int64_t breakpoint_frame =
      breakpoint == infinite_time
          ? std::numeric_limits<std::int64_t>::max()
          : std::max(static_cast<std::int64_t>(
                         std::ceil((breakpoint - time_epsilon) * context.sample_rate)),
                     frame + 1);
  level_constant_end_frame_ = active_ramp_count == 0 ? breakpoint_frame : 0;
  return std::min({frame_count, breakpoint_frame - frame,
                   active_ramp_count > 1 ? level_product_frame_count : frame_count});
}

bool MixerVoice::can_use_oversampled() const {
  return slot_.source.oversampled != nullptr && slot_.is_spatial &&
         std::max(step_, target_step_) * 2 <= max_spline_step;
}

std::int64_t MixerVoice::limit_to_oversampled_run(std::int64_t frame_count,
                                                  const float*& oversampled) const {
  const auto [samples, end] =
      PcmReader{slot_.source}.find_oversampled_run(static_cast<std::int64_t>(position_));
  oversampled = samples;
  const double run_frame_count =
      std::ceil((static_cast<double>(end) - position_) / std::max(step_, target_step_));
  return static_cast<std::int64_t>(std::min(run_frame_count, static_cast<double>(frame_count)));
}

float MixerVoice::compute_level(double time) const {
  return slot_.gain.get_gain_at(time) * slot_.fade.get_gain_at(time) *
         declick_ramp_.get_gain_at(time) * bus_gain_.get_gain_at(time);
}

ChannelPointers MixerVoice::read_input(const Resampler& resampler, std::size_t frame_count,
                                       MixerContext& context) const {
  const std::int64_t first_frame = resampler.get_first_frame();
  const std::size_t input_frame_count = resampler.count_input_frames(frame_count);
  if (slot_.source.music != nullptr) {
    return MusicReader{*slot_.source.music}.read(first_frame, input_frame_count,
                                                 context.music_scratch, context.input.data());
  }
  if (const float* frames =
          PcmReader{slot_.source}.find_clip_frames(first_frame, input_frame_count)) {
    return {frames};
  }
  PcmReader::Format format{nullptr, get_channel_count(),
                           static_cast<std::int64_t>(declick_frame_count * step_) + 1};
  const AudioInfo& info = slot_.source.sound->info;
  if (!slot_.is_spatial || info.channels == 1) {
    return PcmReader{slot_.source}.read(first_frame, input_frame_count, format,
                                        context.input.data());
  }
  const ChannelMatrix downmix = make_channel_matrix(info, 1);
  format.downmix = &downmix;
  return PcmReader{slot_.source}.read(first_frame, input_frame_count, format, context.input.data());
}

void MixerVoice::render_segment(VoiceRouting::Segment segment, const float* oversampled,
                                std::span<const float> prefetch_samples, MixerContext& context) {
  const std::size_t frame_count = segment.frame_count;
  const double start_step = step_;
  const float start_gain_hf = gain_hf_;
  if (std::cmp_greater(transition_frame_count_, frame_count)) {
    segment.progress =
        static_cast<float>(frame_count) / static_cast<float>(transition_frame_count_);
    transition_frame_count_ -= static_cast<std::int64_t>(frame_count);
    step_ += (target_step_ - step_) * static_cast<double>(segment.progress);
    // In decibels, since the shelf's phase changes fastest at low gains.
    if (gain_hf_ != spatial_parameters_.gain_hf) {
      gain_hf_ *= std::pow(spatial_parameters_.gain_hf / gain_hf_, segment.progress);
    }
  } else {
    transition_frame_count_ = 0;
    step_ = target_step_;
    gain_hf_ = spatial_parameters_.gain_hf;
  }
  const double step = (start_step + step_) / 2;
  const double oversampled_offset = (position_ - std::floor(position_)) * 2;
  const Resampler resampler =
      oversampled == nullptr ? Resampler{quality_, position_, step}
                             : Resampler{ResampleQuality::spline, oversampled_offset, step * 2};
  const ChannelPointers channels =
      oversampled == nullptr ? read_input(resampler, frame_count, context)
                             : ChannelPointers{oversampled + static_cast<int>(oversampled_offset)};
  position_ += step * static_cast<double>(frame_count);

  const BiquadCoefficients filter =
      is_filtered_ ? context.shelf_designer.design_filter((start_gain_hf + gain_hf_) / 2)
                   : BiquadCoefficients{};
  for (std::size_t channel = 0; channel < get_channel_count(); ++channel) {
    const std::span<const MixTarget> targets =
        routing_.advance_gains(channel, segment, *context.stage, context.targets);
    if (targets.empty()) {
      filter_states_[channel] = {};
    } else if (resampler.is_cubic() && !is_filtered_ && targets.size() <= 2) {
      mix_cubic(channels[channel], resampler.get_range(frame_count), targets, prefetch_samples);
    } else {
      const float* samples =
          resampler.resample(channels[channel], frame_count, context.processed.data());
      if (is_filtered_) {
        if (needs_filter_history_) {
          filter_states_[channel] = {samples[0], samples[0], samples[0], samples[0]};
        }
        apply_biquad(filter, filter_states_[channel], samples, frame_count,
                     context.processed.data());
        samples = context.processed.data();
      }
      mix_samples(samples, frame_count, targets);
    }
  }
  needs_filter_history_ = false;
  // At a gain of 1 the shelf is an identity filter, once its transient has decayed.
  is_filtered_ = is_filtered_ && (start_gain_hf < 1 || spatial_parameters_.gain_hf < 1 ||
                                  frame_count < glide_frame_count);
}

}  // namespace fermata::detail
