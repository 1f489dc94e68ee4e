#pragma once

#include <fermata/byte_source.hpp>
#include <fermata/decoder.hpp>
#include <memory>
#include <string>
#include <vector>

namespace fermata::detail {

struct OpenedDecoder {
  std::unique_ptr<Decoder> decoder;
  /// Non-fatal problems to log, such as truncation.
  std::vector<std::string> warnings;
};

/// Detects the format of `source` and opens a decoder. The decoder has at least one frame, has no
/// loop outside its length, fills every read until the end, and returns only finite samples. Errors
/// and warnings, including the decoder's, omit the file name.
Result<OpenedDecoder> open_decoder(std::unique_ptr<ByteSource> source, const DecodeLimits& limits,
                                   std::span<const DecoderFactory> custom_decoders = {});

/// Reopens a file, given the `info()` from `open_decoder`. It reports no warnings and skips the
/// length measurement, which may read the whole file. Fails if the channel count or the sample rate
/// differs from `expected_info`.
Result<std::unique_ptr<Decoder>> reopen_decoder(
    std::unique_ptr<ByteSource> source, const AudioInfo& expected_info,
    std::span<const DecoderFactory> custom_decoders = {});

}  // namespace fermata::detail
