#include <fermata/events.hpp>
#include <fermata/voice.hpp>

namespace fermata {

std::string_view to_string(Refusal refusal) {
  switch (refusal) {
    case Refusal::none:
      return "not refused";
    case Refusal::empty_sound:
      return "the sound is empty";
    case Refusal::invalid_option:
      return "an option is out of range";
    case Refusal::stale_emitter:
      return "the emitter has been removed";
    case Refusal::stale_scene:
      return "the scene has ended";
    case Refusal::no_free_source:
      return "no source is free";
    case Refusal::unknown_name:
      return "no loaded bank has the cue";
    case Refusal::cooldown:
      return "the cue is cooling down";
    case Refusal::cue_limit:
      return "the cue is at its voice limit";
    case Refusal::push_stream_in_use:
      return "the push stream already has a voice";
    case Refusal::too_many_voices:
      return "max_voices voices already exist";
  }
  return "unknown";
}

std::string_view to_string(FinishReason reason) {
  switch (reason) {
    case FinishReason::ended:
      return "ended";
    case FinishReason::stopped:
      return "stopped";
    case FinishReason::replaced:
      return "replaced at its cue's limit";
    case FinishReason::dropped:
      return "dropped at the cap";
    case FinishReason::emitter_removed:
      return "its emitter was removed";
    case FinishReason::scene_ended:
      return "its scene ended";
    case FinishReason::stream_error:
      return "its stream could not be read";
    case FinishReason::skipped:
      return "skipped by its cue at its start";
  }
  return "unknown";
}

}  // namespace fermata
