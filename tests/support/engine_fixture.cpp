#include "tests/support/engine_fixture.hpp"

#include <algorithm>

#include "tests/support/audio_setup.hpp"

namespace fermata::test {

namespace {

EngineOptions make_fixture_options(EngineOptions options, const TemporaryDirectory& asset_directory,
                                   std::vector<std::string>& log) {
  isolate_audio_system();
  if (options.asset_root.empty()) {
    options.asset_root = asset_directory.get_path();
  }
  options.log = [&log](LogLevel /*level*/, std::string_view line) { log.emplace_back(line); };
  return options;
}

}  // namespace

EngineFixture::EngineFixture(Result<Engine> (*open_engine)(const EngineOptions&),
                             EngineOptions options)
    : engine(value_or_throw(
          open_engine(make_fixture_options(std::move(options), asset_directory, log)))),
      scenes(engine),
      world(scenes.top()) {}

std::filesystem::path EngineFixture::write_wav_file(const Samples& samples, int channel_count,
                                                    int sample_rate) {
  std::filesystem::path file_name = "sound" + std::to_string(++written_file_count_) + ".wav";
  value_or_throw(
      write_wav(asset_directory.get_path() / file_name, samples, channel_count, sample_rate));
  return file_name;
}

Sound EngineFixture::make_sound(LoadMode load_mode, const Samples& samples, int channel_count,
                                int sample_rate) {
  return value_or_throw(
      load_sound_file(load_mode, write_wav_file(samples, channel_count, sample_rate)));
}

void EngineFixture::update_engine() {
  engine.update();
  events.insert(events.end(), engine.events().begin(), engine.events().end());
  if (count_log_lines("OpenAL reported") > 0) {
    throw std::runtime_error{log.back()};
  }
}

std::optional<FinishReason> EngineFixture::find_finish_reason(VoiceId voice) const {
  const auto is_finish_event = [&](const Event& event) {
    return event.kind == EventKind::voice_finished && event.voice == voice;
  };
  if (std::ranges::count_if(events, is_finish_event) != 1) {
    return std::nullopt;
  }
  return std::ranges::find_if(events, is_finish_event)->reason;
}

std::size_t EngineFixture::count_events(EventKind kind) const {
  return static_cast<std::size_t>(std::ranges::count(events, kind, &Event::kind));
}

std::size_t EngineFixture::count_log_lines(std::string_view substring) const {
  return static_cast<std::size_t>(std::ranges::count_if(
      log, [&](const std::string& line) { return line.contains(substring); }));
}

OfflineFixture::OfflineFixture(const EngineOptions& options)
    : EngineFixture(Engine::open_offline, options) {}

StereoAudio OfflineFixture::run_for(double seconds) {
  const auto start_frame = static_cast<std::ptrdiff_t>(rendered_audio.left.size());
  for (std::size_t remaining_frame_count = to_frame_count(seconds); remaining_frame_count > 0;
       remaining_frame_count -= std::min(remaining_frame_count, frames_per_update)) {
    update_engine();
    render_frames(std::min(remaining_frame_count, frames_per_update));
  }
  return {{rendered_audio.left.begin() + start_frame, rendered_audio.left.end()},
          {rendered_audio.right.begin() + start_frame, rendered_audio.right.end()}};
}

StereoAudio OfflineFixture::render_frames(std::size_t frame_count) {
  Samples interleaved(frame_count * 2);
  engine.render(interleaved);
  rendered_audio.append_interleaved(interleaved);
  StereoAudio block;
  block.append_interleaved(interleaved);
  return block;
}

}  // namespace fermata::test
