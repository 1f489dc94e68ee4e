if(NOT UNIX)
  return()
endif()

foreach(route IN ITEMS static shared add_subdirectory fetch_content)
  add_test(NAME Packaging.${route}
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/build_game.sh
      ${route} ${PROJECT_SOURCE_DIR} "${CMAKE_CXX_FLAGS_RELEASE}"
      "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}"
      "-DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER}"
      "-DCMAKE_COMPILE_WARNING_AS_ERROR=${CMAKE_COMPILE_WARNING_AS_ERROR}"
      "-DCMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH}")
  # Each uses every core, which would starve the tests that run in real time.
  set_tests_properties(Packaging.${route} PROPERTIES
    LABELS packaging RUN_SERIAL ON TIMEOUT 900 ENVIRONMENT ALSOFT_DRIVERS=null)
endforeach()

add_test(NAME Scripts.report_an_outdated_toolchain
  COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/check_toolchain.sh ${PROJECT_SOURCE_DIR})
set_tests_properties(Scripts.report_an_outdated_toolchain PROPERTIES LABELS packaging TIMEOUT 60)

# This gives clang-tidy and editors a compile command for the game.
add_library(fermata_packaging_game OBJECT EXCLUDE_FROM_ALL game/game.cpp)
target_link_libraries(fermata_packaging_game PRIVATE fermata::fermata)
fermata_enable_warnings(fermata_packaging_game)

if(FERMATA_BUILD_SAMPLES)
  # CLI11 is optional for the samples, but required here so that the tour test is never skipped.
  find_package(CLI11 CONFIG REQUIRED)

  add_executable(fermata_check_recording check_recording.cpp)
  target_link_libraries(fermata_check_recording PRIVATE fermata::fermata)
  fermata_enable_warnings(fermata_check_recording)

  add_test(NAME Tour.records_the_walk_and_reports_bad_files
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/run_tour.sh
      $<TARGET_FILE:fermata_tour> $<TARGET_FILE:fermata_check_recording> ${PROJECT_BINARY_DIR})
  set_tests_properties(Tour.records_the_walk_and_reports_bad_files PROPERTIES
    LABELS offline TIMEOUT 300 ENVIRONMENT ALSOFT_DRIVERS=null)
endif()
