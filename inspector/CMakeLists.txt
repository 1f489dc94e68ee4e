# The inspector is compiled as part of each target that links it, against that target's Dear ImGui.
add_library(fermata_inspector INTERFACE)
add_library(fermata::inspector ALIAS fermata_inspector)
set_target_properties(fermata_inspector PROPERTIES EXPORT_NAME inspector)
target_sources(fermata_inspector INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/inspector.cpp>)
target_include_directories(fermata_inspector INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(fermata_inspector INTERFACE fermata::fermata)

if(FERMATA_INSTALL)
  include(GNUInstallDirs)
  set(source_dir ${CMAKE_INSTALL_DATADIR}/fermata)
  target_sources(fermata_inspector INTERFACE $<INSTALL_INTERFACE:${source_dir}/inspector.cpp>)
  install(TARGETS fermata_inspector EXPORT fermata-targets)
  install(FILES inspector.cpp DESTINATION ${source_dir})
  install(FILES include/fermata/inspector.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/fermata)
endif()

# The project's own tests and demo share one copy, built against the system's Dear ImGui.
if(FERMATA_BUILD_SAMPLES OR (PROJECT_IS_TOP_LEVEL AND BUILD_TESTING))
  find_package(PkgConfig QUIET)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(fermata_imgui QUIET IMPORTED_TARGET GLOBAL imgui)
  endif()
  if(fermata_imgui_FOUND)
    add_library(fermata_system_inspector STATIC EXCLUDE_FROM_ALL)
    target_include_directories(fermata_system_inspector PUBLIC include)
    target_link_libraries(fermata_system_inspector
      PUBLIC fermata::fermata PkgConfig::fermata_imgui
      PRIVATE $<BUILD_INTERFACE:fermata::inspector>)
    fermata_enable_warnings(fermata_system_inspector)
  endif()
endif()
