#pragma once

#include <AL/al.h>
#include <AL/alc.h>
#include <AL/alext.h>

#include <memory>
#include <sndfile.hh>
#include <span>
#include <vector>

#include "tests/benchmarks/workload.hpp"

// The baseline: each workload implemented efficiently and directly on OpenAL. It shares no code
// with the engine, so that engine changes cannot affect its results.

namespace fermata::bench {

/// A device with a pool of sources. It makes its context current, so only one can exist at a time.
class BaselineOutput {
 public:
  explicit BaselineOutput(const BenchmarkConfig& config);
  BaselineOutput(const BaselineOutput&) = delete;
  BaselineOutput& operator=(const BaselineOutput&) = delete;
  ~BaselineOutput();

  /// Applies the frame's deferred changes in one batch.
  void update();
  void render(std::span<float> output);
  /// Throws if OpenAL reports an error, or fewer than `min_playing_count` sources are playing.
  void verify_playback(std::size_t min_playing_count) const;

 protected:
  ALuint add_buffer();
  std::vector<ALuint> load_clips(const BenchmarkConfig& config);
  ALuint acquire_source();
  void release_source(ALuint source) { free_sources_.push_back(source); }
  std::size_t get_source_count() const { return sources_.size(); }

 private:
  struct Deleter {
    void operator()(ALCdevice* device) const;
    void operator()(ALCcontext* context) const;
  };

  void add_occlusion_and_reverb();

  std::unique_ptr<ALCdevice, Deleter> device_;
  std::unique_ptr<ALCcontext, Deleter> context_;
  LPALCRENDERSAMPLESSOFT render_samples_;
  std::vector<ALuint> buffers_;
  std::vector<ALuint> sources_;
  std::vector<ALuint> free_sources_;
  ALuint reverb_slot_ = 0;
};

class BaselineOneShots : public BaselineOutput {
 public:
  using Voice = ALuint;

  explicit BaselineOneShots(const BenchmarkConfig& config)
      : BaselineOutput(config), clip_buffers_(load_clips(config)), clips_(config.clips) {}

  Voice play(std::size_t sound_index, float pitch, const glm::vec3& position);
  /// The first `update` after the sound's computed end releases its source.
  void play_and_forget(std::size_t sound_index, const glm::vec3& position);
  void stop(Voice voice);
  /// Ends a frame.
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): no virtual call is timed.
  void update();

 private:
  struct PendingOneShot {
    ALuint source;
    /// Precomputed, since querying each source's state on every frame would cost more.
    double last_frame;
  };

  std::vector<ALuint> clip_buffers_;
  std::span<const Clip> clips_;
  std::vector<PendingOneShot> pending_one_shots_;
  double frame_index_ = 0;
};

/// Assigns the sources to the nearest voices in range.
class BaselineLoopingVoices : public BaselineOutput {
 public:
  BaselineLoopingVoices(const BenchmarkConfig& config, const EntitySimulation& entities);

  void sync_entities();
  /// Saves each source's offset, and stops it.
  void push_scene();
  /// Reconfigures each source, since a menu may have used it, and plays from the saved offset.
  void pop_scene();

 private:
  struct VoiceDistance {
    float squared_distance;
    std::uint32_t voice_index;
  };

  struct ActiveVoice {
    std::uint32_t voice_index;
    ALuint source;
    ALint offset;
  };

  enum class SelectionState : std::uint8_t { silent, selected, playing };

  std::span<const VoiceDistance> find_nearest_voices();
  void prepare_source(const ActiveVoice& active_voice);
  void play_batch();

  const EntitySimulation& entities_;
  std::vector<ALuint> clip_buffers_;
  std::span<const Clip> clips_;
  std::vector<VoiceDistance> candidates_;
  std::vector<SelectionState> selection_states_;
  std::vector<ActiveVoice> active_voices_;
  std::vector<ALuint> source_batch_;
};

/// Decodes with libsndfile into one OpenAL buffer queue per stream.
class BaselineStreams : public BaselineOutput {
 public:
  BaselineStreams(const BenchmarkConfig& config, const StreamWorkload& streams);

  void refill_queues();

 private:
  struct Stream {
    SndfileHandle file;
    ALuint source;
  };

  void queue_next_buffer(Stream& stream, ALuint buffer);

  std::vector<Stream> streams_;
  std::vector<float> samples_;
};

}  // namespace fermata::bench
