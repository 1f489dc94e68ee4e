if(NOT FERMATA_BUILD_COMMAND OR NOT UNIX)
  return()
endif()
# Optional in tools/, but required here so that the command's tests are never skipped silently.
find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

fermata_add_tests(fermata_command_tests
  SOURCES command_test.cpp
  LIBRARIES fermata_test_support nlohmann_json::nlohmann_json)
add_dependencies(fermata_command_tests fermata_command)
target_compile_definitions(fermata_command_tests PRIVATE
  FERMATA_COMMAND="$<TARGET_FILE:fermata_command>"
  FORMS_DIRECTORY="${PROJECT_SOURCE_DIR}/tests/decoders/forms")
if(FERMATA_INSTALL)
  target_compile_definitions(fermata_command_tests PRIVATE
    CMAKE_PROGRAM="${CMAKE_COMMAND}" BUILD_DIRECTORY="${PROJECT_BINARY_DIR}")
endif()
