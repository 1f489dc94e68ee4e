#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <fermata/wav_file.hpp>
#include <fstream>
#include <vector>

#include "decoders/src/file_source.hpp"
#include "decoders/src/sndfile_open.hpp"
#include "engine/src/base/error_handling.hpp"

namespace fermata {
namespace {

using detail::make_error;

std::ofstream& get_wav_stream(void* user_data) { return *static_cast<std::ofstream*>(user_data); }

sf_count_t get_wav_position(void* user_data) { return get_wav_stream(user_data).tellp(); }

sf_count_t seek_wav_stream(sf_count_t offset, int whence, void* user_data) {
  const auto relative_origin = whence == SEEK_CUR ? std::ios::cur : std::ios::end;
  get_wav_stream(user_data).seekp(offset, whence == SEEK_SET ? std::ios::beg : relative_origin);
  return get_wav_position(user_data);
}

sf_count_t get_wav_length(void* user_data) {
  const sf_count_t position = get_wav_position(user_data);
  const sf_count_t end = seek_wav_stream(0, SEEK_END, user_data);
  seek_wav_stream(position, SEEK_SET, user_data);
  return end;
}

sf_count_t write_wav_bytes(const void* bytes, sf_count_t byte_count, void* user_data) {
  return get_wav_stream(user_data).write(static_cast<const char*>(bytes), byte_count) ? byte_count
                                                                                      : 0;
}

/// Returns libsndfile's channel map for the default layout, or an empty map for a plain WAV header.
std::vector<int> make_channel_map(int channel_count) {
  std::vector<int> channel_map{SF_CHANNEL_MAP_LEFT,      SF_CHANNEL_MAP_RIGHT,
                               SF_CHANNEL_MAP_CENTER,    SF_CHANNEL_MAP_LFE,
                               SF_CHANNEL_MAP_REAR_LEFT, SF_CHANNEL_MAP_REAR_RIGHT,
                               SF_CHANNEL_MAP_SIDE_LEFT, SF_CHANNEL_MAP_SIDE_RIGHT};
  if (channel_count == 4 || channel_count == 5) {
    std::erase(channel_map, SF_CHANNEL_MAP_LFE);
  }
  if (channel_count == 4) {
    std::erase(channel_map, SF_CHANNEL_MAP_CENTER);
  }
  if (channel_count == 7) {
    std::erase(channel_map, SF_CHANNEL_MAP_REAR_RIGHT);
    std::ranges::replace(channel_map, SF_CHANNEL_MAP_REAR_LEFT, SF_CHANNEL_MAP_REAR_CENTER);
  }
  channel_map.resize(
      channel_count > 2 && channel_count <= 8 ? static_cast<std::size_t>(channel_count) : 0);
  return channel_map;
}

/// Uses virtual I/O because `sf_open` cannot open every Windows path.
bool encode_wav(std::ofstream& output, std::span<const float> samples, SF_INFO format) {
  SF_VIRTUAL_IO io{get_wav_length, seek_wav_stream, nullptr, write_wav_bytes, get_wav_position};
  detail::SndfileHandle file;
  {
    const std::scoped_lock lock{detail::get_sndfile_open_mutex()};
    file.reset(sf_open_virtual(&io, SFM_WRITE, &format, &output));
  }
  if (!file) {
    return false;
  }
  if (std::vector<int> channel_map = make_channel_map(format.channels); !channel_map.empty()) {
    sf_command(file.get(), SFC_SET_CHANNEL_MAP_INFO, channel_map.data(),
               static_cast<int>(std::span{channel_map}.size_bytes()));
  }
  // The PEAK chunk has a timestamp, which would make the output non-deterministic.
  sf_command(file.get(), SFC_SET_ADD_PEAK_CHUNK, nullptr, SF_FALSE);
  return sf_write_float(file.get(), samples.data(), std::ssize(samples)) == std::ssize(samples);
}

}  // namespace

Result<void> write_wav(const std::filesystem::path& path, std::span<const float> samples,
                       int channel_count, int sample_rate) {
  return detail::catch_exceptions(
      [&] { return detail::convert_to_utf8(path); },
      [&]() -> Result<void> {
        // Plain WAV has a 32-bit file size, which includes the header.
        const int riff_container = channel_count > 2 ? SF_FORMAT_WAVEX : SF_FORMAT_WAV;
        const int container = samples.size_bytes() < 0xFFFF0000 ? riff_container : SF_FORMAT_RF64;
        SF_INFO format{};
        format.channels = channel_count;
        format.samplerate = sample_rate;
        format.format = container | SF_FORMAT_FLOAT;
        if (sample_rate < 1 || sf_format_check(&format) == SF_FALSE ||
            std::ssize(samples) % channel_count != 0) {
          return make_error(ErrorCode::invalid_argument,
                            detail::convert_to_utf8(path) + ": invalid WAV format: cannot write " +
                                std::to_string(samples.size()) + " samples as " +
                                std::to_string(channel_count) + " channels at " +
                                std::to_string(sample_rate) + " Hz");
        }

        errno = 0;
        std::ofstream output{path, std::ios::binary};
        const bool is_encoded = output && encode_wav(output, samples, format);
        output.close();
        if (!is_encoded || !output) {
          const std::string cause = detail::get_errno_message();
          return make_error(ErrorCode::io_error,
                            detail::convert_to_utf8(path) + ": cannot be written: " + cause);
        }
        return {};
      });
}

}  // namespace fermata
