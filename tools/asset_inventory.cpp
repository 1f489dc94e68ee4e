#include "tools/asset_inventory.hpp"

#include <algorithm>
#include <array>
#include <fermata/engine.hpp>
#include <mutex>
#include <set>
#include <utility>

#include "tools/audio_analysis.hpp"
#include "tools/bank_detection.hpp"
#include "tools/console.hpp"
#include "tools/paths.hpp"

namespace fermata::tool {
namespace {

namespace fs = std::filesystem;

fs::path get_canonical_path(const fs::path& path) {
  std::error_code error;
  const fs::path canonical_path = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : canonical_path;
}

bool is_audio_file(const fs::path& path) {
  if (!get_lower_case_extension(path).empty()) {
    return has_audio_extension(path);
  }
  // MP3 has no file signature, and executables can contain bytes that match its frame header.
  const Result<std::string_view> format = detect_audio_format(path);
  return format && *format != "MP3";
}

/// Opens files from disk and records their paths. A bank load error names only the first failed
/// file, although the engine has tried to open all of them.
class RecordingFileSystem final : public FileSystem {
 public:
  Result<std::unique_ptr<ByteSource>> open(const std::string& path) override {
    const std::scoped_lock lock{mutex_};
    opened_paths_.insert(make_path_from_utf8(path));
    return detail::open_file(make_path_from_utf8(path));
  }

  std::set<fs::path> take_opened_paths() {
    const std::scoped_lock lock{mutex_};
    return std::exchange(opened_paths_, {});
  }

 private:
  std::mutex mutex_;
  std::set<fs::path> opened_paths_;
};

class AssetInventoryBuilder {
 public:
  void add_path(const fs::path& path) {
    std::error_code error;
    if (!fs::is_directory(path, error)) {
      has_toml_extension(path) ? add_bank(path) : void(find_or_add_asset(path));
    } else if (!scan_directory(path)) {
      inventory_.errors.push_back(convert_to_utf8(path) +
                                  ": directory contains no banks or audio files");
    }
  }

  AssetInventory build_inventory() && {
    inventory_.bank_count = pending_banks_.size();
    std::erase_if(inventory_.skipped_toml_files, [&](const fs::path& path) {
      return pending_banks_.contains(get_canonical_path(path));
    });
    if (!pending_banks_.empty()) {
      load_banks();
    }
    return std::move(inventory_);
  }

 private:
  Asset& find_or_add_asset(const fs::path& path) {
    return inventory_.assets.try_emplace(get_canonical_path(path), Asset{path}).first->second;
  }

  void add_bank(const fs::path& path) {
    // A `FileSystem` receives "link/../x" normalised to "x", which is a different file if "link" is
    // a symlink.
    std::error_code error;
    const fs::path directory = fs::absolute(path, error).parent_path();
    const fs::path canonical_directory = get_canonical_path(directory);
    const bool has_symlink = canonical_directory / "" != directory.lexically_normal() / "";
    pending_banks_.try_emplace(get_canonical_path(path), has_symlink
                                                             ? canonical_directory / path.filename()
                                                             : path.lexically_normal());
  }

  /// Recursive; skips hidden entries and directory symlinks. Returns whether it found a bank, an
  /// audio file or an error.
  bool scan_directory(const fs::path& root) {
    bool has_results = false;
    for (std::vector<fs::path> pending_directories{root}; !pending_directories.empty();) {
      const fs::path directory = std::move(pending_directories.back());
      pending_directories.pop_back();
      std::error_code error;
      for (fs::directory_iterator entry{directory, error}, end; !error && entry != end;
           entry.increment(error)) {
        const fs::path& path = entry->path();
        std::error_code ignored_error;
        if (convert_to_utf8(path.filename()).starts_with('.')) {
          continue;
        }
        if (entry->symlink_status(ignored_error).type() == fs::file_type::directory) {
          pending_directories.push_back(path);
        } else if (has_toml_extension(path) && is_intended_as_bank(path)) {
          add_bank(path);
          has_results = true;
        } else if (has_toml_extension(path)) {
          inventory_.skipped_toml_files.insert(path);
        } else if (is_audio_file(path)) {
          find_or_add_asset(path);
          has_results = true;
        }
      }
      if (error) {
        inventory_.errors.push_back(convert_to_utf8(directory) +
                                    ": cannot list directory: " + error.message());
        has_results = true;
      }
    }
    return has_results;
  }

  void load_banks() {
    Result<Engine> engine = Engine::open_offline({.file_system = file_system_});
    if (!engine) {
      inventory_.errors.push_back(engine.error().message);
      return;
    }
    ProgressReporter progress{"Loading", pending_banks_.size(), "bank"};
    // A bank may depend on a later one, so failed banks are retried until a pass loads none.
    std::vector<std::string> errors;
    for (std::size_t previous_bank_count = 0; previous_bank_count != pending_banks_.size();) {
      previous_bank_count = pending_banks_.size();
      errors.clear();
      std::erase_if(pending_banks_, [&](const auto& bank) {
        const Result<void> loaded = load_bank(*engine, bank.second);
        loaded ? progress.increment_completed_count() : errors.push_back(loaded.error().message);
        return loaded.has_value();
      });
    }
    inventory_.errors.insert(inventory_.errors.end(), errors.begin(), errors.end());
    dependency_banks_.clear();
  }

  Result<void> load_bank(Engine& engine, const fs::path& path) {
    const Result<Bank> bank = engine.load_bank(path);
    const std::string bank_path = convert_to_utf8(path);
    for (const fs::path& opened_path : file_system_->take_opened_paths()) {
      if (opened_path != path && find_or_add_asset(opened_path).bank_path.empty()) {
        find_or_add_asset(opened_path).bank_path = bank_path;
      }
    }
    return bank.transform([&](const Bank& loaded) {
      const BankDefinition& definition = loaded.definition();
      record_bank_references(definition, bank_path);
      // Cues are omitted, because their clips would keep all of the game's audio in memory.
      dependency_banks_.push_back(
          engine.add_bank({.buses = definition.buses, .music = definition.music}).value_or(loaded));
    });
  }

  void record_bank_references(const BankDefinition& bank, const std::string& bank_path) {
    const auto get_loop_region = [](const Sound& sound) {
      return sound.loop_region().value_or(LoopRegion{0, sound.frames()});
    };
    for (const CueDefinition& cue : bank.cues) {
      for (const Sound& sound : cue.sounds) {
        record_sound_reference(sound, bank_path + ": cue." + cue.name, cue.play.loop,
                               cue.play.loop_region.value_or(get_loop_region(sound)));
      }
    }
    for (const TrackDefinition& track : bank.music) {
      const std::string entry_name = bank_path + ": music." + track.name;
      record_sound_reference(track.sound, entry_name, track.loop, get_loop_region(track.sound));
      for (const Stem& stem : track.stems) {
        record_sound_reference(stem.sound, entry_name, track.loop, get_loop_region(track.sound));
      }
    }
  }

  void record_sound_reference(const Sound& sound, const std::string& entry_name, bool is_looping,
                              LoopRegion loop_region) {
    Asset& asset = find_or_add_asset(make_path_from_utf8(sound.name()).lexically_normal());
    if (!sound.is_stream() && asset.clip_entry.empty()) {
      asset.clip_entry = entry_name;
    }
    if (is_looping &&
        std::ranges::find(asset.loop_regions, loop_region) == asset.loop_regions.end()) {
      asset.loop_regions.push_back(loop_region);
    }
  }

  AssetInventory inventory_;
  /// Banks not yet loaded: canonical path to load path.
  std::map<fs::path, fs::path> pending_banks_;
  std::shared_ptr<RecordingFileSystem> file_system_ = std::make_shared<RecordingFileSystem>();
  /// Keeps the buses and tracks of loaded banks registered for later banks to reference.
  std::vector<Bank> dependency_banks_;
};

}  // namespace

AssetInventory build_asset_inventory(std::span<const std::filesystem::path> paths) {
  AssetInventoryBuilder builder;
  for (const fs::path& path : paths) {
    builder.add_path(path);
  }
  return std::move(builder).build_inventory();
}

}  // namespace fermata::tool
