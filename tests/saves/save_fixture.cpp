#include "tests/saves/save_fixture.hpp"

#include <array>
#include <chrono>

#include "scenes/src/save/checksum.hpp"
#include "tests/support/memory_file_system.hpp"

namespace fermata::test {

using namespace std::chrono_literals;

SaveFixture::SaveFixture(const EngineOptions& options) : OfflineFixture(options) {
  const auto write_and_load_sound = [&](LoadMode load_mode, const char* name,
                                        const Samples& samples) {
    value_or_throw(write_wav(asset_directory.get_path() / name, samples, 1, test_sample_rate));
    return value_or_throw(load_sound_file(load_mode, name));
  };
  const auto make_track_sound = [&](const char* name, double frequency_hz, double seconds) {
    return write_and_load_sound(LoadMode::stream, name, make_sine(frequency_hz, seconds, 0.1F));
  };
  engine.set_volume(Bus::music, {1});
  write_and_load_sound(LoadMode::stream, "speech.wav", make_noise(2, 1, 0.1F));
  write_and_load_sound(LoadMode::stream, "fire.wav", make_noise(0.5, 2, 0.05F));
  beep = value_or_throw(engine.load_sound_from_memory(
      "beep",
      read_file_bytes(asset_directory.get_path() / write_wav_file(make_sine(880, 1, 0.05F)))));
  definition = {
      .buses = {{.name = "rain", .parent = "ambience", .duck = Duck{.under = {"dialogue"}}}},
      .mixes = {{"underwater", {{"effects", 0.5F, 0.4F}}}},
      .cues = {{.name = "step",
                .sounds =
                    {write_and_load_sound(LoadMode::clip, "step1.wav", make_noise(0.3, 3, 0.05F)),
                     write_and_load_sound(LoadMode::clip, "step2.wav", make_noise(0.3, 4, 0.05F)),
                     write_and_load_sound(LoadMode::clip, "step3.wav", make_noise(0.3, 5, 0.05F))},
                .bus = "rain",
                .shuffle = true,
                .gain_db = {-6, 0},
                .pitch_semitones = {-2, 2},
                .cooldown = 100ms,
                .max_voices = 2}},
      .music = {{.name = "calm",
                 .sound = make_track_sound("calm.wav", 220, 1),
                 .loop = true,
                 .bpm = 240,
                 .stems = {{make_track_sound("drums.wav", 330, 1), {0.2F, 0.8F}}}},
                {.name = "battle", .sound = make_track_sound("battle.wav", 440, 1), .loop = true},
                {.name = "one", .sound = make_track_sound("one.wav", 500, 0.6)},
                {.name = "two", .sound = make_track_sound("two.wav", 600, 0.7)},
                {.name = "three", .sound = make_track_sound("three.wav", 700, 0.8)}},
      .playlists = {{.name = "radio",
                     .tracks = {"one", "two", "three"},
                     .shuffle = true,
                     .crossfade = 100ms}},
      .reverbs = {{"cave", Reverb::of(ReverbPreset::cave)}}};
  load_bank(definition);
}

void SaveFixture::populate_scenes() {
  const Sound fire_sound = value_or_throw(engine.load_sound("fire.wav"));
  const Bus rain_bus = engine.find_bus("rain").value_or(Bus::effects);
  world.set_listeners(std::array{
      Listener{.position = {1, 2, 3}, .velocity = {0, 0, 1}, .distance_from = glm::vec3{1, 0, 3}},
      Listener{.position = {200, 0, 0}, .forward = {1, 0, 0}}});
  world.set_time_scale(0.9F);
  world.add_zone({.shape = ZoneShape::sphere, .radius = 30, .bank_reverb = "cave", .priority = 2});
  const EmitterId torch_emitter = world.add_emitter({3, 0, -2});
  world.set_velocity(torch_emitter, {1, 0, 0});
  world.set_direction(torch_emitter, {0, 0, 1});
  world.set_occlusion(torch_emitter, 0.25F);
  world.play(value_or_throw(fire_sound.with_loop(LoopRegion{100, 20'000})),
             {.loop = true,
              .priority = 3,
              .emitter = torch_emitter,
              .min_distance = 2,
              .max_distance = 50,
              .acoustics = {.rolloff = Rolloff::custom,
                            .curve = {{0, 1}, {40, 0.5F}},
                            .cone = {90, 180, 0.5F, 0.5F},
                            .air_absorption = 1}});
  const VoiceId dialogue_voice = world.play(value_or_throw(engine.open_stream("speech.wav")),
                                            {.bus = Bus::dialogue, .pan = -0.5F});
  const VoiceId paused_voice = world.play(beep, {.pitch = 1.5F, .position = glm::vec3{-4, 0, 0}});
  const VoiceId stopping_voice = world.play(fire_sound, {.loop = true, .at_cap = AtCap::drop});
  world.play(beep, {.delay = 1s, .fade_in = 200ms});
  world.music().play("calm", {.fade = 0s});
  run_for(0.2);
  world.play_cue("step");
  world.pause(paused_voice);
  world.set_gain(dialogue_voice, 0.25F, 1s);
  world.stop(stopping_voice, 500ms);
  world.enter_mix("underwater", 1s);
  world.bus(rain_bus).set_gain(0.5F, 1s);
  world.bus(rain_bus).set_low_pass(0.5F);
  world.bus(rain_bus).set_reverb_send(0.5F);
  world.bus(Bus::ui).set_muted(true);
  world.bus(Bus::ui).set_paused(true);
  world.music().set_intensity(0.6F);
  world.music().play("battle", {.fade = 2s});
  world.music().play_stinger("one", Sync::now);
  run_for(0.05);

  const Scene menu = scenes.push({.keep = {{Bus::music, 0.5F, 0.5F}}});
  menu.play(fire_sound, {.loop = true, .emitter = torch_emitter});
  menu.music().play_playlist("radio");
  run_for(0.1);
  menu.music().play_stinger("two", Sync::bar);
  world.music().set_intensity(0.1F);
  const Scene dialog = scenes.push();
  dialog.play(beep);
  dialog.music().stop(1s);
  dialog.music().play("calm", {.fade = 500ms, .curve = FadeCurve::linear, .sync = Sync::beat});
}

void restore_or_throw(EngineFixture& fixture, std::string_view save) {
  const std::vector<RestoreProblem> problems = value_or_throw(fixture.scenes.restore(save));
  fixture.world = fixture.scenes.top();
  if (!problems.empty()) {
    throw std::runtime_error{problems.front().message};
  }
}

std::string replace_in_save(std::string text, std::string_view from, std::string_view to) {
  text.replace(text.find(from), from.size(), to);
  const std::size_t trailer_offset = text.rfind(R"(,"checksum")");
  return trailer_offset == std::string::npos
             ? text
             : detail::save::append_checksum(text.substr(0, trailer_offset) + '}');
}

std::string read_version_1_save() { return read_text_file(SAVES_DIRECTORY "/version1.json"); }

std::string read_version_2_save() { return read_text_file(SAVES_DIRECTORY "/version2.json"); }

}  // namespace fermata::test
