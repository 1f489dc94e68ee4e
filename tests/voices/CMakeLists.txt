fermata_add_tests(fermata_voice_tests
  SOURCES submix_test.cpp high_voice_count_test.cpp emitter_culling_index_test.cpp tier_assignment_test.cpp ../support/heap_statistics.cpp
  LIBRARIES fermata_test_support hwy::hwy)
