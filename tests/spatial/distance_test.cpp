#include <cmath>
#include <fermata/camera.hpp>
#include <functional>
#include <glm/ext/matrix_transform.hpp>

#include "tests/spatial/spatial_fixture.hpp"

namespace fermata::test {
namespace {

FOR_EACH_PLAYBACK_PATH(Distance);

struct RolloffCase {
  Acoustics acoustics;
  std::function<float(float)> compute_expected_gain;
};

/// For a `min_distance` of 2 and a `max_distance` of 50.
std::vector<RolloffCase> make_rolloff_cases() {
  return {
      {{}, [](float metres) { return std::min(2 / metres, 1.0F); }},
      {{.rolloff = Rolloff::linear},
       [](float metres) { return std::min((50 - metres) / 48, 1.0F); }},
      {{.rolloff = Rolloff::custom, .curve = {{2, 1}, {10, 0.2F}, {30, 0.6F}}}, [](float metres) {
         return metres < 10 ? std::min(1.2F - metres / 10, 1.0F) : std::min(metres / 50, 0.6F);
       }}};
}

TEST_P(Distance, GainFollowsEachRolloffAndFadesToZeroAtMaxDistance) {
  for (const RolloffCase& rolloff_case : make_rolloff_cases()) {
    SpatialFixture fixture{GetParam()};
    const EmitterId emitter = fixture.play_loop_at(
        unit_forward, make_100hz_sine(0.1),
        {.min_distance = 2, .max_distance = 50, .acoustics = rolloff_case.acoustics});
    const float reference_rms = measure_stereo_rms(fixture.render_steady_state());
    EXPECT_EQ(fixture.engine.stats().bed_voices > 0, GetParam() == PlaybackPath::submix);
    for (const float metres : {2.0F, 3.0F, 7.0F, 10.0F, 20.0F, 40.0F}) {
      fixture.world.move_emitter(emitter, metres * unit_forward);
      EXPECT_NEAR(to_decibels(measure_stereo_rms(fixture.render_steady_state()) / reference_rms),
                  to_decibels(rolloff_case.compute_expected_gain(metres)), 0.5F)
          << metres;
    }
    const float initial_rms = measure_stereo_rms(fixture.run_for(0.02));
    float previous = initial_rms;
    for (const StereoAudio& frame : fixture.render_sweep(40, [&](float progress) {
           fixture.world.move_emitter(emitter, (40 + 10 * progress) * unit_forward);
         })) {
      EXPECT_NEAR(measure_stereo_rms(frame), previous, initial_rms / 20);
      previous = measure_stereo_rms(frame);
    }
    EXPECT_LT(measure_stereo_rms(fixture.render_steady_state()), 1e-7F);
    EXPECT_LT(fixture.rendered_audio.measure_max_step(), click_threshold);
  }
}

TEST_P(Distance, ConeReducesGainAndHighFrequenciesOffAxis) {
  SpatialFixture fixture{GetParam()};
  const EmitterId emitter = fixture.play_loop_at(unit_forward, make_low_and_high_sines(),
                                                 {.acoustics = {.cone = {90, 270, 0.2F, 0.25F}}});
  const StereoAudio unattenuated = fixture.render_steady_state();
  fixture.world.set_direction(emitter, make_position_at_azimuth(140, 30));
  EXPECT_NEAR(measure_gain_change_db(low_frequency_hz, fixture.render_steady_state(), unattenuated),
              0, 0.1F);
  fixture.world.set_direction(emitter, make_position_at_azimuth(90));
  EXPECT_NEAR(
      measure_gain_change_db(low_frequency_hz, fixture.render_steady_state(0.3), unattenuated),
      to_decibels(0.6F), 0.2F);
  fixture.world.set_direction(emitter, unit_forward);
  fixture.suspend_scene_for(0.2);
  const StereoAudio behind = fixture.render_steady_state(0.4);
  EXPECT_NEAR(measure_gain_change_db(low_frequency_hz, behind, unattenuated), to_decibels(0.2F),
              0.2F);
  EXPECT_LT(measure_gain_change_db(high_frequency_hz, behind, unattenuated), to_decibels(0.2F) - 9);
}

TEST_P(Distance, ReversingConeDirectionDoesNotClick) {
  SpatialFixture fixture{GetParam()};
  const EmitterId emitter = fixture.play_loop_at({1, 0, 0}, make_100hz_sine(0.1),
                                                 {.acoustics = {.cone = {30, 30, 0.9F, 0}}});
  for (const float x : {-1.0F, 1.0F, -1.0F, 1.0F, 0.0F}) {
    fixture.run_for(0.3025);
    fixture.world.set_direction(emitter, {x, 0, 0});
  }
  EXPECT_GT(measure_peak(fixture.rendered_audio.right), 0.45F);
  EXPECT_LT(fixture.rendered_audio.measure_max_step(), click_threshold);
}

TEST_P(Distance, AirAbsorptionAttenuatesOnlyHighFrequencies) {
  const auto render_with_absorption = [](float air_absorption) {
    SpatialFixture fixture{GetParam()};
    fixture.play_loop_at(51.0F * unit_forward,
                         make_sine_sum(std::array{low_frequency_hz, 5000.0}, 0.1),
                         {.acoustics = {.air_absorption = air_absorption}});
    return fixture.render_steady_state();
  };
  const StereoAudio unfiltered = render_with_absorption(0);
  const StereoAudio filtered = render_with_absorption(4);
  EXPECT_NEAR(measure_gain_change_db(low_frequency_hz, filtered, unfiltered), 0, 0.1F);
  EXPECT_NEAR(measure_gain_change_db(5000, filtered, unfiltered), -0.052F * 4 * 50, 1);
}

TEST_P(Distance, PanningIsContinuousThroughTheListenerPosition) {
  for (const Hrtf hrtf : {Hrtf::off, Hrtf::on}) {
    SpatialFixture fixture{GetParam(), {.hrtf = hrtf}};
    const EmitterId emitter =
        fixture.play_loop_at({-1, 0, 0}, make_100hz_sine(0.1), {.acoustics = {.radius = 1}});
    StereoAudio previous = fixture.render_steady_state();
    const float reference_rms = measure_stereo_rms(previous);
    const std::vector<StereoAudio> frames = fixture.render_sweep(
        60, [&](float progress) { fixture.world.move_emitter(emitter, {2 * progress - 1, 0, 0}); });
    for (const StereoAudio& frame : frames) {
      EXPECT_NEAR(measure_rms(frame.left), measure_rms(previous.left), reference_rms / 20);
      // The level does not dip at the centre, and never exceeds that of the source signal.
      EXPECT_GT(to_decibels(measure_stereo_rms(frame) / reference_rms), -2);
      EXPECT_LT(measure_stereo_rms(frame), 1.01F * measure_rms(make_100hz_sine(0.1)));
      previous = frame;
    }
    EXPECT_NEAR(measure_balance_db(frames[30]), 0, 1);
    EXPECT_GT(measure_balance_db(frames.front()), measure_balance_db(frames.back()));
    EXPECT_LT(fixture.rendered_audio.measure_max_step(), click_threshold);
  }
}

TEST_P(Distance, ListenerRelativeVoiceIgnoresListenerMotionAndOcclusion) {
  SpatialFixture fixture{GetParam()};
  const EmitterId emitter = fixture.play_loop_at({-2, 0, 0}, make_100hz_sine(0.1),
                                                 {.acoustics = {.fixed_to_listener = true}});
  const StereoAudio at_origin = fixture.render_steady_state();
  EXPECT_GT(measure_balance_db(at_origin), 20);
  fixture.world.set_listener(
      {.position = {900, 5, 0}, .forward = {0, 0, 1}, .velocity = {50, 0, 0}});
  fixture.world.set_occlusion(emitter, 1);
  fixture.suspend_scene_for(0.2);
  const StereoAudio after_move = fixture.render_steady_state(0.3);
  EXPECT_NEAR(measure_gain_change_db(low_frequency_hz, after_move, at_origin), 0, 0.1F);
  EXPECT_NEAR(measure_frequency(after_move.left), low_frequency_hz, 0.1);
}

TEST_P(Distance, SpatialStereoSoundIsPannedAndAttenuated) {
  SpatialFixture fixture{GetParam()};
  const VoiceId voice =
      fixture.play_samples(interleave_channels({make_constant(0, 0.1), make_100hz_sine(0.1)}),
                           {.loop = true, .position = glm::vec3{-1, 0, 0}}, 2);
  const StereoAudio near_audio = fixture.render_steady_state();
  EXPECT_GT(measure_balance_db(near_audio), 6);
  fixture.world.set_position(voice, {-4, 0, 0});
  EXPECT_NEAR(measure_gain_change_db(low_frequency_hz, fixture.render_steady_state(), near_audio),
              -12, 0.5F);
}

TEST_P(Distance, DistanceFromSetsAttenuationAndPositionSetsPanning) {
  SpatialFixture fixture{GetParam()};
  fixture.play_loop_at({-2, 0, 0}, make_100hz_sine(0.1));
  const StereoAudio first_person = fixture.render_steady_state();
  fixture.world.set_listener({.position = {-300, 0, 0}, .distance_from = glm::vec3{0}});
  const StereoAudio third_person = fixture.render_steady_state();
  EXPECT_NEAR(to_decibels(measure_stereo_rms(third_person) / measure_stereo_rms(first_person)), 0,
              0.1F);
  EXPECT_LT(measure_balance_db(third_person), -20);
}

/// A coordinate system's axes, hard-coded so that they do not come from the code under test.
struct Axes {
  Coordinates coordinates;
  glm::vec3 right, up, forward;
};

std::vector<Axes> make_all_coordinate_systems() {
  return {{{Handedness::right, UpAxis::y, 0.01F}, {1, 0, 0}, {0, 1, 0}, {0, 0, -1}},
          {{Handedness::left, UpAxis::y, 1}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
          {{Handedness::right, UpAxis::z, 39.37F}, {1, 0, 0}, {0, 0, 1}, {0, 1, 0}},
          {{Handedness::left, UpAxis::z, 100}, {0, 1, 0}, {0, 0, 1}, {1, 0, 0}}};
}

TEST(CoordinateSystems, OutputIsEqualForEveryCoordinateSystemAndListenerHelper) {
  const auto render_in_coordinates = [](const Axes& axes, const std::optional<Listener>& listener,
                                        const glm::vec3& origin, const glm::vec3& metres) {
    SpatialFixture fixture{PlaybackPath::clip, {.hrtf = Hrtf::on, .coordinates = axes.coordinates}};
    if (listener) {
      fixture.world.set_listener(*listener);
    }
    fixture.play_loop_at(origin + metres * axes.coordinates.units_per_metre, make_noise(0.1));
    return fixture.run_for(0.05);
  };
  const StereoAudio expected = render_in_coordinates({}, {}, {}, {3, 1, -6});
  ASSERT_LT(measure_balance_db(expected), -2);
  const auto expect_same_output = [&](const StereoAudio& rendered_audio) {
    EXPECT_LT(measure_max_difference(rendered_audio.left, expected.left), 1e-3F);
    EXPECT_LT(measure_max_difference(rendered_audio.right, expected.right), 1e-3F);
  };
  for (const Axes& axes : make_all_coordinate_systems()) {
    SCOPED_TRACE(axes.coordinates.units_per_metre);
    expect_same_output(
        render_in_coordinates(axes, {}, {}, 3.0F * axes.right + axes.up + 6.0F * axes.forward));

    // The same relative position, from a camera rotated 90 degrees to the right.
    const glm::vec3 eye{7, 8, 9};
    const glm::vec3 rotated_offset = -3.0F * axes.forward + axes.up + 6.0F * axes.right;
    const glm::mat4 view = axes.coordinates.handedness == Handedness::right
                               ? glm::lookAtRH(eye, eye + axes.right, axes.up)
                               : glm::lookAtLH(eye, eye + axes.right, axes.up);
    expect_same_output(render_in_coordinates(axes, listener_from_view(view, axes.coordinates), eye,
                                             rotated_offset));
    const glm::quat rotation{axes.forward, axes.right};
    expect_same_output(render_in_coordinates(
        axes, listener_from_rotation(eye, rotation, axes.coordinates), eye, rotated_offset));
  }
}

TEST(CoordinateSystems, RangeBlendDistanceAndSpeedOfSoundAreInMetres) {
  for (const float units_per_metre : {0.01F, 100.0F}) {
    SpatialFixture fixture{PlaybackPath::clip,
                           {.coordinates = {.units_per_metre = units_per_metre}}};
    const EmitterId emitter =
        fixture.play_loop_at(101 * units_per_metre * unit_forward, make_100hz_sine(0.1));
    EXPECT_EQ(measure_stereo_rms(fixture.render_steady_state()), 0);
    fixture.world.move_emitter(emitter, 70 * units_per_metre * unit_forward);
    fixture.world.set_velocity(emitter, -34.33F * units_per_metre * unit_forward);
    EXPECT_NEAR(measure_frequency(fixture.render_steady_state().left), low_frequency_hz / 0.9, 1);
    fixture.world.stop_all();
    fixture.run_for(0.1);
    for (const float metres : {13.0F, 11.0F}) {
      fixture.world.add_zone(
          {ZoneShape::sphere, metres * units_per_metre * unit_forward, {}, 10 * units_per_metre});
      fixture.play_samples(make_noise_burst(), {});
      EXPECT_EQ(measure_stereo_rms(fixture.render_steady_state()) > 1e-5F, metres < 12);
    }
  }
}

/// Returns whether a 100 Hz voice at 2 m gets the only source, against a 300 Hz voice that is at 4
/// m by default.
bool is_near_voice_selected(PlayOptions near_options, PlayOptions far_options) {
  SpatialFixture fixture{PlaybackPath::clip, {.max_sources = 1, .max_bed_voices = 0}};
  near_options.loop = far_options.loop = true;
  near_options.position = 2.0F * unit_forward;
  far_options.position = far_options.position.value_or(4.0F * unit_forward);
  fixture.play_samples(make_100hz_sine(0.1), near_options);
  fixture.run_for(0.1);
  fixture.play_samples(make_sine(300, 0.1), far_options);
  const StereoAudio rendered_audio = fixture.render_steady_state();
  return measure_amplitude(rendered_audio.left, 100) > measure_amplitude(rendered_audio.left, 300);
}

TEST(LoudnessRanking, IncludesRolloffAndConeGain) {
  EXPECT_TRUE(is_near_voice_selected({}, {}));
  EXPECT_FALSE(is_near_voice_selected(
      {.direction = unit_forward, .acoustics = {.cone = {90, 90, 0.1F}}}, {}));
  EXPECT_FALSE(is_near_voice_selected(
      {}, {.position = 10.0F * unit_forward, .acoustics = {.rolloff = Rolloff::linear}}));
  EXPECT_FALSE(
      is_near_voice_selected({}, {.position = 70.0F * unit_forward,
                                  .acoustics = {.rolloff = Rolloff::custom, .curve = {{0, 1}}}}));
}

TEST(BankAcoustics, CueUsesCurveAndConeFromBankFile) {
  SpatialFixture fixture{PlaybackPath::clip};
  fixture.asset_directory.write_file("b.toml",
                                     "[cue.horn]\nloop = true\nfiles = '" +
                                         fixture.write_wav_file(make_100hz_sine(0.1)).string() +
                                         R"('
    curve = [[0, 1], [20, 0]]
    cone = { inner_degrees = 90, outer_degrees = 90, outer_gain = 0.5 }
    direction = [1, 0, 0])");
  const Bank bank = value_or_throw(fixture.engine.load_bank("b.toml"));
  fixture.world.play_cue("horn", {.position = glm::vec3{10, 0, 0}});
  EXPECT_NEAR(measure_peak(fixture.render_steady_state().right), 0.5F * 0.5F * 0.5F, 0.005F);
  fixture.world.stop_all();
  fixture.world.play_cue("horn",
                         {.position = glm::vec3{10, 0, 0}, .direction = glm::vec3{-1, 0, 0}});
  EXPECT_NEAR(measure_peak(fixture.render_steady_state().right), 0.5F * 0.5F, 0.005F);
}

TEST(InvalidSpatialInput, ErrorNamesTheInvalidOption) {
  SpatialFixture fixture{PlaybackPath::clip};
  const Sound sound = fixture.make_clip(make_100hz_sine(0.1));
  for (const auto& [name, acoustics] : std::vector<std::pair<std::string, Acoustics>>{
           {"rolloff must be",
            {.rolloff = static_cast<Rolloff>(7)}},  // NOLINT(*EnumCastOutOfRange)
           {"curve must have 1 to 8", {.rolloff = Rolloff::custom}},
           {"curve requires", {.curve = {{0, 1}}}},
           {"curve must have distances", {.rolloff = Rolloff::custom, .curve = {{NAN, 1}}}},
           {"cone.outer_gain", {.cone = {.outer_gain = 2}}},
           {"air_absorption", {.air_absorption = -1}},
           {"radius", {.radius = INFINITY}},
           {"doppler", {.doppler = NAN}},
           {"occlusion", {.occlusion = 2}},
           {"reverb_send", {.reverb_send = NAN}}}) {
    EXPECT_FALSE(fixture.world.play(sound, {.position = unit_forward, .acoustics = acoustics}))
        << name;
    EXPECT_EQ(fixture.count_log_lines(name), 1U) << name;
  }
  for (const auto& [name, options] : std::vector<std::pair<std::string, EngineOptions>>{
           {"units_per_metre", {.coordinates = {.units_per_metre = 0}}},
           {"doppler.factor", {.doppler = {.factor = NAN}}},
           {"speed_of_sound", {.doppler = {.speed_of_sound = 0}}},
           {"max_shift", {.doppler = {.max_shift = 0.5F}}},
           {"occlusion.gain", {.occlusion = {.gain = 0}}}}) {
    const Result<Engine> engine = Engine::open_offline(options);
    ASSERT_FALSE(engine) << name;
    EXPECT_NE(engine.error().message.find(name), std::string::npos);
  }
}

TEST(InvalidSpatialInput, RefusedCallLeavesOutputUnchanged) {
  SpatialFixture fixture{PlaybackPath::clip};
  const EmitterId emitter = fixture.play_loop_at({-2, 0, 0}, make_100hz_sine(0.1));
  const StereoAudio before = fixture.render_steady_state();
  fixture.world.set_velocity(emitter, {NAN, 0, 0});
  fixture.world.set_direction(emitter, {0, INFINITY, 0});
  fixture.world.set_occlusion(emitter, 1.5F);
  fixture.world.set_occlusion_query([](const OcclusionRay&) { return 1.0F; }, 0);
  fixture.world.set_time_scale(0);
  fixture.world.set_time_scale(NAN);
  fixture.world.set_listeners({});
  fixture.world.set_listeners(std::array<Listener, 5>{});
  fixture.world.set_listener({.distance_from = glm::vec3{NAN}});
  fixture.world.set_listener(listener_from_view(glm::mat4{0}));
  fixture.world.bus(Bus::effects).set_reverb_send(-1);
  EXPECT_FALSE(fixture.world.add_zone({.half_size = {1, -1, 1}}));
  EXPECT_FALSE(fixture.world.add_zone({.rotation = glm::mat3{2}}));
  EXPECT_FALSE(fixture.world.add_zone({.reverb = {.decay_time = 21}}));
  EXPECT_FALSE(fixture.world.add_zone({.bank_reverb = "crypt"}));
  EXPECT_FALSE(fixture.world.add_zone({.blend = NAN}));
  EXPECT_EQ(fixture.count_log_lines("refused"), 18U);
  EXPECT_LT(measure_max_difference(fixture.render_steady_state().left, before.left), 1e-5F);
}

TEST_P(Distance, ExtremeValuesLeaveTheOutputFinite) {
  constexpr float huge_value = 3e38F;
  SpatialFixture fixture{GetParam(), {.limiter = false}};
  fixture.world.add_zone({.half_size = glm::vec3{huge_value}, .blend = huge_value});
  for (const float magnitude : {0.0F, 1e-38F, 1e-3F, 1e19F, huge_value}) {
    const float range = std::max(magnitude, 1e-44F);
    for (const Rolloff rolloff : {Rolloff::inverse, Rolloff::linear}) {
      const EmitterId emitter =
          fixture.play_loop_at({magnitude / 2, 0, 0}, make_100hz_sine(0.1),
                               {.min_distance = range,
                                .max_distance = range,
                                .acoustics = {rolloff, {}, {0, 0, 0, 0}, 100, magnitude, 100}});
      fixture.world.set_velocity(emitter, {huge_value, -huge_value, magnitude});
      fixture.world.set_direction(emitter, {magnitude, magnitude, 0});
    }
    fixture.run_for(0.05);
    fixture.world.set_listeners(
        std::array{Listener{.position = {-magnitude, magnitude, 0}, .distance_from = glm::vec3{0}},
                   Listener{.position = {-magnitude, 0, 0}, .velocity = glm::vec3{huge_value}}});
    fixture.run_for(0.05);
    fixture.world.set_listeners(std::array{Listener{}});
  }
  EXPECT_GT(measure_peak(fixture.rendered_audio.left), 0);
  EXPECT_TRUE(std::isfinite(measure_stereo_rms(fixture.rendered_audio)));
}

}  // namespace
}  // namespace fermata::test
