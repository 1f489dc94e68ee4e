// Records the audio of the manual's example programs, and checks the manual's links.

#include <gmock/gmock.h>

#include <algorithm>
#include <cctype>

#include "tests/support/engine_fixture.hpp"
#include "tests/support/run_program.hpp"

namespace fermata::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

constexpr double fire_hertz = 1000;
constexpr double theme_hertz = 300;
constexpr double step_hertz = 2000;
constexpr double click_hertz = 3000;

fs::path get_manual_path(const fs::path& path) { return fs::path{MANUAL_ROOT} / path; }

/// Returns each substring between an `opening_delimiter` and the next `closing_delimiter`.
std::vector<std::string> find_delimited_substrings(const std::string& text,
                                                   std::string_view opening_delimiter,
                                                   std::string_view closing_delimiter) {
  std::vector<std::string> substrings;
  for (std::size_t offset = text.find(opening_delimiter); offset != std::string::npos;
       offset = text.find(opening_delimiter, offset)) {
    offset += opening_delimiter.size();
    substrings.push_back(text.substr(offset, text.find(closing_delimiter, offset) - offset));
  }
  return substrings;
}

class ManualProgram : public testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT_PULSEAUDIO(); }

  void write_tone(const fs::path& name, double hertz, double seconds) const {
    const fs::path path = game.asset_directory.get_path() / name;
    fs::create_directories(path.parent_path());
    value_or_throw(write_wav(path, make_sine(hertz, seconds, 0.4F), 1, test_sample_rate));
  }

  ProcessResult run_example(const std::string& page) const {
    return record_program({MANUAL_PROGRAMS "/fermata_docs_" + page},
                          game.asset_directory.get_path());
  }

  OfflineFixture game;
};

/// Returns one character per 50 ms: the pan of the tone at `hertz` (`L`, `C`, `R`), or `.` if
/// absent.
std::string format_pan_timeline(const StereoAudio& audio, double hertz) {
  const std::size_t window_frame_count = to_frame_count(0.05);
  std::string timeline;
  for (std::size_t offset = 0; offset + window_frame_count <= audio.left.size();
       offset += window_frame_count) {
    const float left =
        measure_amplitude(std::span{audio.left}.subspan(offset, window_frame_count), hertz);
    const float right =
        measure_amplitude(std::span{audio.right}.subspan(offset, window_frame_count), hertz);
    if (std::max(left, right) < 0.01F) {
      timeline += '.';
    } else if (std::max(left, right) < 1.5F * std::min(left, right)) {
      timeline += 'C';
    } else {
      timeline += left > right ? 'L' : 'R';
    }
  }
  return timeline;
}

/// Returns the index 0.5 s into the first 1 s silence that follows a sound in `timeline`.
std::size_t find_pause_index(const std::string& timeline) {
  return timeline.find(std::string(20, '.'), timeline.find_first_not_of('.')) + 10;
}

constexpr const char* right_pause_left_pattern = R"(\.*R[RC.]*\.{20}[RC.]*L[L.]*)";

TEST_F(ManualProgram, ReadmeExamplePansTheFireAndPausesAllSounds) {
  write_tone("fire.ogg", fire_hertz, 1);
  write_tone("theme.ogg", theme_hertz, 1);
  const ProcessResult result = run_example("README");
  ASSERT_EQ(result.exit_code, 0) << result.standard_error;

  const StereoAudio& recorded_audio = result.audio;
  ASSERT_THAT(format_pan_timeline(recorded_audio, fire_hertz),
              testing::MatchesRegex(right_pause_left_pattern));
  EXPECT_THAT(format_pan_timeline(recorded_audio, theme_hertz),
              testing::MatchesRegex(R"([C.]*C\.{20,}C[C.]*)"));
}

TEST_F(ManualProgram, ReadmeExampleReportsAMissingFile) {
  write_tone("fire.ogg", fire_hertz, 1);
  const ProcessResult result = run_example("README");
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.standard_error, HasSubstr("theme.ogg"));
}

TEST_F(ManualProgram, GettingStartedExampleKeepsOnlyMusicWhilePaused) {
  write_tone("audio/fire.wav", fire_hertz, 1);
  write_tone("audio/theme.wav", theme_hertz, 1);
  write_tone("audio/step.wav", step_hertz, 0.1);
  write_tone("audio/click.wav", click_hertz, 0.1);
  game.asset_directory.write_file(
      "audio/sounds.toml",
      find_delimited_substrings(read_text_file(get_manual_path("docs/getting-started.md")),
                                "```toml\n", "```")
          .at(0));
  const ProcessResult result = run_example("getting-started");
  ASSERT_EQ(result.exit_code, 0) << result.standard_error;

  const StereoAudio& recorded_audio = result.audio;
  const std::string fire_timeline = format_pan_timeline(recorded_audio, fire_hertz);
  ASSERT_THAT(fire_timeline, testing::MatchesRegex(right_pause_left_pattern));
  EXPECT_EQ(format_pan_timeline(recorded_audio, theme_hertz).at(find_pause_index(fire_timeline)),
            'C');
  EXPECT_THAT(
      format_pan_timeline(recorded_audio, click_hertz).substr(0, find_pause_index(fire_timeline)),
      HasSubstr("C"));
  EXPECT_THAT(format_pan_timeline(recorded_audio, step_hertz),
              testing::ContainsRegex(R"(C\.{20,}C)"));
}

std::vector<fs::path> list_manual_pages() {
  std::vector<fs::path> pages;
  for (const fs::directory_entry& entry : fs::directory_iterator{get_manual_path("docs")}) {
    if (entry.path().extension() == ".md") {
      pages.push_back(entry.path());
    }
  }
  return pages;
}

/// Returns the link anchor of each heading in `page`.
std::vector<std::string> list_heading_anchors(const fs::path& page) {
  std::vector<std::string> anchors = find_delimited_substrings(read_text_file(page), "## ", "\n");
  for (std::string& anchor : anchors) {
    std::ranges::replace(anchor, ' ', '-');
    std::erase_if(anchor, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; });
    std::ranges::transform(anchor, anchor.begin(),
                           [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  }
  return anchors;
}

std::string read_text_outside_code(const fs::path& page) {
  const std::vector<std::string> substrings =
      find_delimited_substrings("```" + read_text_file(page), "```", "```");
  std::string prose;
  for (std::size_t i = 0; i < substrings.size(); i += 2) {
    prose += substrings[i];
  }
  return prose;
}

TEST(Manual, TheReadmeListsEveryPage) {
  const std::vector<std::string> links =
      find_delimited_substrings(read_text_outside_code(get_manual_path("README.md")), "](", ")");
  for (const fs::path& page : list_manual_pages()) {
    EXPECT_THAT(links, testing::Contains("docs/" + page.filename().string()));
  }
}

TEST(Manual, EveryRelativeLinkResolves) {
  std::vector<fs::path> pages = list_manual_pages();
  pages.push_back(get_manual_path("README.md"));
  for (const fs::path& page : pages) {
    for (const std::string& link :
         find_delimited_substrings(read_text_outside_code(page), "](", ")")) {
      if (link.starts_with("https://")) {
        continue;
      }
      const std::size_t hash_offset = link.find('#');
      const fs::path target =
          hash_offset == 0 ? page : page.parent_path() / link.substr(0, hash_offset);
      EXPECT_TRUE(fs::exists(target)) << page << " links to " << link;
      if (hash_offset != std::string::npos) {
        EXPECT_THAT(list_heading_anchors(target), testing::Contains(link.substr(hash_offset + 1)))
            << page;
      }
    }
  }
}

}  // namespace
}  // namespace fermata::test
