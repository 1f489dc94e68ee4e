#include "decoders/src/decode_clip.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "decoders/src/frame_reader.hpp"
#include "engine/src/base/error_handling.hpp"

namespace fermata::detail {
namespace {

constexpr const char* streaming_advice = "; play it with open_stream instead";

std::unexpected<Error> make_clip_size_error(const DecodeLimits& limits) {
  return make_error(ErrorCode::limit_exceeded, "decodes to more than the clip limit of " +
                                                   std::to_string(limits.max_clip_bytes) +
                                                   " bytes" + streaming_advice);
}

/// Grows in steps that end exactly at `expected_sample_count`, so a correct header needs no final
/// reallocation. The result is at most 8 times `required_sample_count`, which bounds the allocation
/// for an overstated header.
std::size_t compute_next_clip_capacity(std::size_t required_sample_count,
                                       std::size_t expected_sample_count) {
  if (required_sample_count > expected_sample_count) {
    return required_sample_count * 2;
  }
  std::size_t capacity = expected_sample_count;
  while (capacity / 8 >= required_sample_count) {
    capacity /= 8;
  }
  return capacity;
}

Result<std::vector<float>> read_samples(FrameReader& reader, const DecodeLimits& limits) {
  const auto channel_count = static_cast<std::size_t>(reader.get_header().channels);
  const std::size_t max_frame_count = limits.max_clip_bytes / sizeof(float) / channel_count;

  std::int64_t frame_count = reader.estimate_frame_count();
  if (std::cmp_greater(frame_count, max_frame_count)) {
    // A truncated file may still fit.
    const Result<std::int64_t> measured_frame_count =
        reader.measure_frame_count(static_cast<std::int64_t>(max_frame_count) + 1);
    if (measured_frame_count && std::cmp_greater(*measured_frame_count, max_frame_count)) {
      return make_clip_size_error(limits);
    }
    if (const auto rewind_result = reader.seek(0); !measured_frame_count || !rewind_result) {
      return std::unexpected{measured_frame_count ? rewind_result.error()
                                                  : measured_frame_count.error()};
    }
    frame_count = *measured_frame_count;
  }
  const std::size_t expected_sample_count = static_cast<std::size_t>(frame_count) * channel_count;

  std::vector<float> samples;
  std::array<float, 8192> block{};
  for (;;) {
    const Result<std::size_t> read_count = reader.read(block);
    if (!read_count) {
      return std::unexpected{read_count.error()};
    }
    if (*read_count == 0) {
      samples.shrink_to_fit();
      return samples;
    }
    if (std::cmp_greater(reader.get_position(), max_frame_count)) {
      return make_clip_size_error(limits);
    }
    const auto decoded_samples = std::span{block}.first(*read_count * channel_count);
    if (const std::size_t required_sample_count = samples.size() + decoded_samples.size();
        required_sample_count > samples.capacity()) {
      samples.reserve(
          std::min(compute_next_clip_capacity(required_sample_count, expected_sample_count),
                   max_frame_count * channel_count));
    }
    samples.insert(samples.end(), decoded_samples.begin(), decoded_samples.end());
  }
}

Result<DecodedClip> read_clip(FrameReader& reader, const DecodeLimits& limits) {
  DecodedClip clip;
  try {
    Result<std::vector<float>> samples = read_samples(reader, limits);
    if (!samples) {
      return std::unexpected{samples.error()};
    }
    clip.samples = std::move(*samples);
  } catch (const std::bad_alloc&) {
    return make_error(ErrorCode::limit_exceeded,
                      std::string{"does not fit in memory as a clip"} + streaming_advice);
  }
  return reader.make_audio_info(reader.get_position(), clip.warnings)
      .transform([&](const AudioInfo& info) {
        clip.info = info;
        return std::move(clip);
      });
}

}  // namespace

Result<DecodedClip> decode_clip(std::unique_ptr<ByteSource> source, const DecodeLimits& limits,
                                std::span<const DecoderFactory> custom_decoders) {
  return catch_exceptions([&] {
    return FrameReader::open(std::move(source), limits, custom_decoders)
        .and_then([&](FrameReader reader) { return read_clip(reader, limits); });
  });
}

}  // namespace fermata::detail
