#pragma once

#include <cstdint>
#include <fermata/reverb.hpp>
#include <fermata/sound.hpp>
#include <fermata/voice.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

// What a bank file holds, as plain values, so that a game can define the same things in code.

namespace fermata {

/// From `low` to `high`, both included.
struct Range {
  float low = 0.0F;
  float high = 0.0F;

  friend bool operator==(const Range&, const Range&) = default;
};

/// Attenuates a bus while a voice is audible on another bus.
struct Duck {
  /// The buses that trigger ducking, including their children.
  std::vector<std::string> under{};
  /// 0 or less.
  float by_db = -12.0F;
  Seconds attack{0.1};
  Seconds release{0.6};

  friend bool operator==(const Duck&, const Duck&) = default;
};

/// Adds a bus, or configures one of the six built-in buses. The maximum is 255 buses.
struct BusDefinition {
  std::string name{};
  /// Empty means "master", which itself has no parent.
  std::string parent{};
  /// Linear. It is multiplied by the gain that a scene sets.
  float gain = 1.0F;
  /// The high-frequency gain, from 0 (muffled) to 1 (unfiltered).
  float low_pass = 1.0F;
  /// The maximum number of audible voices per scene on this bus and its children; 0 is no limit.
  /// The rest are handled as their `AtCap` specifies.
  int max_voices = 0;
  std::optional<Duck> duck{};
  /// The send gain to the listener's reverb, from 0 to 1. If unset, it is 0 for music and ui, 1 for
  /// master, and otherwise the parent's.
  std::optional<float> reverb_send{};
  /// Whether the scene's time scale applies. If unset, music and ui are exempt, and a child
  /// inherits it.
  std::optional<bool> time_scaled{};

  friend bool operator==(const BusDefinition&, const BusDefinition&) = default;
};

/// What a named mix does to one bus.
struct MixLevel {
  std::string bus{};
  float gain = 1.0F;
  float low_pass = 1.0F;

  friend bool operator==(const MixLevel&, const MixLevel&) = default;
};

/// Levels that a scene fades in and out together, such as "underwater".
struct MixDefinition {
  std::string name{};
  std::vector<MixLevel> levels{};

  friend bool operator==(const MixDefinition&, const MixDefinition&) = default;
};

/// What a cue does when `max_voices` of its voices are audible. Loops on different emitters or
/// positions are never stopped or skipped: the quietest go virtual.
enum class AtCueLimit : std::uint8_t {
  /// Stops the oldest voice that has no higher priority than the new one and is at most 10 dB
  /// louder.
  replace_oldest,
  /// Does not play the new one.
  skip,
};

/// One name for several recordings of a sound.
struct CueDefinition {
  std::string name{};
  /// At least one.
  std::vector<Sound> sounds{};
  /// How they are played. `play.emitter` is not used.
  PlayOptions play{};
  /// A bus name that overrides `play.bus`.
  std::string bus{};
  /// If true, plays each sound once per cycle, and none twice in a row. If false, picks at random.
  bool shuffle = false;
  /// Each play's gain is changed by a random amount in this range.
  Range gain_db{};
  /// Each play's pitch is changed by a random amount in this range.
  Range pitch_semitones{};
  /// The minimum time between the starts of two audible plays in a scene.
  Seconds cooldown{0};
  /// The maximum number of audible voices per scene; 1 or more.
  int max_voices = 4;
  AtCueLimit at_limit = AtCueLimit::replace_oldest;

  friend bool operator==(const CueDefinition&, const CueDefinition&) = default;
};

/// A layer that plays in sync with its track.
struct Stem {
  /// Must have its track's sample rate and length.
  Sound sound{};
  /// The stem is silent at an intensity of `low`, and at full gain from `high`.
  Range intensity{};

  friend bool operator==(const Stem&, const Stem&) = default;
};

/// A piece of music, or a stinger.
struct TrackDefinition {
  std::string name{};
  /// Usually a stream. More than two channels are mixed down to stereo.
  Sound sound{};
  bool loop = false;
  float gain = 1.0F;
  /// Beats per minute, up to 1,000. 0 is no tempo.
  double bpm = 0;
  int beats_per_bar = 4;
  /// The offset of the first bar in the sound.
  Seconds first_beat{0};
  /// The intensity range, within 0 to 1, that selects the track. If unset, it is played only by
  /// name.
  std::optional<Range> intensity{};
  std::vector<Stem> stems{};

  friend bool operator==(const TrackDefinition&, const TrackDefinition&) = default;
};

/// A sequence of tracks. Playback is gapless unless `crossfade` or `rest` is set.
struct PlaylistDefinition {
  std::string name{};
  /// At least one, and none that loops.
  std::vector<std::string> tracks{};
  /// If true, plays each track once per cycle, and none twice in a row.
  bool shuffle = false;
  bool repeat = true;
  /// The overlap of two tracks. It cannot be combined with `rest`.
  Seconds crossfade{0};
  /// The silence after each track.
  Seconds rest{0};
  /// The fade-in of a track that follows silence.
  Seconds fade_in{0};
  /// The default fade of `Music::stop`.
  Seconds fade_out{1};

  /// A preset for exploration music: a 3 s fade-in, 45 s of silence after each track, repeat, and
  /// a 1.5 s fade-out when stopped.
  static PlaylistDefinition ambient(std::string name, std::vector<std::string> tracks) {
    return {.name = std::move(name),
            .tracks = std::move(tracks),
            .rest = Seconds{45},
            .fade_in = Seconds{3},
            .fade_out = Seconds{1.5}};
  }

  friend bool operator==(const PlaylistDefinition&, const PlaylistDefinition&) = default;
};

/// A reverb that zones can name.
struct ReverbDefinition {
  std::string name{};
  Reverb reverb{};

  friend bool operator==(const ReverbDefinition&, const ReverbDefinition&) = default;
};

/// All that a bank defines. Names may refer to this bank, or to one that is already loaded.
struct BankDefinition {
  std::vector<BusDefinition> buses{};
  std::vector<MixDefinition> mixes{};
  std::vector<CueDefinition> cues{};
  /// Where intensity ranges overlap, the earlier track is selected.
  std::vector<TrackDefinition> music{};
  std::vector<PlaylistDefinition> playlists{};
  std::vector<ReverbDefinition> reverbs{};

  friend bool operator==(const BankDefinition&, const BankDefinition&) = default;
};

}  // namespace fermata
