fermata_add_tests(fermata_mixer_tests
  SOURCES kernel_test.cpp layout_test.cpp limiter_test.cpp resampling_test.cpp voice_test.cpp
  LIBRARIES fermata_space_measures hwy::hwy)
