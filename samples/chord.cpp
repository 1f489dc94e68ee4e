// Generates a C major chord as it plays, through a push stream.

#include <algorithm>
#include <cmath>
#include <fermata/fermata.hpp>
#include <iostream>
#include <numbers>
#include <thread>
#include <vector>

namespace {

constexpr int sample_rate = 48'000;
constexpr std::size_t total_frame_count = std::size_t{2} * sample_rate;

float compute_chord_sample(std::size_t frame) {
  const double time = static_cast<double>(frame) / sample_rate;
  double sum = 0;
  for (const double frequency_hz : {261.63, 329.63, 392.00}) {
    sum += std::sin(2 * std::numbers::pi * frequency_hz * time);
  }
  const double envelope =
      std::sin(std::numbers::pi * static_cast<double>(frame) / total_frame_count);
  return static_cast<float>(0.2 * envelope * sum);
}

}  // namespace

int main() {
  auto engine = fermata::Engine::open();
  auto stream = engine.and_then([](fermata::Engine& opened_engine) {
    return opened_engine.open_push_stream({.channels = 1, .sample_rate = sample_rate});
  });
  if (!stream) {
    std::cerr << stream.error().message << '\n';
    return 1;
  }

  const fermata::SceneStack scenes{*engine};
  const fermata::VoiceId voice = scenes.top().play(stream->sound());

  std::vector<float> samples;
  std::size_t next_frame = 0;
  while (scenes.top().state(voice) != fermata::VoiceState::finished) {
    // `frames_wanted` paces generation, so the game needs no clock of its own.
    samples.resize(std::min(stream->frames_wanted(), total_frame_count - next_frame));
    std::ranges::generate(samples, [&] { return compute_chord_sample(next_frame++); });
    stream->write(samples);
    if (next_frame == total_frame_count) {
      stream->finish();
    }
    engine->update();
    std::this_thread::sleep_for(std::chrono::milliseconds{16});
  }
}
