# Compiles every C++ example in the manual, and runs those that are complete programs.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set(programs README getting-started)

list(TRANSFORM programs APPEND .cpp OUTPUT_VARIABLE program_sources)
add_custom_command(OUTPUT fragments.cpp ${program_sources}
  COMMAND ${CMAKE_COMMAND} "-DPAGES=${pages}" "-DPROGRAMS=${programs}"
    -DOUT=${CMAKE_CURRENT_BINARY_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/extract_examples.cmake
  DEPENDS extract_examples.cmake ${pages}
  COMMENT "Extracting the manual's examples"
  VERBATIM)
# One target owns the command; otherwise a parallel Make runs it once per dependent target.
add_custom_target(fermata_docs_sources DEPENDS fragments.cpp ${program_sources})

add_library(fermata_docs_fragments OBJECT fragments.cpp)
target_include_directories(fermata_docs_fragments PRIVATE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/inspector/include)
set(examples fermata_docs_fragments)
foreach(program IN LISTS programs)
  add_executable(fermata_docs_${program} ${program}.cpp)
  list(APPEND examples fermata_docs_${program})
endforeach()
foreach(example IN LISTS examples)
  add_dependencies(${example} fermata_docs_sources)
  target_link_libraries(${example} PRIVATE fermata::fermata)
  fermata_enable_warnings(${example})
  target_compile_options(${example} PRIVATE $<$<NOT:$<BOOL:${MSVC}>>:-O0>)
endforeach()
# A fragment may shadow a name from game_names.hpp, or leave a variable unused.
target_compile_options(fermata_docs_fragments PRIVATE
  "$<IF:$<BOOL:${MSVC}>,/wd4459;/wd4189,-Wno-shadow;-Wno-unused-variable;-Wno-unused-but-set-variable>")

if(UNIX)
  fermata_add_tests(fermata_docs_tests SOURCES manual_test.cpp LIBRARIES fermata_test_support)
  add_dependencies(fermata_docs_tests ${examples})
  target_compile_definitions(fermata_docs_tests PRIVATE
    MANUAL_ROOT="${PROJECT_SOURCE_DIR}"
    MANUAL_PROGRAMS="$<TARGET_FILE_DIR:fermata_docs_README>")
endif()
