#!/usr/bin/env bash
# Usage: build_game.sh ROUTE CHECKOUT RELEASE_FLAGS [CMAKE_OPTION...]
# Builds and runs the game in a temporary directory, against a copy of the checkout's working tree.
# ROUTE is add_subdirectory, fetch_content, or static or shared for an installed library.
set -euo pipefail
route=$1 checkout=$2 release_flags=$3
shift 3
options=("$@")

work_directory=$(cd "$(mktemp -d)" && pwd -P)
trap 'rm -rf "$work_directory"' EXIT
cd "$work_directory"

# Every route compiles the library in build/release under its sources, where Make, unlike Ninja,
# also runs the compiler. With paths made relative, ccache then sees the main build's commands.
export CCACHE_BASEDIR=$work_directory CMAKE_GENERATOR='Unix Makefiles'
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}
unset CMAKE_BUILD_TYPE
# Run from a git hook, these would point git at the real repository.
unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE
export GIT_CONFIG_GLOBAL=/dev/null

# build_project SOURCE_DIR BINARY_DIR [CMAKE_OPTION...], as if no test library were installed.
build_project() {
  cmake -S "$1" -B "$2" --no-warn-unused-cli \
    -DCMAKE_DISABLE_FIND_PACKAGE_{GTest,benchmark,CLI11}=ON "${options[@]}" "${@:3}"
  cmake --build "$2"
}

# run_game_with_cmake ROUTE FERMATA
run_game_with_cmake() {
  rm -rf game/build
  # Flags in place of a build type, which lets the game check that Fermata does not set one.
  build_project game game/build -DROUTE="$1" -DFERMATA="$work_directory/$2" \
    -DCMAKE_CXX_FLAGS="$release_flags"
  game/build/game
}

# run_game_with_pkg_config PREFIX
run_game_with_pkg_config() {
  local compiler package flags
  compiler=$(cmake -LA -N game/build | sed -n 's/^CMAKE_CXX_COMPILER:[A-Z]*=//p')
  package=$(find "$work_directory/$1" -name fermata.pc)
  # Without -r, read removes the backslashes that pkg-config puts before spaces.
  # shellcheck disable=SC2162
  read -a flags <<<"$(pkg-config --cflags --libs "$package")"
  "$compiler" -std=c++23 game/game.cpp "${flags[@]}" -Wl,-rpath,"${package%/*}/.." -o game/plain
  game/plain
}

# If a codec is too old, find_package(fermata QUIET) must fail non-fatally and report the cause.
test_outdated_codec() {
  mkdir optional
  printf 'Name: mpg123\nDescription: Too old\nVersion: 1.26.0\n' >optional/libmpg123.pc
  cat >optional/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 4.4)
project(optional LANGUAGES CXX)
find_package(fermata QUIET PATHS ${FERMATA} NO_DEFAULT_PATH)
if(fermata_FOUND OR NOT fermata_NOT_FOUND_MESSAGE MATCHES "missing: libmpg123>=1.27$")
  message(FATAL_ERROR "Expected a missing codec, not: ${fermata_NOT_FOUND_MESSAGE}")
endif()
END
  PKG_CONFIG_PATH=$work_directory/optional \
    build_project optional optional/build -DFERMATA="$work_directory/installed"
}

# test_installed_package [CMAKE_OPTION...]: tests both an installed tree and the archive.
test_installed_package() {
  local binary_dir=fermata/build/release
  build_project fermata $binary_dir -DBUILD_TESTING=OFF "$@"
  grep '^CMAKE_BUILD_TYPE:STRING=Release$' $binary_dir/CMakeCache.txt
  if [[ -e $binary_dir/libfermata.so ]]; then
    bash fermata/tests/packaging/check_symbols.sh $binary_dir
  fi
  cmake --install $binary_dir --prefix "$work_directory/staging"
  cpack --config $binary_dir/CPackConfig.cmake
  # The package must depend neither on its sources nor on where it was installed.
  rm -rf fermata _CPack_Packages
  mv staging installed
  mkdir unpacked
  tar -C unpacked --strip-components=1 -xf fermata-*-"$route".tar.gz

  for prefix in installed unpacked; do
    run_game_with_cmake find_package $prefix
    run_game_with_pkg_config $prefix
    if [[ -e $prefix/bin/fermata ]]; then
      $prefix/bin/fermata info tone.wav
    fi
  done
}

mkdir fermata
tar -C "$checkout" --exclude=./.git --exclude=./build --exclude=./.cache \
  --exclude-tag-all=CMakeCache.txt -cf - . | tar -C fermata --no-same-owner -xf -
cp -R fermata/tests/packaging/game game

case $route in
  static)
    test_installed_package
    test_outdated_codec
    ;;
  shared)
    # This build cannot reuse the main build's objects, so it minimises compile time.
    test_installed_package -DBUILD_SHARED_LIBS=ON -DFERMATA_UNITY_BUILD=ON \
      -DCMAKE_CXX_FLAGS_RELEASE=-O0 -DFERMATA_BUILD_SAMPLES=OFF
    ;;
  add_subdirectory)
    run_game_with_cmake add_subdirectory fermata
    ;;
  fetch_content)
    # FetchContent's clone deletes the build directory, so the repository must contain it.
    mkdir -p fermata/build/release
    touch fermata/build/release/.keep
    git -C fermata init --quiet --initial-branch=main
    git -C fermata add --all
    git -C fermata add --force build
    git -C fermata -c user.name=Test -c user.email=test@example.com commit --quiet -m Snapshot
    run_game_with_cmake fetch_content fermata
    ;;
  *)
    echo "Unknown ROUTE: $route" >&2
    exit 2
    ;;
esac
