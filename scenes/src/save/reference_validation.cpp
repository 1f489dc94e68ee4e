#include "scenes/src/save/reference_validation.hpp"

#include <algorithm>

#include "engine/src/base/id_pool.hpp"
#include "scenes/src/save/save_error.hpp"
#include "scenes/src/snapshot/saved_ids.hpp"

namespace fermata::detail::save {

namespace {

template <typename IdType>
std::size_t compute_required_slot_count(const std::vector<IdType>& ids) {
  std::size_t slot_count = 0;
  for (const IdType id : ids) {
    slot_count = std::max<std::size_t>(slot_count, IdPool<IdType>::get_slot(id) + 1);
  }
  return slot_count;
}

std::size_t compute_min_size_for_ids(const SavedIds& ids) {
  constexpr std::size_t unpadded_slot_count = std::size_t{1} << 18U;
  constexpr std::size_t slots_per_byte = 4;
  const std::size_t slot_count =
      std::max({compute_required_slot_count(ids.voices), compute_required_slot_count(ids.emitters),
                unpadded_slot_count});
  return (slot_count - unpadded_slot_count) / slots_per_byte;
}

template <typename IdType>
void check_id_slots(const std::vector<IdType>& ids, std::uint64_t last_generation,
                    std::string_view kind) {
  std::vector<bool> is_slot_used(compute_required_slot_count(ids));
  for (const IdType id : ids) {
    const Slot slot = IdPool<IdType>::get_slot(id);
    require(!is_slot_used[slot], "{} id {} has the same slot index as another id", kind, id.value);
    require(IdPool<IdType>::get_generation(id) <= last_generation ||
                last_generation >= IdPool<IdType>::first_internal_generation / 2,
            "{} {} is newer than last_{}", kind, id.value, kind);
    is_slot_used[slot] = true;
  }
}

void check_voice_references(const StackSnapshot& snapshot, const SavedVoice& voice) {
  require(voice.sound_index < snapshot.sounds.size(), "voice {} has a sound index out of range",
          voice.id);
  require(voice.acoustics_index < snapshot.acoustics.size(),
          "voice {} has an acoustics index out of range", voice.id);
  const std::int64_t frame_count = snapshot.sounds[voice.sound_index].frame_count;
  require(voice.frame <= static_cast<double>(frame_count) &&
              (!voice.loop || voice.loop->end <= frame_count),
          "voice {} has a frame or a loop past the end of its sound", voice.id);
}

void check_cue_voices(const SavedScene& scene) {
  std::vector<std::uint64_t> cue_voice_ids;
  for (const SavedCue& cue : scene.cues) {
    cue_voice_ids.insert(cue_voice_ids.end(), cue.voice_ids.begin(), cue.voice_ids.end());
  }
  if (cue_voice_ids.empty()) {
    return;
  }
  std::vector<std::uint64_t> scene_voice_ids;
  scene.for_each_voice([&](const SavedVoice& voice) { scene_voice_ids.push_back(voice.id); });
  std::ranges::sort(scene_voice_ids);
  std::ranges::sort(cue_voice_ids);
  require(std::ranges::includes(scene_voice_ids, cue_voice_ids),
          "a cue has a voice that is not in its scene, or is listed twice");
}

void check_zone_ids(const StackSnapshot& snapshot, std::vector<ZoneId> ids) {
  for (const SavedScene& scene : snapshot.scenes) {
    require(std::ranges::is_sorted(scene.zones, {}, &SavedZone::id), "zones are not sorted by id");
  }
  std::ranges::sort(ids);
  require(std::ranges::adjacent_find(ids) == ids.end(), "two zones have the same id");
  require(ids.empty() || ids.back().value <= snapshot.last_zone_id ||
              snapshot.last_zone_id >= max_zone_id_counter,
          "a zone id is greater than last_zone");
}

}  // namespace

std::size_t compute_min_save_size(const StackSnapshot& snapshot) {
  return compute_min_size_for_ids(SavedIds{snapshot});
}

void validate_references(const StackSnapshot& snapshot, std::size_t byte_count) {
  const SavedIds ids{snapshot};
  require(byte_count >= compute_min_size_for_ids(ids),
          "an id's slot index is too high for a save of this size");
  check_id_slots(ids.voices, snapshot.last_voice_generation, "voice");
  check_id_slots(ids.emitters, snapshot.last_emitter_generation, "emitter");
  check_zone_ids(snapshot, ids.zones);
  for (const SavedScene& scene : snapshot.scenes) {
    scene.for_each_voice([&](const SavedVoice& voice) { check_voice_references(snapshot, voice); });
    check_cue_voices(scene);
  }
}

}  // namespace fermata::detail::save
