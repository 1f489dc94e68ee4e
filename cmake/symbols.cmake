# Hides every symbol that is not marked FERMATA_API. A static library also hides those, so that a
# game's plug-in does not export its copy.
set_target_properties(fermata PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  DEFINE_SYMBOL FERMATA_BUILDING)

if(BUILD_SHARED_LIBS)
  target_compile_definitions(fermata PUBLIC FERMATA_SHARED)
  if(MSVC)
    # C4251 is reported for each exported class that has a standard library member.
    target_compile_options(fermata PUBLIC /wd4251)
  elseif(UNIX AND NOT APPLE)
    target_link_options(fermata PRIVATE
      "LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map")
    set_property(TARGET fermata APPEND PROPERTY LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/exports.map)
  endif()
endif()

# fermata::internals is for the project's own programs that call private functions. In a shared
# build it is a static library of the same object files, so nothing is compiled twice.
if(BUILD_SHARED_LIBS)
  add_library(fermata_internals STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:fermata>)
  target_compile_features(fermata_internals PUBLIC cxx_std_23)
  target_include_directories(fermata_internals PUBLIC
    $<TARGET_PROPERTY:fermata,INTERFACE_INCLUDE_DIRECTORIES>)
  get_target_property(libraries fermata LINK_LIBRARIES)
  list(FILTER libraries EXCLUDE REGEX "^::@")
  target_link_libraries(fermata_internals PUBLIC ${libraries})
  set_target_properties(fermata_internals PROPERTIES LINKER_LANGUAGE CXX)
  add_library(fermata::internals ALIAS fermata_internals)
else()
  add_library(fermata::internals ALIAS fermata)
endif()
