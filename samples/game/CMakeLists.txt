# The game logic and audio without a window, which the tests also link. It writes its sounds into
# this build directory, next to a copy of its bank.
add_library(fermata_game_core STATIC assets.cpp audio.cpp world.cpp ../tour/composition.cpp)
target_link_libraries(fermata_game_core PUBLIC fermata_director_sounds)
target_compile_definitions(fermata_game_core PUBLIC "GAME_DIRECTORY=u8\"${CMAKE_CURRENT_BINARY_DIR}\"")
fermata_enable_warnings(fermata_game_core)
configure_file(game.toml . COPYONLY)

find_package(SDL2 CONFIG QUIET)
find_package(OpenGL QUIET)
if(NOT SDL2_FOUND OR NOT OPENGL_FOUND OR NOT TARGET fermata_system_inspector)
  message(NOTICE "Fermata's game is not built, since SDL2, OpenGL or Dear ImGui "
    "(libsdl2-dev, libgl-dev, libimgui-dev) was not found.")
  return()
endif()

add_executable(fermata_game user_interface.cpp main.cpp renderer.cpp window.cpp)
target_link_libraries(fermata_game PRIVATE
  fermata_game_core fermata_system_inspector SDL2::SDL2 OpenGL::GL)
target_compile_definitions(fermata_game PRIVATE SDL_MAIN_HANDLED)
fermata_enable_warnings(fermata_game)
