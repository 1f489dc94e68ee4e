#include <gtest/gtest.h>

#include "tests/fuzz/targets.hpp"
#include "tests/support/memory_file_system.hpp"

namespace fermata::fuzz {
namespace {

using FuzzTarget = bool (*)(std::span<const std::byte>);

/// Checks that `target` accepts `valid_file`, and does not throw for any file in
/// tests/fuzz/cases/`corpus_name`.
void replay_corpus(FuzzTarget target, const char* valid_file, const char* corpus_name) {
  const std::filesystem::path tests_directory{TESTS_DIRECTORY};
  EXPECT_TRUE(target(test::read_file_bytes(tests_directory / valid_file)));
  std::error_code ignored_error;
  for (const auto& file : std::filesystem::directory_iterator{
           tests_directory / "fuzz" / "cases" / corpus_name, ignored_error}) {
    EXPECT_NO_THROW(target(test::read_file_bytes(file.path()))) << file.path();
  }
}

TEST(FuzzCorpus, ReplaysSounds) {
  replay_corpus(fuzz_sound, "decoders/forms/vorbis_tiny.ogg", "sounds");
}

TEST(FuzzCorpus, ReplaysBanks) { replay_corpus(fuzz_bank, "soak/bank.toml", "banks"); }

TEST(FuzzCorpus, ReplaysSaves) { replay_corpus(fuzz_save, "saves/version1.json", "saves"); }

}  // namespace
}  // namespace fermata::fuzz
