target_link_libraries(fermata PRIVATE fermata::codecs)

target_sources(fermata
  PRIVATE
    src/byte_reader.cpp
    src/case_mismatch.cpp
    src/codecs/custom_codec.cpp
    src/codecs/flac.cpp
    src/codecs/loop_tags.cpp
    src/codecs/mp3.cpp
    src/codecs/ogg.cpp
    src/codecs/opus.cpp
    src/codecs/riff.cpp
    src/codecs/sndfile.cpp
    src/codecs/vorbis.cpp
    src/decode_clip.cpp
    src/file_source.cpp
    src/frame_reader.cpp
    src/open_codec.cpp
    src/open_decoder.cpp
    src/wav_file.cpp
  PUBLIC FILE_SET HEADERS BASE_DIRS include FILES
    include/fermata/byte_source.hpp
    include/fermata/decoder.hpp
    include/fermata/export.hpp
    include/fermata/result.hpp
    include/fermata/wav_file.hpp)
