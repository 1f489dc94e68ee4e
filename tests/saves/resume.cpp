// Restores audio.save from the working directory in a new process, renders 0.5 s, stops the voice
// whose id is in voice.id, renders 0.2 s, and writes the left channel to output.raw as raw floats.

#include <cstdlib>
#include <exception>
#include <fstream>
#include <iostream>
#include <string>

#include "tests/support/engine_fixture.hpp"
#include "tests/support/run_program.hpp"

int main() {
  using namespace fermata;
  try {
    test::OfflineFixture fixture{{.asset_root = "."}};
    const std::string save = test::read_text_file("audio.save");
    if (!test::value_or_throw(fixture.scenes.restore(save)).empty() ||
        fixture.scenes.save() != save) {
      return EXIT_FAILURE;
    }
    fixture.run_for(0.5);
    fixture.scenes.top().stop(VoiceId{std::stoull(test::read_text_file("voice.id"))});
    fixture.run_for(0.2);
    const auto bytes = std::as_bytes(fixture.get_left_channel());
    std::ofstream{"output.raw", std::ios::binary}.write(reinterpret_cast<const char*>(bytes.data()),
                                                        std::ssize(bytes));
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
