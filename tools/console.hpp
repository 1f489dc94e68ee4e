#pragma once

#include <chrono>
#include <cstddef>
#include <fermata/seconds.hpp>
#include <mutex>
#include <string>
#include <string_view>

// Console output. Control characters are escaped, because a file name may contain line breaks or
// terminal escape sequences.

namespace fermata::tool {

/// Prints `line` to standard output.
void print_line(std::string_view line);
/// Prints `line` to standard error with the prefix "warning: ".
void print_warning(std::string_view line);
/// Prints `line` to standard error with the prefix "error: ". Always returns false, for use as a
/// command's result.
bool print_error(std::string_view line);

/// Returns e.g. "1.250 s".
std::string format_seconds(Seconds time);
/// Formats a linear `amplitude` in dBFS, e.g. "-6.0 dB".
std::string format_decibels(float amplitude);
/// Returns e.g. "1 file" or "2 files".
std::string format_count(std::size_t count, std::string_view noun);

/// Prints progress to standard error. On a terminal it overwrites one line at most every 0.1 s;
/// otherwise it appends a line at most every 3 s.
class ProgressReporter {
 public:
  /// Prints e.g. "Decoding 40 files", and later "Decoding 40 files: 12 done".
  ProgressReporter(std::string_view verb, std::size_t total_count, std::string_view noun);
  ProgressReporter(const ProgressReporter&) = delete;
  ProgressReporter& operator=(const ProgressReporter&) = delete;
  ~ProgressReporter();

  /// Thread-safe.
  void increment_completed_count();

 private:
  void print_progress();

  std::string label_;
  bool is_terminal_;
  std::mutex mutex_;
  std::size_t completed_count_ = 0;
  std::chrono::steady_clock::time_point last_print_time_;
};

}  // namespace fermata::tool
