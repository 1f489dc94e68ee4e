#include "engine/src/assets/sound_library.hpp"

#include <algorithm>
#include <utility>

#include "decoders/src/decode_clip.hpp"
#include "decoders/src/memory_source.hpp"
#include "decoders/src/open_decoder.hpp"
#include "engine/src/base/error_handling.hpp"
#include "engine/src/dsp/oversampler.hpp"

namespace fermata::detail {

namespace {

using ByteSourcePointer = std::unique_ptr<ByteSource>;

class CancellableSource final : public ByteSource {
 public:
  CancellableSource(ByteSourcePointer source, const std::atomic<bool>& is_cancelled)
      : source_(std::move(source)), is_cancelled_(is_cancelled) {}

  std::uint64_t size() const override { return source_->size(); }

  Result<std::size_t> read(std::uint64_t offset, std::span<std::byte> out) override {
    return is_cancelled_ ? make_error(ErrorCode::io_error, "was cancelled")
                         : source_->read(offset, out);
  }

 private:
  ByteSourcePointer source_;
  const std::atomic<bool>& is_cancelled_;
};

}  // namespace

SoundLibrary::SoundLibrary(AssetFiles files, const EngineOptions& options)
    : files_(std::move(files)),
      limits_(options.decode_limits),
      custom_decoders_(std::make_shared<const std::vector<DecoderFactory>>(options.decoders)),
      clip_byte_count_(std::make_shared<std::atomic<std::size_t>>(0)) {}

Result<SharedSound> SoundLibrary::load_sound(const std::filesystem::path& path, bool is_stream,
                                             const std::atomic<bool>* is_cancelled) {
  return catch_exceptions([&] { return files_.resolve_path(path); },
                          [&] { return load_file(path, is_stream, is_cancelled); });
}

Result<SharedSound> SoundLibrary::load_file(const std::filesystem::path& path, bool is_stream,
                                            const std::atomic<bool>* is_cancelled) {
  const std::string name = convert_to_generic_utf8(path);
  const std::optional<std::string> relative_path = files_.get_root_relative_path(path);
  const SoundNames names{
      name, files_.resolve_path(path), {relative_path.value_or(name), relative_path.has_value()}};
  const auto open_source = [&] {
    Result<ByteSourcePointer> source = files_.open(path);
    if (source && is_cancelled != nullptr) {
      *source = std::make_unique<CancellableSource>(std::move(*source), *is_cancelled);
    }
    return source;
  };
  if (is_stream) {
    return probe_stream(names, open_source(), [files = files_, path] { return files.open(path); });
  }
  const std::optional<AssetFiles::FileVersion> file_version = files_.get_file_version(path);
  {
    const std::scoped_lock lock{mutex_};
    if (SharedSound clip = find_cached_clip(names, file_version)) {
      return clip;
    }
  }
  return load_decoded_clip(names, open_source()).transform([&](const SharedSound& clip) {
    return cache_clip(names, file_version, clip);
  });
}

Result<SharedSound> SoundLibrary::load_clip(const std::string& name,
                                            std::span<const std::byte> bytes) {
  return catch_exceptions([&] { return name; },
                          [&] {
                            return load_decoded_clip(
                                {name, name, {name}},
                                std::make_unique<MemorySource>(bytes, nullptr));
                          });
}

Result<SharedSound> SoundLibrary::open_stream(const std::string& name,
                                              std::vector<std::byte> bytes) {
  return catch_exceptions([&] { return name; },
                          [&] {
                            const auto shared_bytes =
                                std::make_shared<const std::vector<std::byte>>(std::move(bytes));
                            const ByteSourceOpener open_source = [shared_bytes] {
                              return std::make_unique<MemorySource>(shared_bytes);
                            };
                            return probe_stream({name, name, {name}}, open_source(), open_source);
                          });
}

std::vector<SharedSound> SoundLibrary::find_live_sounds(const SoundKey& key) {
  std::vector<SharedSound> sounds;
  const std::scoped_lock lock{mutex_};
  for (auto [entry, range_end] = sounds_by_key_.equal_range(key); entry != range_end; ++entry) {
    if (SharedSound sound = entry->second.lock()) {
      sounds.push_back(std::move(sound));
    }
  }
  std::ranges::reverse(sounds);
  return sounds;
}

std::vector<std::string> SoundLibrary::take_warnings() {
  const std::scoped_lock lock{mutex_};
  return std::exchange(warnings_, {});
}

Result<SharedSound> SoundLibrary::load_decoded_clip(const SoundNames& names,
                                                    Result<ByteSourcePointer> source_result) {
  Result<DecodedClip> clip = std::move(source_result).and_then([&](ByteSourcePointer&& source) {
    return decode_clip(std::move(source), limits_, *custom_decoders_);
  });
  if (!clip) {
    return make_error(clip.error().code, names.file_path + ": " + clip.error().message);
  }
  add_warnings(names, clip->warnings);
  std::vector<float> oversampled = clip->info.channels == 1
                                       ? oversample_clip(clip->samples, clip->info.sample_rate)
                                       : std::vector<float>{};
  const std::size_t byte_count = (clip->samples.size() + oversampled.size()) * sizeof(float);
  *clip_byte_count_ += byte_count;
  ClipSamples samples{new ClipData{std::move(clip->samples), std::move(oversampled)},
                      [total = clip_byte_count_, byte_count](const ClipData* clip_data) {
                        *total -= byte_count;
                        delete clip_data;
                      }};
  const std::scoped_lock lock{mutex_};
  return create_sound(names, clip->info, std::move(samples));
}

Result<SharedSound> SoundLibrary::probe_stream(const SoundNames& names,
                                               Result<ByteSourcePointer> source_result,
                                               ByteSourceOpener reopen_source) {
  const Result<OpenedDecoder> open_result =
      std::move(source_result).and_then([&](ByteSourcePointer&& source) {
        return open_decoder(std::move(source), limits_, *custom_decoders_);
      });
  if (!open_result) {
    return make_error(open_result.error().code,
                      names.file_path + ": " + open_result.error().message);
  }
  add_warnings(names, open_result->warnings);
  const AudioInfo info = open_result->decoder->info();
  DecoderOpener decoder_opener = [open_again = std::move(reopen_source), info,
                                  decoders = custom_decoders_] {
    return open_again().and_then([&](ByteSourcePointer&& source) {
      return reopen_decoder(std::move(source), info, *decoders);
    });
  };
  const std::scoped_lock lock{mutex_};
  return create_sound(names, info, std::move(decoder_opener));
}

SharedSound SoundLibrary::find_cached_clip(
    const SoundNames& names, const std::optional<AssetFiles::FileVersion>& file_version) {
  const auto found = clip_cache_.find(names.file_path);
  // A modified file is a cache miss.
  if (found == clip_cache_.end() || (file_version && file_version != found->second.file_version)) {
    return nullptr;
  }
  CachedClip& clip = found->second;
  if (SharedSound sound = clip.sound.lock(); sound && sound->name == names.sound_name) {
    return sound;
  }
  ClipSamples samples = clip.samples.lock();
  if (!samples) {
    return nullptr;
  }
  SharedSound sound = create_sound(names, clip.info, std::move(samples));
  clip.sound = sound;
  return sound;
}

SharedSound SoundLibrary::cache_clip(const SoundNames& names,
                                     const std::optional<AssetFiles::FileVersion>& file_version,
                                     const SharedSound& clip) {
  const std::scoped_lock lock{mutex_};
  // Another thread may have loaded the same file meanwhile.
  if (SharedSound cached_sound = find_cached_clip(names, file_version)) {
    return cached_sound;
  }
  if (clip_cache_.size() >= clip_prune_threshold_) {
    std::erase_if(clip_cache_, [](const auto& entry) { return entry.second.samples.expired(); });
    clip_prune_threshold_ = std::max(clip_prune_threshold_, 2 * clip_cache_.size());
  }
  clip_cache_[names.file_path] = {clip, std::get<ClipSamples>(clip->audio), clip->info,
                                  file_version};
  return clip;
}

SharedSound SoundLibrary::create_sound(const SoundNames& names, const AudioInfo& info,
                                       decltype(SoundData::audio) audio) {
  if (sounds_by_key_.size() >= sound_prune_threshold_) {
    std::erase_if(sounds_by_key_, [](const auto& entry) { return entry.second.expired(); });
    sound_prune_threshold_ = std::max(sound_prune_threshold_, 2 * sounds_by_key_.size());
  }
  auto sound =
      std::make_shared<SoundData>(SoundData{names.sound_name, info, std::move(audio), names.key});
  sounds_by_key_.emplace(names.key, sound);
  return sound;
}

void SoundLibrary::add_warnings(const SoundNames& names, std::span<const std::string> warnings) {
  const std::scoped_lock lock{mutex_};
  for (const std::string& warning : warnings) {
    warnings_.push_back(names.file_path + ": " + warning);
  }
}

}  // namespace fermata::detail
