fermata_add_tests(fermata_save_tests
  SOURCES invalid_saves_test.cpp save_fixture.cpp restore_test.cpp ../support/heap_statistics.cpp
  LIBRARIES fermata_test_support)
target_compile_definitions(fermata_save_tests PRIVATE
  SAVES_DIRECTORY="${CMAKE_CURRENT_SOURCE_DIR}")

if(UNIX)
  add_executable(fermata_resume resume.cpp)
  target_link_libraries(fermata_resume PRIVATE fermata_test_support)
  fermata_enable_warnings(fermata_resume)
  add_dependencies(fermata_save_tests fermata_resume)
  target_compile_definitions(fermata_save_tests PRIVATE
    RESUME_PROGRAM="$<TARGET_FILE:fermata_resume>")
endif()
