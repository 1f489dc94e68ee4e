#include "scenes/src/snapshot/sound_resolver.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "engine/src/assets/handle_access.hpp"
#include "engine/src/base/error_handling.hpp"

namespace fermata::detail::save {

namespace {

using SoundCandidates = Result<std::vector<SharedSound>>;

SoundCandidates find_sound_candidates(const SavedSound& saved, SoundLibrary& library) {
  std::vector<SharedSound> loaded_sounds = library.find_live_sounds({saved.name, saved.is_path});
  std::vector<SharedSound> same_load_mode_sounds = loaded_sounds;
  std::erase_if(same_load_mode_sounds,
                [&](const auto& sound) { return sound->is_clip() == saved.is_stream; });
  if (!same_load_mode_sounds.empty()) {
    return same_load_mode_sounds;
  }
  const auto path =
      saved.is_path ? library.get_files().validate_untrusted_path(saved.name) : std::nullopt;
  if (path) {
    return library.load_sound(*path, saved.is_stream).transform([](const SharedSound& sound) {
      return std::vector{sound};
    });
  }
  if (!loaded_sounds.empty()) {
    return loaded_sounds;
  }
  return make_error(ErrorCode::file_not_found,
                    "it is not loaded, and is not a file inside the asset root");
}

/// Returns the newest sound with the saved length and sample rate, or else the newest sound.
const SharedSound& select_best_candidate(const std::vector<SharedSound>& sounds,
                                         const SavedSound& saved) {
  const auto found = std::ranges::find_if(sounds, [&](const SharedSound& sound) {
    return sound->info.frames == saved.frame_count && sound->info.sample_rate == saved.sample_rate;
  });
  return found == sounds.end() ? sounds.front() : *found;
}

/// Strips the path that starts a loader's message, because it contains untrusted text from the
/// save.
std::string_view strip_path_from_error(const Error& error, const SavedSound& saved) {
  const std::size_t name_offset = error.message.find(saved.name + ": ");
  return std::string_view{error.message}.substr(
      name_offset == std::string::npos ? 0 : name_offset + saved.name.size() + 2);
}

}  // namespace

std::vector<SharedSound> resolve_sounds(std::span<const SavedSound> saved_sounds,
                                        SoundLibrary& library, RestoreProblemList& problems) {
  // Each file is loaded at most once, even if the save names it repeatedly.
  std::map<std::pair<SoundKey, bool>, SoundCandidates> candidate_cache;
  std::vector<SharedSound> sounds;
  for (const SavedSound& saved_sound : saved_sounds) {
    const auto [entry, is_new] = candidate_cache.try_emplace(
        {{saved_sound.name, saved_sound.is_path}, saved_sound.is_stream});
    SoundCandidates& candidates = entry->second;
    if (is_new) {
      candidates = catch_exceptions([&] { return find_sound_candidates(saved_sound, library); });
    }
    if (!candidates) {
      problems.add_problem(RestoreProblemList::Kind::missing_sound, saved_sound.name,
                           "the sound {} is missing: {}", quote_text(saved_sound.name),
                           strip_path_from_error(candidates.error(), saved_sound));
      sounds.emplace_back();
      continue;
    }
    Sound sound = HandleAccess::make_sound(select_best_candidate(*candidates, saved_sound));
    const double saved_duration_seconds =
        static_cast<double>(saved_sound.frame_count) / saved_sound.sample_rate;
    if (sound.duration().count() < saved_duration_seconds - 0.75 / sound.sample_rate()) {
      problems.add_problem(RestoreProblemList::Kind::shortened_sound, saved_sound.name,
                           "the sound {} is shorter than when it was saved: {} s, not {} s",
                           quote_text(saved_sound.name), sound.duration().count(),
                           saved_duration_seconds);
    }
    if (saved_sound.loop) {
      sound = sound
                  .with_loop(remap_loop_region(*saved_sound.loop, saved_sound,
                                               HandleAccess::get_sound_data(sound)->info))
                  .value_or(sound);
    }
    sounds.push_back(HandleAccess::get_sound_data(sound));
  }
  return sounds;
}

LoopRegion remap_loop_region(const LoopRegion& loop, const SavedSound& saved,
                             const AudioInfo& info) {
  const double scale = static_cast<double>(info.sample_rate) / saved.sample_rate;
  const auto rescale_frame = [&](std::int64_t frame) {
    return std::min<std::int64_t>(std::llround(static_cast<double>(frame) * scale), info.frames);
  };
  const LoopRegion scaled_loop{rescale_frame(loop.start), rescale_frame(loop.end)};
  return scaled_loop.start < scaled_loop.end ? scaled_loop : LoopRegion{0, info.frames};
}

}  // namespace fermata::detail::save
