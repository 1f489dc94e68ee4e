fermata_add_tests(fermata_inspection_tests
  SOURCES explain_test.cpp ../support/heap_statistics.cpp
  LIBRARIES fermata_test_support)

if(TARGET fermata_system_inspector)
  target_sources(fermata_inspection_tests PRIVATE inspector_test.cpp)
  target_link_libraries(fermata_inspection_tests PRIVATE fermata_system_inspector)
else()
  message(NOTICE "Fermata's inspector is not tested, since Dear ImGui (libimgui-dev) was not found.")
endif()

if(TARGET fermata_game_core)
  target_sources(fermata_inspection_tests PRIVATE game_test.cpp)
  target_link_libraries(fermata_inspection_tests PRIVATE fermata_game_core)
endif()
