add_library(fermata_soak_support STATIC fault_injecting_file_system.cpp engine_calls.cpp scene_calls.cpp soak.cpp)
target_link_libraries(fermata_soak_support PUBLIC fermata_test_support)
target_compile_definitions(fermata_soak_support PRIVATE TESTS_DIRECTORY="${PROJECT_SOURCE_DIR}/tests")
# Run time is dominated by the library, so optimising this target only slows the build.
target_compile_options(fermata_soak_support PRIVATE $<$<NOT:$<BOOL:${MSVC}>>:-O0>)
fermata_enable_warnings(fermata_soak_support)

add_executable(fermata_soak main.cpp ../support/heap_statistics.cpp)
target_link_libraries(fermata_soak PRIVATE fermata_soak_support)
fermata_enable_warnings(fermata_soak)

fermata_add_tests(fermata_soak_tests LABEL threaded
  SOURCES soak_test.cpp ../support/heap_statistics.cpp
  LIBRARIES fermata_soak_support)
