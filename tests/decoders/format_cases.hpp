#pragma once

#include <array>

#include "tests/decoders/support.hpp"

// Reads forms/expected.tsv.

namespace fermata::decoder_test {

struct FormatCase {
  std::string file;
  std::string expected_outcome;
  AudioInfo info;
  std::int64_t frame_tolerance = 0;
  std::string note;

  bool has_name_substring(const char* substring) const { return file.contains(substring); }
  friend std::ostream& operator<<(std::ostream& stream, const FormatCase& test_case) {
    return stream << test_case.expected_outcome;
  }
};

inline std::vector<FormatCase> read_format_cases() {
  std::istringstream table{read_container_file("expected.tsv")};
  std::vector<FormatCase> test_cases;
  std::string line;
  std::getline(table, line);
  while (std::getline(table, line)) {
    std::istringstream line_stream{line};
    std::array<std::string, 9> cells;
    for (std::string& text : cells) {
      std::getline(line_stream, text, '\t');
    }
    const auto parse_cell = [&](std::size_t i) {
      return cells[i].empty() ? 0 : std::stoi(cells[i]);
    };
    test_cases.push_back({cells[0],
                          cells[1],
                          {parse_cell(2), parse_cell(3), parse_cell(4)},
                          parse_cell(5),
                          cells[8]});
    if (!cells[6].empty()) {
      test_cases.back().info.loop = LoopRegion{parse_cell(6), parse_cell(7)};
    }
  }
  return test_cases;
}

}  // namespace fermata::decoder_test
