#include <cmath>
#include <iostream>
#include <nlohmann/json.hpp>

#include "tools/audio_analysis.hpp"
#include "tools/commands.hpp"
#include "tools/console.hpp"
#include "tools/paths.hpp"

namespace fermata::tool {
namespace {

using Json = nlohmann::ordered_json;

struct FileAnalysis {
  AudioFile file;
  std::string_view format;
  float peak;
};

Result<FileAnalysis> analyze_file(const std::filesystem::path& path) {
  return AudioFile::open(path).and_then([&](AudioFile&& file) {
    return file.measure_levels().and_then([&](const LevelStatistics& levels) {
      return detect_audio_format(path).transform([&](std::string_view format) {
        return FileAnalysis{std::move(file), format, levels.peak};
      });
    });
  });
}

void print_analysis(const std::string& file_name, const FileAnalysis& analysis) {
  const AudioInfo audio_info = analysis.file.get_info();
  const auto format_frame_time = [&](std::int64_t frame) {
    return format_seconds(analysis.file.convert_frame_to_seconds(frame));
  };
  print_line(file_name);
  print_line("  format    " + std::string{analysis.format});
  print_line("  length    " + format_frame_time(audio_info.frames) + " (" +
             format_count(static_cast<std::size_t>(audio_info.frames), "frame") + ")");
  print_line("  channels  " + std::to_string(audio_info.channels));
  print_line("  rate      " + std::to_string(audio_info.sample_rate) + " Hz");
  print_line("  peak      " + (analysis.peak > 0 ? format_decibels(analysis.peak) : "silent"));
  print_line("  loop      " + (audio_info.loop
                                   ? format_frame_time(audio_info.loop->start) + " to " +
                                         format_frame_time(audio_info.loop->end) + " (frames " +
                                         std::to_string(audio_info.loop->start) + " to " +
                                         std::to_string(audio_info.loop->end) + ")"
                                   : "none"));
}

Json convert_analysis_to_json(const std::string& file_name, const FileAnalysis& analysis) {
  const AudioInfo audio_info = analysis.file.get_info();
  const auto peak = static_cast<double>(analysis.peak);
  return {{"file", file_name},
          {"format", analysis.format},
          {"seconds", analysis.file.convert_frame_to_seconds(audio_info.frames).count()},
          {"frames", audio_info.frames},
          {"channels", audio_info.channels},
          {"sample_rate", audio_info.sample_rate},
          {"peak", peak},
          {"peak_db", peak > 0 ? Json(20 * std::log10(peak)) : Json()},
          {"loop", audio_info.loop
                       ? Json{{"start", audio_info.loop->start}, {"end", audio_info.loop->end}}
                       : Json()},
          {"warnings", analysis.file.get_warnings()}};
}

}  // namespace

bool run_info_command(const InfoOptions& options) {
  bool succeeded = true;
  Json json_array = Json::array();
  for (const std::filesystem::path& path : options.files) {
    const std::string file_name = convert_to_utf8(path);
    const std::string prefix = file_name + ": ";
    const Result<FileAnalysis> analysis = analyze_file(path);
    if (!analysis) {
      succeeded = print_error(prefix + analysis.error().message);
      json_array.push_back({{"file", file_name}, {"error", analysis.error().message}});
    } else if (options.use_json) {
      json_array.push_back(convert_analysis_to_json(file_name, *analysis));
    } else {
      print_analysis(file_name, *analysis);
      for (const std::string& warning : analysis->file.get_warnings()) {
        print_warning(prefix + warning);
      }
    }
  }
  if (options.use_json) {
    // JSON requires valid UTF-8, which a file name may not be.
    std::cout << json_array.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
  }
  return succeeded;
}

}  // namespace fermata::tool
