#pragma once

#include <utility>

#include "tests/support/engine_fixture.hpp"

namespace fermata::test {

inline constexpr Transition no_fade{.fade = Seconds{0}};

/// An offline engine with the music volume set to 1.
struct MusicFixture : OfflineFixture {
  explicit MusicFixture(LoadMode track_load_mode = LoadMode::stream,
                        const EngineOptions& options = {})
      : OfflineFixture(options), load_mode(track_load_mode), music(world.music()) {
    engine.set_volume(Bus::music, {1});
  }

  /// Stereo sounds with one silent channel.
  Sound make_left_channel_sound(const Samples& samples, int sample_rate = test_sample_rate) {
    return make_sound(load_mode, interleave_channels({samples, Samples(samples.size())}), 2,
                      sample_rate);
  }
  Sound make_right_channel_sound(const Samples& samples) {
    return make_sound(load_mode, interleave_channels({Samples(samples.size()), samples}), 2);
  }

  void load_bank(BankDefinition definition) {
    bank = value_or_throw(engine.add_bank(std::move(definition)));
  }

  /// Defines the looping tracks "a" (constant 0.5, left channel) and "b" (0.5, right channel).
  void load_two_constant_tracks() {
    load_bank({.music = {{.name = "a",
                          .sound = make_left_channel_sound(make_constant(0.5F, 1)),
                          .loop = true,
                          .intensity = Range{0, 0.5F}},
                         {.name = "b",
                          .sound = make_right_channel_sound(make_constant(0.5F, 1)),
                          .loop = true,
                          .intensity = Range{0.5F, 1}}}});
  }

  LoadMode load_mode;
  Music music;
  Bank bank;
};

}  // namespace fermata::test
