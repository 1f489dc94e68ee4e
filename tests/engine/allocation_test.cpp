#include <array>

#include "tests/support/heap_statistics.hpp"
#include "tests/support/load_mode_suite.hpp"

namespace fermata::test {
namespace {

TEST(Allocation, PlayAndUpdateAllocateNothingInASteadyState) {
  OfflineFixture game{{.max_sources = 8}};
  const std::array sounds{game.make_clip(make_100hz_sine(0.1)),
                          game.make_sound(LoadMode::stream, make_100hz_sine(0.1))};
  const EmitterId emitter = game.world.add_emitter({});
  std::size_t allocation_count = 0;
  for (std::size_t frame = 0; frame < 300; ++frame) {
    const std::size_t initial_allocation_count = get_thread_allocation_count();
    const auto x = static_cast<float>(frame % 20) * 10;
    game.world.move_emitter(emitter, {x, 0, 0});
    game.world.stop(game.world.play(sounds[0]));
    game.world.stop(game.world.play(sounds[0], {.emitter = emitter}), 50ms);
    game.world.set_pitch(game.world.play(sounds[frame % 2], {.position = glm::vec3{x, 0, 0}}),
                         1.5F);
    game.engine.update();
    allocation_count += frame < 100 ? 0 : get_thread_allocation_count() - initial_allocation_count;
    game.render_frames(OfflineFixture::frames_per_update);
  }
  EXPECT_EQ(allocation_count, 0U);
  EXPECT_GT(measure_peak(game.get_right_channel()), 0.1F);
}

TEST(Allocation, FirstPlaysInAReusedSceneDoNotAllocate) {
  OfflineFixture game;
  const Sound sound = game.make_clip(make_100hz_sine(0.1));
  std::size_t allocation_count = 0;
  for (int open_index = 0; open_index < 2; ++open_index) {
    const Scene menu = game.scenes.push();
    game.engine.update();
    const std::size_t initial_allocation_count = get_thread_allocation_count();
    menu.play(sound);
    menu.play(sound, {.bus = Bus::ui});
    game.engine.update();
    allocation_count = get_thread_allocation_count() - initial_allocation_count;
    game.scenes.pop();
  }
  EXPECT_EQ(allocation_count, 0U);
}

TEST(Allocation, StreamUsesUnderOneMegabyteAndFreesItOnStop) {
  if (!get_heap_bytes_in_use()) {
    GTEST_SKIP() << "This build cannot measure the heap.";
  }
  OfflineFixture game{{.max_sources = 1}};
  const std::filesystem::path file =
      game.write_wav_file(interleave_channels({make_noise(30), make_noise(30)}), 2);
  Samples output(1600);
  const auto measure_heap_after = [&](int update_count) {
    for (int frame = 0; frame < update_count; ++frame) {
      game.engine.update();
      game.engine.render(output);
    }
    return static_cast<std::ptrdiff_t>(get_heap_bytes_in_use().value_or(0));
  };
  // OpenAL allocates its internal voices on the first play; exclude them from the measurement.
  game.world.play(game.make_clip({0.1F}));
  const std::ptrdiff_t idle_bytes = measure_heap_after(5);
  const VoiceId voice = game.world.play(value_or_throw(game.engine.open_stream(file)));
  const std::ptrdiff_t playing_bytes = measure_heap_after(1500);
  EXPECT_GT(measure_peak(output), 0.1F);
  EXPECT_LT(playing_bytes - idle_bytes, 700'000);
  game.world.stop(voice);
  EXPECT_GT(playing_bytes - measure_heap_after(5), 350'000);
}

}  // namespace
}  // namespace fermata::test
