#pragma once

#include <cstdint>
#include <fermata/fermata.hpp>
#include <filesystem>
#include <string>
#include <vector>

#include "tools/commands.hpp"

namespace fermata::tool {

/// The playback state of `fermata play`, on a live or offline engine.
class PlaybackSession {
 public:
  /// `engine` and `request` must outlive the session.
  PlaybackSession(Engine& engine, const PlayRequest& request);

  /// Loads the files and plays from the beginning. On error, the current playback continues.
  Result<void> start_playback();
  /// Call after each `Engine::update`. Returns false once all plays have finished.
  bool update_playback();

  /// Returns e.g. "cue.step".
  std::string get_display_name() const;
  /// Whether the item loops or repeats.
  bool is_endless() const { return item_.is_endless; }
  /// Returns the requested files and the audio files that the banks referenced at their last
  /// successful load.
  std::vector<std::filesystem::path> get_input_files() const;

 private:
  enum class ItemType : std::uint8_t { file, cue, track, playlist };

  struct PlaybackItem {
    ItemType type = ItemType::file;
    std::string name{};
    bool is_endless = false;
    /// The distance in metres at and beyond which the item is silent.
    float max_distance = PlayOptions{}.max_distance;
    Sound sound{};
    /// The last bank defines the item.
    std::vector<Bank> banks{};
  };

  Result<PlaybackItem> load_file() const;
  Result<PlaybackItem> load_from_bank() const;
  Result<PlaybackItem> select_item(const BankDefinition& bank) const;
  Result<void> validate_options(const PlaybackItem& item) const;
  /// Does not decrement `remaining_play_count_` if the cue's cooldown rejects the play.
  void play_once();

  Engine& engine_;
  const PlayRequest& request_;
  SceneStack scenes_;
  PlaybackItem item_;
  int remaining_play_count_ = 0;
};

}  // namespace fermata::tool
