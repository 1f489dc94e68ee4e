include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/fermata)

# INCLUDES is for games on a CMake older than 3.23, which ignores file sets.
install(TARGETS fermata EXPORT fermata-targets
  FILE_SET HEADERS
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT fermata-targets NAMESPACE fermata:: DESTINATION ${package_dir})

get_target_property(library_type fermata TYPE)
configure_file(cmake/fermata-config.cmake.in fermata-config.cmake @ONLY)
write_basic_package_version_file(fermata-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/fermata-config.cmake ${PROJECT_BINARY_DIR}/fermata-config-version.cmake
  DESTINATION ${package_dir})
install(FILES decoders/dependencies.cmake DESTINATION ${package_dir}/decoders)
install(FILES engine/dependencies.cmake DESTINATION ${package_dir}/engine)

# The pkg-config file uses paths relative to its own directory, so an installed tree is relocatable.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX
  BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig OUTPUT_VARIABLE pc_to_prefix)
set(pc_prefix "\${prefix}")
cmake_path(APPEND pc_prefix ${CMAKE_INSTALL_LIBDIR} OUTPUT_VARIABLE pc_libdir)
cmake_path(APPEND pc_prefix ${CMAKE_INSTALL_INCLUDEDIR} OUTPUT_VARIABLE pc_includedir)
if(library_type STREQUAL STATIC_LIBRARY)
  # These are not private, as `--static` would also ask for static copies of the LGPL libraries.
  set(pc_requires "openal sndfile flac ogg vorbis vorbisfile opusfile libmpg123 >= 1.27 libhwy tomlplusplus")
  # cubeb has no pkg-config file.
  set(pc_libs "-lcubeb -pthread")
else()
  set(pc_cflags -DFERMATA_SHARED)
endif()
configure_file(cmake/fermata.pc.in fermata.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/fermata.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/fermata)
