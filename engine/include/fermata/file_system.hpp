#pragma once

#include <fermata/byte_source.hpp>
#include <fermata/export.hpp>
#include <memory>
#include <string>

namespace fermata {

/// A virtual file system, for assets that are not in plain directories: a pack file, a zip or an
/// APK.
class FERMATA_API FileSystem {
 public:
  virtual ~FileSystem() = default;

  /// Opens a file for reading. `path` is the asset root and the path that the game gave, joined
  /// and normalised, in UTF-8 with forward slashes. An error need only give the cause.
  /// Several threads call this at once, and one file may be open several times.
  virtual Result<std::unique_ptr<ByteSource>> open(const std::string& path) = 0;
};

}  // namespace fermata
