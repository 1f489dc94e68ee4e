#pragma once

#include <fermata/engine_options.hpp>
#include <format>
#include <map>
#include <string>
#include <string_view>
#include <utility>

namespace fermata::detail {

/// `std::vformat`, compiled once: each file that instantiates it takes seconds longer to build.
std::string format_arguments(std::string_view format, std::format_args arguments);

/// The object of a refused call. Either field may be empty.
struct RejectedCallSubject {
  /// Such as "voice 16777217".
  std::string instance{};
  /// A sound's path, or a definition such as `cue "step"`.
  std::string name{};
};

/// The game's log callback. Only the game thread writes to it.
class Log {
 public:
  explicit Log(LogCallback callback) : callback_(std::move(callback)) {}

  template <typename... Args>
  void write(LogLevel level, std::format_string<const Args&...> format, const Args&... args) const {
    if (callback_) {
      callback_(level, format_arguments(format.get(), std::make_format_args(args...)));
    }
  }

  /// Writes `line` unless it repeats the last line of that `key`, or the key has had five lines.
  /// One more is allowed every 5 s of audio time, and says how many were suppressed.
  void write_rate_limited(LogLevel level, std::string key, std::string line);

  /// A rate-limited error. The first word of `reason` is the name of the refused parameter.
  void write_rejected_call(std::string_view function_name, const RejectedCallSubject& subject,
                           std::string_view reason);

  void set_time(double audio_time) { time_ = audio_time; }

 private:
  struct RateLimit {
    /// The audio time at which the key's full burst of lines is available again.
    double replenish_time = 0;
    double last_time = 0;
    std::string last_line{};
    std::size_t suppressed_count = 0;
  };

  LogCallback callback_;
  double time_ = 0;
  std::map<std::string, RateLimit> rate_limits_;
};

}  // namespace fermata::detail
