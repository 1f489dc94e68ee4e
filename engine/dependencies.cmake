# Finds what the engine links, or appends it to fermata_missing_dependencies. The installed package
# config includes this file too, so nothing here may be fatal.
macro(fermata_find_dependency target package)
  if(NOT TARGET ${target})
    find_package(${package} ${ARGN} QUIET)
  endif()
  if(NOT TARGET ${target})
    list(APPEND fermata_missing_dependencies ${package})
  endif()
endmacro()

fermata_find_dependency(Threads::Threads Threads)
fermata_find_dependency(tomlplusplus::tomlplusplus tomlplusplus CONFIG)
fermata_find_dependency(hwy::hwy hwy CONFIG)
fermata_find_dependency(cubeb::cubeb cubeb CONFIG)
if(NOT TARGET OpenAL::OpenAL)
  # OpenAL Soft's own package comes first, since on macOS CMake's module finds Apple's OpenAL.
  find_package(OpenAL CONFIG QUIET)
endif()
fermata_find_dependency(OpenAL::OpenAL OpenAL MODULE)
