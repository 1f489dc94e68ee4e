cmake_minimum_required(VERSION 4.4)
project(fermata VERSION 0.1.0 DESCRIPTION "A 3D audio engine for games" LANGUAGES CXX)

include(cmake/compiler_check.cmake)
# Fermata has no modules, and clang-tidy rejects the flags that scanning for them adds.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

option(FERMATA_BUILD_SAMPLES "Build the samples and the demo" ${PROJECT_IS_TOP_LEVEL})
option(FERMATA_BUILD_COMMAND "Build the fermata command" ${PROJECT_IS_TOP_LEVEL})
option(FERMATA_INSTALL "Install the library and its CMake package" ${PROJECT_IS_TOP_LEVEL})
option(FERMATA_UNITY_BUILD "Compile the library as one translation unit per directory, which is faster" OFF)

if(PROJECT_IS_TOP_LEVEL)
  include(CTest)
  option(FERMATA_BUILD_BENCHMARKS "Build the benchmarks along with the tests" ON)

  get_property(multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  if(NOT multi_config AND NOT CMAKE_BUILD_TYPE)
    set_property(CACHE CMAKE_BUILD_TYPE PROPERTY VALUE Release)
  endif()
endif()

include(cmake/warnings.cmake)

add_library(fermata)
add_library(fermata::fermata ALIAS fermata)
set_target_properties(fermata PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(fermata PUBLIC cxx_std_23)
target_include_directories(fermata PRIVATE ${PROJECT_SOURCE_DIR})
fermata_enable_warnings(fermata)
# Games often turn exceptions off for their whole build, but the library catches its own.
target_compile_options(fermata PRIVATE $<IF:$<BOOL:${MSVC}>,/EHsc,-fexceptions>)

find_package(glm CONFIG REQUIRED)
target_link_libraries(fermata PUBLIC glm::glm)

set(fermata_missing_dependencies "")
include(decoders/dependencies.cmake)
include(engine/dependencies.cmake)
if(fermata_missing_dependencies)
  list(JOIN fermata_missing_dependencies ", " fermata_missing_dependencies)
  message(FATAL_ERROR "Fermata's dependencies are missing: ${fermata_missing_dependencies}")
endif()

add_subdirectory(decoders)
add_subdirectory(engine)
add_subdirectory(scenes)

include(cmake/symbols.cmake)
if(FERMATA_UNITY_BUILD OR CMAKE_UNITY_BUILD)
  include(cmake/unity.cmake)
  fermata_build_by_directory(fermata)
endif()

if(FERMATA_INSTALL)
  include(cmake/install.cmake)
endif()
add_subdirectory(inspector)
if(FERMATA_BUILD_COMMAND)
  add_subdirectory(tools)
endif()
if(FERMATA_BUILD_SAMPLES)
  add_subdirectory(samples)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/reference.cmake)
  if(FERMATA_INSTALL)
    include(cmake/archive.cmake)
  endif()
  if(BUILD_TESTING AND BUILD_SHARED_LIBS)
    message(NOTICE "Fermata's tests are not built, since a shared library hides what they call.")
  elseif(BUILD_TESTING)
    add_subdirectory(tests)
  endif()
endif()
