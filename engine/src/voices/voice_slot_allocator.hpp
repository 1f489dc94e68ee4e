#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "engine/src/base/log.hpp"
#include "engine/src/voices/pcm_source_cache.hpp"
#include "engine/src/voices/voice_prioritizer.hpp"

namespace fermata::detail {

/// Assigns mixer slots to real voices, writes their parameters, and corrects their cursors from the
/// mixer's feedback.
class VoiceSlotAllocator {
 public:
  VoiceSlotAllocator(VoiceTable& voices, const BusTree& buses, StreamDecoderPool& decoders,
                     std::size_t max_slot_count);

  /// Appends the underruns and stream errors to `events`, and logs them.
  void apply_feedback(const MixerFeedback& feedback, double feedback_time, double audio_time,
                      std::vector<Event>& events, const Log& log);
  /// Assigns a slot to each of `selected_candidates`, and releases all other slots.
  void assign_slots(std::span<const VoiceCandidate> selected_candidates,
                    std::span<const VoicePrioritizer::SpatializedCandidate> spatialized_candidates,
                    double audio_time);
  /// Releases the slots of finished voices, whose ids a restore may reuse.
  void release_finished_slots();
  /// Sets the fade-out duration, in seconds, for a real voice whose slot is about to be released.
  void set_stop_fade(const Voice& voice, double fade);
  /// Fills in the slots of the exchange's back buffer, and publishes it.
  void publish_input(TripleBuffer<MixerInput>& exchange);

  void set_positioned_voice_limit(std::size_t limit) { positioned_voice_limit_ = limit; }
  void set_block_duration(double seconds) { block_duration_ = seconds; }
  /// Returns the serial of the next `MixerInput`.
  std::uint64_t get_serial() const { return serial_; }
  /// Indexed by slot. An id is null if the slot is free, and stale if its voice has finished.
  std::span<const VoiceId> get_slot_voice_ids() const { return voice_ids_; }
  const SpatialParameters& get_spatial_parameters(const Voice& voice) const {
    return spatial_parameters_[voice.mixer_slot];
  }
  /// Empty unless `voice` is a real stream voice for which the mixer has reported a status.
  std::optional<StreamProgress> get_stream_progress(const Voice& voice) const;
  /// The voice counts per tier exclude voices whose start is beyond `slot_lookahead_seconds`.
  std::size_t get_source_voice_count() const { return source_voice_count_; }
  std::size_t get_submix_voice_count() const { return submix_voice_count_; }
  /// The submix counts as one source.
  std::size_t count_used_sources() const {
    return source_voice_count_ + (submix_voice_count_ > 0 ? 1 : 0);
  }

 private:
  /// The part of a slot that only the game thread uses.
  struct SlotAssignment {
    PcmSourceOwner source{};
    /// `status.playback` matches the slot's only after the mixer has reported on that playback.
    PlaybackStatus status{};
    std::uint8_t seek_revision = 0;
  };

  void apply_status(const PlaybackStatus& status, Voice& voice, double feedback_time,
                    double audio_time);
  void release_unselected_slots(
      std::span<const VoiceCandidate> selected_candidates,
      std::span<const VoicePrioritizer::SpatializedCandidate> spatialized_candidates,
      double audio_time);
  void assign_positioned_sources(
      std::span<const VoiceCandidate> selected_candidates,
      std::span<const VoicePrioritizer::SpatializedCandidate> spatialized_candidates);

  void acquire_slot(Voice& voice);
  void release_slot(Slot index, double audio_time);
  void write_slot(Voice& voice, double audio_time);
  /// Applies the voice's changes to the slot's current playback. Returns false if a new playback is
  /// required.
  bool try_continue_playback(const Voice& voice, double audio_time);
  void start_playback(const Voice& voice, bool was_real, double audio_time);
  StartParameters make_start_parameters(const Voice& voice, bool was_real, double audio_time) const;

  VoiceTable& voices_;
  const BusTree& buses_;
  StreamDecoderPool& decoders_;
  PcmSourceCache sources_;
  std::uint64_t serial_ = 1;
  std::uint64_t consumed_serial_ = 0;
  PlaybackId last_playback_id_ = 0;
  std::size_t positioned_voice_limit_ = 0;
  double block_duration_ = 0;
  std::size_t source_voice_count_ = 0;
  std::size_t submix_voice_count_ = 0;
  std::vector<Slot> free_slots_;
  std::vector<VoiceCandidate> positioned_candidates_;

  // Indexed by slot. Separate arrays minimize memory reads in a frame without changes.
  std::vector<VoiceId> voice_ids_;
  std::vector<SlotState> slots_;
  std::vector<std::uint64_t> revisions_;
  std::vector<SpatialParameters> spatial_parameters_;
  std::vector<SlotAssignment> assignments_;
  std::vector<char> is_selected_;
};

}  // namespace fermata::detail
