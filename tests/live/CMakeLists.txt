fermata_add_tests(fermata_live_tests LABEL pulse
  SOURCES
    submix_live_test.cpp devices_test.cpp live_test.cpp pulse_test.cpp timing_test.cpp
    ../spatial/live_space_test.cpp ../support/heap_statistics.cpp
  LIBRARIES fermata_space_measures)

include(${PROJECT_SOURCE_DIR}/engine/dependencies.cmake)
fermata_add_tests(fermata_callback_tests LABEL pulse
  SOURCES callback_probe.cpp callback_test.cpp
  LIBRARIES fermata_test_support cubeb::cubeb)
# The linker redirects these calls in Fermata's own code, and not in the shared libraries.
foreach(symbol cubeb_stream_init pthread_mutex_lock _Znwm _ZnwmSt11align_val_t _ZdlPv _ZdlPvm)
  target_link_options(fermata_callback_tests PRIVATE LINKER:--wrap=${symbol})
endforeach()

# Run by scripts/dropouts.
add_executable(fermata_dropouts dropouts.cpp)
target_link_libraries(fermata_dropouts PRIVATE fermata_test_support)
fermata_enable_warnings(fermata_dropouts)
