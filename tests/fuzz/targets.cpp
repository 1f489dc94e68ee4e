#include "tests/fuzz/targets.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <stdexcept>

#include "decoders/src/decode_clip.hpp"
#include "decoders/src/memory_source.hpp"
#include "decoders/src/open_decoder.hpp"
#include "tests/support/audio_setup.hpp"
#include "tests/support/engine_fixture.hpp"
#include "tests/support/memory_file_system.hpp"

namespace fermata::fuzz {

namespace {

using Bytes = std::span<const std::byte>;

void check_invariant(bool condition, const char* description) {
  if (!condition) {
    throw std::runtime_error{std::string{"invariant violated: "} + description};
  }
}

template <typename T>
bool is_accepted(const Result<T>& result) {
  check_invariant(result || !result.error().message.empty(), "an error has a message");
  return result.has_value();
}

bool are_samples_finite(std::span<const float> samples) {
  return std::ranges::all_of(samples, [](float sample) { return std::isfinite(sample); });
}

std::unique_ptr<ByteSource> make_memory_source(Bytes bytes) {
  return std::make_unique<detail::MemorySource>(bytes, nullptr);
}

void check_audio_info(const AudioInfo& info) {
  check_invariant(
      info.channels >= 1 && info.channels <= 8 && info.sample_rate > 0 && info.frames > 0,
      "channel count, sample rate and frame count are in range");
  check_invariant(!info.loop || (info.loop->start >= 0 && info.loop->start < info.loop->end &&
                                 info.loop->end <= info.frames),
                  "a loop is within its sound");
}

/// Recomputes the CRC of each complete Ogg page; otherwise libogg would discard every mutated page.
std::vector<std::byte> repair_ogg_checksums(Bytes original) {
  constexpr std::size_t checksum_offset = 22;
  constexpr std::size_t header_size = 27;
  std::vector<std::byte> bytes{original.begin(), original.end()};
  const std::string_view text{reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  for (std::size_t page_offset = text.find("OggS");
       page_offset < text.size() && text.size() - page_offset >= header_size;
       page_offset = text.find("OggS", page_offset + 1)) {
    const std::span<std::byte> page_bytes = std::span{bytes}.subspan(page_offset);
    const std::size_t segment_table_end =
        header_size + std::to_integer<std::size_t>(page_bytes[header_size - 1]);
    std::size_t page_size = segment_table_end;
    for (std::size_t i = header_size; i < std::min(segment_table_end, page_bytes.size()); ++i) {
      page_size += std::to_integer<std::size_t>(page_bytes[i]);
    }
    if (page_size > page_bytes.size()) {
      break;
    }
    std::ranges::fill(page_bytes.subspan(checksum_offset, 4), std::byte{0});
    static const auto crc_table = [] {
      std::array<std::uint32_t, 256> entries{};
      for (std::uint32_t high_byte = 0; high_byte < entries.size(); ++high_byte) {
        std::uint32_t& crc = entries.at(high_byte) = high_byte << 24U;
        for (int bit = 0; bit < 8; ++bit) {
          crc = (crc << 1U) ^ ((crc >> 31U) * 0x04C1'1DB7U);
        }
      }
      return entries;
    }();
    std::uint32_t crc = 0;
    for (const std::byte byte : page_bytes.first(page_size)) {
      crc = (crc << 8U) ^ crc_table.at((crc >> 24U) ^ std::to_integer<std::uint32_t>(byte));
    }
    for (std::size_t i = 0; i < 4; ++i) {
      page_bytes[checksum_offset + i] = static_cast<std::byte>(crc >> (8 * i));
    }
  }
  return bytes;
}

bool fuzz_stream(Bytes bytes) {
  const Result<detail::OpenedDecoder> open_result =
      detail::open_decoder(make_memory_source(bytes), {});
  if (!is_accepted(open_result)) {
    return false;
  }
  const AudioInfo info = open_result->decoder->info();
  check_audio_info(info);
  // Each voice reopens the stream in this way.
  const auto decoder = detail::reopen_decoder(make_memory_source(bytes), info);
  check_invariant(decoder.has_value(), "reopen_decoder succeeds after open_decoder");
  std::vector<float> output(64 * static_cast<std::size_t>(info.channels));
  for (const std::int64_t frame : {info.frames / 2, std::int64_t{0}, info.frames - 1}) {
    if (is_accepted((*decoder)->seek(frame)) && is_accepted((*decoder)->read(output))) {
      check_invariant(are_samples_finite(output), "a stream's samples are finite");
    }
  }
  return true;
}

/// Returns the fuzz input for the path "input", and a short WAV file for any other path.
class StubFileSystem final : public FileSystem {
 public:
  Result<std::unique_ptr<ByteSource>> open(const std::string& path) override {
    static const std::vector<std::byte> sound = [] {
      const test::TemporaryDirectory directory;
      test::value_or_throw(
          write_wav(directory.get_path() / "sound", test::make_100hz_sine(2, 1000), 1, 1000));
      return test::read_file_bytes(directory.get_path() / "sound");
    }();
    return make_memory_source(path == "input" ? input : Bytes{sound});
  }

  Bytes input;
};

/// A small engine, reused until it accepts an input. A rejected input does not change its state.
struct FuzzFixture {
  static std::unique_ptr<FuzzFixture>& get_cached() {
    test::isolate_audio_system();
    // Never destroyed, to avoid depending on the static destruction order.
    static auto* const fixture = new std::unique_ptr<FuzzFixture>;
    if (!*fixture) {
      *fixture = std::make_unique<FuzzFixture>();
    }
    return *fixture;
  }

  void render_updates(int update_count) {
    for (std::array<float, 600> output{}; update_count > 0; --update_count) {
      engine.update();
      engine.render(output);
      check_invariant(are_samples_finite(output), "the output is finite");
    }
  }

  static void handle_log_message(LogLevel /*level*/, std::string_view line) {
    if (line.starts_with("OpenAL reported")) {
      std::abort();
    }
  }

  std::shared_ptr<StubFileSystem> files = std::make_shared<StubFileSystem>();
  Engine engine = test::value_or_throw(Engine::open_offline({.max_sources = 3,
                                                             .max_bed_voices = 4,
                                                             .sample_rate = 12'000,
                                                             .file_system = files,
                                                             .log = handle_log_message}));
  SceneStack scenes{engine};
  Bank bank;
};

/// Defines the names that tests/saves/version1.json uses.
constexpr std::string_view save_test_bank = R"(
bus.rain = { parent = "ambience", duck = { under = "dialogue" } }
mix.underwater.effects = { gain = 0.5 }
cue.step = { files = ["step1.wav", "step2.wav", "step3.wav"], shuffle = true, max_voices = 2 }
music.calm = { file = "calm.wav", loop = true, bpm = 240, stems = { file = "drums.wav" } }
music.battle = { file = "battle.wav", loop = true }
music.one.file = "one.wav"
music.two.file = "two.wav"
music.three.file = "three.wav"
playlist.radio = { tracks = ["one", "two", "three"], shuffle = true, crossfade = 0.1 }
reverb.cave.preset = "cave"
)";

/// Limits the work per input, so that a long list does not slow the fuzzer.
template <typename T>
std::span<const T> take_first_four(const std::vector<T>& items) {
  return std::span{items}.first(std::min<std::size_t>(items.size(), 4));
}

}  // namespace

bool fuzz_sound(Bytes bytes) {
  // One input in four keeps its checksums, to cover the handling of invalid ones.
  const std::vector<std::byte> repaired_bytes = repair_ogg_checksums(bytes);
  bytes = bytes.size() % 4 == 0 ? bytes : Bytes{repaired_bytes};
  const auto clip = detail::decode_clip(make_memory_source(bytes), {.max_clip_bytes = 1U << 18U});
  if (is_accepted(clip)) {
    check_audio_info(clip->info);
    check_invariant(std::ssize(clip->samples) == clip->info.frames * clip->info.channels,
                    "a clip's sample count equals frames * channels");
    check_invariant(are_samples_finite(clip->samples), "a clip's samples are finite");
  }
  return fuzz_stream(bytes);
}

bool fuzz_bank(Bytes bytes) {
  std::unique_ptr<FuzzFixture>& cached_fixture = FuzzFixture::get_cached();
  cached_fixture->files->input = bytes;
  const Result<Bank> bank = cached_fixture->engine.load_bank("input");
  if (!is_accepted(bank)) {
    return false;
  }
  const std::unique_ptr<FuzzFixture> fixture = std::move(cached_fixture);
  const Scene scene = fixture->scenes.top();
  const BankDefinition& definition = bank->definition();
  for (const CueDefinition& cue : take_first_four(definition.cues)) {
    scene.play_cue(cue.name);
    scene.play_cue(cue.name, {.position = glm::vec3{1, 0, -2}});
  }
  for (const MixDefinition& mix : take_first_four(definition.mixes)) {
    check_invariant(scene.enter_mix(mix.name), "a bank's mix can be entered");
  }
  for (const ReverbDefinition& reverb : take_first_four(definition.reverbs)) {
    check_invariant(static_cast<bool>(scene.add_zone({.bank_reverb = reverb.name})),
                    "a bank's reverb can be used");
  }
  for (const TrackDefinition& track : take_first_four(definition.music)) {
    scene.music().play(track.name, {.sync = Sync::beat});
    fixture->render_updates(1);
  }
  for (const PlaylistDefinition& playlist : take_first_four(definition.playlists)) {
    scene.music().play_playlist(playlist.name);
    fixture->render_updates(1);
  }
  fixture->render_updates(2);
  return true;
}

bool fuzz_save(Bytes bytes) {
  std::unique_ptr<FuzzFixture>& cached_fixture = FuzzFixture::get_cached();
  if (!cached_fixture->bank) {
    cached_fixture->files->input = std::as_bytes(std::span{save_test_bank});
    cached_fixture->bank = test::value_or_throw(cached_fixture->engine.load_bank("input"));
    cached_fixture->scenes.top().play_cue("step", {.loop = true});
  }
  const std::string save_before_restore = cached_fixture->scenes.save();
  if (!is_accepted(cached_fixture->scenes.restore(
          {reinterpret_cast<const char*>(bytes.data()), bytes.size()}))) {
    check_invariant(cached_fixture->scenes.save() == save_before_restore,
                    "a failed restore leaves the state unchanged");
    return false;
  }
  const std::unique_ptr<FuzzFixture> fixture = std::move(cached_fixture);
  fixture->render_updates(2);
  for (const SceneOverview& scene : fixture->scenes.overview().scenes) {
    scene.scene.play_cue("step");
  }
  test::value_or_throw(fixture->scenes.restore(fixture->scenes.save()));
  fixture->scenes.pop_all();
  fixture->render_updates(2);
  return true;
}

}  // namespace fermata::fuzz

/// The libFuzzer entry point. The environment variable FERMATA_FUZZ selects the target.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace fermata::fuzz;
  static const auto target = [] {
    const char* const name = std::getenv("FERMATA_FUZZ");  // NOLINT(concurrency-mt-unsafe): once.
    const std::map<std::string, bool (*)(Bytes)> targets{
        {"sounds", fuzz_sound}, {"banks", fuzz_bank}, {"saves", fuzz_save}};
    return targets.at(name == nullptr ? "" : name);
  }();
  target(std::as_bytes(std::span{data, size}));
  return 0;
}
