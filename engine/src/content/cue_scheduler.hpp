#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "engine/src/content/cue_limiter.hpp"

namespace fermata::detail {

/// Decides which plays of one cue in one scene are admitted, and which voices they replace. Each
/// update processes the plays that start within the decision lookahead, in order of start time. A
/// decision is final once the start time has passed; until then each update revokes and recomputes
/// it.
class CueScheduler {
 public:
  CueScheduler(VoiceManager& voice_manager, SceneState& scene, std::size_t cue_index,
               std::string name);

  /// Returns a refusal that is already certain at call time, so that no voice is allocated.
  Refusal check_new_play(const CueLimiter::PlayInfo& play, const CueLimits& rules);
  /// Queues a voice that has a cue link for admission in the next update.
  void add_play(const Voice& voice, const CueLimiter::PlayInfo& play, const CueLimits& rules);
  /// Makes the next update reapply the limit to a voice that has become a spatial loop.
  void request_readmission(const Voice& voice);
  /// Registers a restored voice that has a cue link.
  void restore_voice(const Voice& voice, const CueLimits& rules);

  bool has_pending_plays() const {
    return !new_plays_.empty() || !due_plays_.empty() || !delayed_plays_.empty();
  }
  /// Call between the voice manager's `begin_update` and `end_update`.
  void update();

  CueLimiter& get_limiter() { return limiter_; }

 private:
  struct PendingPlay {
    VoiceId voice{};
    /// In order of the game's calls.
    std::uint64_t sequence = 0;
    CueLimits rules{};
    bool is_readmission = false;
    /// In audio time, once it is due.
    double start_time = infinite_time;
    Refusal refusal = Refusal::none;
    /// The scope that may contain this play's provisional start, or null.
    CueLimiter::Scope* scope = nullptr;
  };

  struct Replacement {
    VoiceId voice{};
    /// In audio time.
    double time = 0;
  };

  /// The bus, the start time on its clock, and `PendingPlay::sequence`. The actual start is later
  /// if the voice has been paused.
  using DelayKey = std::tuple<Bus, double, std::uint64_t>;

  /// Finishes the replaced and rejected voices whose time has passed, and admits the others.
  void commit_started_plays();
  void revoke_decisions();
  void collect_due_plays();
  /// Adds `pending` to `due_plays_` or `delayed_plays_`. If its delay has elapsed, an earlier
  /// `start_time` is preserved.
  void enqueue_play(PendingPlay pending);
  void decide_play(PendingPlay& pending);
  void schedule_stop(const Replacement& replacement);
  CueVoiceState& get_link(const Voice& voice) const {
    return *voice_manager_.get_voices().find_cue_voice_state(voice);
  }

  VoiceManager& voice_manager_;
  SceneState& scene_;
  CueLimiter limiter_;
  /// The rules of the most recent play.
  CueLimits rules_;
  std::uint64_t last_sequence_ = 0;
  /// Plays added since the last update. Voices in these four containers may have finished.
  std::vector<PendingPlay> new_plays_;
  std::vector<PendingPlay> due_plays_;
  std::map<DelayKey, PendingPlay> delayed_plays_;
  std::vector<Replacement> replacements_;
};

}  // namespace fermata::detail
