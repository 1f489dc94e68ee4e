// Benchmarks of cue playback and bank loading. The baseline is a hand-written sound table.

#include <toml++/toml.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <numeric>
#include <sstream>
#include <unordered_map>

#include "tests/benchmarks/fermata_players.hpp"
#include "tests/benchmarks/openal_baseline.hpp"
#include "tests/benchmarks/time_frames.hpp"

namespace fermata::bench {

namespace {

constexpr std::size_t cue_count = 4;
constexpr std::size_t voices_per_cue = 4;
constexpr std::size_t variants_per_cue = 3;
constexpr std::size_t calls_per_frame = 1000;

std::string make_cue_name(std::size_t cue_index) { return "impact_" + std::to_string(cue_index); }

/// Limits of every cue in a benchmark. Each cue also shuffles and randomises pitch by 1 semitone.
struct CueLimits {
  Seconds cooldown{0};
  AtCueLimit at_limit = AtCueLimit::replace_oldest;
};

class FermataCues : public FermataOutput {
 public:
  explicit FermataCues(const CueLimits& limits) : FermataOutput({.is_live = true}) {
    const std::vector<Sound> sounds = load_clips({});
    BankDefinition bank;
    for (std::size_t cue_index = 0; cue_index < cue_count; ++cue_index) {
      const auto variants =
          std::span{sounds}.subspan(cue_index * variants_per_cue, variants_per_cue);
      bank.cues.push_back({.name = make_cue_name(cue_index),
                           .sounds = {variants.begin(), variants.end()},
                           .play = {.loop = limits.at_limit == AtCueLimit::skip},
                           .shuffle = true,
                           .pitch_semitones = {-1, 1},
                           .cooldown = limits.cooldown,
                           .max_voices = voices_per_cue,
                           .at_limit = limits.at_limit});
    }
    bank_ = test::value_or_throw(fixture.engine.add_bank(bank));
  }

  CueId get_cue_id(const std::string& name) { return fixture.engine.cue_id(name); }

  template <typename Key>
  bool play_cue(const Key& cue_key, const glm::vec3& position) {
    return static_cast<bool>(fixture.world.play_cue(cue_key, {.position = position}));
  }

 private:
  Bank bank_;
};

/// Reads the clock once per frame, and never queries OpenAL for finished voices.
class BaselineCues : public BaselineOneShots {
 public:
  explicit BaselineCues(const CueLimits& limits)
      : BaselineOneShots({.is_live = true}), limits_(limits) {
    for (Cue& cue : cues_) {
      const std::size_t index = cue_ids_.size();
      cue_ids_[make_cue_name(index)] = index;
      std::ranges::iota(cue.variant_order, index * variants_per_cue);
    }
  }

  std::size_t get_cue_id(const std::string& name) const { return cue_ids_.at(name); }

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): no virtual call is timed.
  void update() {
    now_ = std::chrono::steady_clock::now().time_since_epoch();
    BaselineOneShots::update();
  }

  bool play_cue(const std::string& name, const glm::vec3& position) {
    return play_cue(get_cue_id(name), position);
  }

  bool play_cue(std::size_t id, const glm::vec3& position) {
    Cue& cue = cues_.at(id);
    const bool is_full = cue.play_count >= voices_per_cue;
    if (now_ < cue.cooldown_end_time || (is_full && limits_.at_limit == AtCueLimit::skip)) {
      return false;
    }
    Voice& oldest_voice = cue.voices.at(cue.play_count % voices_per_cue);
    if (is_full) {
      stop(oldest_voice);
    }
    const std::size_t order_index = cue.play_count++ % variants_per_cue;
    if (order_index == 0) {
      std::ranges::shuffle(cue.variant_order, random_engine_);
    }
    const float semitones = std::uniform_real_distribution{-1.0F, 1.0F}(random_engine_);
    oldest_voice = play(cue.variant_order.at(order_index), std::exp2(semitones / 12), position);
    cue.cooldown_end_time = now_ + limits_.cooldown;
    return true;
  }

 private:
  struct Cue {
    std::array<std::size_t, variants_per_cue> variant_order{};
    std::array<Voice, voices_per_cue> voices{};
    std::size_t play_count = 0;
    Seconds cooldown_end_time{0};
  };

  CueLimits limits_;
  std::array<Cue, cue_count> cues_{};
  std::unordered_map<std::string, std::size_t> cue_ids_;
  std::minstd_rand random_engine_;
  Seconds now_ = std::chrono::steady_clock::now().time_since_epoch();
};

void busy_wait_one_frame() { busy_wait_for(std::chrono::milliseconds{1000 / frames_per_second}); }

/// Each frame replaces every voice of every cue.
template <typename Player>
void benchmark_cue_plays(benchmark::State& state) {
  const EntitySimulation entities{
      EntityLayout::make_dense(cue_count * voices_per_cue, Motion::none)};
  Player player{CueLimits{}};
  std::vector<decltype(player.get_cue_id(""))> ids(entities.get_positions().size());
  for (std::size_t voice_index = 0; voice_index < ids.size(); ++voice_index) {
    ids[voice_index] = player.get_cue_id(make_cue_name(voice_index % cue_count));
  }
  bool all_played = true;
  time_frames(state, busy_wait_one_frame, [&] {
    for (std::size_t voice_index = 0; voice_index < ids.size(); ++voice_index) {
      all_played =
          player.play_cue(ids[voice_index], entities.get_positions()[voice_index]) && all_played;
    }
    player.update();
  });
  require_true(all_played, "play_cue rejected a play that should have been accepted");
  player.verify_playback(0);
}

/// Times rejected plays. Only the first frame, which is not timed, has accepted plays.
template <typename Player>
void benchmark_rejected_cue_plays(benchmark::State& state, const CueLimits& limits,
                                  bool is_by_name) {
  const EntitySimulation entities{EntityLayout::make_dense(calls_per_frame, Motion::none)};
  std::vector<glm::vec3> positions{entities.get_positions().begin(),
                                   entities.get_positions().end()};
  if (limits.at_limit == AtCueLimit::skip) {
    // Over the limit, a loop at a new position goes virtual instead of being skipped.
    std::ranges::fill(positions, entities.get_positions().front());
  }
  Player player{limits};
  const auto time_calls = [&](const auto& cue) {
    std::size_t played_count = 0;
    const auto end_frame = [&] {
      player.update();
      busy_wait_one_frame();
    };
    time_frames(state, end_frame, [&] {
      for (const glm::vec3& position : positions) {
        played_count += player.play_cue(cue, position) ? 1U : 0U;
        // Prevents hoisting out of the loop, which a real game's call sites would not allow.
        benchmark::ClobberMemory();
      }
    });
    require_true(played_count == (limits.at_limit == AtCueLimit::skip ? voices_per_cue : 1),
                 "play_cue accepted an unexpected number of plays");
  };
  if (is_by_name) {
    time_calls(make_cue_name(0));
  } else {
    time_calls(player.get_cue_id(make_cue_name(0)));
  }
  player.verify_playback(0);
}

/// A bank file in a temporary directory. Its cues share at most 300 clips of 0.1 s.
class TemporaryBank {
 public:
  explicit TemporaryBank(std::size_t bank_cue_count) {
    const std::size_t file_count = std::min<std::size_t>(bank_cue_count * variants_per_cue, 300);
    const auto make_file_name = [&](std::size_t file) {
      return std::to_string(file % file_count) + ".wav";
    };
    for (std::size_t file = 0; file < file_count; ++file) {
      test::value_or_throw(write_wav(directory_.get_path() / make_file_name(file),
                                     test::make_noise(0.1), 1, test::test_sample_rate));
    }
    std::ostringstream toml_text;
    for (std::size_t cue_index = 0; cue_index < bank_cue_count; ++cue_index) {
      toml_text << "[cue." << make_cue_name(cue_index) << "]\nfiles = [";
      for (std::size_t variant_index = 0; variant_index < variants_per_cue; ++variant_index) {
        toml_text << '"' << make_file_name(cue_index * variants_per_cue + variant_index) << "\", ";
      }
      toml_text << "]\nshuffle = true\ngain_db = [-3, 0]\npitch_semitones = 1\ncooldown = 0.12\n\n";
    }
    bank_path_ = directory_.write_file("bank.toml", toml_text.str());
  }

  const std::filesystem::path& get_path() const { return bank_path_; }

 private:
  test::TemporaryDirectory directory_;
  std::filesystem::path bank_path_;
};

/// Each bank is released immediately, so the next load cannot reuse cached clips.
void benchmark_fermata_bank_load(benchmark::State& state, std::size_t bank_cue_count) {
  const TemporaryBank bank{bank_cue_count};
  Engine engine = test::value_or_throw(Engine::open_offline());
  while (state.KeepRunning()) {
    require_true(test::value_or_throw(engine.load_bank(bank.get_path())).definition().cues.size() ==
                     bank_cue_count,
                 "the loaded bank has the wrong cue count");
  }
}

/// Uses toml++ and libsndfile, reads each file once and does no validation.
std::size_t load_baseline_bank(const std::filesystem::path& path) {
  struct Cue {
    std::vector<const test::Samples*> clips;
    bool shuffle;
    Range gain_db;
    float semitones;
    double cooldown;
  };
  std::map<std::string, test::Samples> clips_by_path;
  std::unordered_map<std::string, Cue> cues;
  const toml::table document = toml::parse_file(path.string());
  for (const auto& [name, node] : *document["cue"].as_table()) {
    const toml::table& cue_table = *node.as_table();
    Cue cue{{},
            cue_table["shuffle"].value_or(false),
            {cue_table["gain_db"][0].value_or(0.0F), cue_table["gain_db"][1].value_or(0.0F)},
            cue_table["pitch_semitones"].value_or(0.0F),
            cue_table["cooldown"].value_or(0.0)};
    for (const toml::node& entry : *cue_table["files"].as_array()) {
      const auto [clip, is_new] = clips_by_path.try_emplace(entry.as_string()->get());
      if (is_new) {
        SndfileHandle file{(path.parent_path() / clip->first).string()};
        clip->second.resize(static_cast<std::size_t>(file.frames()));
        require_true(file.readf(clip->second.data(), file.frames()) > 0, "a clip is empty");
      }
      cue.clips.push_back(&clip->second);
    }
    cues.emplace(name.str(), std::move(cue));
  }
  return cues.size();
}

void benchmark_baseline_bank_load(benchmark::State& state, std::size_t bank_cue_count) {
  const TemporaryBank bank{bank_cue_count};
  while (state.KeepRunning()) {
    require_true(load_baseline_bank(bank.get_path()) == bank_cue_count,
                 "the loaded bank has the wrong cue count");
  }
}

constexpr int cue_frame_count = 20;

Comparison make_rejected_play_comparison(const std::string& name, const std::string& title_suffix,
                                         const CueLimits& limits, bool is_by_name = false) {
  return {
      .name = "cue_" + name + "/" + std::to_string(calls_per_frame),
      .title = "Ask for a cue " + format_with_commas(calls_per_frame) + " times " + title_suffix,
      .iteration_count = cue_frame_count,
      .operation_count = cue_frame_count,
      .run_fermata =
          [=](benchmark::State& state) {
            benchmark_rejected_cue_plays<FermataCues>(state, limits, is_by_name);
          },
      .run_baseline =
          [=](benchmark::State& state) {
            benchmark_rejected_cue_plays<BaselineCues>(state, limits, is_by_name);
          }};
}

Comparison make_bank_load_comparison(std::size_t bank_cue_count, int load_count) {
  return {
      .name = "bank/" + std::to_string(bank_cue_count),
      .title = "Load a bank of " + format_with_commas(bank_cue_count) + " cues",
      .cpu_time_scope = CpuTimeScope::whole_process,
      .iteration_count = load_count,
      .operation_count = load_count,
      .run_fermata =
          [=](benchmark::State& state) { benchmark_fermata_bank_load(state, bank_cue_count); },
      .run_baseline =
          [=](benchmark::State& state) { benchmark_baseline_bank_load(state, bank_cue_count); }};
}

}  // namespace

std::vector<Comparison> make_cue_and_bank_comparisons() {
  constexpr int plays_per_frame = cue_count * voices_per_cue;
  const CueLimits long_cooldown{.cooldown = std::chrono::hours{1}};
  return {{.name = "cue_played/" + std::to_string(plays_per_frame),
           .title = "Play a cue in place of its oldest voice",
           .iteration_count = cue_frame_count,
           .operation_count = cue_frame_count * plays_per_frame,
           .run_fermata = benchmark_cue_plays<FermataCues>,
           .run_baseline = benchmark_cue_plays<BaselineCues>},
          make_rejected_play_comparison("cooldown", "in its cooldown", long_cooldown),
          make_rejected_play_comparison("cooldown_by_name", "in its cooldown, by name",
                                        long_cooldown, true),
          make_rejected_play_comparison("limit", "at its limit", {.at_limit = AtCueLimit::skip}),
          make_bank_load_comparison(10, 20),
          make_bank_load_comparison(10'000, 1)};
}

}  // namespace fermata::bench
