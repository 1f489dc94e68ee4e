#include <algorithm>
#include <utility>

#include "tests/soak/soak_state.hpp"
#include "tests/support/engine_fixture.hpp"
#include "tests/support/memory_file_system.hpp"

namespace fermata::soak {

namespace {

struct WavFileFormat {
  const char* name;
  std::size_t frame_count;
  int channel_count;
  int sample_rate;
};

/// Lengths range from one frame to more than a stream's buffer; sample rates from 1 to 192 kHz.
constexpr auto wav_files = std::to_array<WavFileFormat>({{"dot.wav", 1, 1, 48'000},
                                                         {"tick.wav", 37, 1, 44'100},
                                                         {"step.wav", 2'000, 1, 8'000},
                                                         {"hum.wav", 9'000, 1, 11'025},
                                                         {"wide.wav", 8'000, 2, 16'000},
                                                         {"stem.wav", 8'000, 1, 16'000},
                                                         {"low.wav", 700, 1, 1'000},
                                                         {"high.wav", 20'000, 1, 192'000},
                                                         {"round.wav", 3'000, 8, 8'000},
                                                         {"long.wav", 22'000, 2, 8'000}});

constexpr std::array encoded_files{"vorbis_loopstart_length.ogg", "opus_loop_tags.opus",
                                   "mp3_22050_mono.mp3", "surround51.flac", "wav_f32_nan.wav"};

std::vector<std::byte> read_test_file(const std::string& path) {
  return test::read_file_bytes(std::filesystem::path{TESTS_DIRECTORY} / path);
}

void write_bank(FaultInjectingFileSystem& file_system, std::string_view appended_text) {
  std::vector<std::byte> bytes = read_test_file("soak/bank.toml");
  std::ranges::copy(std::as_bytes(std::span{appended_text}), std::back_inserter(bytes));
  file_system.write_file("bank.toml", std::move(bytes));
}

void write_test_files(FaultInjectingFileSystem& file_system) {
  const test::TemporaryDirectory directory;
  for (const auto& [name, frame_count, channel_count, sample_rate] : wav_files) {
    test::Samples samples = test::make_noise(1, 1, 0.9F);
    samples.resize(frame_count * static_cast<std::size_t>(channel_count));
    test::value_or_throw(
        write_wav(directory.get_path() / name, samples, channel_count, sample_rate));
    file_system.write_file(name, test::read_file_bytes(directory.get_path() / name));
  }
  for (const char* name : encoded_files) {
    file_system.write_file(name, read_test_file(std::string{"decoders/forms/"} + name));
  }
  write_bank(file_system, "");
}

std::string pick_random_file(RandomInputGenerator& random) {
  if (random.should_use_invalid()) {
    return "bank.toml";
  }
  return random.next_bool(0.1) ? random.pick_element(encoded_files)
                               : random.pick_element(wav_files).name;
}

void load_random_sound(SoakState& state) {
  const std::string file = pick_random_file(state.random);
  const bool is_stream = state.random.next_bool(0.3);
  Result<Sound> sound;
  if (state.random.next_bool(0.7)) {
    sound = is_stream ? state.engine.open_stream(file) : state.engine.load_sound(file);
  } else {
    sound = is_stream ? state.engine.open_stream_from_memory("memory " + file,
                                                             state.file_system->read_file(file))
                      : state.engine.load_sound_from_memory("memory " + file,
                                                            state.file_system->read_file(file));
  }
  check_invariant(sound || sound.error().message.contains(file), "a load error must name its file");
  state.random.pick_element(state.sounds) = sound.value_or(Sound{});
}

void load_batch(SoakState& state) {
  const std::string file = pick_random_file(state.random);
  state.loading = state.engine.load_in_background(
      {{file, state.random.next_bool(0.3)},
       {pick_random_file(state.random), state.random.next_bool(0.3)},
       {"none"}});
  // Offline runs must be deterministic, so wait for the loader thread.
  if (state.engine.status().output == Output::offline || state.random.next_bool(0.3)) {
    state.random.pick_element(state.sounds) = state.loading.take().sounds[file];
  } else if (state.random.next_bool(0.5)) {
    state.loading.cancel();
  }
  check_invariant(state.loading.progress() >= 0 && state.loading.progress() <= 1,
                  "progress must be in [0, 1]");
}

void change_loop_region(SoakState& state) {
  Sound& sound = state.random.pick_element(state.sounds);
  sound = (state.random.next_bool(0.5)
               ? sound.with_loop({state.random.next_int(0, 30), state.random.next_int(1, 3000)})
               : sound.with_loop(state.random.next_duration(0.2), state.random.next_duration(1)))
              .value_or(sound);
}

void open_random_push_stream(SoakState& state) {
  if (Result<PushStream> stream = state.engine.open_push_stream(
          {state.random.next_int(1, 3), state.random.next_int(1000, 24'000),
           state.random.next_duration(0.3) + Seconds{0.01}})) {
    state.random.pick_element(state.push_streams) = std::move(*stream);
  }
}

void write_push_stream(SoakState& state) {
  PushStream& stream = state.random.pick_element(state.push_streams);
  const std::vector<float> samples(state.random.next_index(8000), state.random.next_float(-1, 1));
  check_invariant(stream.write(samples) <= samples.size(),
                  "PushStream::write must not exceed its input size");
}

void reload_bank(SoakState& state) {
  write_bank(*state.file_system,
             state.random.pick_value({"", "[cue.made]\nfiles = 'low.wav'", "[bus.ui]\ngain = 0.5",
                                      "[bus.extra]\nparent = 'crowd'", "[cue.broken"}));
  const Result<bool> changed = state.random.pick_element(state.banks).reload();
  check_invariant(changed || !changed.error().message.empty(),
                  "a failed reload must have an error message");
}

void add_random_bank(SoakState& state) {
  RandomInputGenerator& random = state.random;
  BankDefinition bank{
      .buses = {{.name = random.pick_value({"extra", "crowd", "ambience"}),
                 .parent = random.pick_value({"", "music", "extra", "crowd"}),
                 .gain = random.next_float(0, 2),
                 .low_pass = random.next_float(0, 1),
                 .max_voices = random.next_int(0, 3),
                 .duck = Duck{{"ui"},
                              random.next_float(-30, 0),
                              random.next_duration(1),
                              random.next_duration(1)},
                 .reverb_send = random.next_float(0, 1),
                 .time_scaled = random.next_bool(0.5)}},
      .cues = {{.name = random.pick_value({"made", "step"}),
                .sounds = {random.pick_element(state.sounds), random.pick_element(state.sounds)},
                .play = make_random_play_options(state),
                .shuffle = random.next_bool(0.5),
                .gain_db = {random.next_float(-6, 0), random.next_float(0, 6)},
                .pitch_semitones = {random.next_float(-6, 0), random.next_float(0, 6)},
                .cooldown = random.next_duration(0.2),
                .max_voices = random.next_int(1, 4),
                .at_limit = random.next_enumerator(AtCueLimit::skip)}},
      .music = {{.name = random.pick_value({"made", "calm", "sting"}),
                 .sound = random.pick_element(state.sounds),
                 .loop = random.next_bool(0.5),
                 .gain = random.next_float(0, 2),
                 .bpm = random.next_float(60, 1000),
                 .beats_per_bar = random.next_int(1, 7)}},
      .reverbs = {{"hall", Reverb::of(random.next_enumerator(ReverbPreset::underwater))}}};
  if (Result<Bank> added = state.engine.add_bank(std::move(bank))) {
    check_invariant(added->definition().cues.size() == 1, "an added bank must contain its cue");
    state.banks.at(1 + random.next_index(2)) = *added;
  }
}

void inject_file_fault(SoakState& state) {
  auto fault = static_cast<FileFault>(
      state.random.next_index(static_cast<std::size_t>(FileFault::deleted) + 1));
  // Offline rendering waits for reads, so a stall would only slow the test.
  if (fault == FileFault::stall && state.engine.status().output == Output::offline) {
    fault = FileFault::none;
  }
  state.file_system->set_fault(pick_random_file(state.random), fault);
}

void push_scene(SoakState& state) {
  PushOptions options{.fade_out = state.pick_scene_fade()};
  for (std::size_t remaining_bus_count = state.random.next_index(3); remaining_bus_count > 0;
       --remaining_bus_count) {
    options.keep.push_back(
        {state.pick_bus(), state.random.next_float(0, 1), state.random.next_float(0, 1)});
  }
  state.random.pick_element(state.inactive_scenes) = state.scenes.top();
  state.scenes.push(options);
}

void change_other_stack(SoakState& state) {
  if (state.other_scenes && state.random.next_bool(0.5)) {
    state.other_scenes.reset();
  } else {
    state.random.pick_element(state.inactive_scenes) =
        state.other_scenes.emplace(state.engine).top();
  }
}

void change_settings(SoakState& state) {
  PlayerSettings settings = state.engine.settings();
  settings.volumes[state.engine.bus_name(state.pick_bus())] = {state.random.next_float(0.6, 1),
                                                               state.random.next_bool(0.05)};
  state.engine.set_settings(settings);
  const float slider = state.engine.volume(state.pick_bus()).slider;
  check_invariant(slider >= 0 && slider <= 1, "a volume slider must be in [0, 1]");
}

void save_game(SoakState& state) {
  SoakState::Save& save = state.random.pick_element(state.saves);
  std::vector<Scene> saved_scenes{state.pick_scene()};
  if (state.random.next_bool(0.3)) {
    save = {state.scenes.save(saved_scenes.front()), {}};
  } else {
    save = {state.scenes.save(), {}};
    saved_scenes.clear();
    std::ranges::transform(state.scenes.overview().scenes, std::back_inserter(saved_scenes),
                           &SceneOverview::scene);
  }
  for (const Scene& scene : saved_scenes) {
    for (const VoiceSnapshot& voice : scene.snapshot().voices) {
      // Push streams have a length of 0 and are not saved.
      if (voice.sound.frames() > 0) {
        save.voices.push_back(voice.id);
      }
    }
  }
}

void restore_game(SoakState& state) {
  const SoakState::Save& save = state.random.pick_element(state.saves);
  if (save.text.empty() || state.random.should_use_invalid()) {
    const std::string previous_save = state.scenes.save();
    check_invariant(!state.scenes.restore(save.text.substr(0, save.text.size() / 2)),
                    "restore must reject a truncated save");
    check_invariant(state.scenes.save() == previous_save, "a failed restore must not change state");
    return;
  }
  state.random.pick_element(state.inactive_scenes) = state.scenes.top();
  const auto restored = state.scenes.restore(save.text);
  if (!restored) {
    // The other stack may use a saved id's slot, or make the total exceed `max_voices`.
    check_invariant(state.other_scenes && restored.error().code != ErrorCode::invalid_data,
                    "restore of a valid save must succeed: " + restored.error().message);
    return;
  }
  for (const VoiceId id : save.voices) {
    state.unfinished_voices.insert(id);
    state.voices.add_id(id);
  }
}

void check_inspection_results(SoakState& state) {
  check_invariant(state.scenes.overview().scenes.size() == state.scenes.depth() + 1,
                  "overview must list every scene");
  check_invariant(state.scenes.skipped_plays().size() <= 128,
                  "skipped_plays must have at most 128 entries");
}

void move_handles(SoakState& state) {
  Engine engine = std::move(state.engine);
  SceneStack scenes = std::move(state.scenes);
  state.engine = std::move(engine);
  state.scenes = std::move(scenes);
}

constexpr auto engine_call_table = std::to_array<ApiCall>({
    {"load", 1, load_random_sound},
    {"load_in_background", 0.1, load_batch},
    {"with_loop", 0.3, change_loop_region},
    {"open_push_stream", 0.3, open_random_push_stream},
    {"push stream write", 8, write_push_stream},
    {"push stream finish", 0.1,
     [](SoakState& state) { state.random.pick_element(state.push_streams).finish(); }},
    {"load_bank", 0.1,
     [](SoakState& state) {
       state.banks.front() = state.engine.load_bank("bank.toml").value_or(state.banks[0]);
     }},
    {"bank reload", 0.1, reload_bank},
    {"add_bank", 0.3, add_random_bank},
    {"release a bank", 0.05, [](SoakState& state) { state.random.pick_element(state.banks) = {}; }},
    {"inject a file fault", 0.2, inject_file_fault},
    {"clear file faults", 0.1, [](SoakState& state) { state.file_system->clear_faults(); }},
    {"push", 0.8, push_scene},
    {"pop", 1.2,
     [](SoakState& state) {
       state.scenes.pop({state.pick_scene_fade(), state.random.next_duration(1)});
     }},
    {"pop_all", 0.1,
     [](SoakState& state) {
       state.scenes.pop_all({state.pick_scene_fade(), state.random.next_duration(1)});
     }},
    {"replace the stack", 0.02, [](SoakState& state) { state.scenes = SceneStack{state.engine}; }},
    {"change the other stack", 0.1, change_other_stack},
    {"set_settings", 0.3, change_settings},
    {"set_volume", 0.5,
     [](SoakState& state) {
       state.engine.set_volume(state.pick_bus(), {state.random.next_float(0.6, 1)});
     }},
    {"set_hrtf", 0.05,
     [](SoakState& state) { state.engine.set_hrtf(state.random.next_enumerator(Hrtf::off)); }},
    {"set_device", 0.05,
     [](SoakState& state) {
       state.engine.set_device(state.random.pick_value({"", "No Output", "unplugged"}));
     }},
    {"set_suspended", 1,
     [](SoakState& state) { state.engine.set_suspended(state.random.next_bool(0.1)); }},
    {"save", 0.15, save_game},
    {"restore", 0.15, restore_game},
    {"inspect", 0.3, check_inspection_results},
    {"move the engine and the stack", 0.1, move_handles},
});

}  // namespace

SoakState::SoakState(const RandomInputGenerator& initial_random,
                     std::shared_ptr<FaultInjectingFileSystem> shared_file_system,
                     Engine opened_engine)
    : random(initial_random),
      file_system(std::move(shared_file_system)),
      engine(std::move(opened_engine)),
      scenes(engine) {
  write_test_files(*file_system);
  for (std::size_t index = 0; index < sounds.size(); ++index) {
    const char* const file = random.pick_element(wav_files).name;
    sounds.at(index) =
        test::value_or_throw(index < 3 ? engine.open_stream(file) : engine.load_sound(file));
  }
  banks.front() = test::value_or_throw(engine.load_bank("bank.toml"));
}

Scene SoakState::pick_scene() {
  return random.next_bool(0.85) ? scenes.top() : random.pick_element(inactive_scenes);
}

Bus SoakState::pick_bus() {
  if (random.next_bool(0.2)) {
    return engine.find_bus(random.pick_value({"crowd", "extra"})).value_or(Bus::effects);
  }
  return random.next_enumerator(Bus::ui);
}

void SoakState::record_play_result(const Scene& scene, VoiceId id) {
  check_invariant(static_cast<bool>(id) == (scene.last_refusal() == Refusal::none),
                  "a play must return either an id or a refusal");
  check_invariant(!id || unfinished_voices.insert(id).second, "voice ids must be unique");
  voices.add_id(id);
}

Seconds SoakState::pick_scene_fade() {
  const Seconds fade = random.next_duration(1);
  has_unbounded_fade = has_unbounded_fade || fade == Seconds{1e9};
  return fade;
}

std::vector<ApiCall> get_engine_calls() {
  return {engine_call_table.begin(), engine_call_table.end()};
}

}  // namespace fermata::soak
