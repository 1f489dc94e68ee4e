#include "scenes/src/call_validator.hpp"

namespace fermata::detail {

void CallValidator::log_rejected_call(std::string_view error_message) const {
  VoiceManager& voice_manager = *control_block_->voice_manager;
  const auto& cues = control_block_->scene->get_content().get_content_system().get_registry().cues;
  RejectedCallSubject subject;
  if (const auto* const* voice = std::get_if<const Voice*>(&subject_)) {
    subject = voice_manager.describe_voice(**voice);
  } else if (const auto* emitter = std::get_if<EmitterId>(&subject_)) {
    subject.instance = "emitter " + std::to_string(emitter->value);
  } else if (const auto* zone = std::get_if<ZoneId>(&subject_)) {
    subject.instance = "zone " + std::to_string(zone->value);
  } else if (const auto* listener = std::get_if<ListenerIndex>(&subject_)) {
    subject.name = "listener " + std::to_string(listener->value);
  } else if (const auto* named_subject = std::get_if<NamedSubject>(&subject_)) {
    subject.name =
        std::string{named_subject->kind} + " \"" + std::string{named_subject->name} + '"';
  } else if (const auto* bus = std::get_if<Bus>(&subject_)) {
    subject.name = "bus \"" + voice_manager.get_bus_tree()[*bus].definition.name + '"';
  } else if (const auto* cue = std::get_if<CueId>(&subject_);
             cue != nullptr && cue->value - 1 < cues.size()) {
    subject.name = "cue \"" + cues.get_name(static_cast<std::size_t>(cue->value - 1)) + '"';
  }
  voice_manager.get_log().write_rejected_call(function_name_, subject, error_message);
}

}  // namespace fermata::detail
