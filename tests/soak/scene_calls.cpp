#include <algorithm>
#include <cmath>
#include <glm/gtc/quaternion.hpp>

#include "tests/soak/soak_state.hpp"

namespace fermata::soak {

namespace {

/// Maximum coordinate of sounds and listeners. Keeps most voices audible, so that ranks change.
constexpr double world_extent = 12;

Acoustics make_random_acoustics(RandomInputGenerator& random) {
  Acoustics acoustics{.rolloff = random.next_enumerator(Rolloff::custom),
                      .cone = {random.next_float(0, 180), random.next_float(180, 360),
                               random.next_float(0, 1), random.next_float(0, 1)},
                      .air_absorption = random.next_float(0, 20),
                      .radius = random.next_float(0, 3),
                      .doppler = random.next_float(0, 3),
                      .occlusion = random.next_float(0, 1),
                      .reverb_send = random.next_float(0, 1),
                      .fixed_to_listener = random.next_bool(0.1)};
  const std::size_t point_count =
      acoustics.rolloff == Rolloff::custom ? 1 + random.next_index(9) : 0;
  for (std::size_t point_index = 0; point_index < point_count; ++point_index) {
    const double min_distance = 4.0 * static_cast<double>(point_index);
    acoustics.curve.add(
        {random.next_float(min_distance, min_distance + 3), random.next_float(0, 1)});
  }
  return acoustics;
}

Listener make_random_listener(RandomInputGenerator& random) {
  Listener listener{.position = random.next_vector(world_extent), .forward = random.next_vector(1)};
  if (random.next_bool(0.3)) {
    listener.up = random.next_vector(1);
    listener.velocity = random.next_vector(random.pick_value({10.0, 500.0}));
  }
  if (random.next_bool(0.2)) {
    listener.distance_from = random.next_vector(world_extent);
  }
  return listener;
}

Zone make_random_zone(RandomInputGenerator& random) {
  Zone zone{.shape = random.next_enumerator(ZoneShape::sphere),
            .centre = random.next_vector(world_extent),
            .half_size = {random.next_float(0, world_extent), random.next_float(0, world_extent),
                          random.next_float(0, world_extent)},
            .radius = random.next_float(0, world_extent),
            .rotation = glm::mat3_cast(glm::angleAxis(random.next_float(0, 6), glm::vec3{0, 1, 0})),
            .reverb = Reverb::of(random.next_enumerator(ReverbPreset::underwater)),
            .bank_reverb = random.pick_value({"", "", "", "hall", "nowhere"}),
            .blend = random.next_float(0, 6),
            .priority = random.next_int(0, 2)};
  if (random.next_bool(0.3)) {
    zone.reverb.density = random.next_float(0, 1);
    zone.reverb.decay_time = random.next_float(0.1, 20);
    zone.reverb.decay_hf_ratio = random.next_float(0.1, 2);
    zone.reverb.late_gain = random.next_float(0, 10);
    zone.reverb.modulation_depth = random.next_float(0, 1);
    zone.reverb.hf_reference = random.next_float(1000, 20'000);
  }
  return zone;
}

Transition make_random_transition(RandomInputGenerator& random) {
  return {random.next_duration(1), random.next_enumerator(FadeCurve::linear),
          random.next_enumerator(Sync::bar)};
}

const char* pick_random_cue(RandomInputGenerator& random) {
  return random.pick_value({"step", "shot", "hum", "made", "none"});
}

const char* pick_random_track(RandomInputGenerator& random) {
  return random.pick_value({"calm", "fight", "sting", "blip", "made", "none"});
}

void play_sound(SoakState& state) {
  const Scene scene = state.pick_scene();
  const Sound& sound = state.random.pick_element(state.sounds);
  state.record_play_result(scene, scene.play(sound, make_random_play_options(state)));
}

/// Plays up to 11 spatial voices at once, enough to fill the submix.
void play_many_spatial_voices(SoakState& state) {
  const Scene scene = state.pick_scene();
  const Sound& sound = state.random.pick_element(state.sounds);
  for (std::size_t remaining_count = state.random.next_index(12); remaining_count > 0;
       --remaining_count) {
    state.record_play_result(scene,
                             scene.play(sound, {.pitch = state.random.next_float(0.5, 2),
                                                .loop = state.random.next_bool(0.3),
                                                .position = state.random.next_vector(world_extent),
                                                .delay = state.random.next_duration(0.2)}));
  }
}

void play_push_stream(SoakState& state) {
  const Scene scene = state.pick_scene();
  const Sound& sound = state.random.pick_element(state.push_streams).sound();
  state.record_play_result(scene, scene.play(sound, make_random_play_options(state)));
}

void play_random_cue(SoakState& state) {
  const PlayOptions options = make_random_play_options(state);
  CueOverrides overrides{.position = options.position, .emitter = options.emitter};
  if (state.random.next_bool(0.3)) {
    overrides = {options.gain,     options.pitch,       options.loop,         options.priority,
                 options.position, options.emitter,     options.min_distance, options.max_distance,
                 options.bus,      options.pan,         options.delay,        options.start_at,
                 options.fade_in,  options.loop_region, options.at_cap,       options.direction,
                 options.acoustics};
  }
  const Scene scene = state.pick_scene();
  const char* const name = pick_random_cue(state.random);
  const CueId id = state.random.should_use_invalid() ? CueId{state.random.next_bits()}
                                                     : state.engine.cue_id(name);
  state.record_play_result(scene, state.random.next_bool(0.5) ? scene.play_cue(name, overrides)
                                                              : scene.play_cue(id, overrides));
}

void move_random_emitters(SoakState& state) {
  std::vector<EmitterId> ids(state.random.next_index(8));
  std::vector<glm::vec3> positions(state.random.should_use_invalid() ? 3 : ids.size());
  std::ranges::generate(ids, [&] { return state.pick_emitter(); });
  std::ranges::generate(positions, [&] { return state.random.next_vector(world_extent); });
  state.pick_scene().move_emitters(ids, positions);
}

void set_random_listeners(SoakState& state) {
  std::vector<Listener> listeners(state.random.next_index(max_listeners + 2));
  std::ranges::generate(listeners, [&] { return make_random_listener(state.random); });
  state.pick_scene().set_listeners(listeners);
}

void set_random_occlusion_query(SoakState& state) {
  OcclusionQuery query;
  if (state.random.next_bool(0.7)) {
    query = [answers = RandomInputGenerator{state.random}](const OcclusionRay& /*ray*/) mutable {
      return answers.next_float(0, 1);
    };
  }
  state.pick_scene().set_occlusion_query(query, state.random.next_int(1, 8));
}

void check_voice_getters(SoakState& state) {
  const Scene scene = state.pick_scene();
  const SceneSnapshot snapshot = scene.snapshot();
  check_invariant(snapshot == scene.snapshot(),
                  "a snapshot must contain no NaN and must not change state");
  for (const VoiceSnapshot& voice : snapshot.voices) {
    check_invariant(state.unfinished_voices.contains(voice.id),
                    "a snapshot must contain only unfinished voices");
    check_invariant(voice.state == scene.state(voice.id) && voice.cursor == scene.cursor(voice.id),
                    "a snapshot must match state() and cursor()");
    check_invariant(voice.cursor >= Seconds{0} &&
                        (voice.sound.frames() == 0 || voice.cursor <= voice.sound.duration()),
                    "a cursor must be within its sound's duration");
    const Explanation explanation = scene.explain(voice.id);
    check_invariant(
        explanation.reason != SilenceReason::finished && !to_string(explanation).empty() &&
            std::isfinite(explanation.gains.product() + explanation.low_pass + explanation.doppler),
        "explain must return a reason and finite values for an unfinished voice");
  }
  const VoiceId id = state.pick_voice();
  check_invariant(state.unfinished_voices.contains(id) || scene.state(id) == VoiceState::finished,
                  "a stale id must have state finished");
  check_invariant(state.unfinished_voices.contains(id) || scene.explain(id).tier == Tier::none,
                  "a stale id must have tier none");
}

void check_mix_getters(SoakState& state) {
  const Scene scene = state.pick_scene();
  const BusControl bus = scene.bus(state.pick_bus());
  check_invariant(std::isfinite(bus.gain() + bus.low_pass() + bus.reverb_send() +
                                scene.time_scale() + scene.music().intensity()),
                  "bus, time scale and intensity values must be finite");
  check_invariant(!scene || scene.listeners().front() == scene.listener(),
                  "listener() must equal the first of listeners()");
  check_invariant(scene || (scene.music().mode() == MusicMode::stopped &&
                            scene.music().track().empty() && !bus.is_muted() && !bus.is_paused()),
                  "a stale scene handle must return default values");
}

constexpr auto scene_call_table = std::to_array<ApiCall>({
    {"play", 20, play_sound},
    {"play many spatial voices", 3, play_many_spatial_voices},
    {"play a push stream", 1, play_push_stream},
    {"play_cue", 6, play_random_cue},
    {"stop", 5,
     [](SoakState& state) {
       state.pick_scene().stop(state.pick_voice(), state.random.next_duration(0.5));
     }},
    {"stop_cue", 0.3,
     [](SoakState& state) {
       state.pick_scene().stop_cue(pick_random_cue(state.random), state.random.next_duration(1));
     }},
    {"stop_cue by id", 0.3,
     [](SoakState& state) { state.pick_scene().stop_cue(CueId{state.random.next_index(8)}); }},
    {"stop_all", 0.1,
     [](SoakState& state) { state.pick_scene().stop_all(state.random.next_duration(1)); }},
    {"pause", 3, [](SoakState& state) { state.pick_scene().pause(state.pick_voice()); }},
    {"resume", 5, [](SoakState& state) { state.pick_scene().resume(state.pick_voice()); }},
    {"seek", 4,
     [](SoakState& state) {
       state.pick_scene().seek(state.pick_voice(), state.random.next_duration(1));
     }},
    {"set_gain", 5,
     [](SoakState& state) {
       state.pick_scene().set_gain(state.pick_voice(), state.random.next_float(0, 3),
                                   state.random.next_duration(0.5));
     }},
    {"set_pitch", 4,
     [](SoakState& state) {
       state.pick_scene().set_pitch(state.pick_voice(), state.random.next_float(0.2, 4));
     }},
    {"set_pan", 2,
     [](SoakState& state) {
       state.pick_scene().set_pan(state.pick_voice(), state.random.next_float(-1, 1));
     }},
    {"set_position", 4,
     [](SoakState& state) {
       state.pick_scene().set_position(state.pick_voice(), state.random.next_vector(world_extent));
     }},
    {"set_looping", 4,
     [](SoakState& state) {
       state.pick_scene().set_looping(state.pick_voice(), state.random.next_bool(0.5));
     }},
    {"set_listener", 8,
     [](SoakState& state) { state.pick_scene().set_listener(make_random_listener(state.random)); }},
    {"set_listeners", 1, set_random_listeners},
    {"add_emitter", 3,
     [](SoakState& state) {
       state.emitters.add_id(
           state.pick_scene().add_emitter(state.random.next_vector(world_extent)));
     }},
    {"move_emitter", 5,
     [](SoakState& state) {
       state.pick_scene().move_emitter(state.pick_emitter(),
                                       state.random.next_vector(3 * world_extent));
     }},
    {"move_emitters", 2, move_random_emitters},
    {"set_velocity", 2,
     [](SoakState& state) {
       state.pick_scene().set_velocity(state.pick_emitter(), state.random.next_vector(200));
     }},
    {"set_direction", 1,
     [](SoakState& state) {
       state.pick_scene().set_direction(state.pick_emitter(), state.random.next_vector(1));
     }},
    {"set_occlusion", 2,
     [](SoakState& state) {
       state.pick_scene().set_occlusion(state.pick_emitter(), state.random.next_float(0, 1));
     }},
    {"remove_emitter", 2,
     [](SoakState& state) { state.pick_scene().remove_emitter(state.pick_emitter()); }},
    {"set_occlusion_query", 0.3, set_random_occlusion_query},
    {"add_zone", 0.5,
     [](SoakState& state) {
       state.zones.add_id(state.pick_scene().add_zone(make_random_zone(state.random)));
     }},
    {"set_zone", 0.5,
     [](SoakState& state) {
       state.pick_scene().set_zone(state.zones.pick_id(state.random),
                                   make_random_zone(state.random));
     }},
    {"remove_zone", 1,
     [](SoakState& state) { state.pick_scene().remove_zone(state.zones.pick_id(state.random)); }},
    {"set_time_scale", 1,
     [](SoakState& state) { state.pick_scene().set_time_scale(state.random.next_float(0.2, 3)); }},
    {"enter_mix", 0.5,
     [](SoakState& state) {
       state.pick_scene().enter_mix(state.random.pick_value({"wet", "none"}),
                                    state.random.next_duration(1));
     }},
    {"leave_mix", 0.5,
     [](SoakState& state) { state.pick_scene().leave_mix("wet", state.random.next_duration(1)); }},
    {"bus set_gain", 1,
     [](SoakState& state) {
       state.pick_scene()
           .bus(state.pick_bus())
           .set_gain(state.random.next_float(0, 2), state.random.next_duration(1));
     }},
    {"bus set_low_pass", 1,
     [](SoakState& state) {
       state.pick_scene()
           .bus(state.pick_bus())
           .set_low_pass(state.random.next_float(0, 1), state.random.next_duration(1));
     }},
    {"bus set_reverb_send", 0.5,
     [](SoakState& state) {
       state.pick_scene().bus(state.pick_bus()).set_reverb_send(state.random.next_float(0, 1));
     }},
    {"bus set_muted", 1,
     [](SoakState& state) {
       state.pick_scene().bus(state.pick_bus()).set_muted(state.random.next_bool(0.15));
     }},
    {"bus set_paused", 1,
     [](SoakState& state) {
       state.pick_scene().bus(state.pick_bus()).set_paused(state.random.next_bool(0.15));
     }},
    {"bus set_soloed", 0.5,
     [](SoakState& state) {
       state.pick_scene().bus(state.pick_bus()).set_soloed(state.random.next_bool(0.1));
     }},
    {"bus stop_all", 0.2,
     [](SoakState& state) {
       state.pick_scene().bus(state.pick_bus()).stop_all(state.random.next_duration(1));
     }},
    {"music play", 1,
     [](SoakState& state) {
       state.pick_scene().music().play(pick_random_track(state.random),
                                       make_random_transition(state.random));
     }},
    {"music play_playlist", 0.5,
     [](SoakState& state) {
       state.pick_scene().music().play_playlist(
           state.random.pick_value({"gapless", "crossed", "resting", "none"}),
           make_random_transition(state.random));
     }},
    {"music play_stinger", 0.5,
     [](SoakState& state) {
       state.pick_scene().music().play_stinger(pick_random_track(state.random),
                                               state.random.next_enumerator(Sync::bar));
     }},
    {"music set_intensity", 1,
     [](SoakState& state) {
       state.pick_scene().music().set_intensity(state.random.next_float(0, 1),
                                                make_random_transition(state.random));
     }},
    {"music stop", 0.5,
     [](SoakState& state) { state.pick_scene().music().stop(state.random.next_duration(1)); }},
    {"music stop by default", 0.2, [](SoakState& state) { state.pick_scene().music().stop(); }},
    {"check voice getters", 1, check_voice_getters},
    {"check mix getters", 1, check_mix_getters},
});

}  // namespace

PlayOptions make_random_play_options(SoakState& state) {
  RandomInputGenerator& random = state.random;
  PlayOptions options{.gain = random.next_float(0, 2), .loop = random.next_bool(0.25)};
  if (random.next_bool(0.5)) {
    options.position = random.next_vector(world_extent);
  } else if (random.next_bool(0.6)) {
    options.emitter = state.pick_emitter();
  }
  if (random.next_bool(0.5)) {
    options.pitch = random.next_float(0.3, 3);
    options.delay = random.next_duration(0.4);
    options.start_at = random.next_duration(0.4);
    options.fade_in = random.next_duration(0.4);
  }
  if (random.next_bool(0.4)) {
    options.priority = random.next_int(-1, 2);
    options.bus = state.pick_bus();
    options.at_cap = random.next_enumerator(AtCap::refuse);
    options.pan = random.next_bool(0.5) ? 0.0F : random.next_float(-1, 1);
  }
  if (random.next_bool(0.3)) {
    options.min_distance = random.next_float(0.1, 5);
    options.max_distance = random.next_float(2, 40);
    options.direction = random.next_vector(1);
    options.acoustics = make_random_acoustics(random);
  }
  if (random.next_bool(0.15)) {
    const std::int64_t start = random.next_int(0, 500);
    options.loop_region = {start, start + random.next_int(1, random.pick_value({3, 5000}))};
  }
  return options;
}

std::vector<ApiCall> get_scene_calls() {
  return {scene_call_table.begin(), scene_call_table.end()};
}

}  // namespace fermata::soak
