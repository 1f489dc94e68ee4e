// At these sizes a quadratic algorithm takes minutes and exceeds the test timeout. The benchmarks
// measure the actual times.

#include <gtest/gtest.h>

#include <algorithm>

#include "tests/support/load_mode_suite.hpp"

namespace fermata::test {
namespace {

TEST(Scalability, RemovingZonesOldestFirst) {
  const OfflineFixture fixture;
  std::vector<ZoneId> zones(200'000);
  std::ranges::generate(zones, [&] { return fixture.world.add_zone({}); });
  for (const ZoneId zone : std::span{zones}.first(zones.size() - 2)) {
    fixture.world.remove_zone(zone);
  }
  const std::vector<ZoneSnapshot> remaining_zones = fixture.world.snapshot().zones;
  ASSERT_EQ(remaining_zones.size(), 2U);
  EXPECT_EQ(remaining_zones.back().id, zones.back());
}

TEST(Scalability, PlayingCueWithManyActiveVoices) {
  constexpr int max_voice_count = 100'000;
  OfflineFixture fixture;
  const Bank bank = value_or_throw(
      fixture.engine.add_bank({.cues = {{.name = "shot",
                                         .sounds = {fixture.make_clip(make_100hz_sine(1))},
                                         .max_voices = max_voice_count}}}));
  for (int index = 0; index < max_voice_count; ++index) {
    fixture.world.play_cue("shot", {.priority = index + 1 < max_voice_count ? 1 : 0});
    fixture.world.play_cue("shot", {.loop = true, .position = glm::vec3{index, 0, 0}});
  }
  for (int index = 0; index < max_voice_count / 2; ++index) {
    ASSERT_TRUE(fixture.world.play_cue("shot"));
    ASSERT_FALSE(fixture.world.play_cue("shot", {.gain = 0.01F}));
  }
  fixture.update_engine();
  EXPECT_EQ(fixture.engine.stats().voices, 2U * max_voice_count);
}

TEST(Scalability, PlayingCueWithManyVoicesOfMixedPriority) {
  constexpr int max_voice_count = 150'000;
  OfflineFixture fixture;
  const Bank bank = value_or_throw(
      fixture.engine.add_bank({.cues = {{.name = "shot",
                                         .sounds = {fixture.make_clip(make_100hz_sine(1))},
                                         .max_voices = max_voice_count}}}));
  for (int index = 0; index < max_voice_count; ++index) {
    fixture.world.play_cue("shot", index % 2 == 0
                                       ? CueOverrides{.gain = 1.0F, .priority = 0}
                                       : CueOverrides{.gain = 0.01F, .priority = 2 + index});
  }
  for (int index = 0; index < max_voice_count; ++index) {
    ASSERT_FALSE(fixture.world.play_cue("shot", {.gain = 0.01F, .priority = 0}));
  }
  EXPECT_EQ(fixture.engine.stats().voices, std::size_t{max_voice_count});
}

TEST(Scalability, EnteringAndLeavingManyMixes) {
  OfflineFixture fixture;
  BankDefinition definition;
  for (int index = 0; index < 50'000; ++index) {
    definition.mixes.push_back(
        {std::to_string(index), {{"effects", index % 2 == 0 ? 0.3F : 0.0F}}});
  }
  const Bank bank = value_or_throw(fixture.engine.add_bank(definition));
  for (const MixDefinition& mix : definition.mixes) {
    fixture.world.enter_mix(mix.name, 0s);
  }
  for (const MixDefinition& mix : std::span{definition.mixes}.subspan(1)) {
    fixture.world.leave_mix(mix.name, 0s);
  }
  fixture.world.play(fixture.make_clip(make_constant(1, 1)));
  EXPECT_FLOAT_EQ(fixture.run_for(0.1).left.back(), 0.3F * half_power_gain);
}

}  // namespace
}  // namespace fermata::test
