#include "tests/benchmarks/openal_baseline.hpp"

#include <AL/efx.h>

#include <algorithm>
#include <glm/geometric.hpp>
#include <string_view>
#include <utility>

namespace fermata::bench {

namespace {

constexpr int buffers_per_stream = 4;
constexpr sf_count_t frames_per_buffer = 4096;

template <typename Function>
Function load_extension_function(const char* name) {
  const auto function = reinterpret_cast<Function>(alcGetProcAddress(nullptr, name));
  require_true(function != nullptr, std::string{"OpenAL has no "} + name);
  return function;
}

ALCdevice* open_device(const BenchmarkConfig& config) {
  ALCdevice* const device =
      config.is_live ? alcOpenDevice(config.has_short_period ? short_period_device : nullptr)
                     : load_extension_function<LPALCLOOPBACKOPENDEVICESOFT>(
                           "alcLoopbackOpenDeviceSOFT")(nullptr);
  require_true(device != nullptr, "OpenAL could not open a device");
  return device;
}

ALCcontext* create_context(ALCdevice* device, const BenchmarkConfig& config) {
  std::vector<ALCint> attributes;
  const auto add_attribute = [&attributes](ALCint key, ALCint value) {
    attributes.push_back(key);
    attributes.push_back(value);
  };
  add_attribute(ALC_FREQUENCY, test::test_sample_rate);
  add_attribute(ALC_MONO_SOURCES, static_cast<ALCint>(config.source_count));
  add_attribute(ALC_OUTPUT_LIMITER_SOFT, config.uses_linear_resampler ? ALC_FALSE : ALC_TRUE);
  add_attribute(ALC_HRTF_SOFT, config.uses_hrtf ? ALC_TRUE : ALC_FALSE);
  if (!config.is_live) {
    add_attribute(ALC_FORMAT_CHANNELS_SOFT, ALC_STEREO_SOFT);
    add_attribute(ALC_FORMAT_TYPE_SOFT, ALC_FLOAT_SOFT);
  }
  attributes.push_back(0);
  ALCcontext* const context =
      alcCreateContext(device, config.uses_default_attributes ? nullptr : attributes.data());
  require_true(context != nullptr, "OpenAL could not create a context");
  return context;
}

ALint find_resampler(std::string_view name) {
  const auto get_indexed_string = load_extension_function<LPALGETSTRINGISOFT>("alGetStringiSOFT");
  for (ALint index = 0; index < alGetInteger(AL_NUM_RESAMPLERS_SOFT); ++index) {
    if (std::string_view{get_indexed_string(AL_RESAMPLER_NAME_SOFT, index)}.starts_with(name)) {
      return index;
    }
  }
  throw std::runtime_error{"OpenAL has no resampler named " + std::string{name}};
}

ALint get_source_integer(ALuint source, ALenum parameter) {
  ALint value = 0;
  alGetSourcei(source, parameter, &value);
  return value;
}

void upload_samples(ALuint buffer, ALenum format, std::span<const float> samples, int sample_rate) {
  alBufferData(buffer, format, samples.data(), static_cast<ALsizei>(samples.size_bytes()),
               sample_rate);
}

void set_source_position(ALuint source, const glm::vec3& position) {
  alSource3f(source, AL_POSITION, position.x, position.y, position.z);
}

void configure_source(ALuint source, ALuint buffer, float pitch, const glm::vec3& position) {
  alSourcei(source, AL_BUFFER, static_cast<ALint>(buffer));
  alSourcef(source, AL_PITCH, pitch);
  set_source_position(source, position);
}

/// Returns the frame offset of a looping virtual voice after `time` seconds.
ALint compute_loop_offset(std::size_t voice_index, const Clip& clip, float time) {
  const auto frame_count = static_cast<std::size_t>(time * get_voice_pitch(voice_index) *
                                                    static_cast<float>(clip.sample_rate));
  return static_cast<ALint>(frame_count % clip.samples.size());
}

}  // namespace

void BaselineOutput::Deleter::operator()(ALCdevice* device) const { alcCloseDevice(device); }

void BaselineOutput::Deleter::operator()(ALCcontext* context) const {
  alcMakeContextCurrent(nullptr);
  alcDestroyContext(context);
}

BaselineOutput::BaselineOutput(const BenchmarkConfig& config)
    : device_(open_device(config)),
      context_(create_context(device_.get(), config)),
      render_samples_(load_extension_function<LPALCRENDERSAMPLESSOFT>("alcRenderSamplesSOFT")),
      sources_(config.source_count) {
  alcMakeContextCurrent(context_.get());
  const ALint resampler = find_resampler(config.uses_linear_resampler ? "Linear" : "Cubic");
  alGenSources(static_cast<ALsizei>(sources_.size()), sources_.data());
  for (const ALuint source : sources_) {
    alSourcei(source, AL_SOURCE_RESAMPLER_SOFT, resampler);
  }
  if (config.has_occlusion_and_reverb) {
    add_occlusion_and_reverb();
  }
  free_sources_ = sources_;
  alcSuspendContext(context_.get());
}

void BaselineOutput::add_occlusion_and_reverb() {
  // An EAX reverb's defaults are those of `Reverb`, and this filter is the default
  // `OcclusionEffect`.
  ALuint effect = 0;
  alGenEffects(1, &effect);
  alEffecti(effect, AL_EFFECT_TYPE, AL_EFFECT_EAXREVERB);
  alGenAuxiliaryEffectSlots(1, &reverb_slot_);
  alAuxiliaryEffectSloti(reverb_slot_, AL_EFFECTSLOT_EFFECT, static_cast<ALint>(effect));
  alAuxiliaryEffectSloti(reverb_slot_, AL_EFFECTSLOT_AUXILIARY_SEND_AUTO, AL_FALSE);
  ALuint filter = 0;
  alGenFilters(1, &filter);
  alFilteri(filter, AL_FILTER_TYPE, AL_FILTER_LOWPASS);
  alFilterf(filter, AL_LOWPASS_GAIN, 0.3F);
  alFilterf(filter, AL_LOWPASS_GAINHF, 0.1F);
  for (const ALuint source : sources_) {
    // OpenAL Soft 1.19 attenuates the send like the dry path; 1.25 needs this for the same level.
    alSourcef(source, AL_ROOM_ROLLOFF_FACTOR, 1);
    alSourcei(source, AL_DIRECT_FILTER, static_cast<ALint>(filter));
    alSource3i(source, AL_AUXILIARY_SEND_FILTER, static_cast<ALint>(reverb_slot_), 0,
               static_cast<ALint>(filter));
  }
  alDeleteFilters(1, &filter);
  alDeleteEffects(1, &effect);
}

BaselineOutput::~BaselineOutput() {
  alDeleteSources(static_cast<ALsizei>(sources_.size()), sources_.data());
  alDeleteAuxiliaryEffectSlots(reverb_slot_ == 0 ? 0 : 1, &reverb_slot_);
  alDeleteBuffers(static_cast<ALsizei>(buffers_.size()), buffers_.data());
}

void BaselineOutput::update() {
  alcProcessContext(context_.get());
  alcSuspendContext(context_.get());
}

void BaselineOutput::render(std::span<float> output) {
  render_samples_(device_.get(), output.data(), static_cast<ALCsizei>(output.size() / 2));
}

void BaselineOutput::verify_playback(std::size_t min_playing_count) const {
  const auto playing_count = std::ranges::count_if(sources_, [](ALuint source) {
    return get_source_integer(source, AL_SOURCE_STATE) == AL_PLAYING;
  });
  require_true(alGetError() == AL_NO_ERROR, "the baseline caused an OpenAL error");
  require_true(std::cmp_greater_equal(playing_count, min_playing_count),
               "the baseline has fewer playing sources than expected");
}

ALuint BaselineOutput::add_buffer() {
  alGenBuffers(1, &buffers_.emplace_back());
  return buffers_.back();
}

std::vector<ALuint> BaselineOutput::load_clips(const BenchmarkConfig& config) {
  std::vector<ALuint> buffers;
  for (const Clip& clip : config.clips) {
    upload_samples(buffers.emplace_back(add_buffer()), AL_FORMAT_MONO_FLOAT32, clip.samples,
                   clip.sample_rate);
  }
  return buffers;
}

ALuint BaselineOutput::acquire_source() {
  const ALuint source = free_sources_.back();
  free_sources_.pop_back();
  return source;
}

BaselineOneShots::Voice BaselineOneShots::play(std::size_t sound_index, float pitch,
                                               const glm::vec3& position) {
  const ALuint source = acquire_source();
  configure_source(source, get_voice_clip(sound_index, clip_buffers_), pitch, position);
  alSourcePlay(source);
  return source;
}

void BaselineOneShots::play_and_forget(std::size_t sound_index, const glm::vec3& position) {
  const double frame_count =
      std::ceil(compute_voice_seconds(sound_index, clips_) * frames_per_second);
  pending_one_shots_.push_back(
      {play(sound_index, get_voice_pitch(sound_index), position), frame_index_ + frame_count + 1});
}

void BaselineOneShots::update() {
  ++frame_index_;
  std::erase_if(pending_one_shots_, [this](const PendingOneShot& sound) {
    const bool has_ended = sound.last_frame < frame_index_;
    if (has_ended) {
      release_source(sound.source);
    }
    return has_ended;
  });
  BaselineOutput::update();
}

void BaselineOneShots::stop(Voice voice) {
  alSourceStop(voice);
  release_source(voice);
}

BaselineLoopingVoices::BaselineLoopingVoices(const BenchmarkConfig& config,
                                             const EntitySimulation& entities)
    : BaselineOutput(config),
      entities_(entities),
      clip_buffers_(load_clips(config)),
      clips_(config.clips),
      candidates_(entities.get_positions().size()),
      selection_states_(entities.get_positions().size(), SelectionState::silent) {
  active_voices_.reserve(config.source_count);
  source_batch_.reserve(config.source_count);
}

void BaselineLoopingVoices::sync_entities() {
  const std::span<const VoiceDistance> nearest = find_nearest_voices();
  for (const VoiceDistance& candidate : nearest) {
    selection_states_[candidate.voice_index] = SelectionState::selected;
  }
  std::erase_if(active_voices_, [this](const ActiveVoice& active_voice) {
    SelectionState& selection_state = selection_states_[active_voice.voice_index];
    selection_state = selection_state == SelectionState::selected ? SelectionState::playing
                                                                  : SelectionState::silent;
    if (selection_state == SelectionState::silent) {
      alSourceStop(active_voice.source);
      release_source(active_voice.source);
    } else if (entities_.get_motion() == Motion::emitters) {
      set_source_position(active_voice.source, entities_.get_positions()[active_voice.voice_index]);
    }
    return selection_state == SelectionState::silent;
  });
  for (const VoiceDistance& candidate : nearest) {
    if (std::exchange(selection_states_[candidate.voice_index], SelectionState::playing) ==
        SelectionState::selected) {
      active_voices_.push_back(
          {candidate.voice_index, acquire_source(),
           compute_loop_offset(candidate.voice_index, get_voice_clip(candidate.voice_index, clips_),
                               entities_.get_time())});
      prepare_source(active_voices_.back());
    }
  }
  if (entities_.get_motion() == Motion::listener) {
    const glm::vec3& listener = entities_.get_listener_position();
    alListener3f(AL_POSITION, listener.x, listener.y, listener.z);
  }
  play_batch();
  update();
}

void BaselineLoopingVoices::push_scene() {
  for (ActiveVoice& active_voice : active_voices_) {
    active_voice.offset = get_source_integer(active_voice.source, AL_SAMPLE_OFFSET);
    source_batch_.push_back(active_voice.source);
  }
  alSourceStopv(static_cast<ALsizei>(source_batch_.size()), source_batch_.data());
  source_batch_.clear();
}

void BaselineLoopingVoices::pop_scene() {
  for (const ActiveVoice& active_voice : active_voices_) {
    prepare_source(active_voice);
  }
  play_batch();
}

std::span<const BaselineLoopingVoices::VoiceDistance> BaselineLoopingVoices::find_nearest_voices() {
  const glm::vec3 listener = entities_.get_listener_position();
  auto end = candidates_.begin();
  const auto collect_in_range = [&](auto get_max_distance) {
    std::uint32_t voice_index = 0;
    for (const glm::vec3& position : entities_.get_positions()) {
      const glm::vec3 offset = position - listener;
      if (const float squared_distance = glm::dot(offset, offset);
          squared_distance < get_max_distance(voice_index) * get_max_distance(voice_index))
          [[unlikely]] {
        *end++ = {squared_distance, voice_index};
      }
      ++voice_index;
    }
  };
  if (entities_.get_max_distances().empty()) {
    collect_in_range([](std::uint32_t /*voice*/) { return default_max_distance; });
  } else {
    collect_in_range([ranges = entities_.get_max_distances().data()](std::uint32_t voice_index) {
      return ranges[voice_index];
    });
  }
  const std::span<VoiceDistance> in_range{candidates_.begin(), end};
  if (in_range.size() <= get_source_count()) {
    return in_range;
  }
  std::ranges::partial_sort(
      in_range, in_range.first(get_source_count()).end(), {},
      [](const VoiceDistance& candidate) { return candidate.squared_distance; });
  return in_range.first(get_source_count());
}

void BaselineLoopingVoices::prepare_source(const ActiveVoice& active_voice) {
  configure_source(active_voice.source, get_voice_clip(active_voice.voice_index, clip_buffers_),
                   get_voice_pitch(active_voice.voice_index),
                   entities_.get_positions()[active_voice.voice_index]);
  alSourcei(active_voice.source, AL_LOOPING, AL_TRUE);
  alSourcei(active_voice.source, AL_SAMPLE_OFFSET, active_voice.offset);
  source_batch_.push_back(active_voice.source);
}

void BaselineLoopingVoices::play_batch() {
  if (!source_batch_.empty()) {
    alSourcePlayv(static_cast<ALsizei>(source_batch_.size()), source_batch_.data());
    source_batch_.clear();
  }
}

BaselineStreams::BaselineStreams(const BenchmarkConfig& config, const StreamWorkload& streams)
    : BaselineOutput(config), samples_(2 * frames_per_buffer) {
  for (std::size_t i = 0; i < streams.stream_count; ++i) {
    streams_.push_back({SndfileHandle{streams.file.string()}, acquire_source()});
    Stream& stream = streams_.back();
    require_true(stream.file.error() == SF_ERR_NO_ERROR, stream.file.strError());
    stream.file.seek(
        static_cast<sf_count_t>(StreamWorkload::get_start_seconds(i) * stream.file.samplerate()),
        SEEK_SET);
    alSourcef(stream.source, AL_GAIN, streams.get_gain());
    alSourcei(stream.source, AL_DIRECT_CHANNELS_SOFT, AL_TRUE);
    for (int queued_count = 0; queued_count < buffers_per_stream; ++queued_count) {
      queue_next_buffer(stream, add_buffer());
    }
    alSourcePlay(stream.source);
  }
}

void BaselineStreams::refill_queues() {
  for (Stream& stream : streams_) {
    for (ALint processed_count = get_source_integer(stream.source, AL_BUFFERS_PROCESSED);
         processed_count > 0; --processed_count) {
      ALuint buffer = 0;
      alSourceUnqueueBuffers(stream.source, 1, &buffer);
      queue_next_buffer(stream, buffer);
    }
  }
  update();
}

void BaselineStreams::queue_next_buffer(Stream& stream, ALuint buffer) {
  const sf_count_t read_frame_count = stream.file.readf(samples_.data(), frames_per_buffer);
  if (read_frame_count < frames_per_buffer) {
    stream.file.seek(0, SEEK_SET);
    stream.file.readf(samples_.data() + 2 * read_frame_count, frames_per_buffer - read_frame_count);
  }
  upload_samples(buffer, AL_FORMAT_STEREO_FLOAT32, samples_, stream.file.samplerate());
  alSourceQueueBuffers(stream.source, 1, &buffer);
}

}  // namespace fermata::bench
