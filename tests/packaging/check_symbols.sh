#!/usr/bin/env bash
# Usage: check_symbols.sh BUILD_DIRECTORY
# Fails unless the shared library exports every public function and no private one.
set -euo pipefail
build_directory=$1

# list_functions VISIBILITY BINDINGS FILE...: prints the mangled names of the defined functions.
list_functions() {
  readelf --wide --syms "${@:3}" | awk -v visibility="$1" -v bindings="$2" \
    '$4 == "FUNC" && $5 ~ bindings && $6 == visibility && $7 != "UND" { print $8 }' | sort -u
}

# fail_if_not_empty MESSAGE NAMES
fail_if_not_empty() {
  if [[ -n $2 ]]; then
    printf '%s\n' "$1" "$(c++filt <<<"$2" | sort -u)" >&2
    exit 1
  fi
}

fermata_pattern='^_ZNK?7fermata' private_pattern='^_ZNK?7fermata6detail'
mapfile -t objects < <(find "$build_directory/CMakeFiles/fermata.dir" -name '*.o')
hidden=$(list_functions HIDDEN GLOBAL "${objects[@]}" |
  awk "/$fermata_pattern/ && !/$private_pattern/")
fail_if_not_empty 'These public functions need FERMATA_API, on them or on their class:' "$hidden"

exported=$(list_functions DEFAULT 'GLOBAL|WEAK' "$build_directory/libfermata.so")
fail_if_not_empty 'These functions must not be exported:' \
  "$(awk "!/$fermata_pattern/ || /$private_pattern/" <<<"$exported")"
echo "The library exports $(grep -cE "$fermata_pattern" <<<"$exported") functions."
