// Benchmarks of file loading and seeking. The baseline is libsndfile.

#include <sndfile.hh>

#include "decoders/src/file_source.hpp"
#include "decoders/src/open_decoder.hpp"
#include "tests/benchmarks/comparison.hpp"
#include "tests/benchmarks/game_files.hpp"
#include "tests/benchmarks/music_files.hpp"
#include "tests/support/engine_fixture.hpp"

namespace fermata::bench {

namespace {

namespace fs = std::filesystem;
using test::value_or_throw;

constexpr int seek_count = 20;
constexpr std::int64_t frames_per_seek = 1024;
constexpr std::size_t batch_size = 500;

void require_full_length(const MusicFile& music, std::int64_t frame_count) {
  require_true(frame_count == std::int64_t{music.seconds} * music.format.sample_rate,
               music.format_description() + " decoded to an unexpected length of " +
                   std::to_string(frame_count) + " frames");
}

test::Samples load_with_sndfile(const MusicFile& music, const fs::path& path) {
  SndfileHandle file{path.string()};
  test::Samples samples = read_all_samples(file);
  require_full_length(music, std::ssize(samples) / file.channels());
  return samples;
}

/// Each sound is released immediately, so the next load cannot reuse a cached clip.
void benchmark_fermata_load(benchmark::State& state, const MusicFile& music) {
  const fs::path path = music.get_or_create_file();
  Engine engine = value_or_throw(Engine::open_offline());
  while (state.KeepRunning()) {
    require_full_length(music, value_or_throw(engine.load_sound(path)).frames());
  }
}

void benchmark_sndfile_load(benchmark::State& state, const MusicFile& music) {
  const fs::path path = music.get_or_create_file();
  while (state.KeepRunning()) {
    load_with_sndfile(music, path);
  }
}

/// `read_at(frame, destination)` seeks to `frame`, decodes and returns the frame count read.
template <typename ReadAt>
void time_seeks(benchmark::State& state, const MusicFile& music, ReadAt read_at) {
  constexpr std::size_t samples_per_seek = 2 * frames_per_seek;
  const std::int64_t last_start_frame =
      std::int64_t{music.seconds} * music.format.sample_rate - frames_per_seek;
  test::Samples output(seek_count * samples_per_seek);
  for (std::size_t seek_index = 0; state.KeepRunning(); ++seek_index) {
    const auto frame = static_cast<std::int64_t>(compute_low_discrepancy_value(seek_index + 1) *
                                                 static_cast<double>(last_start_frame));
    const auto destination =
        std::span{output}.subspan(seek_index * samples_per_seek, samples_per_seek);
    require_true(read_at(frame, destination) == frames_per_seek, "short read after a seek");
  }
  state.counters[rms_counter] = static_cast<double>(test::measure_rms(output));
}

/// Calls the stream decoder directly, since the cost of mixing would hide that of the seek.
void benchmark_fermata_seek(benchmark::State& state, const MusicFile& music) {
  const auto open_byte_source = [&] {
    return value_or_throw(detail::open_file(music.get_or_create_file()));
  };
  const AudioInfo info =
      value_or_throw(detail::open_decoder(open_byte_source(), {}, {})).decoder->info();
  const auto decoder = value_or_throw(detail::reopen_decoder(open_byte_source(), info, {}));
  time_seeks(state, music, [&](std::int64_t frame, std::span<float> destination) {
    value_or_throw(decoder->seek(frame));
    return static_cast<std::int64_t>(value_or_throw(decoder->read(destination)));
  });
}

void benchmark_sndfile_seek(benchmark::State& state, const MusicFile& music) {
  SndfileHandle file{music.get_or_create_file().string()};
  time_seeks(state, music, [&](std::int64_t frame, std::span<float> destination) {
    require_true(file.seek(frame, SEEK_SET) == frame, file.strError());
    return file.readf(destination.data(), frames_per_seek);
  });
}

std::vector<LoadRequest> create_file_copies(const MusicFile& music,
                                            const test::TemporaryDirectory& directory) {
  std::vector<LoadRequest> files;
  for (std::size_t i = 0; i < batch_size; ++i) {
    files.push_back({directory.get_path() / std::to_string(i)});
    fs::copy_file(music.get_or_create_file(), files.back().path);
  }
  return files;
}

void benchmark_fermata_batch_load(benchmark::State& state, const MusicFile& music) {
  const test::TemporaryDirectory directory;
  const std::vector<LoadRequest> files = create_file_copies(music, directory);
  Engine engine = value_or_throw(Engine::open_offline());
  LoadResult result;
  while (state.KeepRunning()) {
    result = engine.load_in_background(files).take();
  }
  for (const LoadRequest& file : files) {
    require_full_length(music, result.sounds[file.path.generic_string()].frames());
  }
}

void benchmark_sndfile_batch_load(benchmark::State& state, const MusicFile& music) {
  const test::TemporaryDirectory directory;
  const std::vector<LoadRequest> files = create_file_copies(music, directory);
  std::vector<test::Samples> sounds;
  while (state.KeepRunning()) {
    for (const LoadRequest& file : files) {
      sounds.push_back(load_with_sndfile(music, file.path));
    }
  }
}

void benchmark_fermata_effects_load(benchmark::State& state, const GameFiles& game) {
  Engine engine = value_or_throw(Engine::open_offline());
  while (state.KeepRunning()) {
    for (const Clip& effect : game.effects) {
      value_or_throw(engine.load_sound(effect.file));
    }
  }
}

void benchmark_sndfile_effects_load(benchmark::State& state, const GameFiles& game) {
  while (state.KeepRunning()) {
    for (const Clip& effect : game.effects) {
      SndfileHandle file{effect.file.string()};
      benchmark::DoNotOptimize(read_all_samples(file));
    }
  }
}

using FileBenchmark = void (*)(benchmark::State&, const MusicFile&);

Comparison make_file_comparison(std::string name, std::string title, int iteration_count,
                                const MusicFile& music, FileBenchmark run_fermata,
                                FileBenchmark run_baseline) {
  return {.name = std::move(name),
          .title = std::move(title),
          .cpu_time_scope = CpuTimeScope::whole_process,
          .iteration_count = iteration_count,
          .operation_count = iteration_count,
          .run_fermata = [=](benchmark::State& state) { run_fermata(state, music); },
          .run_baseline = [=](benchmark::State& state) { run_baseline(state, music); }};
}

}  // namespace

std::vector<Comparison> make_file_comparisons() {
  std::vector<Comparison> rows;
  for (const MusicFile& music : make_short_and_long_music_files()) {
    const int load_count = std::max(1, default_music_seconds / music.seconds);
    rows.push_back(make_file_comparison("load_" + music.format_id(),
                                        "Load " + music.format_description(), load_count, music,
                                        benchmark_fermata_load, benchmark_sndfile_load));
  }
  for (const MusicFile& music : make_short_and_long_music_files()) {
    rows.push_back(make_file_comparison("seek_" + music.format_id(),
                                        "Seek in " + music.format_description(), seek_count, music,
                                        benchmark_fermata_seek, benchmark_sndfile_seek));
  }
  const std::string batch_size_text = std::to_string(batch_size);
  rows.push_back(make_file_comparison(
      "load_batch/" + batch_size_text, "Load " + batch_size_text + " Vorbis clips of 1 s", 1,
      {vorbis_format, 1}, benchmark_fermata_batch_load, benchmark_sndfile_batch_load));
  rows.back().shows_wall_time = true;
  for (const GameFiles& game : get_game_files()) {
    rows.push_back(
        {.name = "game_load/" + game.name,
         .title = "Load " + format_with_commas(game.effects.size()) + " effects, from " + game.name,
         .cpu_time_scope = CpuTimeScope::whole_process,
         .run_fermata =
             [&game](benchmark::State& state) { benchmark_fermata_effects_load(state, game); },
         .run_baseline =
             [&game](benchmark::State& state) { benchmark_sndfile_effects_load(state, game); }});
  }
  return rows;
}

}  // namespace fermata::bench
