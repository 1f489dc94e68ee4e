// Streams a file from a zip archive, by implementing `fermata::FileSystem` with PhysicsFS.

#include <physfs.h>

#include <fermata/fermata.hpp>
#include <iostream>
#include <thread>

namespace {

std::unexpected<fermata::Error> make_physfs_error() {
  const PHYSFS_ErrorCode code = PHYSFS_getLastErrorCode();
  return std::unexpected{fermata::Error{code == PHYSFS_ERR_NOT_FOUND
                                            ? fermata::ErrorCode::file_not_found
                                            : fermata::ErrorCode::io_error,
                                        PHYSFS_getErrorByCode(code)}};
}

class PhysfsByteSource final : public fermata::ByteSource {
 public:
  explicit PhysfsByteSource(PHYSFS_File* file) : file_(file, PHYSFS_close) {}

  std::uint64_t size() const override {
    return static_cast<std::uint64_t>(PHYSFS_fileLength(file_.get()));
  }

  fermata::Result<std::size_t> read(std::uint64_t offset,
                                    std::span<std::byte> destination) override {
    if (PHYSFS_seek(file_.get(), offset) == 0) {
      return make_physfs_error();
    }
    const PHYSFS_sint64 byte_count =
        PHYSFS_readBytes(file_.get(), destination.data(), destination.size());
    if (byte_count < 0) {
      return make_physfs_error();
    }
    return static_cast<std::size_t>(byte_count);
  }

 private:
  std::unique_ptr<PHYSFS_File, decltype(&PHYSFS_close)> file_;
};

class PhysfsFileSystem final : public fermata::FileSystem {
 public:
  fermata::Result<std::unique_ptr<fermata::ByteSource>> open(const std::string& path) override {
    PHYSFS_File* file = PHYSFS_openRead(path.c_str());
    if (file == nullptr) {
      return make_physfs_error();
    }
    return std::make_unique<PhysfsByteSource>(file);
  }
};

int play_file(const char* path) {
  auto engine = fermata::Engine::open({.file_system = std::make_shared<PhysfsFileSystem>()});
  const auto sound = engine.and_then(
      [&](fermata::Engine& opened_engine) { return opened_engine.open_stream(path); });
  if (!sound) {
    std::cerr << sound.error().message << '\n';
    return 1;
  }

  const fermata::SceneStack scenes{*engine};
  const fermata::VoiceId voice = scenes.top().play(*sound);
  while (scenes.top().state(voice) != fermata::VoiceState::finished) {
    engine->update();
    std::this_thread::sleep_for(std::chrono::milliseconds{16});
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "Usage: fermata_physfs ZIP PATH_IN_ZIP\n";
    return 2;
  }
  if (PHYSFS_init(argv[0]) == 0 || PHYSFS_mount(argv[1], nullptr, 1) == 0) {
    std::cerr << argv[1] << ": " << make_physfs_error().error().message << '\n';
    return 1;
  }
  // The engine's threads read files, so the engine must be destroyed before `PHYSFS_deinit`.
  const int exit_code = play_file(argv[2]);
  PHYSFS_deinit();
  return exit_code;
}
