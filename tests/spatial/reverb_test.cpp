#include <algorithm>
#include <cmath>
#include <glm/gtc/quaternion.hpp>

#include "engine/src/base/random.hpp"
#include "engine/src/base/reverb_fields.hpp"
#include "tests/spatial/spatial_fixture.hpp"

namespace fermata::test {
namespace {

FOR_EACH_PLAYBACK_PATH(ZoneReverb);

/// An RMS below this counts as no reverb tail.
constexpr float max_dry_rms = 1e-6F;

Zone make_preset_zone(ReverbPreset preset, float x = 0) {
  return {.centre = {x, 0, 0}, .half_size = {5, 5, 5}, .reverb = Reverb::of(preset), .blend = 4};
}

Zone make_zone_with_decay(float decay_time, float x = 0) {
  Zone zone = make_preset_zone(ReverbPreset::generic, x);
  zone.reverb.decay_time = decay_time;
  return zone;
}

/// Plays a noise burst and returns the `seconds` after it. By default the burst is 1 m in front of
/// the first listener.
StereoAudio render_reverb_tail(SpatialFixture& fixture, double seconds, PlayOptions options = {}) {
  options.position = options.position.value_or(fixture.world.listener().position + unit_forward);
  fixture.play_samples(make_noise_burst(), options);
  fixture.run_for(noise_burst_seconds + 0.01);
  return fixture.run_for(seconds);
}

/// Returns the RMS of a reverb tail, then clears the tail by suspending the scene.
float measure_tail_rms(SpatialFixture& fixture, const PlayOptions& options = {}) {
  const float level = measure_stereo_rms(render_reverb_tail(fixture, 0.2, options));
  fixture.suspend_scene_for(0.2);
  fixture.run_for(0.05);
  return level;
}

void expect_decay(SpatialFixture& fixture, double expected, const PlayOptions& options = {}) {
  EXPECT_NEAR(measure_rt60(render_reverb_tail(fixture, 0.3 + expected, options).left), expected,
              0.2 * expected);
}

double measure_late_rt60(const Reverb& reverb) {
  SpatialFixture fixture{PlaybackPath::clip};
  fixture.world.add_zone({.reverb = reverb});
  const StereoAudio tail = render_reverb_tail(fixture, 0.5 + reverb.decay_time);
  return measure_rt60(std::span{tail.left}.subspan(
      to_frame_count(0.05 + reverb.reflections_delay + reverb.late_delay)));
}

TEST(ReverbPresets, MeasuredDecayMatchesDecayTime) {
  for (std::size_t index = 0; index < detail::reverb_preset_names.size(); ++index) {
    SCOPED_TRACE(detail::reverb_preset_names.at(index));
    const auto preset = static_cast<ReverbPreset>(index);
    const Reverb reverb = Reverb::of(preset);
    // On OpenAL Soft 1.19 this one measures 18% short even with no damping.
    const double relative_tolerance = preset == ReverbPreset::living_room ? 0.25 : 0.2;
    EXPECT_NEAR(measure_late_rt60(reverb), reverb.decay_time,
                relative_tolerance * reverb.decay_time);
  }
}

TEST(ReverbPresets, HeavilyDampedPresetsMatchDecayTimeWithoutDamping) {
  for (const ReverbPreset preset : {ReverbPreset::living_room, ReverbPreset::carpeted_hallway,
                                    ReverbPreset::mountains, ReverbPreset::underwater}) {
    Reverb reverb = Reverb::of(preset);
    reverb.decay_hf_ratio = 1;
    EXPECT_NEAR(measure_late_rt60(reverb), reverb.decay_time, 0.2 * reverb.decay_time);
  }
}

TEST(CustomReverbs, TailDecaysAtExtremeParameterValues) {
  // A decay time of 0.7 s with a ratio of 0.1 is where OpenAL Soft 1.19 would abort.
  detail::Random random{1};
  for (int trial = 0; trial < 48; ++trial) {
    SCOPED_TRACE(trial);
    Reverb reverb{.decay_hf_limit = random.next_index(4) == 0};
    for (const detail::ReverbField& field : detail::reverb_fields) {
      reverb.*field.member = random.next_index(2) == 0 ? static_cast<float>(field.range.min_value)
                                                       : static_cast<float>(field.range.max_value);
    }
    reverb.gain = reverb.gain_hf = reverb.gain_lf = reverb.late_gain = 1;
    reverb.decay_time = trial % 2 == 0 ? 0.7F : 0.1F;
    SpatialFixture fixture{PlaybackPath::clip};
    fixture.world.add_zone({.reverb = reverb});
    fixture.play_samples(make_noise(0.1), {.position = unit_forward});
    const float early_peak = measure_peak(fixture.run_for(0.8).left);
    fixture.run_for(1.5 * static_cast<double>(reverb.decay_time));
    EXPECT_LT(measure_peak(fixture.run_for(0.2).left), 0.003F * early_peak);
  }
}

TEST_P(ZoneReverb, DecayTimeMatchesZoneBeforeAndAfterSuspension) {
  for (const Hrtf hrtf : {Hrtf::off, Hrtf::on}) {
    SpatialFixture fixture{GetParam(), {.hrtf = hrtf}};
    const ZoneId zone = fixture.world.add_zone(make_zone_with_decay(0.6F));
    expect_decay(fixture, 0.6);
    fixture.scenes.push().set_zone(zone, make_zone_with_decay(1.2F));
    fixture.run_for(0.2);
    fixture.scenes.pop();
    expect_decay(fixture, 1.2);
    fixture.world.remove_zone(zone);
    EXPECT_LT(measure_tail_rms(fixture), 1e-4F);
    EXPECT_LT(measure_tail_rms(fixture), max_dry_rms);
  }
}

TEST_P(ZoneReverb, VoiceAndBusSendGainsMultiply) {
  SpatialFixture fixture{GetParam()};
  fixture.world.add_zone(make_preset_zone(ReverbPreset::cave));
  const float reference_rms = measure_tail_rms(fixture);
  EXPECT_GT(reference_rms, 1e-3F);
  EXPECT_NEAR(measure_tail_rms(fixture, {.acoustics = {.reverb_send = 0.5F}}) / reference_rms, 0.5F,
              0.03F);
  EXPECT_LT(measure_tail_rms(fixture, {.acoustics = {.reverb_send = 0}}), max_dry_rms);
  EXPECT_LT(measure_tail_rms(fixture, {.bus = Bus::music}), max_dry_rms);
  EXPECT_LT(measure_tail_rms(fixture, {.bus = Bus::ui}), max_dry_rms);
  fixture.world.bus(Bus::master).set_reverb_send(0.5F);
  EXPECT_NEAR(measure_tail_rms(fixture, {.acoustics = {.reverb_send = 0.5F}}) / reference_rms,
              0.25F, 0.02F);
  fixture.world.bus(Bus::ui).set_reverb_send(1);
  EXPECT_NEAR(measure_tail_rms(fixture, {.bus = Bus::ui}) / reference_rms, 1, 0.05F);
}

TEST_P(ZoneReverb, MovingOrTeleportingBetweenZonesDoesNotClick) {
  SpatialFixture fixture{GetParam()};
  // More zones than `max_reverbs_per_scene`, so that some reverb instances are evicted.
  float x = 0;
  for (const ReverbPreset preset :
       {ReverbPreset::cave, ReverbPreset::bathroom, ReverbPreset::hangar, ReverbPreset::arena,
        ReverbPreset::hallway, ReverbPreset::alley}) {
    fixture.world.add_zone(make_preset_zone(preset, std::exchange(x, x + 12)));
  }
  fixture.play_loop_at(unit_forward, make_100hz_sine(0.1),
                       {.acoustics = {.fixed_to_listener = true}});
  fixture.render_sweep(150, [&](float progress) {
    fixture.world.set_listener({.position = {75 * progress, 0, 0}});
  });
  for (const float target_x : {0.0F, 24.0F, 12.0F, 60.0F, 200.0F, 36.0F, 48.0F, 0.0F}) {
    fixture.world.set_listener({.position = {target_x, 0, 0}});
    fixture.run_for(0.1025);
  }
  EXPECT_GT(measure_peak(fixture.rendered_audio.left), 0.32F);
  EXPECT_LT(fixture.rendered_audio.measure_max_step(), click_threshold);
}

TEST_P(ZoneReverb, TailFadesOnSuspensionAndPushedSceneIsDry) {
  SpatialFixture fixture{GetParam()};
  fixture.world.add_zone(make_preset_zone(ReverbPreset::cave));
  fixture.play_loop_at(unit_forward, make_100hz_sine(0.1));
  fixture.run_for(0.5025);
  const Scene menu = fixture.scenes.push();
  fixture.run_for(0.08);
  EXPECT_LT(measure_stereo_rms(fixture.run_for(0.05)), max_dry_rms);
  menu.play(fixture.make_clip(make_100hz_sine(0.05)), {.position = unit_forward});
  EXPECT_GT(measure_stereo_rms(fixture.run_for(0.06)), 0.1F);
  EXPECT_LT(measure_stereo_rms(fixture.run_for(0.2)), max_dry_rms);
  fixture.scenes.pop();
  fixture.run_for(0.3);
  fixture.world.stop_all();
  EXPECT_GT(measure_stereo_rms(fixture.render_steady_state()), 1e-3F);
  EXPECT_LT(fixture.rendered_audio.measure_max_step(), click_threshold);
}

TEST_P(ZoneReverb, RapidSuspensionsNeitherClickNorExhaustReverbSlots) {
  SpatialFixture fixture{GetParam()};
  fixture.world.add_zone(make_zone_with_decay(0.5F));
  const EmitterId emitter = fixture.play_loop_at(unit_forward, make_100hz_sine(0.1));
  for (int iteration = 0; iteration < 70; ++iteration) {
    fixture.run_for(0.0125);
    fixture.suspend_scene_for(0.0125);
  }
  fixture.world.remove_emitter(emitter);
  fixture.run_for(1);
  EXPECT_LT(fixture.rendered_audio.measure_max_step(), click_threshold);
  expect_decay(fixture, 0.5);
}

TEST(ReverbTails, PushFadeOutSilencesTailEvenWithKeptMusicBus) {
  SpatialFixture fixture{PlaybackPath::clip};
  fixture.world.add_zone(make_zone_with_decay(20));
  const float reference_rms = measure_stereo_rms(render_reverb_tail(fixture, 0.5));
  fixture.scenes.push({.keep = {{Bus::music}}, .fade_out = 1s});
  const float halfway_rms = measure_stereo_rms(fixture.render_steady_state(0.45));
  EXPECT_GT(halfway_rms, reference_rms / 5);
  EXPECT_LT(halfway_rms, reference_rms / 1.5F);
  EXPECT_LT(measure_stereo_rms(fixture.render_steady_state(0.5)), max_dry_rms);
}

TEST(ReverbTails, PoppingASceneEndsItsTail) {
  SpatialFixture fixture{PlaybackPath::clip};
  const Scene pushed_scene = fixture.scenes.push();
  pushed_scene.add_zone(make_preset_zone(ReverbPreset::hangar));
  pushed_scene.play(fixture.make_clip(make_100hz_sine(1)));
  fixture.run_for(0.4025);
  fixture.scenes.pop();
  EXPECT_LT(measure_stereo_rms(fixture.render_steady_state(0.08)), max_dry_rms);
  EXPECT_LT(fixture.rendered_audio.measure_max_step(), click_threshold);
}

TEST(ReverbTails, MutingOrPausingMasterBusEndsTail) {
  for (int method_index = 0; method_index < 3; ++method_index) {
    SpatialFixture fixture{PlaybackPath::clip};
    fixture.world.add_zone(make_preset_zone(ReverbPreset::hangar));
    fixture.play_samples(make_100hz_sine(1), {});
    fixture.run_for(0.4025);
    if (method_index == 0) {
      fixture.engine.set_volume(Bus::master, {.muted = true});
    } else if (method_index == 1) {
      fixture.world.bus(Bus::master).set_gain(0);
    } else {
      fixture.world.bus(Bus::master).set_paused(true);
    }
    EXPECT_LT(measure_stereo_rms(fixture.render_steady_state(0.15)), max_dry_rms) << method_index;
    EXPECT_LT(fixture.rendered_audio.measure_max_step(), click_threshold);
  }
}

TEST(ReverbTails, TailContinuesAfterListenerLeavesZone) {
  const auto render_tail_after_move = [](float x) {
    SpatialFixture fixture{PlaybackPath::clip};
    fixture.world.add_zone(make_preset_zone(ReverbPreset::cave));
    fixture.world.add_zone(make_preset_zone(ReverbPreset::room, 50));
    render_reverb_tail(fixture, 0.1);
    fixture.world.set_listener({.position = {x, 0, 0}});
    return fixture.render_steady_state(0.5);
  };
  const StereoAudio stationary_tail = render_tail_after_move(0);
  EXPECT_GT(measure_stereo_rms(stationary_tail), 1e-4F);
  EXPECT_NEAR(to_decibels(measure_stereo_rms(render_tail_after_move(50)) /
                          measure_stereo_rms(stationary_tail)),
              0, 0.1F);
}

TEST(ReverbZones, EachShapeFadesOverItsBlendDistance) {
  Zone sphere = make_preset_zone(ReverbPreset::cave);
  sphere.shape = ZoneShape::sphere;
  sphere.radius = 20;
  Zone rotated_box = make_preset_zone(ReverbPreset::cave);
  rotated_box.half_size = {1, 1, 20};
  rotated_box.rotation = glm::mat3_cast(glm::angleAxis(glm::radians(-30.0F), glm::vec3{0, 1, 0}));
  for (const Zone& zone : {sphere, rotated_box}) {
    SpatialFixture fixture{PlaybackPath::clip};
    fixture.world.add_zone(zone);
    const auto measure_tail_rms_at = [&](const glm::vec3& position) {
      fixture.world.set_listener({.position = position});
      return measure_tail_rms(fixture);
    };
    const float reference_rms = measure_tail_rms_at({});
    EXPECT_NEAR(measure_tail_rms_at(make_position_at_azimuth(30, 19.9F)) / reference_rms, 1, 0.03F);
    EXPECT_NEAR(measure_tail_rms_at(make_position_at_azimuth(30, 22)) / reference_rms,
                half_power_gain, 0.03F);
    EXPECT_LT(measure_tail_rms_at(make_position_at_azimuth(30, 24.1F)), max_dry_rms);
    EXPECT_EQ(measure_tail_rms_at(make_position_at_azimuth(-30, 15)) > max_dry_rms, zone == sphere);
  }
}

TEST(ReverbZones, HigherPriorityOverridesAndEqualPrioritiesBlend) {
  SpatialFixture fixture{PlaybackPath::clip};
  fixture.world.add_zone(make_zone_with_decay(2));
  const float single_zone_rms = measure_tail_rms(fixture);
  Zone inner = make_zone_with_decay(0.5F);
  inner.priority = 1;
  const ZoneId id = fixture.world.add_zone(inner);
  expect_decay(fixture, 0.5);
  fixture.suspend_scene_for(0.2);
  inner.reverb.gain = 0;
  fixture.world.set_zone(id, inner);
  EXPECT_LT(measure_tail_rms(fixture), max_dry_rms);
  inner.priority = 0;
  fixture.world.set_zone(id, inner);
  EXPECT_NEAR(measure_tail_rms(fixture) / single_zone_rms, half_power_gain, 0.03F);
  fixture.world.set_zone(id, make_zone_with_decay(2));
  EXPECT_NEAR(measure_tail_rms(fixture) / single_zone_rms, 1, 0.03F);
}

TEST(ReverbZones, ChangingAZoneOnEveryFrameLeavesNoStaleTails) {
  SpatialFixture fixture{PlaybackPath::clip};
  const ZoneId zone = fixture.world.add_zone(make_zone_with_decay(10));
  fixture.run_for(0.05);
  fixture.scenes.push({.fade_out = 5s});
  fixture.run_for(0.05);
  fixture.scenes.pop();
  fixture.play_samples(make_100hz_sine(1.5), {.position = unit_forward});
  fixture.render_sweep(80, [&](float progress) {
    fixture.world.set_zone(zone, make_zone_with_decay(10 - 9.5F * progress));
  });
  EXPECT_LT(fixture.rendered_audio.measure_max_step(), click_threshold);
  EXPECT_LT(measure_stereo_rms(fixture.render_steady_state(1)), 1e-5F);
  expect_decay(fixture, 0.5);
}

TEST(ReverbZones, BankReloadUpdatesReverbAndSends) {
  SpatialFixture fixture{PlaybackPath::clip};
  fixture.asset_directory.write_file("b.toml",
                                     "reverb.crypt = { preset = 'stone_room', decay_time = 0.5 }");
  const Bank bank = value_or_throw(fixture.engine.load_bank("b.toml"));
  fixture.world.add_zone({.bank_reverb = "crypt"});
  expect_decay(fixture, 0.5);
  fixture.asset_directory.write_file("b.toml",
                                     "reverb.crypt.decay_time = 1\nbus.ui.reverb_send = 1\n"
                                     "bus.effects.reverb_send = 0");
  value_or_throw(bank.reload());
  expect_decay(fixture, 1, {.bus = Bus::ui});
  fixture.suspend_scene_for(0.2);
  EXPECT_LT(measure_tail_rms(fixture), max_dry_rms);
}

TEST_P(ZoneReverb, SplitScreenVoiceUsesReverbOfNearestListener) {
  SpatialFixture fixture{GetParam()};
  std::vector<Listener> listeners;
  const std::array decay_times{1.4F, 0.9F, 0.6F, 0.35F};
  for (const float decay_time : decay_times) {
    const float x = 200 * static_cast<float>(listeners.size());
    listeners.push_back({.position = {x, 0, 0}});
    fixture.world.add_zone(make_zone_with_decay(decay_time, x));
  }
  fixture.world.set_listeners(listeners);
  for (std::size_t i = 0; i < listeners.size(); ++i) {
    expect_decay(fixture, decay_times.at(i), {.position = listeners[i].position + unit_forward});
  }
  listeners[1].position = {0, 0, 500};
  fixture.world.set_listeners(listeners);
  fixture.suspend_scene_for(0.2);
  EXPECT_LT(measure_tail_rms(fixture, {.position = listeners[1].position + unit_forward}),
            max_dry_rms);
}

}  // namespace
}  // namespace fermata::test
