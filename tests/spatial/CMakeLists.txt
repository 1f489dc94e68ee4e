add_library(fermata_space_measures STATIC measurements.cpp)
target_link_libraries(fermata_space_measures PUBLIC fermata_test_support)
fermata_enable_warnings(fermata_space_measures)

fermata_add_tests(fermata_spatial_tests
  SOURCES distance_test.cpp motion_test.cpp output_test.cpp reverb_test.cpp occlusion_test.cpp
  LIBRARIES fermata_space_measures)

# scripts/plots plots this program's output.
add_executable(fermata_space_plots plots.cpp)
target_link_libraries(fermata_space_plots PRIVATE fermata_space_measures)
fermata_enable_warnings(fermata_space_plots)
