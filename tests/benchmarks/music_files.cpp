#include "tests/benchmarks/music_files.hpp"

#include <algorithm>
#include <functional>
#include <sndfile.hh>

#include "tests/support/temporary_directory.hpp"

namespace fermata::bench {

namespace {

/// A sine plus low-level noise, without which a lossy codec would have almost nothing to decode.
test::Samples synthesize_channel(const MusicFile& music, double frequency_hz, std::uint32_t seed) {
  test::Samples samples =
      test::make_sine(frequency_hz, music.seconds, 0.3F, music.format.sample_rate);
  std::ranges::transform(samples, test::make_noise(music.seconds, seed, 0.05F), samples.begin(),
                         std::plus{});
  return samples;
}

}  // namespace

std::filesystem::path MusicFile::get_or_create_file() const {
  static const test::TemporaryDirectory directory;
  std::filesystem::path path =
      (directory.get_path() / std::to_string(seconds)).replace_extension(format.extension);
  if (!std::filesystem::exists(path)) {
    SndfileHandle output_file{path.string(), SFM_WRITE, format.sndfile_format, 2,
                              format.sample_rate};
    const test::Samples samples = test::interleave_channels(
        {synthesize_channel(*this, 220, 1), synthesize_channel(*this, 331, 2)});
    // Writes in blocks, since libvorbis copies each call's whole input onto the stack.
    constexpr std::size_t block_sample_count = 8192;
    for (std::size_t offset = 0; offset < samples.size(); offset += block_sample_count) {
      output_file.write(&samples[offset], static_cast<sf_count_t>(std::min(
                                              block_sample_count, samples.size() - offset)));
    }
    require_true(output_file.error() == SF_ERR_NO_ERROR, output_file.strError());
  }
  return path;
}

std::vector<MusicFile> make_short_and_long_music_files() {
  // A shorter looping stream would repeat from its buffer without decoding.
  constexpr int short_seconds = 2;
  std::vector<MusicFile> music_files;
  for (const FileFormat& format : file_formats) {
    music_files.push_back({format, short_seconds});
    music_files.push_back({format, 10 * default_music_seconds});
  }
  return music_files;
}

}  // namespace fermata::bench
