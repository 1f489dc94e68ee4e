#include <algorithm>
#include <cmath>
#include <map>
#include <thread>

#include "tests/spatial/spatial_fixture.hpp"

namespace fermata::test {
namespace {

FOR_EACH_PLAYBACK_PATH(EmitterOcclusion);

TEST_P(EmitterOcclusion, ReducesGainAndHighFrequencies) {
  SpatialFixture fixture{GetParam()};
  const EmitterId emitter = fixture.play_loop_at(
      unit_forward, make_sine_sum(std::array{low_frequency_hz, 5000.0, high_frequency_hz}, 0.1));
  const StereoAudio unoccluded = fixture.render_steady_state();
  for (const float occlusion : {0.5F, 1.0F, 0.0F}) {
    fixture.world.set_occlusion(emitter, occlusion);
    fixture.run_for(0.1);
    fixture.suspend_scene_for(0.1);
    const StereoAudio rendered_audio = fixture.render_steady_state(0.5);
    EXPECT_NEAR(measure_gain_change_db(low_frequency_hz, rendered_audio, unoccluded),
                occlusion * to_decibels(0.3F), 0.2F);
    EXPECT_NEAR(measure_gain_change_db(5000, rendered_audio, unoccluded),
                occlusion * to_decibels(0.03F), 1);
    EXPECT_LT(measure_gain_change_db(high_frequency_hz, rendered_audio, unoccluded),
              occlusion * to_decibels(0.03F) + 0.1F);
  }
}

TEST_P(EmitterOcclusion, EngineOptionsAndAcousticsScaleAttenuation) {
  SpatialFixture fixture{GetParam(), {.occlusion = {.gain = 0.01F, .low_pass = 1}}};
  const EmitterId emitter = fixture.play_loop_at(unit_forward, make_low_and_high_sines(),
                                                 {.acoustics = {.occlusion = 0.5F}});
  const StereoAudio unoccluded = fixture.render_steady_state();
  fixture.world.set_occlusion(emitter, 1);
  const StereoAudio rendered_audio = fixture.render_steady_state(0.3);
  EXPECT_NEAR(measure_gain_change_db(low_frequency_hz, rendered_audio, unoccluded), -20, 0.2F);
  EXPECT_NEAR(measure_gain_change_db(high_frequency_hz, rendered_audio, unoccluded), -20, 0.2F);
}

TEST_P(EmitterOcclusion, AbruptOrRapidChangesDoNotClick) {
  for (const OcclusionEffect effect : {OcclusionEffect{}, {1, 0.001F}, {0.001F, 0.001F}}) {
    SpatialFixture fixture{GetParam(), {.occlusion = effect}};
    fixture.world.add_zone({});
    const EmitterId emitter = fixture.play_loop_at({1, 0, 0}, make_100hz_sine(0.1));
    float occlusion = 0;
    for (const double seconds : {0.1025, 0.5, 0.5, 0.02, 0.02, 0.05, 0.0125, 0.1, 0.4}) {
      fixture.run_for(seconds);
      fixture.world.set_occlusion(emitter, occlusion = 1 - occlusion);
    }
    EXPECT_GT(measure_peak(fixture.rendered_audio.right), 0.45F);
    EXPECT_LT(fixture.rendered_audio.measure_max_step(), click_threshold);
  }
}

TEST_P(EmitterOcclusion, OccludedVoiceIsFilteredFromItsStart) {
  const auto measure_one_shot_rms = [](float occlusion, bool uses_query) {
    SpatialFixture fixture{GetParam()};
    fixture.run_for(0.1);
    const EmitterId emitter = fixture.world.add_emitter(unit_forward);
    if (uses_query) {
      fixture.world.set_occlusion_query([&](const OcclusionRay&) { return occlusion; });
    } else {
      fixture.world.set_occlusion(emitter, occlusion);
    }
    fixture.play_samples(make_sine(high_frequency_hz, 0.02), {.emitter = emitter});
    return measure_stereo_rms(fixture.run_for(0.1));
  };
  EXPECT_LT(to_decibels(measure_one_shot_rms(1, false) / measure_one_shot_rms(0, false)), -25);
  EXPECT_LT(to_decibels(measure_one_shot_rms(1, true) / measure_one_shot_rms(0, true)), -25);
}

TEST(OcclusionRanking, OccludedVoiceIsFilteredIndividuallyAtHighVoiceCount) {
  SpatialFixture fixture{PlaybackPath::clip, {.max_sources = 4}};
  for (int i = 0; i < 20; ++i) {
    fixture.play_loop_at(unit_forward, make_sine(1000, 0.1), {.gain = 0.05F});
  }
  const EmitterId emitter =
      fixture.play_loop_at(unit_forward, make_sine(high_frequency_hz, 0.1), {.gain = 0.04F});
  const StereoAudio unoccluded = fixture.render_steady_state();
  fixture.world.set_occlusion(emitter, 1);
  const StereoAudio occluded = fixture.render_steady_state(0.6);
  EXPECT_LT(measure_gain_change_db(high_frequency_hz, occluded, unoccluded), -28);
  EXPECT_NEAR(measure_gain_change_db(1000, occluded, unoccluded), 0, 0.3F);
}

TEST_P(EmitterOcclusion, QueryReceivesRayAndItsResultIsApplied) {
  SpatialFixture fixture{GetParam()};
  const std::array listeners{Listener{.position = {500, 0, 0}},
                             Listener{.position = {0, 0, 9}, .distance_from = glm::vec3{0, 0, 1}}};
  fixture.world.set_listeners(listeners);
  const EmitterId emitter = fixture.play_loop_at(unit_forward, make_100hz_sine(0.1));
  const StereoAudio unoccluded = fixture.render_steady_state();
  float query_result = 0;
  fixture.world.set_occlusion_query([&, own = std::this_thread::get_id()](const OcclusionRay& ray) {
    EXPECT_EQ(std::this_thread::get_id(), own);
    EXPECT_EQ(ray.sound, unit_forward);
    EXPECT_EQ(ray.listener, listeners[1].distance_from);
    EXPECT_EQ(ray.emitter, emitter);
    return query_result;
  });
  for (const auto& [returned_occlusion, rendered_audio] :
       {std::pair{0.5F, 0.5F}, {NAN, 0.5F}, {-3.0F, 0.0F}, {INFINITY, 1.0F}}) {
    query_result = returned_occlusion;
    EXPECT_NEAR(
        measure_gain_change_db(low_frequency_hz, fixture.render_steady_state(0.3), unoccluded),
        rendered_audio * to_decibels(0.3F), 0.2F)
        << returned_occlusion;
  }
  fixture.world.set_occlusion_query({});
  EXPECT_NEAR(
      measure_gain_change_db(low_frequency_hz, fixture.render_steady_state(0.3), unoccluded), 0,
      0.2F);
  EXPECT_LT(fixture.rendered_audio.measure_max_step(), click_threshold);
}

/// Counts occlusion queries by the sound's x coordinate.
struct RayCounter {
  std::map<float, int> count_by_x;
  int current_frame_ray_count = 0;

  OcclusionQuery make_query() {
    return [this](const OcclusionRay& ray) {
      ++count_by_x[ray.sound.x];
      ++current_frame_ray_count;
      return 0.0F;
    };
  }
};

TEST(OcclusionRays, BudgetIsSharedRoundRobinAmongAudibleEmitters) {
  SpatialFixture fixture{PlaybackPath::clip};
  const Sound sound = fixture.make_clip(make_100hz_sine(0.1));
  for (int i = 1; i <= 50; ++i) {
    const auto x = static_cast<float>(i);
    const EmitterId two_voice_emitter = fixture.world.add_emitter({x, 0, 0});
    fixture.world.play(sound, {.loop = true, .emitter = two_voice_emitter});
    fixture.world.play(sound, {.loop = true, .emitter = two_voice_emitter});
    fixture.world.play(sound, {.loop = true, .position = glm::vec3{-100 - x, 0, 0}});
  }
  const glm::vec3 nearby{-1, 0, 0};
  fixture.world.add_emitter(nearby);
  fixture.world.play(sound, {.loop = true});
  fixture.world.play(sound, {.gain = 0, .loop = true, .position = nearby});
  fixture.world.play(sound, {.loop = true, .position = nearby, .acoustics = {.occlusion = 0}});
  fixture.world.pause(fixture.world.play(sound, {.loop = true, .position = nearby}));
  RayCounter rays;
  fixture.world.set_occlusion_query(rays.make_query(), 10);
  for (int frame = 0; frame < 20; ++frame) {
    fixture.run_for(0.01);
    EXPECT_EQ(std::exchange(rays.current_frame_ray_count, 0), 10);
  }
  EXPECT_EQ(rays.count_by_x.size(), 50U);
  for (const auto& [x, count] : rays.count_by_x) {
    EXPECT_GT(x, 0);
    EXPECT_NEAR(count, 4, 1) << x;
  }
  fixture.suspend_scene_for(0.1);
  EXPECT_EQ(rays.current_frame_ray_count, 0);
}

TEST(OcclusionRays, ManyNewVoicesDoNotStarveAnExistingVoice) {
  for (const int budget : {1, 2, 16}) {
    SpatialFixture fixture{PlaybackPath::clip};
    const Sound sound = fixture.make_clip(make_100hz_sine(0.02));
    RayCounter rays;
    fixture.world.set_occlusion_query(rays.make_query(), budget);
    fixture.world.play(sound, {.loop = true, .position = glm::vec3{1, 0, 0}});
    for (int frame = 0; frame < 60; ++frame) {
      fixture.run_for(0.01);
      EXPECT_LE(std::exchange(rays.current_frame_ray_count, 0), budget);
      for (int i = 0; i < 20; ++i) {
        fixture.world.play(sound, {.position = glm::vec3{2, 0, 0}});
      }
    }
    EXPECT_GE(rays.count_by_x[1], 10) << budget;
  }
}

TEST(OcclusionRays, ManyDistantVoicesDoNotDelayANearVoicesQuery) {
  OfflineFixture fixture{{.max_bed_voices = 2048}};
  const Sound silence = fixture.make_clip(make_constant(0, 0.1));
  for (int i = 0; i < 2000; ++i) {
    fixture.world.play(silence, {.gain = 0.2F, .loop = true, .position = glm::vec3{0, 0, -50}});
  }
  const EmitterId nearby = fixture.world.add_emitter({-2, 0, 0});
  fixture.world.play(fixture.make_clip(make_sine(100, 1)), {.loop = true, .emitter = nearby});
  bool is_occluded = false;
  fixture.world.set_occlusion_query(
      [&](const OcclusionRay& ray) { return is_occluded && ray.emitter == nearby ? 1.0F : 0.0F; });
  fixture.run_for(2.5);
  for (const bool should_occlude : {true, false, true}) {
    is_occluded = should_occlude;
    fixture.run_for(0.3);
    EXPECT_NEAR(measure_amplitude(fixture.run_for(0.1).left, 100), should_occlude ? 0.075F : 0.25F,
                0.01F);
  }
}

TEST(OcclusionRanking, OccludedVoiceLosesAndRegainsItsSource) {
  SpatialFixture fixture{PlaybackPath::clip, {.max_sources = 1, .max_bed_voices = 0}};
  fixture.play_loop_at(2.0F * unit_forward, make_100hz_sine(0.1));
  fixture.play_loop_at(4.0F * unit_forward, make_sine(200, 0.1));
  bool is_occluded = false;
  fixture.world.set_occlusion_query(
      [&](const OcclusionRay& ray) { return is_occluded && ray.sound.z > -3 ? 1.0F : 0.0F; }, 1);
  for (const bool should_occlude : {false, true, false}) {
    is_occluded = should_occlude;
    EXPECT_NEAR(measure_frequency(fixture.render_steady_state(0.4).left),
                should_occlude ? 200 : 100, 1);
  }
  EXPECT_LT(fixture.rendered_audio.measure_max_step(), click_threshold);
}

TEST(OcclusionRanking, OcclusionPersistsAcrossSuspension) {
  SpatialFixture fixture{PlaybackPath::clip};
  const Sound sound = fixture.make_clip(make_constant(0.02F, 0.1));
  for (int i = 0; i < 10; ++i) {
    fixture.world.play(sound, {.loop = true, .position = unit_forward});
  }
  fixture.world.set_occlusion_query([](const OcclusionRay&) { return 1.0F; }, 1);
  const float occluded = measure_peak(fixture.render_steady_state(1).left);
  EXPECT_NEAR(occluded, 10 * 0.02F * 0.3F * 0.6F, 0.002F);
  fixture.suspend_scene_for(0.2);
  EXPECT_LT(measure_peak(fixture.run_for(0.3).left), 1.1F * occluded);
}

}  // namespace
}  // namespace fermata::test
