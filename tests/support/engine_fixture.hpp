#pragma once

#include <fermata/fermata.hpp>
#include <optional>
#include <ostream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tests/support/signals.hpp"
#include "tests/support/temporary_directory.hpp"
#include "tests/support/value_or_throw.hpp"

namespace fermata::test {

enum class LoadMode : std::uint8_t { clip, stream };

inline std::ostream& operator<<(std::ostream& out, LoadMode kind) {
  return out << (kind == LoadMode::clip ? "clip" : "stream");
}

/// Owns an engine, its scene stack and a temporary asset directory. Records all events and log
/// lines.
class EngineFixture {
 public:
  EngineFixture(Result<Engine> (*open_engine)(const EngineOptions&), EngineOptions options);

  /// Writes interleaved `samples` to a new WAV file. Returns its path relative to
  /// `asset_directory`.
  std::filesystem::path write_wav_file(const Samples& samples, int channel_count = 1,
                                       int sample_rate = test_sample_rate);
  Result<Sound> load_sound_file(LoadMode load_mode, const std::filesystem::path& file) {
    return load_mode == LoadMode::clip ? engine.load_sound(file) : engine.open_stream(file);
  }
  Sound make_sound(LoadMode load_mode, const Samples& samples, int channel_count = 1,
                   int sample_rate = test_sample_rate);
  Sound make_clip(const Samples& samples, int channel_count = 1,
                  int sample_rate = test_sample_rate) {
    return make_sound(LoadMode::clip, samples, channel_count, sample_rate);
  }

  /// Calls `Engine::update` and records its events. Throws if the engine has logged an OpenAL
  /// error.
  void update_engine();
  /// Returns `nullopt` unless exactly one `voice_finished` event was recorded for `voice`.
  std::optional<FinishReason> find_finish_reason(VoiceId voice) const;
  std::size_t count_events(EventKind kind) const;
  std::size_t count_log_lines(std::string_view substring) const;

  TemporaryDirectory asset_directory;
  std::vector<std::string> log;
  std::vector<Event> events;
  Engine engine;
  SceneStack scenes;
  Scene world;

 private:
  int written_file_count_ = 0;
};

/// A fixture with an offline engine. Appends all output to `rendered_audio`.
class OfflineFixture : public EngineFixture {
 public:
  static constexpr std::size_t frames_per_update = 800;

  explicit OfflineFixture(const EngineOptions& options = {});

  /// Updates and renders at 60 Hz for `seconds`. Returns the audio rendered by this call.
  StereoAudio run_for(double seconds);
  /// Renders `frame_count` frames without an update.
  StereoAudio render_frames(std::size_t frame_count);

  /// Returns the left channel of `rendered_audio` without its first `limiter_delay_frames` frames.
  std::span<const float> get_left_channel() const {
    return std::span{rendered_audio.left}.subspan(limiter_delay_frames);
  }
  std::span<const float> get_right_channel() const {
    return std::span{rendered_audio.right}.subspan(limiter_delay_frames);
  }

  StereoAudio rendered_audio;
};

}  // namespace fermata::test
