#include "engine/src/voices/pcm_source_cache.hpp"

#include <algorithm>
#include <utility>

namespace fermata::detail {

namespace {

/// Each idle stream holds an open file.
constexpr std::size_t max_idle_stream_count = 32;

}  // namespace

PcmSourceCache::PcmSourceCache(VoiceTable& voices, StreamDecoderPool& decoders,
                               std::size_t slot_count)
    : voices_(voices), decoders_(decoders) {
  released_sources_.reserve(4 * slot_count);
  long_fade_sources_.reserve(slot_count);
  idle_streams_.reserve(max_idle_stream_count);
}

void PcmSourceCache::release_source(PcmSourceOwner source, std::uint64_t end_serial,
                                    bool has_long_fade) {
  // A long fade-out may still read an earlier music program if it never received the latest one.
  std::vector<ReleasedSource>& list =
      has_long_fade || source.music ? long_fade_sources_ : released_sources_;
  list.push_back({std::move(source), end_serial});
}

void PcmSourceCache::free_unconsumed_sources(std::uint64_t end_serial,
                                             std::uint64_t consumed_serial) {
  for (std::vector<ReleasedSource>* list : {&released_sources_, &long_fade_sources_}) {
    const auto first = std::ranges::lower_bound(*list, end_serial, {}, &ReleasedSource::end_serial);
    list->erase(std::remove_if(first, list->end(),
                               [&](const ReleasedSource& released) {
                                 return released.source.first_serial > consumed_serial;
                               }),
                list->end());
  }
}

void PcmSourceCache::free_unused_sources(const MixerFeedback& feedback) {
  const auto free_up_to_serial = [](std::vector<ReleasedSource>& list, std::uint64_t serial) {
    list.erase(list.begin(),
               std::ranges::upper_bound(list, serial, {}, &ReleasedSource::end_serial));
  };
  free_up_to_serial(released_sources_, feedback.oldest_serial_in_use);
  free_up_to_serial(long_fade_sources_, feedback.oldest_serial_in_long_fade);
}

std::shared_ptr<StreamBuffer> PcmSourceCache::acquire_stream(const Voice& voice, double position) {
  const PlayRange range = voice.get_playback().get_range();
  const auto frame = static_cast<std::int64_t>(position);
  std::shared_ptr<StreamBuffer> stream;
  if (const auto idle_stream = std::ranges::find(idle_streams_, voice.id, &IdleStream::voice);
      idle_stream != idle_streams_.end()) {
    if (idle_stream->seek_revision == voice.playback_state.seek_revision &&
        idle_stream->stream->can_start_at(range, frame)) {
      stream = std::move(idle_stream->stream);
    }
    idle_streams_.erase(idle_stream);
  }
  if (!stream) {
    stream = decoders_.open(voice.get_sound(), range, frame);
    stream->activate();
  }
  return stream;
}

void PcmSourceCache::cache_stream(const Voice& voice, std::uint8_t seek_revision,
                                  std::shared_ptr<StreamBuffer> stream) {
  if (idle_streams_.size() == max_idle_stream_count) {
    idle_streams_.erase(idle_streams_.begin());
  }
  idle_streams_.push_back({voice.id, seek_revision, std::move(stream)});
}

void PcmSourceCache::close_finished_streams() {
  std::erase_if(idle_streams_, [this](const IdleStream& idle_stream) {
    return voices_.find_voice(idle_stream.voice) == nullptr;
  });
}

}  // namespace fermata::detail
