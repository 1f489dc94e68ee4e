#include <fermata/sound_group.hpp>

namespace fermata {

void SoundGroup::add(const Sound& sound) {
  if (sound) {
    sounds_.insert_or_assign(std::string{sound.name()}, sound);
  }
}

Sound SoundGroup::operator[](std::string_view name) const {
  const auto found = sounds_.find(name);
  return found == sounds_.end() ? Sound{} : found->second;
}

}  // namespace fermata
