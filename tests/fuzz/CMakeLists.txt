option(FERMATA_BUILD_FUZZER "Build the libFuzzer program, which needs the fuzz preset's flags" OFF)

add_library(fermata_fuzz_targets OBJECT targets.cpp)
target_link_libraries(fermata_fuzz_targets PUBLIC fermata_test_support)
target_compile_definitions(fermata_fuzz_targets PUBLIC TESTS_DIRECTORY="${PROJECT_SOURCE_DIR}/tests")
fermata_enable_warnings(fermata_fuzz_targets)

fermata_add_tests(fermata_fuzz_tests SOURCES replay_test.cpp LIBRARIES fermata_fuzz_targets)

if(FERMATA_BUILD_FUZZER)
  add_executable(fermata_fuzz)
  target_link_libraries(fermata_fuzz PRIVATE fermata_fuzz_targets)
  target_link_options(fermata_fuzz PRIVATE -fsanitize=fuzzer)
endif()
