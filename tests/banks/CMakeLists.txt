fermata_add_tests(fermata_bank_file_tests
  SOURCES bank_file_test.cpp settings_test.cpp
  LIBRARIES fermata_test_support)
