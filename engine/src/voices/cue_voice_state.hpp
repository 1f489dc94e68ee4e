#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "engine/src/voices/playback.hpp"
#include "engine/src/voices/voice_limit_tree.hpp"

namespace fermata::detail {

/// 10 dB, about twice the perceived loudness. A cue's voice never replaces, virtualizes or blocks a
/// voice that is louder by more than this ratio.
inline constexpr float max_steal_gain_ratio = 3.17F;

/// State shared by the voices of one cue in one scene.
struct CueGroup {
  /// Index in the `DefinitionRegistry`.
  std::size_t cue_index = 0;
  std::string name{};
  /// `VoicePrioritizer` virtualizes audible voices in excess of this count.
  std::size_t max_voice_count = 0;
  std::size_t voice_count = 0;
};

/// The result of applying a cue's voice limit and cooldown to one play.
enum class Admission : std::uint8_t {
  undecided,
  provisional,  ///< Admitted, unless an update before its start decides otherwise.
  rejected,     ///< Virtual, and finished at its start, unless an update decides otherwise.
  admitted,
};

/// Per-voice state of the cue that played the voice.
struct CueVoiceState {
  /// The randomized `gain_db` and `pitch_semitones`, as linear factors.
  float gain_factor = 1.0F;
  float pitch_factor = 1.0F;
  /// Both are null after a restore that did not find the cue.
  CueGroup* group = nullptr;
  VoiceLimitTree* limit_tree = nullptr;
  VoiceLimitTree::Key limit_tree_key{};
  /// In audio time. `infinite_time` until an update admits the play.
  double start_time = infinite_time;
  /// Set while the playback has a stop scheduled by a replacing play.
  std::optional<FadeState> fade_before_stop{};
  Admission admission = Admission::admitted;
  /// Whether the voice stops at the start time of a provisional play.
  bool is_replaced = false;
  /// Whether the last prioritization virtualized the voice because of `CueGroup::max_voice_count`.
  bool is_over_limit = false;

  bool is_admitted_at(double audio_time) const {
    return admission == Admission::admitted ||
           (admission == Admission::provisional && start_time <= audio_time + time_epsilon);
  }
};

}  // namespace fermata::detail
