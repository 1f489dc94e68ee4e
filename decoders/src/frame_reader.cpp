#include "decoders/src/frame_reader.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <format>
#include <limits>
#include <utility>

#include "decoders/src/channel_mask.hpp"
#include "decoders/src/sanitize_sample.hpp"
#include "engine/src/base/error_handling.hpp"

namespace fermata::detail {
namespace {

constexpr int max_decoder_channel_count = 8;

Result<void> check_decode_limits(const AudioInfo& info, const DecodeLimits& limits) {
  if (info.channels < 1 || info.sample_rate < 1) {
    return make_error(ErrorCode::corrupt_file,
                      "has a damaged header: no channels or no sample rate");
  }
  if (const int channel_limit = std::min(limits.max_channels, max_decoder_channel_count);
      info.channels > channel_limit) {
    return make_error(ErrorCode::limit_exceeded, "has " + std::to_string(info.channels) +
                                                     " channels; the limit is " +
                                                     std::to_string(channel_limit));
  }
  if (info.sample_rate > limits.max_sample_rate) {
    return make_error(ErrorCode::limit_exceeded,
                      "has a sample rate of " + std::to_string(info.sample_rate) +
                          " Hz; the limit is " + std::to_string(limits.max_sample_rate) + " Hz");
  }
  return {};
}

}  // namespace

FrameReader::FrameReader(std::unique_ptr<ByteReader> byte_reader, std::unique_ptr<Codec> codec)
    : byte_reader_{std::move(byte_reader)},
      codec_{std::move(codec)},
      header_{codec_->get_header()} {}

Result<FrameReader> FrameReader::open(std::unique_ptr<ByteSource> source,
                                      const DecodeLimits& limits,
                                      std::span<const DecoderFactory> custom_decoders) {
  if (!source) {
    return make_error(ErrorCode::invalid_argument, "has a null ByteSource");
  }
  auto byte_reader = std::make_unique<ByteReader>(std::move(source));
  CodecResult codec = open_custom_or_builtin_codec(*byte_reader, custom_decoders);
  if (const auto& error = byte_reader->get_error()) {
    return std::unexpected{*error};
  }
  if (!codec) {
    return std::unexpected{codec.error()};
  }
  FrameReader reader{std::move(byte_reader), std::move(*codec)};
  return check_decode_limits(reader.header_, limits).transform([&] { return std::move(reader); });
}

Result<std::size_t> FrameReader::read(std::span<float> output) {
  const auto channel_count = static_cast<std::size_t>(header_.channels);
  const std::size_t requested_frame_count = output.size() / channel_count;
  // The codec libraries take the length as an int.
  constexpr std::size_t max_frames_per_call = std::size_t{1} << 16U;
  std::size_t total_frame_count = 0;
  while (total_frame_count < requested_frame_count && !byte_reader_->get_error()) {
    const std::size_t block_frame_count =
        std::min(requested_frame_count - total_frame_count, max_frames_per_call);
    const std::size_t read_count = codec_->decode(
        output.subspan(total_frame_count * channel_count, block_frame_count * channel_count));
    if (read_count == 0) {
      break;
    }
    total_frame_count += read_count;
  }
  if (const auto& error = byte_reader_->get_error()) {
    return std::unexpected{*error};
  }
  for (float& sample : output.first(total_frame_count * channel_count)) {
    sample = sanitize_sample(sample);
  }
  position_ += static_cast<std::int64_t>(total_frame_count);
  return total_frame_count;
}

Result<void> FrameReader::seek(std::int64_t frame) {
  if (frame >= position_ &&
      (!is_seek_accurate_ || frame - position_ <= codec_->get_preroll_frame_count())) {
    return discard_until(frame);
  }
  return seek_with_preroll(is_seek_accurate_ ? frame : 0).and_then([&] {
    return discard_until(frame);
  });
}

Result<void> FrameReader::seek_with_preroll(std::int64_t frame) {
  // A seek into a corrupt or missing range fails, so retry earlier with exponential backoff.
  std::int64_t target_frame = std::max<std::int64_t>(frame - codec_->get_preroll_frame_count(), 0);
  for (std::int64_t backoff_frame_count = 2048; !byte_reader_->get_error();
       target_frame -= backoff_frame_count) {
    if (const std::optional<std::int64_t> reached_frame = codec_->seek(target_frame)) {
      position_ = *reached_frame;
      break;
    }
    if (target_frame == 0) {
      byte_reader_->set_error({ErrorCode::corrupt_file, "is damaged: the seek to frame 0 failed"});
    }
    backoff_frame_count =
        backoff_frame_count < target_frame / 2 ? backoff_frame_count * 2 : target_frame;
  }
  if (const auto& error = byte_reader_->get_error()) {
    return std::unexpected{*error};
  }
  return {};
}

Result<void> FrameReader::discard_until(std::int64_t frame) {
  std::array<float, 4096> scratch{};
  const std::int64_t scratch_frame_count = std::ssize(scratch) / header_.channels;
  Result<std::size_t> read_count;
  do {
    const std::int64_t sample_count =
        std::min(frame - position_, scratch_frame_count) * header_.channels;
    read_count = read(std::span{scratch}.first(static_cast<std::size_t>(sample_count)));
  } while (read_count && *read_count > 0);
  return read_count.transform([](std::size_t) {});
}

Result<std::int64_t> FrameReader::measure_frame_count(std::int64_t frame_limit) {
  const std::int64_t estimated_frame_count = estimate_frame_count();
  if (estimated_frame_count > 0 && codec_->probe_timestamp_consistency() &&
      seek_with_preroll(estimated_frame_count - 1)) {
    // A seek past the end may report success, so confirm it by reading a frame.
    const std::int64_t reached_frame = position_;
    if (discard_until(std::max(frame_limit, reached_frame + 1)) && position_ > reached_frame &&
        (position_ >= frame_limit || position_ == estimated_frame_count ||
         (codec_->has_timestamps() && codec_->is_seek_accurate(position_)))) {
      return position_;
    }
  }
  return seek_with_preroll(0).and_then([&] { return discard_until(frame_limit); }).transform([&] {
    return position_;
  });
}

Result<AudioInfo> FrameReader::make_audio_info(std::int64_t frame_count,
                                               std::vector<std::string>& warnings) {
  std::optional<std::string> decode_warning = codec_->get_decode_warning();
  if (const auto& error = byte_reader_->get_error()) {
    return std::unexpected{*error};
  }
  if (!decode_warning && frame_count < header_.frames) {
    decode_warning = truncation_warning;
  }
  if (frame_count == 0) {
    return make_error(ErrorCode::corrupt_file,
                      (decode_warning ? *decode_warning + " and " : "") + "holds no audio");
  }
  if (decode_warning) {
    warnings.push_back(*decode_warning + "; " + std::to_string(frame_count) + " frames will play");
  }

  AudioInfo info{header_.channels, header_.sample_rate, frame_count};
  if (header_.channels > 1 && header_.channel_mask != 0) {
    info.channel_mask = fit_channel_mask(header_.channel_mask, header_.channels);
    if (const int speaker_count = std::popcount(info.channel_mask);
        speaker_count < header_.channels) {
      warnings.push_back(std::format(
          "has channel mask {:#x}, which has speakers for {} of its {} channels; {}",
          header_.channel_mask, speaker_count, header_.channels,
          speaker_count == 0 ? "the default layout is used" : "the other channels are silent"));
    }
  }
  if (const auto loop = codec_->get_loop(frame_count)) {
    const LoopRegion clamped_loop{loop->start, std::min(loop->end, frame_count)};
    if (clamped_loop.start >= 0 && clamped_loop.start < clamped_loop.end) {
      info.loop = clamped_loop;
      if (const auto loop_type = codec_->get_unsupported_loop_type()) {
        warnings.push_back(
            std::format("has a {} loop, which will play as a forward loop", *loop_type));
      }
    } else if (clamped_loop.start < 0) {
      warnings.emplace_back(
          "has a loop whose start is not a frame count or a time of 0 or more; it is ignored");
    } else {
      warnings.emplace_back("has a loop that is empty or outside the audio; it is ignored");
    }
  }
  return info;
}

}  // namespace fermata::detail
