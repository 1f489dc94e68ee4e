#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include "tools/asset_inventory.hpp"
#include "tools/audio_analysis.hpp"
#include "tools/commands.hpp"
#include "tools/console.hpp"
#include "tools/paths.hpp"

namespace fermata::tool {
namespace {

/// The warnings for one file, without the file name.
using Warnings = std::vector<std::string>;

void check_levels(const AudioFile& file, const LevelStatistics& levels, Warnings& warnings) {
  // +1 dBFS, because lossy codecs overshoot slightly on loud recordings.
  constexpr float max_peak = 1.122F;
  if (levels.clipped_run_count > 0) {
    warnings.push_back("clips in " + format_count(levels.clipped_run_count, "place") +
                       ", first at " +
                       format_seconds(file.convert_frame_to_seconds(levels.first_clipped_frame)));
  } else if (levels.peak > max_peak) {
    warnings.push_back("peaks at " + format_decibels(levels.peak) +
                       ", so it clips or triggers the limiter");
  }
}

void check_clip_duration(const AudioFile& file, const Asset& asset, Seconds max_clip_duration,
                         Warnings& warnings) {
  const AudioInfo audio_info = file.get_info();
  if (!asset.clip_entry.empty() &&
      file.convert_frame_to_seconds(audio_info.frames) > max_clip_duration) {
    const std::int64_t byte_count =
        audio_info.frames * audio_info.channels * std::int64_t{sizeof(float)};
    warnings.push_back("is " + format_seconds(file.convert_frame_to_seconds(audio_info.frames)) +
                       " long and takes " + std::to_string((byte_count + 999'999) / 1'000'000) +
                       " MB as a clip; set stream = true in " + asset.clip_entry);
  }
}

Result<Warnings> check_asset(const Asset& asset, const CheckOptions& options) {
  Result<AudioFile> file = AudioFile::open(asset.path);
  const Result<LevelStatistics> levels =
      file.and_then([](AudioFile& opened) { return opened.measure_levels(); });
  if (!levels) {
    return std::unexpected{levels.error()};
  }
  Warnings warnings = file->get_warnings();
  check_levels(*file, *levels, warnings);
  check_clip_duration(*file, asset, options.max_clip_duration, warnings);

  std::vector<LoopRegion> loop_regions = asset.loop_regions;
  if (const AudioInfo audio_info = file->get_info();
      loop_regions.empty() &&
      (options.check_all_as_loops || (audio_info.loop && asset.bank_path.empty()))) {
    loop_regions.push_back(audio_info.loop.value_or(LoopRegion{0, audio_info.frames}));
  }
  for (const LoopRegion& loop_region : loop_regions) {
    const Result<std::optional<float>> click = file->detect_loop_click(loop_region);
    if (!click) {
      return std::unexpected{click.error()};
    }
    if (const std::optional<float> discontinuity = *click) {
      warnings.push_back(
          "clicks at " + format_decibels(*discontinuity) + " where its loop goes from " +
          format_seconds(
              file->convert_frame_to_seconds(std::min(loop_region.end, file->get_info().frames))) +
          " back to " + format_seconds(file->convert_frame_to_seconds(loop_region.start)));
    }
  }
  return warnings;
}

/// Checks `assets` in parallel, with one worker per hardware thread.
std::vector<Result<Warnings>> check_assets(std::span<const Asset> assets,
                                           const CheckOptions& options) {
  std::vector<Result<Warnings>> results(assets.size());
  ProgressReporter progress{"Decoding", assets.size(), "file"};
  std::atomic<std::size_t> next_index = 0;
  std::vector<std::future<void>> workers(std::max(std::thread::hardware_concurrency(), 1U));
  for (std::future<void>& worker : workers) {
    worker = std::async(std::launch::async, [&] {
      for (std::size_t index = next_index++; index < assets.size(); index = next_index++) {
        results[index] = check_asset(assets[index], options);
        progress.increment_completed_count();
      }
    });
  }
  for (std::future<void>& worker : workers) {
    worker.get();
  }
  return results;
}

/// Whether a bank error in `reported_errors`, which also gives the line and key, already includes
/// `error` for `asset`.
bool is_reported(const Asset& asset, const Error& error,
                 std::span<const std::string> reported_errors) {
  const std::string suffix = ": " +
                             convert_to_utf8(asset.path.lexically_normal().generic_u8string()) +
                             ": " + error.message;
  return std::ranges::any_of(reported_errors,
                             [&](const std::string& line) { return line.ends_with(suffix); });
}

}  // namespace

bool run_check_command(const CheckOptions& options) {
  AssetInventory inventory = build_asset_inventory(options.paths);
  for (const std::filesystem::path& path : inventory.skipped_toml_files) {
    print_line("Skipped " + convert_to_utf8(path) +
               ": not a bank, since it has no section such as [cue.NAME]");
  }
  std::vector<Asset> assets;
  assets.reserve(inventory.assets.size());
  for (auto& [canonical_path, asset] : inventory.assets) {
    assets.push_back(std::move(asset));
  }
  const std::vector<Result<Warnings>> results = check_assets(assets, options);

  std::vector<std::string> errors = inventory.errors;
  std::size_t warning_count = 0;
  for (std::size_t index = 0; index < assets.size(); ++index) {
    const Asset& asset = assets[index];
    const Result<Warnings>& result = results[index];
    const std::string prefix = convert_to_utf8(asset.path) + ": ";
    if (result) {
      for (const std::string& warning : *result) {
        print_warning(prefix + warning);
      }
      warning_count += result->size();
    } else if (!is_reported(asset, result.error(), inventory.errors)) {
      errors.push_back((asset.bank_path.empty() ? "" : asset.bank_path + ": ") + prefix +
                       result.error().message);
    }
  }
  // Errors are printed last so that they appear at the end of a log.
  std::ranges::for_each(errors, print_error);
  print_line("Checked " + format_count(inventory.bank_count, "bank") + " and " +
             format_count(assets.size(), "file") + ": " + format_count(errors.size(), "error") +
             ", " + format_count(warning_count, "warning"));
  return errors.empty() && (warning_count == 0 || !options.fail_on_warning);
}

}  // namespace fermata::tool
