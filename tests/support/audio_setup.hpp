#pragma once

#include <string>

namespace fermata::test {

void set_environment(const std::string& name, const std::string& value);

/// Hides the machine's audio devices from this process and its children, and fixes each OpenAL
/// setting that a user's configuration could use to change the output. `openal_settings` is
/// appended to the configuration file. OpenAL reads that file once, so only the first call in a
/// process has an effect.
void isolate_audio_system(const std::string& openal_settings = {});

}  // namespace fermata::test
