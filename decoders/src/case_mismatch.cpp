#include "decoders/src/case_mismatch.hpp"

#include <algorithm>
#include <exception>
#include <locale>
#include <map>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

namespace fermata::detail {
namespace {

namespace fs = std::filesystem;

/// The classic locale converts only ASCII letters. Systems without C.UTF-8 ignore case anyway.
std::locale make_unicode_locale() {
  try {
    return std::locale{"C.UTF-8"};
  } catch (const std::exception&) {
    return std::locale::classic();
  }
}

/// Empty if `name` is not valid Unicode.
std::wstring convert_to_lower_case(const fs::path& name) {
  static const std::locale locale = make_unicode_locale();
  try {
    std::wstring text = name.wstring();
    std::use_facet<std::ctype<wchar_t>>(locale).tolower(text.data(), text.data() + text.size());
    return text;
  } catch (const std::system_error&) {
    return {};
  }
}

struct DirectoryListing {
  fs::file_time_type write_time{};
  /// By lower-case name.
  std::multimap<std::wstring, fs::path> names{};
};

/// Large listings are cached, or n missing files in a directory of n would take quadratic time.
std::vector<fs::path> find_entries_ignoring_case(const fs::path& directory, const fs::path& name) {
  constexpr std::size_t min_cached_entry_count = 256;
  constexpr std::size_t max_cached_directory_count = 16;
  thread_local std::map<fs::path, DirectoryListing> cache;

  std::error_code error;
  const fs::file_time_type write_time = fs::last_write_time(directory, error);
  if (cache.size() > max_cached_directory_count) {
    cache.clear();
  }
  DirectoryListing& listing = cache[directory];
  if (listing.names.size() < min_cached_entry_count || listing.write_time != write_time) {
    listing = {write_time};
    for (fs::directory_iterator entry{directory, error}, end; !error && entry != end;
         entry.increment(error)) {
      listing.names.emplace(convert_to_lower_case(entry->path().filename()),
                            entry->path().filename());
    }
  }
  std::vector<fs::path> entries;
  const std::wstring key = convert_to_lower_case(name);
  for (auto [entry, end] = listing.names.equal_range(key); entry != end && !key.empty(); ++entry) {
    entries.push_back(entry->second);
  }
  std::ranges::sort(entries);
  return entries;
}

}  // namespace

std::optional<fs::path> find_case_mismatch(const fs::path& path) {
  // Symbolic links could otherwise double the candidates with each component.
  constexpr std::size_t max_candidate_count = 64;
  // The existing paths that match the components so far, with exact matches first.
  std::vector<fs::path> candidates{fs::path{}};
  std::error_code error;
  for (const fs::path& component : path) {
    for (const fs::path& directory : std::exchange(candidates, {})) {
      if (fs::exists(directory / component, error)) {
        candidates.push_back(directory / component);
      }
      for (const fs::path& name :
           find_entries_ignoring_case(directory.empty() ? "." : directory, component)) {
        if (name != component && fs::exists(directory / name, error)) {
          candidates.push_back(directory / name);
        }
      }
    }
    candidates.resize(std::min(candidates.size(), max_candidate_count));
  }
  return candidates.empty() || path.empty() ? std::nullopt : std::optional{candidates.front()};
}

}  // namespace fermata::detail
