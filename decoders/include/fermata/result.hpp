#pragma once

#include <cstdint>
#include <expected>
#include <string>

namespace fermata {

/// The category of an error.
enum class ErrorCode : std::uint8_t {
  file_not_found,      ///< No file exists at the path.
  io_error,            ///< The bytes could not be read or written.
  unsupported_format,  ///< The content is not audio that Fermata decodes.
  corrupt_file,        ///< The format is known, but the file is corrupt or has no audio.
  limit_exceeded,      ///< A sound, a bank or a save is too large, or memory ran out.
  invalid_argument,    ///< An option or argument is out of range.
  invalid_data,        ///< A bank, a settings file or a save is invalid.
  device_error,        ///< The audio device could not be opened or configured.
};

/// An error code and a UTF-8 message that names the file and the cause.
struct Error {
  ErrorCode code = ErrorCode::invalid_argument;
  std::string message;
};

/// A value or an `Error`.
template <typename T>
using Result = std::expected<T, Error>;

}  // namespace fermata
