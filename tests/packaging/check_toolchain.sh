#!/usr/bin/env bash
# Usage: check_toolchain.sh CHECKOUT
# Fails unless the scripts name each tool that is too old, before they install or build anything.
set -euo pipefail
checkout=$1

work_directory=$(mktemp -d)
trap 'rm -rf "$work_directory"' EXIT
printf '#!/bin/sh\necho "%s"\n' 'cmake version 3.25.1' >"$work_directory/cmake"
printf '#!/bin/sh\necho "%s"\n' '#define __GNUC__ 12' >"$work_directory/c++"
chmod +x "$work_directory/cmake" "$work_directory/c++"

for script in test demo; do
  if PATH=$work_directory:$PATH CXX=c++ "$checkout/scripts/$script" 2>"$work_directory/errors"; then
    echo "scripts/$script accepted an old toolchain." >&2
    exit 1
  fi
  grep 'CMake 4.4 or later is required, but cmake is version 3.25.1' "$work_directory/errors"
  grep 'GCC 16 or later is required, but c++ is GCC 12' "$work_directory/errors"
done
