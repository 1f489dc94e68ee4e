find_package(CLI11 CONFIG QUIET)
find_package(nlohmann_json CONFIG QUIET)
if(NOT CLI11_FOUND OR NOT nlohmann_json_FOUND)
  message(NOTICE "The fermata command is not built, since it needs CLI11 (libcli11-dev) and "
    "nlohmann-json (nlohmann-json3-dev).")
  return()
endif()
find_package(Threads REQUIRED)

add_executable(fermata_command
  bank_detection.cpp
  check.cpp
  console.cpp
  devices.cpp
  info.cpp
  asset_inventory.cpp
  main.cpp
  audio_analysis.cpp
  playback_session.cpp
  play.cpp)
target_include_directories(fermata_command PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(fermata_command PRIVATE
  fermata::internals CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads)
fermata_enable_warnings(fermata_command)
set_target_properties(fermata_command PROPERTIES OUTPUT_NAME fermata PDB_NAME fermata_command)
set_source_files_properties(main.cpp PROPERTIES
  COMPILE_DEFINITIONS "FERMATA_COMMAND_VERSION=\"${PROJECT_VERSION}\"")

if(FERMATA_INSTALL)
  include(GNUInstallDirs)
  install(TARGETS fermata_command)
endif()
