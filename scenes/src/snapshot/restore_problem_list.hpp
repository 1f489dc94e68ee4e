#pragma once

#include <fermata/restore_problem.hpp>
#include <format>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/src/base/log.hpp"
#include "scenes/src/snapshot/quote_text.hpp"

namespace fermata::detail::save {

/// Collects the problems of one restore, deduplicated by kind and name.
class RestoreProblemList {
 public:
  using Kind = RestoreProblem::Kind;

  template <typename... Args>
  void add_problem(Kind kind, const std::string& name, std::format_string<const Args&...> format,
                   const Args&... args) {
    if (reported_keys_.emplace(kind, name).second) {
      problems_.push_back(
          {kind, name, format_arguments(format.get(), std::make_format_args(args...))});
    }
  }

  void add_missing_definition(Kind kind, std::string_view definition_type,
                              const std::string& name) {
    add_problem(kind, name, "no loaded bank has a {} named {}", definition_type, quote_text(name));
  }

  std::vector<RestoreProblem> take_problems() { return std::move(problems_); }

 private:
  std::set<std::pair<Kind, std::string>> reported_keys_;
  std::vector<RestoreProblem> problems_;
};

}  // namespace fermata::detail::save
