#pragma once

#include <array>
#include <deque>
#include <optional>
#include <span>

#include "engine/src/mixer/messages.hpp"
#include "engine/src/openal/queued_source.hpp"
#include "engine/src/openal/reverb_slot.hpp"

namespace fermata::detail {

/// The reverbs that are running or fading out, each with its send source. Every call requires a
/// `LoopbackDevice::ScopedContext`.
class ReverbPool {
 public:
  static constexpr std::size_t max_reverb_count = 16;

  ReverbPool(int sample_rate, std::size_t reverb_count);
  ReverbPool(const ReverbPool&) = delete;
  ReverbPool& operator=(const ReverbPool&) = delete;
  ~ReverbPool();

  /// Starts the new reverbs, and fades out those that are no longer listed. True if any has
  /// changed.
  bool sync_reverbs(std::span<const ReverbState> reverbs, double time, double fade_seconds);
  /// The index of the reverb that `send_index` of `scene` is routed to.
  std::optional<std::size_t> find_reverb(SceneId scene, std::size_t send_index) const;

  /// Shortens a block that starts at `time`, while a reverb fades in or out.
  std::size_t limit_block_frame_count(double time, std::size_t frame_count) const;
  /// Sets the gains for a block that ends at `end_time`, and frees the reverbs that have faded out.
  void update_gains(double end_time);
  /// By reverb index.
  std::deque<QueuedSource>& get_sends() { return sends_; }

 private:
  struct Instance {
    /// Unset while it is free.
    std::optional<ReverbSlot> slot;
    ReverbState state;
    Ramp gain;
    double fade_in_end_time = 0;

    bool is_active() const { return slot && gain.end_gain > 0; }
    bool is_playing_reverb(const ReverbState& other) const {
      return is_active() && state.scene == other.scene && state.instance.id == other.instance.id;
    }
  };

  int sample_rate_;
  std::array<Instance, max_reverb_count> instances_;
  std::deque<QueuedSource> sends_;
};

}  // namespace fermata::detail
