#pragma once

#include <compare>
#include <cstdint>

namespace fermata {

/// Identifies an object that an engine owns. A default id is null. A null or stale id is safe in
/// every call, and an id is never reused.
template <typename Tag>
struct Id {
  /// The id as a plain integer, for a game to store.
  std::uint64_t value = 0;

  /// False for the null id. It does not indicate whether the object still exists.
  explicit operator bool() const { return value != 0; }

  friend auto operator<=>(const Id&, const Id&) = default;
};

/// One playing instance of a sound.
using VoiceId = Id<struct VoiceTag>;

/// A point in the world that voices follow, such as an entity.
using EmitterId = Id<struct EmitterTag>;

}  // namespace fermata
