# A game that imports Fermata by the method in ROUTE, from the directory in FERMATA.
cmake_minimum_required(VERSION 4.4)
project(game LANGUAGES CXX)

function(describe_settings out)
  foreach(name IN ITEMS BUILD_SHARED_LIBS BUILD_TESTING CMAKE_BUILD_TYPE CMAKE_CXX_FLAGS
      CMAKE_CXX_STANDARD CMAKE_INSTALL_LIBDIR CMAKE_MODULE_PATH CMAKE_POSITION_INDEPENDENT_CODE)
    string(APPEND settings "${name}=${${name}}\n")
  endforeach()
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  set(${out} "${settings}languages=${languages}" PARENT_SCOPE)
endfunction()

describe_settings(before)

if(ROUTE STREQUAL "find_package")
  find_package(fermata 0.1 REQUIRED PATHS ${FERMATA} NO_DEFAULT_PATH)
elseif(ROUTE STREQUAL "add_subdirectory")
  add_subdirectory(${FERMATA} ${FERMATA}/build/release)
elseif(ROUTE STREQUAL "fetch_content")
  include(FetchContent)
  FetchContent_Declare(fermata GIT_REPOSITORY file://${FERMATA} GIT_TAG main
    SOURCE_DIR ${PROJECT_BINARY_DIR}/fermata
    BINARY_DIR ${PROJECT_BINARY_DIR}/fermata/build/release)
  FetchContent_MakeAvailable(fermata)
endif()

describe_settings(after)
if(NOT after STREQUAL before)
  message(FATAL_ERROR "Fermata changed the game's settings from\n${before}\nto\n${after}")
endif()
if(EXISTS ${fermata_BINARY_DIR}/samples OR EXISTS ${fermata_BINARY_DIR}/tests)
  message(FATAL_ERROR "Fermata added its samples or tests to the game's build")
endif()

add_executable(game game.cpp)
target_compile_options(game PRIVATE -fno-exceptions)
target_link_libraries(game PRIVATE fermata::fermata)

# Only position-independent code links into a shared library, such as a game's plug-in.
add_library(plugin MODULE game.cpp)
target_compile_options(plugin PRIVATE -fno-exceptions)
target_link_libraries(plugin PRIVATE fermata::fermata)
