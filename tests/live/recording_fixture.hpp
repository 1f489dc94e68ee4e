#pragma once

#include "tests/live/live_fixture.hpp"
#include "tests/support/pulse_server.hpp"

namespace fermata::test {

/// A base class, so that the server starts before the engine.
struct ServerOwner {
  PulseServer server;
};

/// A real-time fixture with a private PulseAudio server that records its output.
// NOLINTNEXTLINE(misc-multiple-inheritance): only a base is constructed before another base.
class RecordingFixture : public ServerOwner, public LiveFixture {
 public:
  explicit RecordingFixture(const EngineOptions& options = {}, const SinkFormat& format = {})
      : ServerOwner{PulseServer{format}}, LiveFixture(options) {}

  /// Closes the engine and returns the recorded audio.
  StereoAudio finish_recording() {
    close_engine();
    server.wait_for_recorder();
    return server.stop();
  }
};

}  // namespace fermata::test
