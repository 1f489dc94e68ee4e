#pragma once

#include <algorithm>
#include <fermata/fermata.hpp>
#include <span>
#include <utility>
#include <vector>

#include "tests/benchmarks/workload.hpp"
#include "tests/support/engine_fixture.hpp"

// Each workload implemented on Fermata. openal_baseline.hpp has the corresponding baseline classes.

namespace fermata::bench {

class FermataOutput {
 public:
  explicit FermataOutput(const BenchmarkConfig& config)
      : fixture(config.is_live ? Engine::open : Engine::open_offline,
                {.max_sources = static_cast<int>(config.source_count),
                 .max_bed_voices = static_cast<int>(config.max_submix_voice_count),
                 .sample_rate = test::test_sample_rate,
                 .hrtf = config.uses_hrtf ? Hrtf::on : Hrtf::off}) {}

  void update() { fixture.engine.update(); }
  void render(std::span<float> output) { fixture.engine.render(output); }

  /// Throws if the engine logged a problem, or fewer than `min_audible_count` voices are real.
  void verify_playback(std::size_t min_audible_count) const {
    for (const std::string& line : fixture.log) {
      // Underruns and a missing sound server do not change the measured work.
      require_true(
          line.contains("underrun") || line.contains("playback continues without an output device"),
          line);
    }
    const Stats stats = fixture.engine.stats();
    require_true(stats.voices - stats.virtual_voices >= min_audible_count,
                 "Fermata has fewer real voices than expected");
  }

 protected:
  std::vector<Sound> load_clips(const BenchmarkConfig& config) {
    std::vector<Sound> sounds;
    for (const Clip& clip : config.clips) {
      sounds.push_back(clip.file.empty()
                           ? fixture.make_clip(clip.samples, 1, clip.sample_rate)
                           : test::value_or_throw(fixture.engine.load_sound(clip.file)));
    }
    return sounds;
  }

  test::EngineFixture fixture;
};

class FermataOneShots : public FermataOutput {
 public:
  using Voice = VoiceId;

  explicit FermataOneShots(const BenchmarkConfig& config)
      : FermataOutput(config), clips_(load_clips(config)) {}

  Voice play(std::size_t sound_index, float pitch, const glm::vec3& position) {
    return fixture.world.play(get_voice_clip(sound_index, clips_),
                              {.pitch = pitch, .position = position});
  }

  /// The engine releases the voice when it finishes.
  void play_and_forget(std::size_t sound_index, const glm::vec3& position) {
    play(sound_index, get_voice_pitch(sound_index), position);
  }
  void stop(Voice voice) { fixture.world.stop(voice); }

 private:
  std::vector<Sound> clips_;
};

class FermataLoopingVoices : public FermataOutput {
 public:
  FermataLoopingVoices(const BenchmarkConfig& config, const EntitySimulation& entities)
      : FermataOutput(config), config_(config), entities_(entities), sounds_(load_clips(config)) {
    for (std::size_t scene_index = 0; scene_index < config.suspended_scene_count; ++scene_index) {
      fixture.world.play(sounds_.front(), {.loop = true});
      fixture.world = fixture.scenes.push();
    }
    for (std::size_t voice_index = 0; voice_index < entities.get_positions().size();
         ++voice_index) {
      emitters_.push_back(spawn_emitter(voice_index));
    }
    if (config.emitter_update_mode == EmitterUpdateMode::shuffled) {
      std::ranges::shuffle(emitters_, std::mt19937{1});
    }
    for (std::size_t zone_index = 0; zone_index < config.zone_count; ++zone_index) {
      // A row of overlapping reverb zones, which the listener enters and leaves.
      fixture.world.add_zone(
          {.centre = {8 * zone_index, 0, 0},
           .half_size = {3, 3, 9},
           .reverb = Reverb::of(zone_index % 2 == 0 ? ReverbPreset::cave : ReverbPreset::room)});
    }
    if (config.has_occlusion_and_reverb) {
      fixture.world.add_zone({.half_size = {100, 100, 100}});
      for (const EmitterId emitter : emitters_) {
        fixture.world.set_occlusion(emitter, 1);
      }
    }
    if (config.has_bus_fade) {
      fixture.world.bus(Bus::effects).set_gain(0.5F, Seconds{100});
    }
    if (config.has_occlusion_query) {
      fixture.world.set_occlusion_query(
          [](const OcclusionRay& ray) { return ray.sound.x * ray.listener.x < 0 ? 1.0F : 0.0F; });
    }
  }

  /// Sends the entity and listener changes to the engine, and calls `update`.
  void sync_entities() {
    for (std::size_t i = 0; i < config_.respawns_per_frame; ++i) {
      const auto voice_index = static_cast<std::size_t>(
          compute_low_discrepancy_value(++respawn_count_) * static_cast<double>(emitters_.size()));
      fixture.world.remove_emitter(std::exchange(emitters_[voice_index], emitters_.back()));
      emitters_.back() = spawn_emitter(emitters_.size() - 1);
    }
    for (std::size_t voice_index = 0; config_.has_velocities && voice_index < emitters_.size();
         ++voice_index) {
      fixture.world.set_velocity(emitters_[voice_index], {entities_.get_time(), 0, 1});
    }
    if (entities_.get_motion() == Motion::listener) {
      fixture.world.set_listener({.position = entities_.get_listener_position()});
    } else if (entities_.get_motion() == Motion::emitters &&
               config_.emitter_update_mode == EmitterUpdateMode::individual) {
      for (std::size_t voice_index = 0; voice_index < emitters_.size(); ++voice_index) {
        fixture.world.move_emitter(emitters_[voice_index], entities_.get_positions()[voice_index]);
      }
    } else if (entities_.get_motion() == Motion::emitters) {
      fixture.world.move_emitters(emitters_, entities_.get_positions());
    }
    update();
  }

  void push_scene() { fixture.scenes.push(); }
  void pop_scene() { fixture.scenes.pop(); }

 private:
  EmitterId spawn_emitter(std::size_t voice_index) {
    const EmitterId emitter = fixture.world.add_emitter(entities_.get_positions()[voice_index]);
    fixture.world.play(get_voice_clip(voice_index, sounds_),
                       {.pitch = get_voice_pitch(voice_index),
                        .loop = true,
                        .emitter = emitter,
                        .max_distance = entities_.get_max_distances().empty()
                                            ? default_max_distance
                                            : entities_.get_max_distances()[voice_index]});
    return emitter;
  }

  BenchmarkConfig config_;
  const EntitySimulation& entities_;
  std::vector<Sound> sounds_;
  std::vector<EmitterId> emitters_;
  std::size_t respawn_count_ = 0;
};

class FermataStreams : public FermataOutput {
 public:
  FermataStreams(const BenchmarkConfig& config, const StreamWorkload& streams)
      : FermataOutput(config) {
    const Sound sound = test::value_or_throw(fixture.engine.open_stream(streams.file));
    for (std::size_t i = 0; i < streams.stream_count; ++i) {
      fixture.world.play(sound, {.gain = streams.get_gain(),
                                 .loop = true,
                                 .start_at = Seconds{StreamWorkload::get_start_seconds(i)}});
    }
  }

  void refill_queues() { update(); }
};

}  // namespace fermata::bench
