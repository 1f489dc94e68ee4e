# Cross builds accept GCC 15, the newest release that is packaged for Windows and ARM64 targets.
if(CMAKE_CROSSCOMPILING)
  set(fermata_min_gcc_version 15)
else()
  set(fermata_min_gcc_version 16)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU
    AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS fermata_min_gcc_version)
  message(FATAL_ERROR "Fermata requires GCC ${fermata_min_gcc_version} or later, but "
    "${CMAKE_CXX_COMPILER} is GCC ${CMAKE_CXX_COMPILER_VERSION}. Set CXX to a newer compiler and "
    "configure a new build directory.")
endif()
