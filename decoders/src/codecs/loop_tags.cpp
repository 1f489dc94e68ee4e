#include "decoders/src/codecs/loop_tags.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <string>

namespace fermata::detail {
namespace {

constexpr std::int64_t invalid_loop_frame = -1;

/// Converts to upper case and removes separators, since LOOP_START and loop-start are both in use.
std::string normalize_tag_key(std::string_view key) {
  std::string normalized_key;
  for (const char character : key) {
    if (character != '_' && character != '-' && character != ' ') {
      normalized_key += character >= 'a' && character <= 'z'
                            ? static_cast<char>(character - 'a' + 'A')
                            : character;
    }
  }
  return normalized_key;
}

/// Returns NaN unless `text` is all digits. Avoids `strtod`, which depends on the locale.
double parse_tag_integer(std::string_view text) {
  std::uint64_t value = 0;
  const char* const text_end = text.data() + text.size();
  const auto [parse_end, error] = std::from_chars(std::to_address(text.begin()), text_end, value);
  return error == std::errc{} && parse_end == text_end ? static_cast<double>(value) : std::nan("");
}

/// Parses "[[hours:]minutes:]seconds[.fraction]". The decimal separator may be a comma.
double parse_tag_seconds(std::string_view text) {
  double fraction = 0;
  if (const std::size_t separator_index = text.find_first_of(".,");
      separator_index != std::string_view::npos) {
    const std::string_view digits = text.substr(separator_index + 1, 12);
    if (text[separator_index] == ',' && digits.size() == 3 && !text.contains(':')) {
      // The comma of "44,100" may separate thousands.
      return std::nan("");
    }
    if (!digits.empty() || separator_index == 0) {
      fraction = parse_tag_integer(digits) / std::pow(10.0, static_cast<double>(digits.size()));
    }
    text = text.substr(0, separator_index);
  }
  double minutes = 0;
  for (std::size_t colon_index = 0; (colon_index = text.find(':')) != std::string_view::npos;) {
    minutes = minutes * 60 + parse_tag_integer(text.substr(0, colon_index));
    text.remove_prefix(colon_index + 1);
  }
  return minutes * 60 + (text.empty() ? 0 : parse_tag_integer(text)) + fraction;
}

using Position = LoopTags::Position;
using Notation = Position::Notation;

Position parse_position(std::string_view text) {
  constexpr std::string_view whitespace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(whitespace), text.size()));
  text = text.substr(0, text.find_last_not_of(whitespace) + 1);
  if (const std::size_t exponent_index = text.find_first_of("eE");
      exponent_index != std::string_view::npos && exponent_index > 0) {
    std::string_view exponent = text.substr(exponent_index + 1);
    const double sign = exponent.starts_with('-') ? -1 : 1;
    exponent.remove_prefix(exponent.starts_with('-') || exponent.starts_with('+') ? 1 : 0);
    return {parse_tag_seconds(text.substr(0, exponent_index)) *
                std::pow(10.0, sign * parse_tag_integer(exponent)),
            Notation::decimal};
  }
  if (text.find_first_of(":.,") == std::string_view::npos) {
    return {parse_tag_integer(text), Notation::integer};
  }
  return {parse_tag_seconds(text), text.contains(':') ? Notation::clock_time : Notation::decimal};
}

/// A smaller decimal is a time: as frames it would be a few milliseconds, which no author intends.
constexpr double min_plausible_frame_count = 256;

/// True for decimals such as 44100.0, or 44100.0003 from floating-point rounding.
bool can_be_frame_count(const Position& position) {
  return position.notation == Notation::decimal && (position.value == std::floor(position.value) ||
                                                    position.value >= min_plausible_frame_count);
}

}  // namespace

void LoopTags::parse_comment(std::string_view comment) {
  const std::size_t equals_index = comment.find('=');
  if (equals_index == std::string_view::npos) {
    return;
  }
  const std::string key = normalize_tag_key(comment.substr(0, equals_index));
  const std::string_view value = comment.substr(equals_index + 1);
  if (key == "LOOPSTART") {
    start_ = parse_position(value);
  } else if (key == "LOOPEND") {
    end_ = parse_position(value);
  } else if (key == "LOOPLENGTH") {
    length_ = parse_position(value);
  }
}

bool LoopTags::are_decimals_frame_counts(std::int64_t frame_count) const {
  const double duration = static_cast<double>(frame_count) / sample_rate_;
  // An end slightly past the audio is usually a rounded duration.
  const auto is_far_past_end = [&](const std::optional<Position>& end) {
    return end && can_be_frame_count(*end) &&
           end->value >= std::max(2 * duration, min_plausible_frame_count);
  };
  const bool is_start_past_end = start_ && can_be_frame_count(*start_) &&
                                 start_->value >= std::max(duration, min_plausible_frame_count);
  const Position start = start_.value_or(Position{});
  const Position end = end_.value_or(Position{});
  const double length = length_ && length_->value > 0 ? length_->value : end.value - start.value;
  const bool is_too_short = length > 0 && length < min_plausible_frame_count &&
                            length_.value_or(end).notation == Notation::decimal;
  return !is_too_short && (is_start_past_end || is_far_past_end(end_) || is_far_past_end(length_));
}

std::optional<LoopRegion> LoopTags::get_loop(std::int64_t frame_count) const {
  if (!start_ && !end_ && !length_) {
    return std::nullopt;
  }
  const auto convert_to_frames = [&](const std::optional<Position>& tag) -> std::int64_t {
    const Position position = tag.value_or(Position{});
    const bool is_frame_count =
        position.notation == Notation::integer ||
        (can_be_frame_count(position) && are_decimals_frame_counts(frame_count));
    const double frame_position = position.value * (is_frame_count ? 1 : sample_rate_);
    // The cap keeps a start plus a length from overflowing.
    return std::isnan(frame_position) ? invalid_loop_frame
                                      : std::llround(std::min(frame_position, 1e18));
  };
  // Editors write 0 or -1 for "to the end".
  const std::int64_t start = convert_to_frames(start_);
  if (const std::int64_t length = convert_to_frames(length_); length > 0) {
    return LoopRegion{start, start + length};
  }
  const std::int64_t end = convert_to_frames(end_);
  return LoopRegion{start, end > 0 ? end : std::numeric_limits<std::int64_t>::max()};
}

}  // namespace fermata::detail
