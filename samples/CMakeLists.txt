# fermata_add_sample(<name> [<libraries>]): builds fermata_<name> from <name>.cpp.
function(fermata_add_sample name)
  add_executable(fermata_${name} ${name}.cpp)
  target_link_libraries(fermata_${name} PRIVATE fermata::fermata ${ARGN})
  fermata_enable_warnings(fermata_${name})
endfunction()

fermata_add_sample(chord)
add_subdirectory(director)
add_subdirectory(game)

find_package(PhysFS QUIET)
if(PHYSFS_FOUND)
  fermata_add_sample(physfs ${PHYSFS_LIBRARY})
  target_include_directories(fermata_physfs SYSTEM PRIVATE ${PHYSFS_INCLUDE_DIR})
else()
  message(NOTICE "Fermata's zip sample is not built, since PhysicsFS (libphysfs-dev) was not found.")
endif()

find_package(CLI11 CONFIG QUIET)
if(NOT CLI11_FOUND)
  message(NOTICE "Fermata's tour is not built, since CLI11 (libcli11-dev) was not found.")
  return()
endif()

add_executable(fermata_tour
  tour/composition.cpp
  tour/main.cpp
  tour/playback.cpp
  tour/sounds.cpp
  tour/synthesis.cpp
  tour/tour_script.cpp)
target_link_libraries(fermata_tour PRIVATE fermata::fermata CLI11::CLI11)
fermata_enable_warnings(fermata_tour)
set_source_files_properties(tour/main.cpp PROPERTIES
  COMPILE_DEFINITIONS "FERMATA_BUILD_DIRECTORY=\"${PROJECT_BINARY_DIR}\"")
