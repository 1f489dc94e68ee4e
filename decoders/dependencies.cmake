# Defines fermata::codecs, the libraries behind the decoders. The installed package config includes
# this file too, since a static fermata passes them on to the game's link step.
if(NOT TARGET fermata::codecs)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(FERMATA_CODECS REQUIRED QUIET IMPORTED_TARGET GLOBAL
    sndfile flac ogg vorbis vorbisfile opusfile libmpg123>=1.26)
  add_library(fermata::codecs INTERFACE IMPORTED GLOBAL)
  target_link_libraries(fermata::codecs INTERFACE PkgConfig::FERMATA_CODECS)
endif()
