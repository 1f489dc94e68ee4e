fermata_add_tests(fermata_content_tests
  SOURCES
    bus_test.cpp cue_limit_test.cpp cue_test.cpp scalability_test.cpp music_test.cpp transition_test.cpp
    ../support/heap_statistics.cpp
  LIBRARIES fermata_test_support)

if(FERMATA_BUILD_SAMPLES AND UNIX)
  target_sources(fermata_content_tests PRIVATE samples_test.cpp)
  add_dependencies(fermata_content_tests fermata_footsteps fermata_combat_music fermata_playlist)
  target_compile_definitions(fermata_content_tests PRIVATE
    DIRECTOR_SAMPLES="$<TARGET_FILE_DIR:fermata_footsteps>")
endif()
