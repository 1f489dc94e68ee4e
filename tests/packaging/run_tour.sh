#!/usr/bin/env bash
# Usage: run_tour.sh TOUR CHECK_RECORDING BUILD_DIRECTORY
# Runs the tour with its default sounds, with custom sounds, and with invalid files.
set -euxo pipefail
tour=$1 check_recording=$2 build_directory=$3

work_directory=$(mktemp -d)
trap 'rm -rf "$work_directory"' EXIT
cd "$work_directory"

rm -f "$build_directory/tour.wav"
"$tour" --no-speakers >narration
grep 'pause menu' narration
"$check_recording" "$build_directory/tour.wav"

cp "$build_directory/tour_sounds/menu.wav" 'my music.wav'
cp "$build_directory/tour_sounds/blip.wav" 'my sound.wav'
"$tour" --no-speakers --output music.wav --music 'my music.wav'
"$tour" --no-speakers --output sound.wav --sound 'my sound.wav'
for recording in music.wav sound.wav; do
  "$check_recording" "$recording"
  if cmp --silent "$recording" "$build_directory/tour.wav"; then
    exit 1
  fi
done

echo 'Not audio.' >text.ogg
for option in --music --sound; do
  for file in missing.ogg text.ogg; do
    if "$tour" --no-speakers "$option" "$file" 2>errors; then
      exit 1
    fi
    grep "^error: .*$file" errors
  done
done
