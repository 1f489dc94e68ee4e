// Fails unless the file in argv[1] is about 20 s of stereo, with no silent or clipped second.
#include <algorithm>
#include <cmath>
#include <fermata/fermata.hpp>
#include <iostream>
#include <vector>

int main(int argc, char** argv) {
  constexpr int sample_rate = 48'000;
  auto engine = fermata::Engine::open_offline({.sample_rate = sample_rate, .limiter = false});
  const auto recording = engine.and_then([&](fermata::Engine& opened_engine) {
    return opened_engine.load_sound(argc == 2 ? argv[1] : "");
  });
  if (!recording) {
    std::cerr << recording.error().message << '\n';
    return 1;
  }

  const long seconds = std::lround(recording->duration().count());
  std::cout << seconds << " s in " << recording->channels() << " channels, with peaks of";
  bool is_valid = seconds >= 18 && seconds <= 22 && recording->channels() == 2;

  const fermata::SceneStack scenes{*engine};
  scenes.top().play(*recording);
  engine->update();
  std::vector<float> samples(std::size_t{2} * sample_rate);
  for (long second = 0; second < seconds; ++second) {
    engine->render(samples);
    const float peak = std::ranges::max(samples);
    std::cout << ' ' << peak;
    is_valid = is_valid && peak > 0.01F && peak < 0.9F;
  }
  std::cout << '\n';
  return is_valid ? 0 : 1;
}
