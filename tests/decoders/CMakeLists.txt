find_package(Threads REQUIRED)

fermata_add_tests(decoder_tests
  SOURCES errors_test.cpp formats_test.cpp metadata_test.cpp stream_test.cpp ../support/heap_statistics.cpp
  LIBRARIES fermata::codecs Threads::Threads)
target_compile_definitions(decoder_tests PRIVATE DECODER_TEST_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
