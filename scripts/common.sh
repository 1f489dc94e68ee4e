# shellcheck shell=bash
# shellcheck disable=SC2034 # The scripts that source this file use its variables.
# The package lists and build steps that the scripts share.

root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd -P)
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}

min_cmake_version=4.4
min_gcc_version=16

build_packages=(
  ninja-build pkg-config ccache
  libopenal-dev libcubeb-dev libsndfile1-dev libglm-dev libxxhash-dev
  libogg-dev libvorbis-dev libopus-dev libopusfile-dev libmpg123-dev libflac-dev
  libhwy-dev libtomlplusplus-dev libcli11-dev libphysfs-dev nlohmann-json3-dev
)
game_packages=("${build_packages[@]}" libsdl2-dev libimgui-dev libgl-dev)
test_packages=("${game_packages[@]}" libgtest-dev libgmock-dev libbenchmark-dev libsfml-dev git make)
pulse_packages=(pulseaudio pulseaudio-utils)
lint_packages=(
  "${test_packages[@]}" clang-22 clang-format-22 clang-tidy-22 shellcheck python3 pyflakes3 mypy
)

has_command() {
  command -v "$1" >/dev/null
}

# is_version_at_least ACTUAL MINIMUM
is_version_at_least() {
  printf '%s\n' "$2" "$1" | sort --version-sort --check=quiet
}

# Debian's CMake and GCC are too old, so the scripts only check them. It reports every missing tool.
check_toolchain() {
  local compiler=${CXX:-c++} version macros problems=()
  if ! has_command cmake; then
    problems+=("CMake $min_cmake_version or later is required, but cmake is not on the PATH.")
  else
    version=$(cmake --version | sed --quiet '1s/.* version //p')
    is_version_at_least "$version" "$min_cmake_version" ||
      problems+=("CMake $min_cmake_version or later is required, but cmake is version $version.")
  fi
  # CXX may hold arguments.
  if ! macros=$($compiler -dM -E -x c++ /dev/null 2>/dev/null); then
    problems+=("GCC $min_gcc_version or later is required, but $compiler does not run. Set CXX.")
  elif [[ $macros != *__clang__* ]]; then
    version=$(sed --quiet 's/^#define __GNUC__ //p' <<<"$macros")
    is_version_at_least "$version" "$min_gcc_version" ||
      problems+=("GCC $min_gcc_version or later is required, but $compiler is GCC $version. Set CXX.")
  fi
  if ((${#problems[@]} > 0)); then
    printf '%s\n' "${problems[@]}" >&2
    return 1
  fi
}

# Clang would otherwise use the standard library of Debian's GCC, which lacks C++23.
get_clang_toolchain_flag() {
  echo "--gcc-install-dir=$(dirname -- "$(g++ -print-libgcc-file-name)")"
}

# install_conda_package PREFIX SPECIFICATION: installs from conda-forge, unless PREFIX has it.
install_conda_package() {
  if [[ -f $1/installed && $(<"$1/installed") == "$2" ]]; then
    return 0
  fi
  if ! has_command micromamba; then
    echo "micromamba is not on the PATH. It is required to install $2 from conda-forge." >&2
    return 1
  fi
  rm -rf "$1"
  micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "$2" >&2
  echo "$2" >"$1/installed"
}

# install_packages PACKAGE...: checks the toolchain, and installs the packages that are missing.
# Without apt it only prints the package names.
install_packages() {
  check_toolchain || return
  if ! has_command apt-get || ! has_command dpkg-query; then
    echo "This system has no apt. It needs its own versions of these Debian packages: $*" >&2
    return 0
  fi

  local package missing=()
  for package in "$@"; do
    if [[ $(dpkg-query --show --showformat='${Status}' "$package" 2>/dev/null) != *'ok installed'* ]]; then
      missing+=("$package")
    fi
  done
  if ((${#missing[@]} == 0)); then
    return 0
  fi

  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get --quiet --yes)
  if ((EUID != 0)); then
    if ! has_command sudo; then
      echo "Packages are missing. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    apt=(sudo "${apt[@]}")
  fi
  echo "Installing ${missing[*]}" >&2
  # One broken third-party source fails the update, though the install may not need it.
  "${apt[@]}" update >&2 || echo "apt-get update failed; using the cached package lists." >&2
  "${apt[@]}" install --no-install-recommends --no-remove "${missing[@]}" >&2
}

# configure PRESET: sets up build/PRESET.
configure() {
  local launcher=''
  if has_command ccache; then
    launcher=ccache
  fi
  cmake -S "$root" --preset "$1" -DCMAKE_CXX_COMPILER_LAUNCHER="$launcher" >/dev/null
}

# build PRESET [OPTION...]: configures and builds. The options go to `cmake --build`.
build() {
  configure "$1"
  (cd "$root" && cmake --build --parallel "$jobs" --preset "$@" >&2)
}

# run_tests PRESET [OPTION...]: runs tests that are already built. The options go to CTest.
run_tests() {
  (cd "$root" && ctest --parallel "$jobs" --preset "$@")
}
