#!/bin/sh
# Generates the files in this directory. It needs an ffmpeg with libvorbis, libopus and libmp3lame.
set -eu
cd "$(dirname "$0")"

encode() { ffmpeg -v error -y "$@"; }

# Channel c, in WAV order, is a tone of 200 + 200 c Hz, or of 60 Hz for the LFE.
encode_tones() {
  layout=$1 name=$2 expressions=
  shift 2
  for frequency; do expressions="$expressions${expressions:+|}0.5*sin(2*PI*$frequency*t)"; done
  source="aevalsrc=$expressions:c=$layout:s=48000:d=0.25"
  encode -f lavfi -i "$source" -c:a libvorbis "$name.ogg"
  # Without -mapping_family, ffmpeg writes the wrong channel order for 5.0 and 6.1.
  encode -f lavfi -i "$source" -c:a libopus -mapping_family 1 "$name.opus"
}
encode_tones 3.0 channels3 200 400 600
encode_tones quad channels4 200 400 600 800
encode_tones 5.0 channels5 200 400 600 800 1000
encode_tones 6.1 channels7 200 400 600 60 1000 1200 1400
encode_tones 7.1 channels8 200 400 600 60 1000 1200 1400 1600

chirp='aevalsrc=0.5*sin(2*PI*(200*t+300*t*t))|0.5*sin(2*PI*(300*t+300*t*t)):s=48000'
encode -f lavfi -i "$chirp:d=6" -ar 24000 -b:a 8k low_rate_mpeg2.mp3
encode -f lavfi -i "$chirp:d=2" -b:a 32k low_rate_mpeg1.mp3
encode -f lavfi -i "$chirp:d=1" -c:a libopus -b:a 8k low_rate.opus
encode -f lavfi -i "$chirp:d=0.5" -ac 1 -ar 8000 -f wav -rf64 always - > piped_rf64.wav

encode -f lavfi -i "$chirp:d=3" -c:a libvorbis whole.ogg
encode -ss 0.7 -i whole.ogg -c copy cut_without_encoding.ogg
rm whole.ogg

# A 500 kB comment simulates cover art, which is also stored as a comment.
printf ';FFMETADATA1\nCOMMENT=%0500000d\nLOOPSTART=1000\n' 0 > tags.txt
for codec in libvorbis:ogg libopus:opus flac:flac; do
  encode -f lavfi -i "$chirp:d=0.5" -i tags.txt -map_metadata 1 -c:a "${codec%:*}" \
    "large_tags.${codec#*:}"
done
rm tags.txt
