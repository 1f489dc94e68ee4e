#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sndfile.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <functional>
#include <numbers>
#include <random>
#include <sstream>
#include <stdexcept>

#include "decoders/src/decode_clip.hpp"
#include "decoders/src/file_source.hpp"
#include "decoders/src/memory_source.hpp"
#include "decoders/src/open_decoder.hpp"
#include "decoders/src/sndfile_open.hpp"
#include "tests/support/value_or_throw.hpp"

namespace fermata::decoder_test {

using detail::decode_clip;
using detail::DecodedClip;
using detail::open_decoder;
using test::value_or_throw;

template <typename T>
void expect_error(const Result<T>& result, ErrorCode code, const std::string& expected_substring) {
  ASSERT_FALSE(result) << "expected an error with: " << expected_substring;
  EXPECT_EQ(result.error().code, code) << result.error().message;
  EXPECT_THAT(result.error().message, testing::HasSubstr(expected_substring));
}

inline std::filesystem::path get_test_data_path(const std::string& name) {
  const std::string path = DECODER_TEST_DIR "/" + name;
  return std::u8string{path.begin(), path.end()};
}

inline std::string read_file_bytes(const std::filesystem::path& path) {
  const std::ifstream file{path, std::ios::binary};
  if (!file) {
    throw std::runtime_error{"missing " + detail::convert_to_utf8(path)};
  }
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

inline std::string read_container_file(const std::string& name) {
  return read_file_bytes(get_test_data_path("forms/" + name));
}
inline std::string read_edge_case_file(const std::string& name) {
  return read_file_bytes(get_test_data_path("kinds/" + name));
}

inline std::unique_ptr<ByteSource> make_memory_source(std::string bytes) {
  const auto owner = std::make_shared<const std::string>(std::move(bytes));
  return std::make_unique<detail::MemorySource>(std::as_bytes(std::span{*owner}), owner);
}

/// A memory source whose hook receives each read's size, and returns the allowed size or an error.
class HookedSource final : public ByteSource {
 public:
  using Hook = std::function<Result<std::size_t>(std::size_t)>;

  HookedSource(std::string bytes, Hook hook)
      : source_{make_memory_source(std::move(bytes))}, hook_{std::move(hook)} {}

  std::uint64_t size() const override { return source_->size(); }

  Result<std::size_t> read(std::uint64_t offset, std::span<std::byte> output) override {
    return hook_(output.size()).and_then([&](std::size_t allowed_size) {
      return source_->read(offset, output.first(allowed_size));
    });
  }

 private:
  std::unique_ptr<ByteSource> source_;
  Hook hook_;
};

inline std::unique_ptr<ByteSource> make_hooked_source(std::string bytes, HookedSource::Hook hook) {
  return std::make_unique<HookedSource>(std::move(bytes), std::move(hook));
}

/// A unique temporary path, removed on destruction.
struct TemporaryPath {
  std::filesystem::path path = std::filesystem::temp_directory_path() /
                               ("fermata-" + std::to_string(std::random_device{}()));

  TemporaryPath() = default;
  TemporaryPath(const TemporaryPath&) = delete;
  TemporaryPath& operator=(const TemporaryPath&) = delete;
  ~TemporaryPath() {
    std::error_code ignored;
    std::filesystem::remove(path, ignored);
  }
};

/// A file of seeded noise in one of libsndfile's formats.
inline std::string encode_noise(int format, int channel_count, int sample_rate, int frame_count) {
  std::vector<float> samples(static_cast<std::size_t>(frame_count) *
                             static_cast<std::size_t>(channel_count));
  std::minstd_rand random{1};
  std::ranges::generate(samples,
                        [&] { return static_cast<float>(random() % 1000) / 2000 - 0.25F; });
  const TemporaryPath temporary_file;
  SF_INFO info{0, sample_rate, channel_count, format, 0, 0};
  detail::SndfileHandle file{sf_open(temporary_file.path.string().c_str(), SFM_WRITE, &info)};
  EXPECT_EQ(sf_writef_float(file.get(), samples.data(), frame_count), frame_count);
  file.reset();
  return read_file_bytes(temporary_file.path);
}

/// Reads up to `frames` frames in one call.
inline Result<std::vector<float>> read_frames(Decoder& decoder, std::int64_t frame_count) {
  const auto channel_count = static_cast<std::size_t>(decoder.info().channels);
  std::vector<float> samples(static_cast<std::size_t>(frame_count) * channel_count);
  return decoder.read(samples).transform([&](std::size_t read_count) {
    samples.resize(read_count * channel_count);
    return std::move(samples);
  });
}

/// The maximum absolute difference between `a` and `b`; infinity if their lengths differ.
inline float compute_max_difference(std::span<const float> a, std::span<const float> b) {
  if (a.size() != b.size()) {
    return INFINITY;
  }
  float max_difference = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    max_difference = std::max(max_difference, std::abs(a[i] - b[i]));
  }
  return max_difference;
}

/// Checks that `stream` has the same `AudioInfo` and samples as `clip`.
inline void expect_stream_equals_clip(Decoder& stream, const DecodedClip& clip) {
  const AudioInfo info = stream.info();
  EXPECT_EQ(info.channels, clip.info.channels);
  EXPECT_EQ(info.sample_rate, clip.info.sample_rate);
  EXPECT_EQ(info.frames, clip.info.frames);
  EXPECT_EQ(info.loop, clip.info.loop);
  std::vector<float> samples;
  for (std::vector<float> block; !(block = value_or_throw(read_frames(stream, 1001))).empty();) {
    EXPECT_EQ(samples.size() % 1001, 0U) << "a short read came before the end";
    samples.insert(samples.end(), block.begin(), block.end());
  }
  EXPECT_EQ(compute_max_difference(samples, clip.samples), 0);
}

/// Decodes `bytes` as a clip and as a stream, checks that they are equal, and returns the clip.
inline DecodedClip decode_as_clip_and_stream(const std::string& bytes) {
  DecodedClip clip = value_or_throw(decode_clip(make_memory_source(bytes), {}));
  const auto stream = value_or_throw(open_decoder(make_memory_source(bytes), {}));
  expect_stream_equals_clip(*stream.decoder, clip);
  EXPECT_EQ(stream.warnings, clip.warnings);
  return clip;
}

/// Checks that each channel holds its tone, at an amplitude of about 0.5.
inline void expect_tones(const DecodedClip& clip, const std::vector<double>& frequencies_hz) {
  ASSERT_EQ(clip.info.channels, std::ssize(frequencies_hz));
  const std::size_t frame_count = clip.samples.size() / frequencies_hz.size();
  for (std::size_t channel = 0; channel < frequencies_hz.size(); ++channel) {
    const double phase_increment =
        2 * std::numbers::pi * frequencies_hz[channel] / clip.info.sample_rate;
    double real = 0;
    double imaginary = 0;
    for (std::size_t i = 0; i < frame_count; ++i) {
      const double sample = clip.samples[i * frequencies_hz.size() + channel];
      real += sample * std::cos(phase_increment * static_cast<double>(i));
      imaginary += sample * std::sin(phase_increment * static_cast<double>(i));
    }
    EXPECT_NEAR(2 * std::hypot(real, imaginary) / static_cast<double>(frame_count), 0.5, 0.2)
        << "channel " << channel;
  }
}

/// Converts a file name to a valid test name.
inline std::string make_test_name(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char c) { return c > 127 || std::isalnum(c) == 0; }, '_');
  return name;
}

}  // namespace fermata::decoder_test
