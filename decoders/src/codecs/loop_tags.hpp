#pragma once

#include <fermata/decoder.hpp>
#include <optional>
#include <string_view>

namespace fermata::detail {

/// Parses loop points from the comments of a Vorbis, Opus or FLAC file.
class LoopTags {
 public:
  /// `sample_rate` converts times to frames.
  explicit LoopTags(int sample_rate = 1) : sample_rate_{sample_rate} {}

  /// Parses one "KEY=value" comment. Keys other than loop tags are ignored.
  void parse_comment(std::string_view comment);

  /// The loop, not validated, for audio of `frame_count` frames. Its end is `INT64_MAX` without an
  /// end or length tag, and its start is -1 if the start tag cannot be parsed.
  std::optional<LoopRegion> get_loop(std::int64_t frame_count) const;

  /// A tag's value. NaN if it cannot be parsed.
  struct Position {
    enum class Notation : std::uint8_t { integer, decimal, clock_time };

    double value = 0;
    Notation notation = Notation::integer;
  };

 private:
  /// Whether decimal values are frame counts, because as seconds they would exceed the duration.
  bool are_decimals_frame_counts(std::int64_t frame_count) const;

  int sample_rate_;
  std::optional<Position> start_;
  std::optional<Position> end_;
  std::optional<Position> length_;
};

}  // namespace fermata::detail
