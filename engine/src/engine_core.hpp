#pragma once

#include <fermata/engine.hpp>
#include <memory>
#include <optional>

#include "engine/src/assets/background_loader.hpp"
#include "engine/src/assets/handle_access.hpp"
#include "engine/src/assets/sound_library.hpp"
#include "engine/src/content/content_system.hpp"
#include "engine/src/output/offline_output.hpp"
#include "engine/src/voices/voice_manager.hpp"

namespace fermata::detail {

/// The implementation of `Engine`. Its address is stable when the `Engine` is moved.
class EngineCore {
 public:
  static Result<std::unique_ptr<EngineCore>> open(EngineOptions options, bool is_offline);

  /// Runs an update without publishing its events.
  void run_update();
  void render(std::span<float> out);
  Stats get_stats();
  /// Requests the device and HRTF mode of the player settings. The next update applies them.
  void request_output_change();
  /// Logs the warnings of the sound loads since the last call.
  void log_warnings();
  Result<SharedSound> open_push_stream(PushStreamOptions options);

  const Status& get_status() const { return output_state_.status; }
  SoundLibrary& get_sound_library() { return sounds_; }
  BackgroundLoader& get_loader() { return loader_; }
  ContentSystem& get_content_system() { return content_system_; }
  VoiceManager& get_voice_manager() { return voice_manager_; }

 private:
  EngineCore(const EngineOptions& options, AssetFiles files, std::unique_ptr<AudioOutput> output,
             OutputState state);
  void apply_output_state(OutputState state);
  /// Consumes the output state and the mixer feedback, and advances audio time.
  void sync_with_output();
  Hrtf get_requested_hrtf() const;
  void warn_if_hrtf_is_unavailable() const;

  Log log_;
  OutputState output_state_;
  /// Applied at the next update.
  std::optional<OutputSelection> pending_output_selection_;
  std::uint64_t openal_error_count_ = 0;
  Hrtf default_hrtf_;
  SoundLibrary sounds_;
  BackgroundLoader loader_;
  VoiceManager voice_manager_;
  ContentSystem content_system_;
  /// Declared last, so that the mixer stops before the audio data that it reads is freed.
  std::unique_ptr<AudioOutput> output_;
};

}  // namespace fermata::detail
