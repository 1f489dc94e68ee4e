#pragma once

#include <algorithm>
#include <cstdint>
#include <fermata/bank_definition.hpp>
#include <optional>
#include <string>
#include <vector>

#include "engine/src/assets/sound_data.hpp"
#include "engine/src/base/envelope.hpp"
#include "engine/src/base/play_range.hpp"

// A scene's music is one voice that plays a timeline. The timeline defines the audio at every
// position, so tracks, stems and stingers stay synchronised through pauses and underruns, and
// transitions are sample-accurate.

namespace fermata::detail {

using SegmentId = std::uint64_t;

/// A track's main sound, or one of its stems.
struct MusicLayer {
  SharedSound sound{};
  Envelope gain_envelope{};
  /// Set only for a stem.
  std::optional<Range> intensity_range{};
};

/// A track's beat grid, in local frames.
struct Tempo {
  /// 0 if the track has no tempo.
  double frames_per_beat = 0;
  double first_beat_frame = 0;
  int beats_per_bar = 4;
};

/// One playback of a track. Positions are in timeline frames; local positions are in the track's
/// frames since `start`.
struct MusicSegment {
  SegmentId id = 0;
  std::string track_name{};
  std::vector<MusicLayer> layers{};
  PlayRange range{};
  Tempo tempo{};
  /// Local frames per timeline frame.
  double sample_rate_ratio = 1;
  float gain = 1.0F;
  bool is_stinger = false;
  /// `infinite_time` while its files are being opened.
  double start = infinite_time;
  /// The position from which this segment provides the tempo.
  double tempo_start = infinite_time;
  Envelope gain_envelope{};

  double get_local_position(double position) const {
    return (position - start) * sample_rate_ratio;
  }
  double get_timeline_position(double local_position) const {
    return start + local_position / sample_rate_ratio;
  }
  /// The timeline position where the audio ends, ignoring fades.
  double get_audio_end() const {
    return range.is_looping()
               ? infinite_time
               : get_timeline_position(static_cast<double>(range.get_end_position()));
  }
  double get_end_position() const {
    return std::min(get_audio_end(), gain_envelope.get_silence_start());
  }
};

struct MusicTimeline {
  int sample_rate = 0;
  std::vector<MusicSegment> segments{};
};

/// The result of opening a segment's files.
struct SegmentLoadResult {
  SegmentId segment_id = 0;
  /// `nullopt` if the segment is ready to start.
  std::optional<std::string> error_message{};
};

}  // namespace fermata::detail
