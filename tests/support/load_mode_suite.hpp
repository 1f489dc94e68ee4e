#pragma once

#include <gtest/gtest.h>

#include <chrono>

#include "tests/support/engine_fixture.hpp"

/// Declares a suite whose `TEST_P`s run once with clips and once with streams.
#define FOR_CLIPS_AND_STREAMS(suite)                                                       \
  using suite = testing::TestWithParam<LoadMode>; /* NOLINT(bugprone-macro-parentheses) */ \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(LoadMode::clip, LoadMode::stream),     \
                           testing::PrintToStringParamName())

namespace fermata::test {

using namespace std::chrono_literals;

}  // namespace fermata::test
