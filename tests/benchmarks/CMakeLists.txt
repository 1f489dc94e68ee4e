find_package(benchmark CONFIG REQUIRED)
# The baseline calls OpenAL and libsndfile directly.
include(${PROJECT_SOURCE_DIR}/engine/dependencies.cmake)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(SFML 2.5 CONFIG REQUIRED COMPONENTS audio)
pkg_check_modules(BASELINE_SNDFILE REQUIRED QUIET IMPORTED_TARGET sndfile)

add_executable(fermata_benchmarks
  cues_and_banks.cpp
  files.cpp
  game_files.cpp
  game_thread.cpp
  latency.cpp
  main.cpp
  music_files.cpp
  openal_baseline.cpp
  saves.cpp
  total_cpu.cpp
  ../support/heap_statistics.cpp)
target_link_libraries(fermata_benchmarks PRIVATE
  fermata_test_support benchmark::benchmark OpenAL::OpenAL PkgConfig::BASELINE_SNDFILE
  nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus sfml-audio)
target_compile_definitions(fermata_benchmarks PRIVATE AL_ALEXT_PROTOTYPES)
fermata_enable_warnings(fermata_benchmarks)
# Unless aligned, the baseline's range-culling loop can be 67% slower at some link addresses.
set_source_files_properties(openal_baseline.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU,Clang>:-falign-functions=64;-funroll-loops>")

add_test(NAME Benchmarks.SmallCasesRun
  COMMAND fermata_benchmarks --benchmark_repetitions=1 "--benchmark_filter=/(16|32|100|500|2s|x16)/|^cue_|/256/|^bank/10/")
set_tests_properties(Benchmarks.SmallCasesRun PROPERTIES LABELS offline TIMEOUT 300)
