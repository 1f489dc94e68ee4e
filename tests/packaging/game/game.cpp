// Fails unless a spatial sound is audible, silent after a scene push, and audible after the pop.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <fermata/fermata.hpp>
#include <iostream>
#include <span>
#include <vector>

namespace {

constexpr int sample_rate = 48'000;

fermata::Result<fermata::Sound> make_tone(fermata::Engine& engine) {
  std::vector<float> samples(sample_rate);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    samples[i] = 0.5F * std::sin(0.05F * static_cast<float>(i));
  }
  return fermata::write_wav("tone.wav", samples, 1, sample_rate).and_then([&engine] {
    return engine.load_sound("tone.wav");
  });
}

// Renders 0.25 s and returns the peak of the second half, after fades have finished.
float measure_steady_state_peak(fermata::Engine& engine) {
  std::vector<float> samples(sample_rate / 2);
  engine.update();
  engine.render(samples);
  return std::ranges::max(std::span{samples}.last(samples.size() / 2));
}

}  // namespace

int main() {
  auto engine = fermata::Engine::open_offline({.sample_rate = sample_rate});
  const auto tone = engine.and_then(make_tone);
  if (!tone) {
    std::cerr << tone.error().message << '\n';
    return 1;
  }

  fermata::SceneStack scenes{*engine};
  scenes.top().play(*tone, {.position = glm::vec3{1, 0, -1}});
  const float playing_peak = measure_steady_state_peak(*engine);
  scenes.push();
  const float paused_peak = measure_steady_state_peak(*engine);
  scenes.pop();
  const float resumed_peak = measure_steady_state_peak(*engine);

  std::cout << "Peaks: playing " << playing_peak << ", paused " << paused_peak << ", resumed "
            << resumed_peak << '\n';
  return playing_peak > 0.1F && paused_peak < 1e-4F && resumed_peak > 0.1F ? 0 : 1;
}
