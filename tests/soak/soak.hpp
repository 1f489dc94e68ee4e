#pragma once

#include <cstdint>
#include <fermata/events.hpp>
#include <iosfwd>
#include <map>
#include <string>
#include <vector>

#include "tests/soak/soak_state.hpp"

namespace fermata::soak {

enum class SoakMode : std::uint8_t {
  offline,      ///< Random sample rate and speaker layout.
  accelerated,  ///< Offline at 8 kHz with long frames; "cheap" on the command line.
  live,         ///< In real time, with no output device.
};

/// Coverage counters, which show that the invariant checks were exercised.
struct SoakStatistics {
  std::uint64_t call_count = 0;
  std::uint64_t update_count = 0;
  std::uint64_t audible_update_count = 0;
  std::uint64_t all_tiers_update_count = 0;
  /// Voices that were given a deadline to finish at the end of a round.
  std::uint64_t awaited_voice_count = 0;
  std::map<EventKind, std::uint64_t> event_counts;
  std::map<FinishReason, std::uint64_t> finish_reason_counts;
  /// Hash of all rendered samples.
  std::uint64_t output_hash = 0;
};

/// Makes random calls on one engine with low source and submix limits. The seed also selects the
/// engine options. Throws `std::runtime_error` if an invariant is violated.
class SoakRunner {
 public:
  /// If `trace` is not null, each call, frame and log line is written to it.
  SoakRunner(SoakMode mode, std::uint64_t seed, SoakStatistics& statistics,
             std::ostream* trace = nullptr);

  /// Makes random calls for `seconds` of audio time, waits for all voices to finish, and checks
  /// that the engine becomes idle.
  void run_round(double seconds);

  /// In seconds.
  double get_audio_time() const { return state_.engine.stats().time.count(); }

 private:
  SoakState make_state(std::uint64_t seed);
  void make_random_calls(double seconds);
  /// Clears faults, pauses and loops. Returns each voice's finish deadline in audio time.
  std::map<VoiceId, double> prepare_voices_to_finish();
  void wait_until_idle();

  void run_frame(double seconds);
  void check_events();
  void check_counts();
  void render_output(double seconds);

  SoakMode mode_;
  SoakStatistics& statistics_;
  std::ostream* trace_;
  EngineOptions options_;
  std::string openal_error_;
  std::vector<float> output_;
  SoakState state_;
};

}  // namespace fermata::soak
