#pragma once

#include <gtest/gtest.h>
#include <hwy/highway.h>

namespace fermata::test {

/// Runs `test` once for each Highway target that the CPU supports.
template <typename Test>
void run_on_each_instruction_set(Test test) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    test();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace fermata::test
