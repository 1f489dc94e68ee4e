#pragma once

#include <fermata/bank.hpp>
#include <fermata/engine_options.hpp>
#include <fermata/events.hpp>
#include <fermata/export.hpp>
#include <fermata/loading.hpp>
#include <fermata/push_stream.hpp>
#include <fermata/result.hpp>
#include <fermata/settings.hpp>
#include <fermata/sound.hpp>
#include <fermata/status.hpp>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace fermata {

namespace detail {
class EngineCore;
}  // namespace detail

/// One audio output, and everything that plays on it. Call it, and its scenes, from one thread.
/// Sounds are played through a `SceneStack`. An engine that has been moved from can only be
/// destroyed or assigned to.
class FERMATA_API Engine {
 public:
  /// Opens the default device. With no device it still succeeds, and opens one that appears later;
  /// see `status`.
  static Result<Engine> open(const EngineOptions& options = {});

  /// Opens an engine that outputs only through `render`. For a given OpenAL version and
  /// configuration, the same calls produce identical output.
  static Result<Engine> open_offline(const EngineOptions& options = {});

  Engine(Engine&& other) noexcept;
  Engine& operator=(Engine&& other) noexcept;
  /// Fades out all audio. Sounds, scenes and ids may safely outlive the engine.
  ~Engine();

  /// Decodes a whole file into memory. A path that is already loaded shares its copy, unless
  /// the file on disk has changed.
  Result<Sound> load_sound(const std::filesystem::path& path);

  /// Validates a file, which each voice then decodes as it plays. For music and other long sounds.
  Result<Sound> open_stream(const std::filesystem::path& path);

  /// As `load_sound`, from a file's bytes, which are not needed afterwards. `name` replaces the
  /// path in messages, groups and saves.
  Result<Sound> load_sound_from_memory(std::string name, std::span<const std::byte> bytes);

  /// As `open_stream`, from a file's bytes, which the sound keeps.
  Result<Sound> open_stream_from_memory(std::string name, std::vector<std::byte> bytes);

  /// Loads files in parallel on all cores, and returns immediately.
  Loading load_in_background(std::vector<LoadRequest> files);

  /// Opens a stream for audio that the game generates.
  Result<PushStream> open_push_stream(const PushStreamOptions& options = {});

  /// Reads a TOML bank, and loads its sounds. An error gives the file, line and key.
  Result<Bank> load_bank(const std::filesystem::path& path);

  /// Adds a bank that is defined in code.
  Result<Bank> add_bank(BankDefinition definition);

  /// Looks a cue's name up once, for hot paths. The cue need not be loaded yet.
  CueId cue_id(std::string_view name);

  /// A built-in bus, or one that a bank has added.
  std::optional<Bus> find_bus(std::string_view name) const;
  /// Empty if there is no such bus.
  std::string bus_name(Bus bus) const;

  /// The player's settings. They are not written to disk until the game calls `save_settings`.
  const PlayerSettings& settings() const;
  /// Replaces the settings. A slider is clamped to 0 to 1. A NaN slider is logged and left
  /// unchanged.
  void set_settings(const PlayerSettings& settings);
  /// The player's slider and mute for one bus.
  Volume volume(Bus bus) const;
  /// As `set_settings`, for one bus. A bus that does not exist is ignored.
  void set_volume(Bus bus, Volume volume);
  /// Sets `PlayerSettings::hrtf`. If the output has to change, the audio fades out from the next
  /// `update` and continues in sync on the new output; an `EventKind::device_changed` follows.
  void set_hrtf(Hrtf hrtf);
  /// Sets `PlayerSettings::device`, and changes the output as `set_hrtf` does.
  void set_device(std::string name);

  /// Freezes every scene, as when the window loses focus. It needs no `update` to take effect.
  void set_suspended(bool suspended);
  /// What `set_suspended` last set.
  bool is_suspended() const;

  /// Makes the calls since the last update take effect, and collects events. Call it once a frame.
  /// It never waits for the mixer or the disk.
  void update();

  /// Offline, mixes the next frames into `out` with `status().channels` interleaved, and advances
  /// audio time by their duration. On a device, or if `out` is not a whole number of frames, it
  /// writes silence and logs an error.
  void render(std::span<float> out);

  /// The events that the last `update` collected, valid until the next `update`.
  std::span<const Event> events() const;

  /// Counts of sources, voices and memory.
  Stats stats() const;

  /// The current output status. It changes when a device is lost or opened.
  const Status& status() const;

 private:
  friend detail::HandleAccess;
  explicit Engine(std::unique_ptr<detail::EngineCore> core);

  std::unique_ptr<detail::EngineCore> core_;
};

}  // namespace fermata
