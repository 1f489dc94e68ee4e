#pragma once

#include <fermata/byte_source.hpp>
#include <fermata/decoder.hpp>
#include <memory>
#include <string>
#include <vector>

namespace fermata::detail {

struct DecodedClip {
  AudioInfo info;
  /// Interleaved, `info.frames * info.channels` long, with no spare capacity.
  std::vector<float> samples;
  std::vector<std::string> warnings;
};

/// Decodes a whole file, with the guarantees of `open_decoder`.
Result<DecodedClip> decode_clip(std::unique_ptr<ByteSource> source, const DecodeLimits& limits,
                                std::span<const DecoderFactory> custom_decoders = {});

}  // namespace fermata::detail
