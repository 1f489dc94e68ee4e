#pragma once

#include <array>
#include <cstdint>
#include <fermata/bank_definition.hpp>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/src/voices/voice_manager.hpp"

namespace fermata::detail {

/// A cue's limit and cooldown, copied for each play so that a reload applies from the next play.
struct CueLimits {
  std::size_t max_voices = 1;
  double cooldown = 0;
  AtCueLimit at_limit = AtCueLimit::replace_oldest;
};

/// The start of an audible play, from which a cooldown is measured.
struct CooldownStart {
  Bus bus = Bus::effects;
  /// On the clock of `bus`.
  double time = 0;
  /// See `CueLimiter::PlayInfo::level`.
  float level = 0.0F;
  /// Set until the play's first update, since the game may still move or stop it.
  VoiceId provisional_voice{};
};

/// Tracks the voice limit and cooldown of one cue in one scene. Audible one-shots and non-spatial
/// loops share a limit and a cooldown. Spatial loops have both per emitter or position, and voice
/// prioritisation limits how many of them are audible. Inaudible one-shots are exempt. Times are in
/// audio time.
class CueLimiter {
 public:
  /// An emitter, or a fixed position if `emitter` is null.
  struct Location {
    EmitterId emitter{};
    glm::vec3 position{0};
  };

  /// The properties of a play that affect the limit and the cooldown.
  struct PlayInfo {
    int priority = 0;
    /// Gain times attenuation. Excludes the bus gain, and the random gain so that variation does
    /// not affect comparisons.
    float level = 0.0F;
    Bus bus = Bus::effects;
    bool is_looping = false;
    /// Unset for a non-spatial play.
    std::optional<Location> location{};
    /// Seconds on the bus clock until the start.
    double delay = 0;

    bool is_audible() const { return level >= min_audible_gain; }
  };

  /// The voices and starts that share one limit and one cooldown.
  struct Scope {
    /// Ranks are cached, and become stale when a voice moves or changes level.
    VoiceLimitTree voices;
    std::vector<CooldownStart> starts;
    /// `rank_revision_` and the time of the last refresh.
    std::pair<std::uint64_t, double> refresh_stamp{0, -infinite_time};
    std::size_t plays_since_refresh = 0;
  };

  CueLimiter(VoiceManager& voice_manager, SceneState& scene, std::size_t cue_index,
             std::string name);

  PlayInfo make_play_info(const PlayOptions& options) const;
  PlayInfo make_play_info(const Voice& voice) const;
  /// Creates the location's scope if it does not exist.
  Scope& get_scope(const PlayInfo& play);
  /// Null if the voice has finished, or if a restore reassigned `id` to another scene's voice.
  Voice* find_voice(VoiceId id);

  /// Whether a start that is not after `last_start_time` blocks `play` at `time`.
  bool is_cooling_down(const PlayInfo& play, double cooldown, double time, double last_start_time);
  void record_start(const PlayInfo& play, double cooldown, double time,
                    VoiceId provisional_voice = {});
  /// Removes the starts that are in the future or have a `provisional_voice`.
  void discard_provisional_starts(Scope& scope) const;
  /// Returns the last committed start in the shared scope.
  std::optional<CooldownStart> find_last_start() const;
  void restore_start(const CooldownStart& start) { shared_scope_.starts = {start}; }

  /// Whether at `time` the scope is below its limit or has a voice that `play` may replace.
  bool can_admit(const PlayInfo& play, const CueLimits& rules, double time);
  /// Returns the next voice to stop for `play`, or null. Call directly after `can_admit` returns
  /// true.
  Voice* find_voice_to_replace(const PlayInfo& play, const CueLimits& rules, double time);

  /// Registers a voice that has a cue link. It does not count toward the limit yet.
  void add_voice(const Voice& voice);
  /// Counts `voice` toward the limit, as the newest in its scope.
  void count_new_voice(const Voice& voice, const PlayInfo& play);
  /// Recomputes the scope and rank of `voice` at `time`, unless it is undecided, rejected or
  /// replaced.
  void count_voice(const Voice& voice, double time);
  void exclude_voice(const Voice& voice);
  /// Makes the next check of each scope refresh its ranks.
  void invalidate_ranks() { ++rank_revision_; }
  /// Invalidates references to the scopes that have no voices.
  void remove_unused_scopes(double cooldown);

  std::vector<VoiceId> get_voice_ids() const;
  CueGroup& get_group() { return group_; }

 private:
  /// An emitter, or the indices of a grid cell if the emitter is null.
  using LocationKey = std::pair<EmitterId, std::array<double, 3>>;

  PlayInfo make_play_info(const Voice& voice, const Playback& playback) const;
  LocationKey find_location_key(const Location& location) const;
  /// 0 for a bus that is muted or paused.
  float get_bus_gain(Bus bus) const;
  VoiceLimitTree::Rank compute_rank(const PlayInfo& play) const;
  double get_elapsed_time(const CooldownStart& start, double time) const;
  /// The voice that `play` may replace in `list`, or null.
  Voice* find_replaceable_voice(const VoiceLimitTree& list, const PlayInfo& play, double time);
  void refresh_ranks(Scope& scope, double time);
  void move_to_list(const Voice& voice, VoiceLimitTree& list,
                    std::optional<VoiceLimitTree::Rank> rank);

  VoiceManager& voice_manager_;
  SceneState& scene_;
  CueGroup group_;
  /// The voices that are undecided, rejected or replaced.
  VoiceLimitTree excluded_voices_;
  Scope exempt_scope_;
  Scope shared_scope_;
  std::map<LocationKey, Scope> scopes_by_location_;
  std::uint64_t last_sequence_ = 0;
  std::uint64_t rank_revision_ = 0;
  std::vector<VoiceId> refreshed_voices_;
};

}  // namespace fermata::detail
