#include "playback.hpp"

#include <chrono>
#include <iostream>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include "tour_script.hpp"

namespace tour {
namespace {

void log_warning_or_error(fermata::LogLevel level, std::string_view line) {
  if (level != fermata::LogLevel::info) {
    std::cerr << "fermata: " << line << '\n';
  }
}

}  // namespace

std::optional<fermata::Engine> open_live_engine() {
  auto engine = fermata::Engine::open({.log = log_warning_or_error});
  if (!engine) {
    log_warning_or_error(fermata::LogLevel::error, engine.error().message);
  } else if (engine->status().output == fermata::Output::device) {
    return std::move(*engine);
  }
  return std::nullopt;
}

fermata::Result<void> play_live(fermata::Engine& engine, const SoundFiles& files,
                                std::ostream& narration) {
  return load_sounds(engine, files).transform([&](const Sounds& sounds) {
    auto deadline = std::chrono::steady_clock::now() + fermata::Seconds{0};
    run_tour_script(engine, sounds, narration, [&deadline] {
      deadline += fermata::Seconds{1.0 / frames_per_second};
      std::this_thread::sleep_until(deadline);
    });
  });
}

fermata::Result<void> render_to_wav(const std::filesystem::path& output_path,
                                    const SoundFiles& files, std::ostream& narration) {
  constexpr int channel_count = 2;
  constexpr int sample_rate = 48'000;
  constexpr int samples_per_frame = channel_count * sample_rate / frames_per_second;

  auto engine =
      fermata::Engine::open_offline({.sample_rate = sample_rate, .log = log_warning_or_error});
  if (!engine) {
    return std::unexpected(engine.error());
  }
  return load_sounds(*engine, files).and_then([&](const Sounds& sounds) {
    std::vector<float> samples;
    run_tour_script(*engine, sounds, narration, [&] {
      samples.resize(samples.size() + samples_per_frame);
      engine->render(std::span{samples}.last(samples_per_frame));
    });
    return fermata::write_wav(output_path, samples, channel_count, sample_rate);
  });
}

}  // namespace tour
