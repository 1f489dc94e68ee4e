# Compiles each directory of a target as one translation unit, in about a third of the time.
# File-local names must therefore be unique within each directory of the library.
function(fermata_build_by_directory target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    # Highway re-includes such a file by name, so it must be its own translation unit.
    file(STRINGS ${source} includes_itself REGEX "hwy/foreach_target\\.h")
    if(NOT includes_itself)
      cmake_path(GET source PARENT_PATH directory)
      cmake_path(RELATIVE_PATH directory BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
      string(MAKE_C_IDENTIFIER ${directory} group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
  # These warnings would be false positives caused by concatenating sources.
  target_compile_options(${target} PRIVATE
    $<$<NOT:$<BOOL:${MSVC}>>:-Wno-shadow> $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()
