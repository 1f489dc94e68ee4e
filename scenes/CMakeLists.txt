target_sources(fermata
  PUBLIC FILE_SET HEADERS BASE_DIRS include FILES
    include/fermata/bus_control.hpp
    include/fermata/explanation.hpp
    include/fermata/fermata.hpp
    include/fermata/music.hpp
    include/fermata/overview.hpp
    include/fermata/restore_problem.hpp
    include/fermata/scene.hpp
    include/fermata/scene_stack.hpp
    include/fermata/snapshot.hpp
  PRIVATE
    src/bus_control.cpp
    src/call_validator.cpp
    src/explain.cpp
    src/explanation_text.cpp
    src/music.cpp
    src/overview.cpp
    src/save/checksum.cpp
    src/save/format.cpp
    src/save/json_parser.cpp
    src/save/reference_validation.cpp
    src/scene.cpp
    src/scene_content.cpp
    src/scene_spatial.cpp
    src/scene_stack.cpp
    src/snapshot/capture.cpp
    src/snapshot/music_snapshot.cpp
    src/snapshot/quote_text.cpp
    src/snapshot/restore.cpp
    src/snapshot/scene_snapshot.cpp
    src/snapshot/sound_resolver.cpp)

# Saves. Both are used as headers only, so a game that links the installed library needs neither.
find_package(nlohmann_json 3.9 CONFIG REQUIRED)
get_target_property(json_headers nlohmann_json::nlohmann_json INTERFACE_INCLUDE_DIRECTORIES)
find_path(FERMATA_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
target_include_directories(fermata SYSTEM PRIVATE ${json_headers} ${FERMATA_XXHASH_INCLUDE_DIR})
