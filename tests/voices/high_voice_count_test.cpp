#include <algorithm>
#include <limits>
#include <map>
#include <random>

#include "tests/support/heap_statistics.hpp"
#include "tests/support/load_mode_suite.hpp"

namespace fermata::test {
namespace {

TEST(HighVoiceCount, ThousandVoicesAreAudibleWith32Sources) {
  OfflineFixture fixture{{.max_bed_voices = 1000}};
  const Sound tone = fixture.make_clip(make_sine(500, 0.1, 0.0005F));
  for (int i = 0; i < 1000; ++i) {
    fixture.world.play(tone, {.loop = true, .position = glm::vec3{-1, 0, 0}});
  }
  EXPECT_NEAR(measure_amplitude(fixture.run_for(0.1).left, 500), 0.5F, 0.005F);
  EXPECT_EQ(fixture.engine.stats().sources_in_use, 32U);
  EXPECT_EQ(fixture.engine.stats().virtual_voices, 0U);
}

TEST(HighVoiceCount, FullSubmixVirtualizesQuietestAndAdmitsLouderOrHigherPriorityVoices) {
  OfflineFixture fixture{{.max_sources = 4, .max_bed_voices = 16}};
  const Sound silence = fixture.make_clip(make_constant(0, 0.1));
  for (int i = 0; i < 2000; ++i) {
    fixture.world.play(
        silence, {.loop = true, .position = glm::vec3{0, 0, 10 + static_cast<float>(i) / 100}});
  }
  const EmitterId distant_emitter = fixture.world.add_emitter({-50, 0, 0});
  const VoiceId voice = fixture.world.play(fixture.make_clip(make_sine(500, 1)),
                                           {.loop = true, .emitter = distant_emitter});
  const auto is_audible = [&](double frequency_hz) {
    fixture.run_for(0.1);
    return measure_amplitude(fixture.run_for(0.1).left, frequency_hz) > 0.001F;
  };
  EXPECT_FALSE(is_audible(500));
  EXPECT_EQ(fixture.engine.stats().bed_voices, 16U);
  fixture.world.set_gain(voice, 10);
  EXPECT_TRUE(is_audible(500));
  fixture.world.set_gain(voice, 1);
  EXPECT_FALSE(is_audible(500));
  fixture.world.move_emitter(distant_emitter, {-5, 0, 0});
  EXPECT_TRUE(is_audible(500));

  const glm::vec3 distant_position{-70, 0, 0};
  fixture.world.play(fixture.make_clip(make_sine(700, 1)),
                     {.priority = 1, .position = distant_position});
  EXPECT_TRUE(is_audible(700));
  fixture.world.play(fixture.make_clip(make_sine(900, 1)),
                     {.position = distant_position, .acoustics = {.rolloff = Rolloff::linear}});
  EXPECT_TRUE(is_audible(900));
  const VoiceId dropped_voice = fixture.world.play(
      silence, {.loop = true, .position = distant_position, .at_cap = AtCap::drop});
  fixture.run_for(0.05);
  EXPECT_EQ(fixture.find_finish_reason(dropped_voice), FinishReason::dropped);
}

TEST(HighVoiceCount, BulkMoveAcceptsAnyOrderAndSkipsInvalidEntries) {
  const OfflineFixture fixture;
  std::vector<EmitterId> ids;
  std::vector<glm::vec3> positions;
  for (int i = 0; i < 500; ++i) {
    ids.push_back(fixture.world.add_emitter({}));
    positions.emplace_back(i, 1, 2);
  }
  std::shuffle(ids.begin() + 400, ids.end(), std::mt19937{1});
  fixture.world.remove_emitter(ids[70]);
  positions[200].y = std::numeric_limits<float>::quiet_NaN();
  positions[300].z = std::numeric_limits<float>::max();
  fixture.world.move_emitters(ids, positions);
  EXPECT_EQ(fixture.count_log_lines("positions must be finite"), 1U);
  positions[200] = {};
  const SceneSnapshot snapshot = fixture.world.snapshot();
  ASSERT_EQ(snapshot.emitters.size(), 499U);
  for (const EmitterSnapshot& emitter : snapshot.emitters) {
    EXPECT_EQ(emitter.position,
              positions.begin()[std::ranges::find(ids, emitter.id) - ids.begin()]);
  }
}

TEST(HighVoiceCount, SequentialMovesSkipStaleIdsAndBringVoicesInRange) {
  OfflineFixture fixture;
  const Sound tone = fixture.make_clip(make_sine(500, 0.1));
  std::vector<EmitterId> ids;
  std::vector<VoiceId> voices;
  for (int i = 0; i < 200; ++i) {
    ids.push_back(fixture.world.add_emitter({1000, 0, 0}));
    voices.push_back(fixture.world.play(tone, {.loop = true, .emitter = ids.back()}));
  }
  fixture.run_for(0.05);
  fixture.world.remove_emitter(ids[70]);
  const Scene menu_scene = fixture.scenes.push();
  menu_scene.move_emitter(menu_scene.add_emitter({}), {1, 0, 0});
  fixture.scenes.pop();
  const auto is_near = [](std::size_t i) { return i % 35 == 0; };
  for (std::size_t i = 0; i < ids.size(); ++i) {
    fixture.world.move_emitter(ids[i], {is_near(i) ? 2 : 2000, 0, 0});
  }
  fixture.world.move_emitter({}, {2, 0, 0});
  fixture.run_for(0.05);
  for (std::size_t i = 0; i < ids.size(); ++i) {
    EXPECT_EQ(fixture.world.explain(voices[i]).tier != Tier::none, is_near(i) && i != 70) << i;
  }
}

TEST(HighVoiceCount, ShuffledBulkMovesStayCorrectWhileEmittersAreReplaced) {
  OfflineFixture fixture;
  const Sound tone = fixture.make_clip(make_sine(500, 0.1));
  std::vector<EmitterId> ids;
  std::map<EmitterId, VoiceId> voices;
  const auto spawn_emitter = [&] {
    const EmitterId id = fixture.world.add_emitter({});
    voices[id] = fixture.world.play(tone, {.loop = true, .emitter = id, .max_distance = 5});
    return id;
  };
  std::generate_n(std::back_inserter(ids), 2400, spawn_emitter);
  const SceneStack other_stack{fixture.engine};
  ids.push_back(other_stack.top().add_emitter({}));
  ids.push_back(ids.front());
  ids.emplace_back();
  std::mt19937 random_engine{1};
  std::ranges::shuffle(ids, random_engine);

  for (int frame = 0; frame < 60; ++frame) {
    EmitterId& replaced_id = ids[random_engine() % ids.size()];
    fixture.world.remove_emitter(std::exchange(replaced_id, spawn_emitter()));
    std::vector<glm::vec3> positions;
    std::map<EmitterId, glm::vec3> expected;
    for (const EmitterId id : ids) {
      expected[id] =
          positions.emplace_back(random_engine() % 500 == 0 ? 2 : 1000, random_engine() % 3, 0);
    }
    fixture.world.move_emitters(std::span{ids}.first(1200), std::span{positions}.first(1200));
    fixture.world.move_emitters(std::span{ids}.subspan(1200), std::span{positions}.subspan(1200));
    fixture.run_for(1.0 / 60);
    for (const EmitterSnapshot& emitter : fixture.world.snapshot().emitters) {
      ASSERT_EQ(emitter.position, expected.at(emitter.id));
      ASSERT_EQ(fixture.world.explain(voices.at(emitter.id)).tier != Tier::none,
                emitter.position.x < 5);
    }
  }
}

TEST(HighVoiceCount, BulkMoveWithNullIdsDoesNotAllocate) {
  const OfflineFixture fixture;
  std::vector<EmitterId> ids(4000);
  std::mt19937 random_engine{1};
  std::ranges::generate(
      ids, [&] { return random_engine() % 4 == 0 ? EmitterId{} : fixture.world.add_emitter({}); });
  const std::vector<glm::vec3> positions(ids.size(), glm::vec3{1});
  const std::size_t baseline = get_thread_allocation_count();
  for (int frame = 0; frame < 100; ++frame) {
    fixture.world.move_emitters(ids, positions);
  }
  EXPECT_EQ(get_thread_allocation_count(), baseline);
  for (const EmitterSnapshot& emitter : fixture.world.snapshot().emitters) {
    ASSERT_EQ(emitter.position, glm::vec3{1});
  }
}

TEST(HighVoiceCount, VirtualVoiceAndEmitterUseAtMost384Bytes) {
  if (!get_heap_bytes_in_use()) {
    GTEST_SKIP() << "This build cannot measure the heap.";
  }
  OfflineFixture fixture;
  const std::array sounds{fixture.make_clip(make_100hz_sine(0.1)),
                          fixture.make_clip(make_100hz_sine(0.2)),
                          fixture.make_clip(make_100hz_sine(0.3))};
  const std::size_t baseline = get_heap_bytes_in_use().value_or(0);
  for (std::size_t voice_count = 1; voice_count <= 140'000; ++voice_count) {
    // Worst case: the voice has a stop time and a fade, and its emitter has all attributes.
    const EmitterId emitter = fixture.world.add_emitter({200 + voice_count, 0, 0});
    fixture.world.set_velocity(emitter, {1, 0, 0});
    fixture.world.set_direction(emitter, {0, 1, 0});
    fixture.world.set_occlusion(emitter, 0.5F);
    fixture.world.play(sounds.at(voice_count % 3),
                       {.emitter = emitter,
                        .fade_in = Seconds{1},
                        .acoustics = {.radius = static_cast<float>(voice_count % 10)}});
    if (voice_count % 500 == 0) {
      fixture.engine.update();
      ASSERT_EQ(fixture.engine.stats().virtual_voices, voice_count);
      ASSERT_LE(get_heap_bytes_in_use().value_or(0) - baseline, 384 * voice_count)
          << voice_count << " voices";
    }
  }
}

TEST(HighVoiceCount, BurstOfPlaysStaysWithinMemoryBudgetAndFreesChangeBuffers) {
  if (!get_heap_bytes_in_use()) {
    GTEST_SKIP() << "This build cannot measure the heap.";
  }
  constexpr std::size_t voice_count = 100'000;
  OfflineFixture fixture;
  const Sound sound = fixture.make_clip(make_100hz_sine(0.1));
  std::vector<VoiceId> voices(voice_count);
  const std::size_t baseline = get_heap_bytes_in_use().value_or(0);
  for (std::size_t i = 0; i < voice_count; ++i) {
    // In range and with a non-zero priority, so that every voice is evaluated in every update.
    voices[i] =
        fixture.world.play(sound, {.priority = 1, .emitter = fixture.world.add_emitter({5, 0, 0})});
    fixture.world.set_pitch(voices[i], 0.5F);
  }
  fixture.engine.update();
  EXPECT_LE(get_heap_bytes_in_use().value_or(0) - baseline, 384 * voice_count);
  for (const VoiceId voice : voices) {
    fixture.world.set_gain(voice, 0.5F);
  }
  fixture.engine.update();
  fixture.world.set_listener({.position = {1000, 0, 0}});
  for (int frame = 0; frame <= 600; ++frame) {
    fixture.engine.update();
  }
  EXPECT_EQ(fixture.engine.stats().virtual_voices, voice_count);
  EXPECT_LE(get_heap_bytes_in_use().value_or(0) - baseline, 384 * voice_count);
}

}  // namespace
}  // namespace fermata::test
