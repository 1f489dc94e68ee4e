#include "tests/soak/soak.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <sstream>
#include <thread>
#include <utility>

#include "tests/support/audio_setup.hpp"
#include "tests/support/engine_fixture.hpp"

namespace fermata::soak {

namespace {

/// A voice with a longer remaining duration is stopped instead of awaited.
constexpr double max_wait_seconds = 2;
constexpr double idle_frame_seconds = 0.05;

/// Returns the seconds by which a voice may finish late. Offline, this covers one frame, a device
/// change and a wait for a source. In real time, it only distinguishes a hang from a loaded
/// machine.
double get_finish_timeout(SoakMode mode) { return mode == SoakMode::live ? 20 : 0.3; }

/// Returns the calls with cumulative weights. Each round disables some calls and boosts others,
/// because a bug often needs many of one call and none of another.
std::vector<ApiCall> make_weighted_calls(RandomInputGenerator& random) {
  std::vector<ApiCall> calls = get_scene_calls();
  std::ranges::copy(get_engine_calls(), std::back_inserter(calls));
  double cumulative_weight = 0;
  for (ApiCall& call : calls) {
    cumulative_weight += call.weight * random.pick_value({0.0, 1.0, 1.0, 1.0, 6.0});
    call.weight = cumulative_weight;
  }
  return calls;
}

std::string describe_voice(const Scene& scene, VoiceId id) {
  std::ostringstream text;
  text << id.value;
  for (const VoiceSnapshot& voice : scene.snapshot().voices) {
    if (voice.id == id) {
      text << ", " << voice.sound.name() << " at " << voice.cursor.count() << " s of "
           << voice.sound.duration().count() << ", pitch " << voice.pitch << ", delay "
           << voice.delay.count() << ", " << to_string(scene.explain(id));
    }
  }
  return text.str();
}

}  // namespace

SoakRunner::SoakRunner(SoakMode mode, std::uint64_t seed, SoakStatistics& statistics,
                       std::ostream* trace)
    : mode_(mode), statistics_(statistics), trace_(trace), state_(make_state(seed)) {}

SoakState SoakRunner::make_state(std::uint64_t seed) {
  test::isolate_audio_system();
  RandomInputGenerator random{seed};
  const auto file_system = std::make_shared<FaultInjectingFileSystem>();
  options_ = {
      .max_sources = random.pick_value({1, 2, 3, 4, 6, 9}),
      .max_bed_voices = random.pick_value({0, 1, 3, 3, 8, 24}),
      .sample_rate = random.pick_value({8'000, 8'000, 22'050, 44'100, 48'000}),
      .seed = seed,
      .speakers = random.pick_value({Speakers::automatic, Speakers::stereo, Speakers::stereo,
                                     Speakers::five_one, Speakers::seven_one}),
      .max_voices = random.pick_value({20, 200, 200}),
      .file_system = file_system};
  options_.coordinates.units_per_metre = random.pick_value({1.0F, 1.0F, 0.5F, 3.0F});
  if (mode_ == SoakMode::accelerated) {
    options_.max_sources = 4;
    options_.max_bed_voices = 4;
    options_.sample_rate = 8'000;
    options_.speakers = Speakers::stereo;
  }
  options_.log = [this](LogLevel /*level*/, std::string_view line) {
    if (line.starts_with("OpenAL reported")) {
      openal_error_ = line;
    }
    if (trace_ != nullptr) {
      *trace_ << "    " << line << '\n';
    }
  };
  return {random, file_system,
          test::value_or_throw(mode_ == SoakMode::live ? Engine::open(options_)
                                                       : Engine::open_offline(options_))};
}

void SoakRunner::run_round(double seconds) {
  make_random_calls(seconds);
  const std::map<VoiceId, double> deadlines = prepare_voices_to_finish();
  statistics_.awaited_voice_count += deadlines.size();
  while (!state_.unfinished_voices.empty()) {
    run_frame(idle_frame_seconds);
    for (const VoiceId id : state_.unfinished_voices) {
      check_invariant(deadlines.contains(id),
                      "a voice that is in no scene must have sent voice_finished");
      if (get_audio_time() > deadlines.at(id) + get_finish_timeout(mode_)) {
        check_invariant(false, "a voice must finish before its deadline: " +
                                   describe_voice(state_.scenes.top(), id));
      }
    }
  }
  wait_until_idle();
}

void SoakRunner::make_random_calls(double seconds) {
  RandomInputGenerator& random = state_.random;
  random.set_invalid_probability(random.pick_value({0.0, 0.01, 0.03, 0.1}));
  const std::vector<ApiCall> calls = make_weighted_calls(random);
  const std::size_t max_calls_per_frame = random.pick_value({4U, 12U, 40U});
  const double max_frame_seconds =
      mode_ == SoakMode::accelerated ? 0.25 : random.pick_value({0.01, 0.04, 0.04, 0.2});
  for (const double end_time = get_audio_time() + seconds; get_audio_time() < end_time;) {
    for (std::size_t remaining_call_count = random.next_index(max_calls_per_frame);
         remaining_call_count > 0; --remaining_call_count) {
      const ApiCall& call = *std::ranges::lower_bound(
          calls, random.next_uniform(0, calls.back().weight), {}, &ApiCall::weight);
      if (trace_ != nullptr) {
        *trace_ << "  " << call.name << '\n';
      }
      call.invoke(state_);
      ++statistics_.call_count;
    }
    // Covers renders without an update, and frames of zero duration.
    if (random.next_bool(0.05)) {
      render_output(random.next_uniform(0, max_frame_seconds));
    }
    run_frame(random.next_uniform(
        0, random.pick_value({0.0, 0.001, 1.0, 1.0, 1.0, 1.0, 1.0}) * max_frame_seconds));
  }
}

std::map<VoiceId, double> SoakRunner::prepare_voices_to_finish() {
  SoakState& state = state_;
  state.file_system->clear_faults();
  state.other_scenes.reset();
  state.scenes.pop_all();
  state.engine.set_suspended(false);
  const Scene scene = state.scenes.top();
  scene.set_time_scale(1);
  scene.music().stop(Seconds{0});
  for (std::uint8_t bus = 0; !state.engine.bus_name(Bus{bus}).empty(); ++bus) {
    scene.bus(Bus{bus}).set_paused(false);
  }
  for (const VoiceSnapshot& voice : scene.snapshot().voices) {
    if (voice.state == VoiceState::paused) {
      scene.resume(voice.id);
    }
    if (voice.loop) {
      scene.set_looping(voice.id, false);
    }
  }
  // Doppler shift would change the remaining duration.
  scene.set_listeners(std::array{Listener{.position = scene.listener().position}});
  for (const EmitterSnapshot& emitter : scene.snapshot().emitters) {
    scene.set_velocity(emitter.id, {0, 0, 0});
  }
  std::ranges::for_each(state.push_streams, &PushStream::finish);
  run_frame(idle_frame_seconds);

  std::map<VoiceId, double> deadlines;
  for (const VoiceSnapshot& voice : scene.snapshot().voices) {
    // A push stream's queued frame count is unavailable once its handle is destroyed.
    const Seconds remaining_duration =
        voice.sound.frames() == 0 ? Seconds{1.5} : voice.sound.duration() - voice.cursor;
    double wait_seconds = (voice.delay + remaining_duration / voice.pitch).count();
    if (wait_seconds > max_wait_seconds) {
      scene.stop(voice.id);
      wait_seconds = 0;
    }
    deadlines[voice.id] = get_audio_time() + wait_seconds;
  }
  return deadlines;
}

void SoakRunner::wait_until_idle() {
  SoakState& state = state_;
  const Scene scene = state.scenes.top();
  const SceneSnapshot snapshot = scene.snapshot();
  for (const EmitterSnapshot& emitter : snapshot.emitters) {
    scene.remove_emitter(emitter.id);
  }
  for (const ZoneSnapshot& zone : snapshot.zones) {
    scene.remove_zone(zone.id);
  }
  if (std::exchange(state.has_unbounded_fade, false)) {
    // An output change ends all fades.
    state.engine.set_hrtf(state.engine.settings().hrtf == Hrtf::on ? Hrtf::off : Hrtf::on);
  }
  const double deadline = get_audio_time() + 1 + get_finish_timeout(mode_);
  do {
    check_invariant(get_audio_time() < deadline || state.engine.stats().voices == 0,
                    "stopped music must finish");
    check_invariant(get_audio_time() < deadline,
                    "all sources must be released when no voice remains");
    run_frame(idle_frame_seconds);
  } while (state.engine.stats().voices + state.engine.stats().sources_in_use > 0);
  check_invariant(state.engine.stats().emitters == 0,
                  "no emitter must remain after all are removed");

  // Reset the buses; otherwise most rounds would be muted by an earlier round.
  for (std::uint8_t bus = 0; !state.engine.bus_name(Bus{bus}).empty(); ++bus) {
    scene.bus(Bus{bus}).set_muted(false);
    scene.bus(Bus{bus}).set_soloed(false);
    scene.bus(Bus{bus}).set_gain(1);
    state.engine.set_volume(Bus{bus}, {});
  }
}

void SoakRunner::run_frame(double seconds) {
  state_.engine.update();
  check_events();
  check_counts();
  render_output(seconds);
  ++statistics_.update_count;
}

void SoakRunner::check_events() {
  for (const Event& event : state_.engine.events()) {
    ++statistics_.event_counts[event.kind];
    if (event.kind == EventKind::voice_finished) {
      check_invariant(state_.unfinished_voices.erase(event.voice) == 1,
                      "a voice must send voice_finished only once");
      ++statistics_.finish_reason_counts[event.reason];
    }
  }
  const Scene scene = state_.scenes.top();
  for (const VoiceId id : state_.unfinished_voices) {
    check_invariant(scene.state(id) != VoiceState::finished,
                    "a finished voice must send voice_finished");
  }
}

void SoakRunner::check_counts() {
  const Stats stats = state_.engine.stats();
  if (trace_ != nullptr) {
    *trace_ << stats.time.count() << " s: " << stats.voices << " voices, " << stats.bed_voices
            << " in the submix, " << stats.sources_in_use << " sources\n";
  }
  check_invariant(openal_error_.empty(), openal_error_);
  check_invariant(std::cmp_less_equal(stats.sources_in_use, options_.max_sources),
                  "sources_in_use must not exceed max_sources");
  check_invariant(std::cmp_less_equal(stats.bed_voices, options_.max_bed_voices),
                  "bed_voices must not exceed max_bed_voices");
  check_invariant(std::cmp_less_equal(state_.unfinished_voices.size(), options_.max_voices),
                  "the voice count must not exceed max_voices");
  if (stats.bed_voices > 0 && stats.virtual_voices > 0 &&
      stats.voices > stats.bed_voices + stats.virtual_voices) {
    ++statistics_.all_tiers_update_count;
  }
}

void SoakRunner::render_output(double seconds) {
  if (mode_ == SoakMode::live) {
    std::this_thread::sleep_for(Seconds{seconds});
    return;
  }
  const Status& status = state_.engine.status();
  output_.assign(
      static_cast<std::size_t>(std::ceil(seconds * status.sample_rate) * status.channels), NAN);
  state_.engine.render(output_);
  bool is_in_range = true;
  bool is_audible = false;
  for (const float sample : output_) {
    is_in_range = is_in_range && std::abs(sample) <= 1;
    is_audible = is_audible || std::abs(sample) > 1e-3F;
    statistics_.output_hash = statistics_.output_hash * 31 + std::bit_cast<std::uint32_t>(sample);
  }
  check_invariant(is_in_range, "output samples must be finite and in [-1, 1]");
  statistics_.audible_update_count += is_audible ? 1 : 0;
}

}  // namespace fermata::soak
