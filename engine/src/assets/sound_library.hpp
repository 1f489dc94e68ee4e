#pragma once

#include <atomic>
#include <cstddef>
#include <fermata/engine_options.hpp>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "engine/src/assets/asset_files.hpp"
#include "engine/src/assets/sound_data.hpp"

namespace fermata::detail {

/// Loads sounds from files and memory, and caches clips while they are referenced. Thread-safe.
class SoundLibrary {
 public:
  SoundLibrary(AssetFiles files, const EngineOptions& options);

  /// Fails at the next read after `*is_cancelled` becomes true.
  Result<SharedSound> load_sound(const std::filesystem::path& path, bool is_stream,
                                 const std::atomic<bool>* is_cancelled = nullptr);
  Result<SharedSound> load_clip(const std::string& name, std::span<const std::byte> bytes);
  Result<SharedSound> open_stream(const std::string& name, std::vector<std::byte> bytes);

  /// Returns the sounds with `key` that are still referenced, newest first.
  std::vector<SharedSound> find_live_sounds(const SoundKey& key);

  /// Returns and clears the load warnings, each prefixed with its file path.
  std::vector<std::string> take_warnings();

  const AssetFiles& get_files() const { return files_; }
  const DecodeLimits& get_limits() const { return limits_; }
  std::size_t get_clip_byte_count() const { return *clip_byte_count_; }

 private:
  using ByteSourceOpener = std::function<Result<std::unique_ptr<ByteSource>>()>;

  /// `sound_name` is the value of `Sound::name`; `file_path` is for messages and the clip cache.
  struct SoundNames {
    std::string sound_name;
    std::string file_path;
    SoundKey key;
  };

  struct CachedClip {
    std::weak_ptr<const SoundData> sound;
    /// May outlive `sound`, in a copy that has another name or loop.
    std::weak_ptr<const ClipData> samples;
    AudioInfo info;
    std::optional<AssetFiles::FileVersion> file_version;
  };

  Result<SharedSound> load_file(const std::filesystem::path& path, bool is_stream,
                                const std::atomic<bool>* is_cancelled);
  Result<SharedSound> load_decoded_clip(const SoundNames& names,
                                        Result<std::unique_ptr<ByteSource>> source_result);
  Result<SharedSound> probe_stream(const SoundNames& names,
                                   Result<std::unique_ptr<ByteSource>> source_result,
                                   ByteSourceOpener reopen_source);
  /// The caller must hold `mutex_`.
  SharedSound find_cached_clip(const SoundNames& names,
                               const std::optional<AssetFiles::FileVersion>& file_version);
  SharedSound cache_clip(const SoundNames& names,
                         const std::optional<AssetFiles::FileVersion>& file_version,
                         const SharedSound& clip);
  /// Creates a sound and registers it for `find_live_sounds`. The caller must hold `mutex_`.
  SharedSound create_sound(const SoundNames& names, const AudioInfo& info,
                           decltype(SoundData::audio) audio);
  void add_warnings(const SoundNames& names, std::span<const std::string> warnings);

  AssetFiles files_;
  DecodeLimits limits_;
  std::shared_ptr<const std::vector<DecoderFactory>> custom_decoders_;
  /// Shared, because a clip may be destroyed after the library, and on any thread.
  std::shared_ptr<std::atomic<std::size_t>> clip_byte_count_;

  std::mutex mutex_;
  std::map<std::string, CachedClip> clip_cache_;
  std::size_t clip_prune_threshold_ = 64;
  std::multimap<SoundKey, std::weak_ptr<const SoundData>> sounds_by_key_;
  std::size_t sound_prune_threshold_ = 64;
  std::vector<std::string> warnings_;
};

}  // namespace fermata::detail
