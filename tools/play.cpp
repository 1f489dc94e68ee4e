#include <algorithm>
#include <cmath>
#include <random>
#include <thread>
#include <utility>

#include "tools/console.hpp"
#include "tools/devices.hpp"
#include "tools/paths.hpp"
#include "tools/playback_session.hpp"

namespace fermata::tool {
namespace {

using namespace std::chrono_literals;

/// Detects file changes by polling modification time and size.
class FileWatcher {
 public:
  explicit FileWatcher(std::vector<std::filesystem::path> files)
      : files_(std::move(files)),
        reported_stamps_(read_file_stamps()),
        polled_stamps_(reported_stamps_) {}

  /// Returns true once per change, when two consecutive polls agree. This debounces editors that
  /// save in several writes.
  bool poll_for_change() {
    const std::vector<FileStamp> previous_stamps =
        std::exchange(polled_stamps_, read_file_stamps());
    return polled_stamps_ == previous_stamps &&
           std::exchange(reported_stamps_, polled_stamps_) != polled_stamps_;
  }

  const std::vector<std::filesystem::path>& get_files() const { return files_; }

 private:
  using FileStamp = std::pair<std::filesystem::file_time_type, std::uintmax_t>;

  std::vector<FileStamp> read_file_stamps() const {
    std::vector<FileStamp> stamps;
    stamps.reserve(files_.size());
    for (const std::filesystem::path& file : files_) {
      // A missing file yields constant error values, so its creation and deletion are detected.
      std::error_code ignored_error;
      stamps.emplace_back(std::filesystem::last_write_time(file, ignored_error),
                          std::filesystem::file_size(file, ignored_error));
    }
    return stamps;
  }

  std::vector<std::filesystem::path> files_;
  std::vector<FileStamp> reported_stamps_;
  std::vector<FileStamp> polled_stamps_;
};

/// Restarts a `PlaybackSession` when its input files change.
class HotReloader {
 public:
  explicit HotReloader(PlaybackSession& session)
      : session_(session), watcher_(session.get_input_files()) {}

  void update(Seconds elapsed_time) {
    if (elapsed_time < next_poll_time_) {
      return;
    }
    next_poll_time_ = elapsed_time + 200ms;
    const bool has_changed = watcher_.poll_for_change();
    // A newly referenced file that fails to load is not in the watch list, so the load is retried
    // every second.
    const bool should_retry = last_error_ && last_error_->code != ErrorCode::invalid_data &&
                              last_error_->code != ErrorCode::invalid_argument &&
                              elapsed_time >= next_retry_time_;
    if (!has_changed && !should_retry) {
      return;
    }
    next_retry_time_ = elapsed_time + 1s;
    if (const Result<void> start_result = session_.start_playback(); !start_result) {
      if (has_changed || start_result.error().message != last_error_.value_or(Error{}).message) {
        print_error(start_result.error().message);
      }
      last_error_ = start_result.error();
      return;
    }
    last_error_.reset();
    if (std::vector<std::filesystem::path> files = session_.get_input_files();
        files != watcher_.get_files()) {
      watcher_ = FileWatcher{std::move(files)};
    }
    print_line("Reloaded " + session_.get_display_name());
  }

 private:
  PlaybackSession& session_;
  FileWatcher watcher_;
  std::optional<Error> last_error_;
  Seconds next_poll_time_{0};
  Seconds next_retry_time_{0};
};

bool play_on_device(Engine& engine, PlaybackSession& session, const PlayRequest& request) {
  if (engine.status().output != Output::device) {
    return print_error("there is no audio device; --out FILE.wav renders without one");
  }
  std::optional<HotReloader> hot_reloader;
  if (request.watch) {
    hot_reloader.emplace(session);
  }
  const bool runs_until_interrupted =
      (request.watch || session.is_endless()) && !request.time_limit;
  print_line("Playing " + session.get_display_name() + " on " + engine.status().device_name +
             (request.watch ? ", and again on each change" : "") +
             (runs_until_interrupted ? "; Ctrl+C stops" : ""));

  const auto start_time = std::chrono::steady_clock::now();
  for (Seconds elapsed_time{0}; elapsed_time < request.time_limit.value_or(Seconds::max());
       elapsed_time = std::chrono::steady_clock::now() - start_time) {
    engine.update();
    if (!session.update_playback() && !hot_reloader) {
      break;
    }
    if (hot_reloader) {
      hot_reloader->update(elapsed_time);
    }
    std::this_thread::sleep_for(10ms);
  }
  return true;
}

bool render_to_file(Engine& engine, PlaybackSession& session, const PlayRequest& request) {
  const std::string output_name = convert_to_utf8(request.output_file);
  if (std::ranges::any_of(session.get_input_files(), [&](const std::filesystem::path& input_file) {
        std::error_code ignored_error;
        return std::filesystem::equivalent(input_file, request.output_file, ignored_error);
      })) {
    return print_error(output_name + ": --out must not be an input file");
  }
  if (session.is_endless() && !request.time_limit) {
    return print_error(session.get_display_name() +
                       " loops indefinitely; --out requires --seconds");
  }

  constexpr int channel_count = 2;
  const int sample_rate = engine.status().sample_rate;
  const auto compute_sample_count = [&](Seconds time) {
    return channel_count * static_cast<std::size_t>(std::llround(time.count() * sample_rate));
  };
  // The output is buffered in memory, at 23 MB per minute.
  const std::size_t max_sample_count = compute_sample_count(1h);
  const std::size_t requested_sample_count =
      request.time_limit ? compute_sample_count(std::min<Seconds>(*request.time_limit, 2h))
                         : max_sample_count + 1;
  std::vector<float> samples;
  // Renders one more block after playback ends, to flush the limiter's lookahead.
  for (bool is_playing = true; is_playing && samples.size() < requested_sample_count;) {
    if (samples.size() >= max_sample_count ||
        (requested_sample_count > max_sample_count && session.is_endless())) {
      return print_error("--out is limited to 1 hour; set --seconds to at most 3600");
    }
    engine.update();
    is_playing = session.update_playback();
    const std::size_t block_sample_count =
        std::min(compute_sample_count(5ms), requested_sample_count - samples.size());
    samples.resize(samples.size() + block_sample_count);
    engine.render(std::span{samples}.last(block_sample_count));
  }
  if (const Result<void> write_result =
          write_wav(request.output_file, samples, channel_count, sample_rate);
      !write_result) {
    return print_error(write_result.error().message);
  }
  print_line(
      "Wrote " +
      format_seconds(Seconds{static_cast<double>(samples.size()) / channel_count / sample_rate}) +
      " of " + session.get_display_name() + " to " + output_name);
  return true;
}

}  // namespace

bool run_play_command(const PlayRequest& request) {
  const bool is_live = request.output_file.empty();
  bool has_failed = false;
  const EngineOptions options{.seed = request.seed.value_or(is_live ? std::random_device{}() : 0),
                              .log = [&](LogLevel level, std::string_view line) {
                                if (level == LogLevel::error) {
                                  print_error(line);
                                  has_failed = true;
                                } else if (level == LogLevel::warning) {
                                  print_warning(line);
                                }
                              }};
  Result<Engine> engine = is_live ? Engine::open(options) : Engine::open_offline(options);
  if (!engine) {
    return print_error(engine.error().message);
  }
  if (!request.device_name.empty() && !switch_to_device(*engine, request.device_name)) {
    return false;
  }
  PlaybackSession session{*engine, request};
  if (const Result<void> start_result = session.start_playback(); !start_result) {
    return print_error(start_result.error().message);
  }
  // With --watch, errors do not fail the command, because a file may be read while it is being
  // saved.
  return (is_live ? play_on_device : render_to_file)(*engine, session, request) &&
         (!has_failed || request.watch);
}

}  // namespace fermata::tool
