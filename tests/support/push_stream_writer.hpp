#pragma once

#include <utility>

#include "tests/support/engine_fixture.hpp"

namespace fermata::test {

/// Writes `samples` to a push stream as capacity becomes free, then finishes the stream.
struct PushStreamWriter {
  PushStreamWriter(Engine& engine, Samples interleaved, const PushStreamOptions& options = {})
      : stream(value_or_throw(engine.open_push_stream(options))),
        samples(std::move(interleaved)),
        channel_count(static_cast<std::size_t>(options.channels)) {}

  void refill_stream() {
    written_frame_count +=
        stream.write(std::span{samples}.subspan(written_frame_count * channel_count));
    if (written_frame_count * channel_count == samples.size()) {
      stream.finish();
    }
  }

  PushStream stream;
  Samples samples;
  std::size_t channel_count;
  std::size_t written_frame_count = 0;
};

}  // namespace fermata::test
