#include "engine/src/content/settings/replace_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <random>
#include <string>
#include <system_error>
#include <tuple>

#ifdef _WIN32
#include <io.h>
#include <share.h>
#else
#include <unistd.h>
#endif

#include "engine/src/base/c_handle.hpp"

namespace fermata::detail {
namespace {

namespace fs = std::filesystem;

void close_file(std::FILE* file) { std::fclose(file); }
using File = CHandle<std::FILE, close_file>;

#ifdef _WIN32
/// A new file inherits its access control list from the directory.
File create_exclusively(const fs::path& path, const fs::path& /*permissions_source*/) {
  // msvcrt's `_wfopen` has no exclusive mode.
  int descriptor = -1;
  _wsopen_s(&descriptor, path.c_str(), _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY, _SH_DENYWR,
            _S_IREAD | _S_IWRITE);
  return File{descriptor < 0 ? nullptr : _fdopen(descriptor, "wb")};
}

bool sync_file(std::FILE* file) { return _commit(_fileno(file)) == 0; }
#else
File create_exclusively(const fs::path& path, const fs::path& permissions_source) {
  struct stat source_status{};
  const bool has_source = stat(permissions_source.c_str(), &source_status) == 0;
  const int descriptor =
      open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, has_source ? 0600 : 0666);
  if (descriptor >= 0 && has_source) {
    // Only root may change the owner, and both calls fail on file systems such as FAT.
    if (fchown(descriptor, source_status.st_uid, source_status.st_gid) != 0) {
      std::ignore = fchown(descriptor, static_cast<uid_t>(-1), source_status.st_gid);
    }
    fchmod(descriptor, source_status.st_mode & 07777U);
  }
  return File{descriptor < 0 ? nullptr : fdopen(descriptor, "wb")};
}

bool sync_file(std::FILE* file) {
#ifdef F_FULLFSYNC
  // On macOS `fsync` does not flush the drive's write cache.
  if (fcntl(fileno(file), F_FULLFSYNC) == 0) {
    return true;
  }
#endif
  return fsync(fileno(file)) == 0;
}
#endif

/// Makes a rename durable across power loss. Errors are ignored: at worst, the old file is restored
/// intact. Windows has no equivalent call.
void sync_directory([[maybe_unused]] const fs::path& directory) {
#ifndef _WIN32
  if (const File handle{std::fopen(directory.c_str(), "r")}) {
    sync_file(handle.get());
  }
#endif
}

void write_and_sync(const fs::path& path, std::string_view bytes,
                    const fs::path& permissions_source) {
  const File file = create_exclusively(path, permissions_source);
  if (file) {
    errno = 0;
  }
  if (!file || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() ||
      std::fflush(file.get()) != 0 || !sync_file(file.get())) {
    throw std::system_error{errno != 0 ? errno : EIO, std::generic_category()};
  }
}

/// Unlike `weakly_canonical` alone, it also follows links whose target does not exist.
fs::path resolve_links(fs::path path) {
  constexpr int max_link_count = 40;
  for (int link_count = 0; link_count < max_link_count; ++link_count) {
    fs::path resolved_path;
    bool has_followed_link = false;
    for (const fs::path& component : fs::weakly_canonical(fs::absolute(path))) {
      resolved_path /= component;
      if (!has_followed_link && fs::is_symlink(resolved_path)) {
        resolved_path = resolved_path.parent_path() / fs::read_symlink(resolved_path);
        has_followed_link = true;
      }
    }
    if (!has_followed_link) {
      return resolved_path;
    }
    path = resolved_path;
  }
  throw std::system_error{std::make_error_code(std::errc::too_many_symbolic_link_levels)};
}

}  // namespace

void replace_file(const fs::path& path, std::string_view bytes,
                  const fs::path& permissions_source) {
  const fs::path target_path = resolve_links(path);
  fs::create_directories(target_path.parent_path());
  // The name is random because two processes may save concurrently.
  const fs::path temporary_path = fs::path{target_path} +=
      "." + std::to_string(std::random_device{}()) + ".tmp";
  try {
    write_and_sync(temporary_path, bytes, permissions_source);
    fs::rename(temporary_path, target_path);
  } catch (...) {
    std::error_code ignored_error;
    fs::remove(temporary_path, ignored_error);
    throw;
  }
  sync_directory(target_path.parent_path());
}

}  // namespace fermata::detail
