#include "tools/audio_analysis.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "decoders/src/codecs/codec.hpp"
#include "decoders/src/file_source.hpp"
#include "decoders/src/open_decoder.hpp"

namespace fermata::tool {
namespace {

/// Detects clipping in one channel. A peak that only touches full scale, as after normalisation, is
/// not clipping.
class ClippingDetector {
 public:
  /// Returns true once per clipped run.
  bool process_sample(float sample) {
    if (sample != previous_sample_) {
      // A quantised low-frequency sine also repeats its peak value, but reaches it in deltas below
      // `min_sample_delta`.
      has_abrupt_onset_ = std::abs(sample - previous_sample_) > min_sample_delta;
      previous_sample_ = sample;
      run_length_ = 0;
    }
    return ++run_length_ == min_run_length && has_abrupt_onset_ &&
           std::abs(sample) >= clipping_threshold;
  }

 private:
  /// Below 0.992, the maximum sample value of 8-bit PCM.
  static constexpr float clipping_threshold = 0.99F;
  static constexpr float min_sample_delta = 2e-4F;
  static constexpr std::int64_t min_run_length = 4;

  float previous_sample_ = 0.0F;
  std::int64_t run_length_ = 0;
  bool has_abrupt_onset_ = false;
};

/// Returns the absolute second difference at the midpoint of `channel` in `boundary_samples`, or 0
/// if it is below `min_discontinuity` or masked by the surrounding audio. The second difference
/// detects a step in either amplitude or slope.
float measure_midpoint_discontinuity(std::span<const float> boundary_samples, std::size_t channel,
                                     std::size_t channel_count) {
  constexpr float min_discontinuity = 0.01F;
  constexpr float min_masking_ratio = 2;
  const std::size_t frame_count = boundary_samples.size() / channel_count;
  const auto get_sample = [&](std::size_t frame) {
    return boundary_samples[frame * channel_count + channel];
  };
  float boundary_peak = 0;
  float surrounding_peak = 0;
  for (std::size_t frame = 2; frame < frame_count; ++frame) {
    float& peak =
        frame == frame_count / 2 || frame == frame_count / 2 + 1 ? boundary_peak : surrounding_peak;
    peak = std::max(
        peak, std::abs(get_sample(frame) - 2 * get_sample(frame - 1) + get_sample(frame - 2)));
  }
  return boundary_peak > std::max(min_discontinuity, min_masking_ratio * surrounding_peak)
             ? boundary_peak
             : 0.0F;
}

}  // namespace

Result<std::string_view> detect_audio_format(const std::filesystem::path& path) {
  return detail::open_file(path).and_then([](std::unique_ptr<ByteSource>&& source) {
    detail::ByteReader bytes{std::move(source)};
    // `open_codec` accepts only the formats below, and makes `bytes` skip any leading tags.
    return detail::open_codec(bytes).transform([&](const auto& /*codec*/) -> std::string_view {
      const std::string header = bytes.peek(0, 4096);
      if (header.starts_with("OggS")) {
        if (header.find("\177FLAC") <
            std::min(header.find("OpusHead"), header.find("\x01vorbis"))) {
          return "Ogg FLAC";
        }
        return header.find("OpusHead") < header.find("\x01vorbis") ? "Ogg Opus" : "Ogg Vorbis";
      }
      if (header.starts_with("fLaC")) {
        return "FLAC";
      }
      if (header.starts_with("FORM")) {
        return "AIFF";
      }
      return header.find("WAVE") == 8 ? "WAV" : "MP3";
    });
  });
}

Result<AudioFile> AudioFile::open(const std::filesystem::path& path) {
  return detail::open_file(path)
      .and_then([](std::unique_ptr<ByteSource>&& bytes) {
        return detail::open_decoder(std::move(bytes), {});
      })
      .transform([](detail::OpenedDecoder&& opened) {
        return AudioFile{std::move(opened.decoder), std::move(opened.warnings)};
      });
}

Result<LevelStatistics> AudioFile::measure_levels() {
  constexpr std::size_t block_frame_count = 4096;
  const auto channel_count = static_cast<std::size_t>(get_info().channels);
  std::vector<float> block(block_frame_count * channel_count);
  std::vector<ClippingDetector> clipping_detectors(channel_count);
  LevelStatistics statistics;
  std::int64_t absolute_frame = 0;
  const auto read_block = [&] { return decoder_->read(block); };
  Result<std::size_t> frame_count = decoder_->seek(0).and_then(read_block);
  for (; frame_count && *frame_count > 0; frame_count = read_block()) {
    for (std::size_t frame = 0; frame < *frame_count; ++frame, ++absolute_frame) {
      for (std::size_t channel = 0; channel < channel_count; ++channel) {
        const float sample = block[frame * channel_count + channel];
        statistics.peak = std::max(statistics.peak, std::abs(sample));
        if (clipping_detectors[channel].process_sample(sample) &&
            statistics.clipped_run_count++ == 0) {
          statistics.first_clipped_frame = absolute_frame;
        }
      }
    }
  }
  return frame_count.transform([&](std::size_t /*none*/) { return statistics; });
}

Result<std::optional<float>> AudioFile::detect_loop_click(LoopRegion loop_region) {
  loop_region.end = std::min(loop_region.end, get_info().frames);
  // 5 ms on each side of the boundary: approximately the temporal masking interval of a click.
  const std::int64_t window_frame_count =
      std::min<std::int64_t>(get_info().sample_rate / 200, loop_region.end - loop_region.start);
  if (window_frame_count < 4) {
    return std::nullopt;
  }
  const auto channel_count = static_cast<std::size_t>(get_info().channels);
  const std::size_t window_sample_count =
      static_cast<std::size_t>(window_frame_count) * channel_count;
  std::vector<float> boundary_samples(2 * window_sample_count);
  return decoder_->seek(loop_region.end - window_frame_count)
      .and_then(
          [&] { return decoder_->read(std::span{boundary_samples}.first(window_sample_count)); })
      .and_then([&](std::size_t /*frames*/) { return decoder_->seek(loop_region.start); })
      .and_then(
          [&] { return decoder_->read(std::span{boundary_samples}.last(window_sample_count)); })
      .transform([&](std::size_t /*frames*/) {
        float discontinuity = 0;
        for (std::size_t channel = 0; channel < channel_count; ++channel) {
          discontinuity = std::max(discontinuity, measure_midpoint_discontinuity(
                                                      boundary_samples, channel, channel_count));
        }
        return discontinuity > 0 ? std::optional{discontinuity} : std::nullopt;
      });
}

}  // namespace fermata::tool
