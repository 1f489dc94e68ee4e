// Benchmarks of save and restore. OpenAL has no serialisation, so the baseline is hand-written:
// seven fields per voice, through nlohmann-json.

#include <nlohmann/json.hpp>

#include "tests/benchmarks/comparison.hpp"
#include "tests/benchmarks/time_frames.hpp"
#include "tests/benchmarks/workload.hpp"
#include "tests/support/engine_fixture.hpp"

namespace fermata::bench {

namespace {

struct BaselineVoiceRecord {
  std::uint64_t id = 0;
  std::string sound{};
  std::array<float, 3> position{};
  double cursor = 0;
  float gain = 1.0F;
  float pitch = 1.0F;
  bool loop = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BaselineVoiceRecord, id, sound, position, cursor, gain, pitch,
                                   loop)

/// Looping voices, each on its own emitter of a 10 m grid, after 0.05 s of playback.
struct SaveBenchmarkFixture : test::OfflineFixture {
  explicit SaveBenchmarkFixture(std::size_t voice_count) {
    const Sound sound = make_clip(test::make_noise(1));
    for (std::size_t i = 0; i < voice_count; ++i) {
      const std::size_t row = i / 316;
      const glm::vec3 position{static_cast<float>(i % 316), 0, static_cast<float>(row)};
      world.play(sound, {.gain = 0.5F,
                         .pitch = get_voice_pitch(i),
                         .loop = true,
                         .emitter = world.add_emitter(10.1F * position)});
    }
    run_for(0.05);
  }

  std::vector<BaselineVoiceRecord> make_voice_records() const {
    std::vector<BaselineVoiceRecord> voice_records;
    for (const VoiceSnapshot& voice : world.snapshot().voices) {
      const glm::vec3 position = voice.position.value_or(glm::vec3{0});
      voice_records.push_back({voice.id.value,
                               std::string{voice.sound.name()},
                               {position.x, position.y, position.z},
                               voice.cursor.count(),
                               voice.gain,
                               voice.pitch,
                               true});
    }
    return voice_records;
  }
};

template <typename Work>
void time_calls(benchmark::State& state, Work work) {
  time_frames(state, [] {}, work);
}

void benchmark_fermata_save(benchmark::State& state, std::size_t voice_count) {
  const SaveBenchmarkFixture fixture{voice_count};
  std::size_t byte_count = 0;
  time_calls(state, [&] { byte_count = fixture.scenes.save().size(); });
  require_true(byte_count > voice_count, "the save is too short");
  state.counters["bytes"] = static_cast<double>(byte_count);
}

void benchmark_baseline_save(benchmark::State& state, std::size_t voice_count) {
  const std::vector<BaselineVoiceRecord> records =
      SaveBenchmarkFixture{voice_count}.make_voice_records();
  time_calls(state, [&] { benchmark::DoNotOptimize(nlohmann::json(records).dump()); });
}

/// Restores over the running voices, and includes the update that restores their cursors.
void benchmark_fermata_restore(benchmark::State& state, std::size_t voice_count) {
  SaveBenchmarkFixture fixture{voice_count};
  const std::string save = fixture.scenes.save();
  time_calls(state, [&] {
    test::value_or_throw(fixture.scenes.restore(save));
    fixture.engine.update();
  });
  require_true(fixture.engine.stats().voices == voice_count, "wrong voice count after restore");
}

void benchmark_baseline_restore(benchmark::State& state, std::size_t voice_count) {
  const std::string save =
      nlohmann::json(SaveBenchmarkFixture{voice_count}.make_voice_records()).dump();
  std::vector<BaselineVoiceRecord> records;
  time_calls(state, [&] { nlohmann::json::parse(save).get_to(records); });
  require_true(records.size() == voice_count, "wrong record count after parsing");
}

}  // namespace

std::vector<Comparison> make_save_comparisons() {
  std::vector<Comparison> rows;
  const auto add_comparisons = [&](const std::string& name, const std::string& verb,
                                   auto run_fermata, auto run_baseline) {
    for (const std::size_t voice_count : {100U, 100'000U}) {
      const int call_count = voice_count == 100 ? 100 : 2;
      rows.push_back(
          {.name = name + "/" + std::to_string(voice_count),
           .title = verb + " " + format_with_commas(voice_count) + " voices",
           .iteration_count = call_count,
           .operation_count = call_count,
           .run_fermata = [=](benchmark::State& state) { run_fermata(state, voice_count); },
           .run_baseline = [=](benchmark::State& state) { run_baseline(state, voice_count); }});
    }
  };
  add_comparisons("save", "Save", benchmark_fermata_save, benchmark_baseline_save);
  add_comparisons("restore", "Restore", benchmark_fermata_restore, benchmark_baseline_restore);
  return rows;
}

}  // namespace fermata::bench
