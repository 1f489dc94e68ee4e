#pragma once

#include <cstddef>
#include <fermata/export.hpp>
#include <fermata/sound.hpp>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace fermata {

/// Sounds with a common lifetime, such as a level's, keyed by name. Clearing or destroying the
/// group releases them all; each is freed once no voice or handle refers to it.
class FERMATA_API SoundGroup {
 public:
  /// Stores `sound` under its `name()`, replacing any sound with that name.
  void add(const Sound& sound);

  /// The sound with this name, or an empty handle.
  Sound operator[](std::string_view name) const;

  /// Releases every sound.
  void clear() { sounds_.clear(); }
  /// The number of sounds.
  std::size_t size() const { return sounds_.size(); }

 private:
  std::map<std::string, Sound, std::less<>> sounds_;
};

}  // namespace fermata
