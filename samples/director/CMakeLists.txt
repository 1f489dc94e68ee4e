# Each sample writes its sounds into this build directory, next to a copy of its bank.
add_library(fermata_director_sounds STATIC sounds.cpp ../tour/synthesis.cpp)
target_link_libraries(fermata_director_sounds PUBLIC fermata::fermata)
target_compile_definitions(fermata_director_sounds PUBLIC
  "SAMPLE_DIRECTORY=u8\"${CMAKE_CURRENT_BINARY_DIR}\"")
fermata_enable_warnings(fermata_director_sounds)
configure_file(footsteps.toml . COPYONLY)
configure_file(combat_music.toml . COPYONLY)

fermata_add_sample(footsteps fermata_director_sounds)
fermata_add_sample(combat_music fermata_director_sounds)
fermata_add_sample(playlist fermata_director_sounds)
