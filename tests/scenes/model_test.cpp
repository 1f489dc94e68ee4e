#include <map>
#include <random>

#include "tests/support/load_mode_suite.hpp"

namespace fermata::test {
namespace {

constexpr int source_limit = 4;
constexpr float voice_amplitude = 0.1F;

/// Applies random calls to an engine and to a reference model, and compares them. Every sound is a
/// DC signal, so the output level is proportional to the audible voice count.
class ReferenceModel {
 public:
  explicit ReferenceModel(std::uint32_t seed)
      : random_(seed),
        sounds_{fixture_.make_clip(make_constant(voice_amplitude / half_power_gain, 0.3)),
                fixture_.make_sound(LoadMode::stream,
                                    make_constant(voice_amplitude / half_power_gain, 0.3))} {}

  void make_random_call() {
    const Scene scene = scenes_[random_() % scenes_.size()];
    const VoiceId id = ids_[ids_.size() - 1 - random_() % std::min<std::size_t>(ids_.size(), 24)];
    switch (random_() % 10) {
      case 0:
      case 1:
        scene.stop(id);
        live_voices_.erase(id);
        break;
      case 2:
        scene.pause(id);
        set_paused(id, true);
        break;
      case 3:
        scene.resume(id);
        set_paused(id, false);
        break;
      case 4:
        scenes_.push_back(fixture_.scenes.push());
        break;
      case 5:
      case 6:
        pop_scene();
        break;
      default:
        play_random_voice(random_() % scenes_.size());
    }
  }

  void run_and_check(double seconds) {
    fixture_.run_for(seconds);
    fixture_.update_engine();
    std::size_t running_count = 0;
    for (auto& [id, voice] : live_voices_) {
      voice.played_seconds += is_running(voice) ? seconds : 0;
    }
    std::erase_if(live_voices_,
                  [&](const auto& entry) { return check_finished(entry.first, entry.second); });
    for (const auto& [id, voice] : live_voices_) {
      running_count += is_running(voice) ? 1U : 0U;
      ASSERT_EQ(fixture_.world.state(id), voice.paused ? VoiceState::paused : VoiceState::playing);
    }
    const Stats stats = fixture_.engine.stats();
    ASSERT_EQ(stats.voices, live_voices_.size());
    ASSERT_LE(stats.sources_in_use, std::size_t{source_limit});
    ASSERT_EQ(stats.voices - stats.virtual_voices,
              std::min<std::size_t>(running_count, source_limit));
  }

  void check_final_state() {
    // Skip the fade-outs, which overlap the voices that replaced them.
    fixture_.render_frames(to_frame_count(0.03));
    EXPECT_LE(measure_peak(fixture_.render_frames(to_frame_count(0.1)).left),
              source_limit * voice_amplitude + 1e-4F);
    EXPECT_GE(measure_peak(fixture_.get_left_channel()), source_limit * voice_amplitude - 1e-4F);
    for (const VoiceId id : std::span{ids_}.subspan(1)) {
      EXPECT_EQ(fixture_.find_finish_reason(id).has_value(), !live_voices_.contains(id));
      EXPECT_EQ(fixture_.world.state(id) == VoiceState::finished, !live_voices_.contains(id));
    }
  }

 private:
  struct ModelVoice {
    std::size_t depth = 0;
    bool loop = false;
    bool paused = false;
    double played_seconds = 0;
  };

  void play_random_voice(std::size_t depth) {
    const bool loop = random_() % 4 == 0;
    const VoiceId id = scenes_[depth].play(
        sounds_.at(random_() % 2), {.loop = loop, .priority = static_cast<int>(random_() % 3)});
    ASSERT_GT(id, ids_.back());
    ids_.push_back(id);
    live_voices_[id] = {depth, loop};
  }

  void pop_scene() {
    ASSERT_EQ(fixture_.scenes.pop(), scenes_.size() > 1);
    if (scenes_.size() > 1) {
      scenes_.pop_back();
      std::erase_if(live_voices_,
                    [&](const auto& entry) { return entry.second.depth == scenes_.size(); });
    }
  }

  void set_paused(VoiceId id, bool paused) {
    if (const auto found = live_voices_.find(id); found != live_voices_.end()) {
      found->second.paused = paused;
    }
  }

  bool is_running(const ModelVoice& voice) const {
    return !voice.paused && voice.depth + 1 == scenes_.size();
  }

  /// A voice may start up to 6 ms late, when it has to wait for a stolen source.
  bool check_finished(VoiceId id, const ModelVoice& voice) const {
    const bool finished = fixture_.world.state(id) == VoiceState::finished;
    if (finished) {
      EXPECT_TRUE(!voice.loop && voice.played_seconds > 0.3 - 1e-6) << voice.played_seconds;
    } else {
      EXPECT_TRUE(voice.loop || voice.played_seconds < 0.306) << voice.played_seconds;
    }
    return finished;
  }

  std::mt19937 random_;
  OfflineFixture fixture_{{.max_sources = source_limit, .max_bed_voices = 0}};
  std::array<Sound, 2> sounds_;
  std::vector<Scene> scenes_{fixture_.world};
  std::vector<VoiceId> ids_{VoiceId{}};
  std::map<VoiceId, ModelVoice> live_voices_;
};

TEST(SceneStackModel, RandomCallsPreserveSourceLimitAndIdInvariants) {
  for (std::uint32_t seed = 1; seed <= 6; ++seed) {
    SCOPED_TRACE(seed);
    ReferenceModel model{seed};
    for (std::uint32_t frame = 0; frame < 600 && !testing::Test::HasFailure(); ++frame) {
      for (std::uint32_t call_index = 0; call_index < (frame + seed) % 4; ++call_index) {
        model.make_random_call();
      }
      model.run_and_check(frame % 7 == 0 ? 0.05 : 0.0125);
    }
    model.check_final_state();
  }
}

}  // namespace
}  // namespace fermata::test
