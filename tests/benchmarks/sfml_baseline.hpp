#pragma once

#include <SFML/Audio.hpp>
#include <algorithm>
#include <utility>
#include <vector>

#include "tests/benchmarks/workload.hpp"

namespace fermata::bench {

/// A pause menu on SFML, which has no scenes: the game saves each offset and stops the sound.
class SfmlLoopingVoices {
 public:
  SfmlLoopingVoices(const BenchmarkConfig& /*setup*/, const EntitySimulation& entities)
      : buffers_(clip_count), sounds_(entities.get_positions().size()), offsets_(sounds_.size()) {
    for (std::size_t clip_index = 0; clip_index < clip_count; ++clip_index) {
      std::vector<sf::Int16> samples;
      for (const float sample : get_noise_clips()[clip_index].samples) {
        samples.push_back(static_cast<sf::Int16>(sample * 32767));
      }
      require_true(
          buffers_[clip_index].loadFromSamples(samples.data(), samples.size(), 1, file_sample_rate),
          "SFML could not load a clip");
    }
    for (std::size_t voice_index = 0; voice_index < sounds_.size(); ++voice_index) {
      const glm::vec3& position = entities.get_positions()[voice_index];
      sounds_[voice_index].setBuffer(get_voice_clip(voice_index, buffers_));
      sounds_[voice_index].setLoop(true);
      sounds_[voice_index].setPitch(get_voice_pitch(voice_index));
      sounds_[voice_index].setPosition(position.x, position.y, position.z);
      sounds_[voice_index].play();
    }
  }

  // SFML has no per-frame update.
  void sync_entities() {}
  void update() {}

  void push_scene() {
    for (std::size_t voice_index = 0; voice_index < sounds_.size(); ++voice_index) {
      offsets_[voice_index] = sounds_[voice_index].getPlayingOffset();
      sounds_[voice_index].stop();
    }
  }

  void pop_scene() {
    for (std::size_t voice_index = 0; voice_index < sounds_.size(); ++voice_index) {
      sounds_[voice_index].setPlayingOffset(offsets_[voice_index]);
      sounds_[voice_index].play();
    }
  }

  void verify_playback(std::size_t min_playing_count) const {
    const auto playing_count =
        std::ranges::count(sounds_, sf::Sound::Playing, &sf::Sound::getStatus);
    require_true(std::cmp_greater_equal(playing_count, min_playing_count),
                 "SFML has fewer playing sounds than expected");
  }

 private:
  std::vector<sf::SoundBuffer> buffers_;
  std::vector<sf::Sound> sounds_;
  std::vector<sf::Time> offsets_;
};

}  // namespace fermata::bench
