#include "tools/console.hpp"

#include <cmath>
#include <cstdio>
#include <format>
#include <iomanip>
#include <iostream>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace fermata::tool {
namespace {

bool is_stderr_terminal() {
#ifdef _WIN32
  return _isatty(_fileno(stderr)) != 0;
#else
  return isatty(STDERR_FILENO) != 0;
#endif
}

std::string escape_control_characters(std::string_view text) {
  std::string escaped;
  for (const char character : text) {
    if (const auto code = static_cast<unsigned char>(character); code < 0x20 || code == 0x7F) {
      // Not std::format, which can throw: the exception handler of main prints through here.
      constexpr std::string_view hex_digits = "0123456789ABCDEF";
      escaped += {'\\', 'x', hex_digits[code / 16U], hex_digits[code % 16U]};
    } else {
      escaped += character;
    }
  }
  return escaped;
}

}  // namespace

void print_line(std::string_view line) {
  std::cout << escape_control_characters(line) << '\n' << std::flush;
}

void print_warning(std::string_view line) {
  std::cerr << "warning: " + escape_control_characters(line) + '\n';
}

bool print_error(std::string_view line) {
  std::cerr << "error: " + escape_control_characters(line) + '\n';
  return false;
}

std::string format_seconds(Seconds time) { return std::format("{:.3f} s", time.count()); }

std::string format_decibels(float amplitude) {
  const double rounded_decibels = std::round(200 * std::log10(static_cast<double>(amplitude))) / 10;
  return rounded_decibels == 0 ? "0.0 dB" : std::format("{:+.1f} dB", rounded_decibels);
}

std::string format_count(std::size_t count, std::string_view noun) {
  return std::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

ProgressReporter::ProgressReporter(std::string_view verb, std::size_t total_count,
                                   std::string_view noun)
    : label_(std::string{verb} + " " + format_count(total_count, noun)),
      is_terminal_(is_stderr_terminal()) {
  print_progress();
}

ProgressReporter::~ProgressReporter() {
  if (is_terminal_) {
    constexpr int max_line_width = 60;
    std::cerr << '\r' << std::setw(max_line_width) << "" << '\r';
  }
}

void ProgressReporter::increment_completed_count() {
  const std::scoped_lock lock{mutex_};
  ++completed_count_;
  if (std::chrono::steady_clock::now() - last_print_time_ > Seconds{is_terminal_ ? 0.1 : 3.0}) {
    print_progress();
  }
}

void ProgressReporter::print_progress() {
  const std::string count_suffix = std::format(": {} done", completed_count_);
  std::cerr << label_ << (completed_count_ == 0 ? "" : count_suffix)
            << (is_terminal_ ? '\r' : '\n');
  last_print_time_ = std::chrono::steady_clock::now();
}

}  // namespace fermata::tool
