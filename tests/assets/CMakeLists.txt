fermata_add_tests(fermata_loading_tests LABEL threaded
  SOURCES loading_test.cpp ../support/heap_statistics.cpp
  LIBRARIES fermata_test_support fermata::codecs)
target_compile_definitions(fermata_loading_tests PRIVATE
  DECODER_TEST_DIR="${PROJECT_SOURCE_DIR}/tests/decoders")

if(FERMATA_BUILD_SAMPLES AND UNIX)
  fermata_add_tests(fermata_sample_tests LABEL pulse
    SOURCES samples_test.cpp
    LIBRARIES fermata_test_support)
  add_dependencies(fermata_sample_tests fermata_chord)
  target_compile_definitions(fermata_sample_tests PRIVATE
    CHORD_SAMPLE="$<TARGET_FILE:fermata_chord>")
  if(TARGET fermata_physfs)
    add_dependencies(fermata_sample_tests fermata_physfs)
    target_compile_definitions(fermata_sample_tests PRIVATE
      PHYSFS_SAMPLE="$<TARGET_FILE:fermata_physfs>" CMAKE_PROGRAM="${CMAKE_COMMAND}")
  endif()
endif()
