#include "engine/src/mixer/mixer.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "engine/src/dsp/denormal_guard.hpp"

namespace fermata::detail {

namespace {

/// `SpatialParameters` are interpolated over the interval between the last two updates, clamped to
/// these bounds, so that a moving sound has a continuous trajectory.
constexpr double min_transition_seconds = declick_fade_seconds;
constexpr double max_transition_seconds = 0.035;

const BusGain& find_bus_gain(const MixerInput& input, const SlotState& slot) {
  static constexpr BusGain default_bus_gain;
  const auto get_key = [](const BusGain& gain) { return std::pair{gain.scene, gain.bus}; };
  const auto found =
      std::ranges::lower_bound(input.bus_gains, std::pair{slot.scene, slot.bus}, {}, get_key);
  return found == input.bus_gains.end() || found->scene != slot.scene ? default_bus_gain : *found;
}

}  // namespace

Mixer::Mixer(std::unique_ptr<OutputStage> stage, std::size_t max_slot_count, bool has_limiter,
             MixerStateExchange& exchange)
    : exchange_(exchange),
      has_limiter_(has_limiter),
      context_(std::make_unique<MixerContext>(stage->get_format().sample_rate)) {
  prepare_sinc_tables();
  // Highway detects the processor at its first call.
  find_peak({});
  // A fade-out lasts up to two game frames, in each of which every slot can change.
  const std::size_t voice_count =
      max_slot_count + std::min<std::size_t>(2 * max_slot_count, 4'096) + 64;
  voices_.reserve(voice_count);
  free_voices_.reserve(voice_count);
  fading_voices_.reserve(voice_count);
  slot_voices_.reserve(max_slot_count);
  active_voices_.reserve(max_slot_count);
  reverbs_.reserve(ReverbPool::max_reverb_count);
  set_stage(std::move(stage));
}

void Mixer::set_stage(std::unique_ptr<OutputStage> stage) {
  for (const FadingVoice& fading : fading_voices_) {
    free_voice(*fading.voice);
  }
  fading_voices_.clear();
  for (MixerVoice* voice : slot_voices_) {
    if (voice != nullptr) {
      voice->release_outputs(*context_);
    }
  }
  context_->stage = std::move(stage);
  const OutputFormat& format = get_stage().get_format();
  if (has_limiter_) {
    limiter_.emplace(format.sample_rate, format.channel_count, OutputStage::max_frame_count);
  }
  const LoopbackDevice::ScopedContext scoped_context{get_stage().get_device()};
  context_->stage->get_reverbs().sync_reverbs(reverbs_, context_->get_time(frame_), 0);
  for (MixerVoice* voice : slot_voices_) {
    if (voice != nullptr) {
      voice->set_spatial_parameters(voice->get_spatial_parameters(), 0, *context_);
    }
  }
}

void Mixer::render(std::span<float> output) {
  [[maybe_unused]] const DenormalGuard denormal_guard;
  const LoopbackDevice::ScopedContext scoped_context{get_stage().get_device()};
  const std::size_t channel_count = get_stage().get_format().channel_count;
  const std::int64_t first_frame = frame_;
  while (!output.empty()) {
    std::size_t frame_count = std::min(output.size() / channel_count, OutputStage::max_frame_count);
    // An input takes effect on the frame of `input.time`, or immediately if that has passed.
    while (has_pending_input_ || exchange_.input.consume()) {
      const MixerInput& input = exchange_.input.get_front();
      const std::int64_t wait_frame_count =
          std::llround(input.time * context_->sample_rate) - frame_;
      if (!std::exchange(has_pending_input_, wait_frame_count > 0)) {
        input_arrival_frame_ = frame_;
        if (has_pending_input_) {
          start_earlier_voices(input);
        }
      }
      if (has_pending_input_) {
        frame_count = std::min(frame_count, static_cast<std::size_t>(wait_frame_count));
        break;
      }
      apply_input(input);
    }
    frame_count = context_->stage->get_reverbs().limit_block_frame_count(context_->get_time(frame_),
                                                                         frame_count);
    render_block(output.first(frame_count * channel_count));
    output = output.subspan(frame_count * channel_count);
  }
  if (const char* error = LoopbackDevice::take_error()) {
    openal_error_ = error;
    ++openal_error_count_;
  }
  publish_feedback(frame_ - first_frame);
}

void Mixer::apply_input(const MixerInput& input) {
  const double time = context_->get_time(frame_);
  reverbs_.assign(input.reverbs.begin(),
                  input.reverbs.begin() + std::min<std::ptrdiff_t>(std::ssize(input.reverbs),
                                                                   ReverbPool::max_reverb_count));
  const bool have_reverbs_changed =
      context_->stage->get_reverbs().sync_reverbs(reverbs_, time, input.reverb_fade_seconds);
  const bool have_bus_gains_changed = input.bus_gains_revision > applied_serial_;
  const std::int64_t transition_frame_count =
      std::llround(std::clamp(time - context_->get_time(applied_frame_), min_transition_seconds,
                              max_transition_seconds) *
                   context_->sample_rate);

  slot_voices_.resize(input.slots.size());
  for (std::size_t index = 0; index < slot_voices_.size(); ++index) {
    const bool has_changed = input.slot_revisions[index] > applied_serial_;
    if (has_changed) {
      apply_slot(input, index, frame_);
    }
    MixerVoice* const voice = slot_voices_[index];
    if (voice == nullptr) {
      continue;
    }
    if (has_changed || have_bus_gains_changed) {
      voice->set_bus_gain(find_bus_gain(input, voice->get_slot_state()).chain);
    }
    if (have_reverbs_changed) {
      voice->invalidate_routing();
    }
    voice->set_spatial_parameters(input.spatial_parameters[index], transition_frame_count,
                                  *context_);
  }
  shorten_long_fades(input);
  applied_serial_ = input.serial;
  applied_frame_ = frame_;
}

void Mixer::start_earlier_voices(const MixerInput& input) {
  slot_voices_.resize(input.slots.size());
  for (std::size_t index = 0; index < slot_voices_.size(); ++index) {
    MixerVoice* const& voice = slot_voices_[index];
    const SlotState& slot = input.slots[index];
    if (input.slot_revisions[index] > applied_serial_ && slot.playback != 0 &&
        slot.start.time < input.time &&
        (voice == nullptr || voice->get_slot_state().playback != slot.playback)) {
      apply_slot(
          input, index,
          std::max<std::int64_t>(frame_, std::llround(slot.start.time * context_->sample_rate)));
      voice->set_bus_gain(find_bus_gain(input, slot).chain);
      voice->set_spatial_parameters(input.spatial_parameters[index], 0, *context_);
    }
  }
}

void Mixer::apply_slot(const MixerInput& input, std::size_t index, std::int64_t stop_frame) {
  const SlotState& slot = input.slots[index];
  MixerVoice*& voice = slot_voices_[index];
  if (voice != nullptr) {
    const PlaybackId playback = voice->get_slot_state().playback;
    if (playback == slot.playback) {
      voice->set_slot_state(slot, *context_);
      return;
    }
    const double fade_seconds =
        slot.stop_fade.playback == playback ? slot.stop_fade.seconds : default_fade_seconds;
    voice->stop(fade_seconds, stop_frame, *context_);
    fading_voices_.push_back(
        {std::exchange(voice, nullptr), applied_serial_, fade_seconds > default_fade_seconds});
  }
  if (slot.playback != 0) {
    voice = &acquire_voice();
    voice->start(slot, input_arrival_frame_, *context_);
  }
}

void Mixer::shorten_long_fades(const MixerInput& input) {
  for (const FadingVoice& fading : fading_voices_) {
    if (fading.is_long &&
        (input.is_suspended || find_bus_gain(input, fading.voice->get_slot_state()).is_running)) {
      fading.voice->stop(default_fade_seconds, frame_, *context_);
    }
  }
}

MixerVoice& Mixer::acquire_voice() {
  if (free_voices_.empty() && voices_.size() < voices_.capacity()) {
    return voices_.emplace_back();
  }
  if (free_voices_.empty()) {
    // The oldest fade-outs are the quietest. Evicting several at once keeps the total cost linear.
    const auto evicted_end =
        fading_voices_.begin() + std::min<std::ptrdiff_t>(std::ssize(fading_voices_), 16);
    std::for_each(fading_voices_.begin(), evicted_end,
                  [this](const FadingVoice& fading) { free_voice(*fading.voice); });
    fading_voices_.erase(fading_voices_.begin(), evicted_end);
  }
  MixerVoice& voice = *free_voices_.back();
  free_voices_.pop_back();
  return voice;
}

void Mixer::free_voice(MixerVoice& voice) {
  voice.release_outputs(*context_);
  free_voices_.push_back(&voice);
}

void Mixer::render_block(std::span<float> output) {
  const std::size_t frame_count = output.size() / get_stage().get_format().channel_count;
  active_voices_.clear();
  std::ranges::remove_copy(slot_voices_, std::back_inserter(active_voices_), nullptr);
  for (std::size_t index = 0; index < active_voices_.size(); ++index) {
    // Mixing evicts cache lines, so the state and audio of the following voices are prefetched.
    if (index + 2 < active_voices_.size()) {
      active_voices_[index + 2]->prefetch_state();
    }
    const bool is_last = index + 1 == active_voices_.size();
    active_voices_[index]->render(
        frame_, frame_count,
        is_last ? std::span<const float>{} : active_voices_[index + 1]->predict_input(frame_count),
        *context_);
  }
  std::erase_if(fading_voices_, [&](const FadingVoice& fading) {
    fading.voice->render(frame_, frame_count, {}, *context_);
    if (fading.voice->is_finished()) {
      free_voice(*fading.voice);
    }
    return fading.voice->is_finished();
  });
  frame_ += static_cast<std::int64_t>(frame_count);
  context_->stage->render(output, context_->get_time(frame_));
  apply_mute(output);
  if (limiter_) {
    limiter_->process(output);
  }
}

void Mixer::apply_mute(std::span<float> output) {
  const bool is_muted = is_muted_;
  if (!is_muted && mute_gain_ == 1) {
    return;
  }
  const std::size_t channel_count = get_stage().get_format().channel_count;
  const auto gain_step =
      static_cast<float>((is_muted ? -1 : 1) * context_->frame_duration / default_fade_seconds);
  for (std::size_t first_sample = 0; first_sample < output.size(); first_sample += channel_count) {
    mute_gain_ = std::clamp(mute_gain_ + gain_step, 0.0F, 1.0F);
    muted_frame_count_ = mute_gain_ == 0 ? muted_frame_count_ + 1 : 0;
    for (float& sample : output.subspan(first_sample, channel_count)) {
      sample *= mute_gain_;
    }
  }
  // The limiter delays the end of the fade by 1 ms.
  is_silent_ = static_cast<double>(muted_frame_count_) * context_->frame_duration > 0.001;
}

void Mixer::publish_feedback(std::int64_t frame_count) {
  MixerFeedback& feedback = exchange_.feedback.get_back();
  feedback.frame = frame_;
  feedback.render_time = std::chrono::steady_clock::now();
  feedback.render_frame_count = frame_count;
  const auto get_serial = [&](auto fading) {
    return fading == fading_voices_.end() ? applied_serial_ : fading->serial;
  };
  feedback.oldest_serial_in_use =
      get_serial(std::ranges::find(fading_voices_, false, &FadingVoice::is_long));
  feedback.oldest_serial_in_long_fade = get_serial(fading_voices_.begin());
  feedback.slot_count = slot_voices_.size();
  for (std::size_t index = 0; index < slot_voices_.size(); ++index) {
    const MixerVoice* voice = slot_voices_[index];
    feedback.statuses[index] = voice == nullptr ? PlaybackStatus{} : voice->get_status();
  }
  feedback.underrun_count = context_->underrun_count;
  feedback.limiter_gain = limiter_ ? limiter_->take_min_gain() : 1.0F;
  feedback.openal_error = openal_error_;
  feedback.openal_error_count = openal_error_count_;
  exchange_.feedback.publish();
}

}  // namespace fermata::detail
