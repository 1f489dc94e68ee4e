#include "engine/src/base/log.hpp"

#include <algorithm>

namespace fermata::detail {

namespace {

constexpr double repeat_interval = 5;
constexpr double max_burst_line_count = 5;
/// Bounds the memory used when a game generates names at run time.
constexpr std::size_t max_named_key_count = 256;

}  // namespace

std::string format_arguments(std::string_view format, std::format_args arguments) {
  return std::vformat(format, arguments);
}

void Log::write_rate_limited(LogLevel level, std::string key, std::string line) {
  if (!callback_) {
    return;
  }
  RateLimit& limit = rate_limits_[std::move(key)];
  const bool is_repeat = line == limit.last_line && time_ < limit.last_time + repeat_interval;
  if (is_repeat || limit.replenish_time > time_ + (max_burst_line_count - 1) * repeat_interval) {
    ++limit.suppressed_count;
    return;
  }
  limit.replenish_time = std::max(limit.replenish_time, time_) + repeat_interval;
  limit.last_time = time_;
  limit.last_line = line;
  if (const std::size_t count = std::exchange(limit.suppressed_count, 0); count > 0) {
    line += std::format(" ({} similar lines were suppressed)", count);
  }
  callback_(level, line);
}

void Log::write_rejected_call(std::string_view function_name, const RejectedCallSubject& subject,
                              std::string_view reason) {
  if (!callback_) {
    return;
  }
  // Instances are left out of the key, since a game can make new ones on every frame.
  std::string key = std::format("{} {}", function_name, reason.substr(0, reason.find(' ')));
  if (std::string named_key = key + ' ' + subject.name;
      rate_limits_.size() < max_named_key_count || rate_limits_.contains(named_key)) {
    key = std::move(named_key);
  }
  std::string description = subject.instance;
  description += description.empty() || subject.name.empty() ? subject.name : ", " + subject.name;
  write_rate_limited(LogLevel::error, std::move(key),
                     std::format("{} refused{}{}: {}", function_name,
                                 description.empty() ? "" : " for ", description, reason));
}

}  // namespace fermata::detail
