#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "engine/src/assets/music_streamer.hpp"
#include "engine/src/mixer/messages.hpp"
#include "engine/src/voices/voice_table.hpp"

namespace fermata::detail {

/// Owns the data that a `PcmSource` points to.
struct PcmSourceOwner {
  SharedSound sound{};
  std::shared_ptr<StreamBuffer> stream{};
  std::shared_ptr<const MusicTimelineSnapshot> music{};
  /// The serial of the first `MixerInput` that references the source.
  std::uint64_t first_serial = 0;
};

/// Retains sources that were removed from a slot until the mixer no longer reads them, so that the
/// audio thread never deallocates. Also caches the streams of virtual voices.
class PcmSourceCache {
 public:
  PcmSourceCache(VoiceTable& voices, StreamDecoderPool& decoders, std::size_t slot_count);

  /// `end_serial` is the serial of the first `MixerInput` that does not reference `source`.
  void release_source(PcmSourceOwner source, std::uint64_t end_serial, bool has_long_fade = false);
  /// Frees the sources that were released in input `end_serial` and that the mixer never consumed.
  void free_unconsumed_sources(std::uint64_t end_serial, std::uint64_t consumed_serial);
  void free_unused_sources(const MixerFeedback& feedback);

  /// Returns the voice's cached stream if it can start at `position`; otherwise opens a new stream.
  std::shared_ptr<StreamBuffer> acquire_stream(const Voice& voice, double position);
  /// Caches `stream`, so that a virtual voice can become real again without reopening its file.
  void cache_stream(const Voice& voice, std::uint8_t seek_revision,
                    std::shared_ptr<StreamBuffer> stream);
  void close_finished_streams();

 private:
  struct ReleasedSource {
    PcmSourceOwner source;
    std::uint64_t end_serial;
  };
  struct IdleStream {
    VoiceId voice;
    /// Detects a seek, after which the fade-out may still be reading another part of the stream.
    std::uint8_t seek_revision;
    std::shared_ptr<StreamBuffer> stream;
  };

  VoiceTable& voices_;
  StreamDecoderPool& decoders_;
  // Each list is ordered oldest first.
  std::vector<ReleasedSource> released_sources_;
  /// Separate, so that one long fade-out does not retain every source released during it.
  std::vector<ReleasedSource> long_fade_sources_;
  std::vector<IdleStream> idle_streams_;
};

}  // namespace fermata::detail
