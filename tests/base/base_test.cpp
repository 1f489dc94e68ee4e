#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <map>
#include <random>
#include <set>

#include "engine/src/base/sparse_set.hpp"
#include "engine/src/spatial/listener_transform.hpp"
#include "engine/src/spatial/spatializer.hpp"
#include "engine/src/voices/playback.hpp"
#include "engine/src/voices/ranking.hpp"
#include "engine/src/voices/stop_queue.hpp"

namespace fermata::detail {
namespace {

struct TestVoice {
  VoiceId id;
  int value = 0;
};

TEST(SparseSet, MatchesStdMapAndNeverReusesAnId) {
  std::mt19937 random{7};
  SparseSet<TestVoice> sparse_set;
  std::map<VoiceId, int> model;
  std::vector<VoiceId> issued_ids{VoiceId{}};
  for (int step = 0; step < 5000; ++step) {
    const VoiceId id = issued_ids[random() % issued_ids.size()];
    TestVoice* item = sparse_set.find(id);
    ASSERT_EQ(item != nullptr, model.contains(id));
    if (item != nullptr) {
      ASSERT_EQ(item->value, model[id]);
      sparse_set.erase(*item);
      model.erase(id);
    } else {
      const VoiceId inserted_id = sparse_set.insert({{}, step}).id;
      ASSERT_GT(inserted_id, issued_ids.back());
      issued_ids.push_back(inserted_id);
      model[inserted_id] = step;
    }
    ASSERT_EQ(sparse_set.size(), model.size());
  }
}

TEST(Clock, HoldsBusTimeAtRateZeroAndResumesFromIt) {
  Clock clock;
  clock.set_rate(10, 1);
  clock.set_rate(12, 0);
  EXPECT_EQ(clock.to_bus_time(50), 2);
  clock.set_rate(50, 0.5);
  EXPECT_EQ(clock.to_bus_time(54), 4);
  EXPECT_EQ(clock.to_audio_time(4), 54);
}

TEST(StopQueue, OrdersByEndTimeThenIdAfterRandomUpdates) {
  std::mt19937 random{7};
  std::pmr::unsynchronized_pool_resource node_pool;
  StopQueue queue{node_pool};
  std::vector<double> stop_times(100, infinite_time);
  for (int step = 0; step < 5000; ++step) {
    const std::size_t index = random() % stop_times.size();
    const double time = random() % 3 == 0 ? infinite_time : static_cast<double>(random() % 50);
    queue.reschedule_voice({index + 1}, std::exchange(stop_times[index], time), time);
    const auto earliest = std::ranges::min_element(stop_times);
    const VoiceId expected{*earliest == infinite_time
                               ? 0
                               : static_cast<std::uint64_t>(earliest - stop_times.begin()) + 1};
    ASSERT_EQ(queue.find_first_due(std::min(*earliest, 50.0)), expected);
    ASSERT_FALSE(queue.find_first_due(std::min(*earliest, 50.0) - 0.5));
  }
}

TEST(PlayRange, PlaysTheIntroOnceAndThenWraps) {
  const PlayRange range = PlayRange::make_range(10, {2, 5}, true);
  std::vector<std::int64_t> frames(9);
  for (std::size_t position = 0; position < frames.size(); ++position) {
    frames[position] = range.get_frame_at(static_cast<std::int64_t>(position));
  }
  EXPECT_EQ(frames, (std::vector<std::int64_t>{0, 1, 2, 3, 4, 2, 3, 4, 2}));
  EXPECT_EQ(range.get_frame_at(8.5), 2.5);
  EXPECT_EQ(range.get_contiguous_frame_count(6), 2);
}

/// Returns a playback of 10 s at 10 frames per second, started at bus time 100.
Playback make_started_playback(Playback::StartParameters start = {}) {
  start.range = PlayRange::make_range(100, {0, 100}, false);
  start.sample_rate = 10;
  Playback playback{start};
  playback.apply_change({.paused = false}, {100});
  return playback;
}

TEST(Playback, PitchSeekAndResumeMoveTheEndTime) {
  Playback playback = make_started_playback();
  EXPECT_EQ(playback.get_end_time(), 110);
  playback.apply_change({.pitch = 2.0F}, {102});
  EXPECT_EQ(playback.get_end_time(), 106);
  playback.apply_change({.seek_frame = 80}, {103});
  EXPECT_EQ(playback.get_end_time(), 104);
  playback.apply_change({.paused = true}, {103.5});
  EXPECT_EQ(playback.get_end_time(), infinite_time);
  playback.apply_change({.paused = false}, {200});
  EXPECT_EQ(playback.get_end_time(), 200.5);
  playback.apply_change({.looping = true}, {200});
  EXPECT_EQ(playback.get_end_time(), infinite_time);
}

TEST(Playback, APauseFreezesTheDelayAndTheFades) {
  Playback playback = make_started_playback({.delay = 2, .fade_in = 4});
  playback.apply_change({.paused = true}, {101});
  playback.apply_change({.pitch = 1.0F}, {150});
  EXPECT_EQ(playback.get_remaining_delay(160), 1);
  playback.apply_change({.paused = false}, {200});
  EXPECT_EQ(playback.get_position_at(202), 10);
  EXPECT_EQ(playback.get_gain_at(202), 0.25F);
}

TEST(Playback, SecondStopCanOnlyShortenTheFadeOut) {
  Playback playback = make_started_playback();
  playback.apply_change({.fade_out = 2}, {100});
  playback.apply_change({.fade_out = 5}, {101});
  EXPECT_EQ(playback.get_fade_out_end_time(), 102);
  playback.apply_change({.fade_out = 0.5}, {101});
  EXPECT_EQ(playback.get_fade_out_end_time(), 101.5);
  EXPECT_EQ(playback.get_gain_at(101), 0.5F);
}

bool is_selected_over(const VoiceCandidate& a, const VoiceCandidate& b) {
  std::array candidates{b, a};
  return select_most_important(candidates, 1).front().voice_id == a.voice_id;
}

TEST(Ranking, OrdersByPriorityThenGainWithHysteresis) {
  const VoiceCandidate real_voice{VoiceId{2}, 0, 0.5F, true, Tier::source};
  EXPECT_TRUE(is_selected_over({VoiceId{3}, 1, 0.001F}, real_voice));
  EXPECT_TRUE(is_selected_over({VoiceId{3}, 0, 0.8F}, real_voice));
  EXPECT_FALSE(is_selected_over({VoiceId{1}, 0, 0.6F}, real_voice));
  EXPECT_FALSE(is_selected_over({VoiceId{3}, 9, 1.0F, false}, real_voice));
  EXPECT_TRUE(is_selected_over({VoiceId{1}, 0, 0.5F}, {VoiceId{3}, 0, 0.5F}));
}

float compute_inverse_rolloff(float metres, float min_distance) {
  const Acoustics default_acoustics;
  return compute_distance_gain({.acoustics = default_acoustics, .min_distance = min_distance},
                               metres);
}

TEST(DistanceGain, DecreasesContinuouslyToZeroAtMaxDistance) {
  EXPECT_EQ(compute_inverse_rolloff(0, 2), 1.0F);
  EXPECT_EQ(compute_inverse_rolloff(8, 2), 0.25F);
  EXPECT_EQ(compute_inverse_rolloff(100, 2), 0.0F);
  for (const float min_distance : {1.0F, 90.0F, 500.0F}) {
    float previous_gain = 1;
    for (int centimetres = 0; centimetres <= 10'000; ++centimetres) {
      const float gain =
          compute_inverse_rolloff(static_cast<float>(centimetres) / 100, min_distance);
      ASSERT_LE(gain, previous_gain);
      ASSERT_LT(previous_gain - gain, 0.011F);
      previous_gain = gain;
    }
  }
}

}  // namespace
}  // namespace fermata::detail
