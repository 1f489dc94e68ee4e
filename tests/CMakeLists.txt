find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

add_custom_target(fermata_threaded_tests)

# fermata_add_tests(<name> SOURCES <files> [LIBRARIES <targets>] [LABEL <ctest label>])
function(fermata_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LABEL" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE
    fermata::fermata GTest::gmock GTest::gtest_main ${arg_LIBRARIES})
  fermata_enable_warnings(${name})
  # Run time is dominated by the library, so optimising the tests only slows the build.
  target_compile_options(${name} PRIVATE $<$<NOT:$<BOOL:${MSVC}>>:-O0>)
  if(NOT arg_LABEL)
    set(arg_LABEL offline)
  endif()
  if(NOT arg_LABEL STREQUAL offline)
    add_dependencies(fermata_threaded_tests ${name})
  endif()
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${arg_LABEL} TIMEOUT 300)
endfunction()

add_library(fermata_test_support STATIC
  support/engine_fixture.cpp
  support/memory_file_system.cpp
  support/audio_setup.cpp
  support/temporary_directory.cpp
  support/signals.cpp)
target_include_directories(fermata_test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(fermata_test_support PUBLIC fermata::fermata)
if(UNIX)
  target_sources(fermata_test_support PRIVATE support/pulse_server.cpp)
endif()
fermata_enable_warnings(fermata_test_support)

add_subdirectory(banks)
add_subdirectory(decoders)

fermata_add_tests(fermata_engine_tests
  SOURCES
    assets/push_stream_test.cpp
    assets/speaker_layout_test.cpp
    base/base_test.cpp
    engine/allocation_test.cpp
    engine/bad_input_test.cpp
    engine/source_limit_test.cpp
    engine/clicks_test.cpp
    engine/spatial_playback_test.cpp
    engine/playback_test.cpp
    engine/setters_test.cpp
    scenes/model_test.cpp
    scenes/pause_test.cpp
    support/heap_statistics.cpp
  LIBRARIES fermata_test_support)
target_compile_definitions(fermata_engine_tests PRIVATE
  DECODER_INPUTS_DIRECTORY="${CMAKE_CURRENT_SOURCE_DIR}/decoders/inputs")

add_subdirectory(assets)
add_subdirectory(voices)
add_subdirectory(content)
add_subdirectory(docs)
add_subdirectory(saves)
add_subdirectory(inspection)
add_subdirectory(fuzz)
add_subdirectory(soak)
add_subdirectory(spatial)
add_subdirectory(mixer)
add_subdirectory(tools)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_subdirectory(live)
endif()

add_subdirectory(packaging)
if(FERMATA_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
