# shellcheck shell=bash
# What the other scripts share. Everything here prints to standard error, which leaves standard output to podsim.

root=$(cd -P "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

clang_packages=(clang-19 libclang-rt-19-dev libomp-19-dev lld-19)
# shellcheck disable=SC2034 # for scripts/lint and .ci/run
lint_packages=(clang-format-19 shellcheck mypy git libsimgrid-dev libns3-dev)

say() { echo "podsim: $*" >&2; }

# Whether the environment of environment.yml is active. Any other, such as conda's base, lacks the libraries.
in_conda_environment() { [[ -n ${CONDA_PREFIX:-} && -d $CONDA_PREFIX/include/toml++ ]]; }

# Installs those of the named Debian packages that are missing. Where it cannot, the build lists what it lacks.
install_packages() {
  command -v apt-get >/dev/null && command -v dpkg-query >/dev/null || return 0
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      say "without root or sudo, these cannot be installed: apt-get install ${missing[*]}"
      say "environment.yml needs neither; see docs/install.md"
      return 0
    fi
    as_root=(sudo)
  fi
  say "installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq >&2 || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 ||
    say "that failed; trying to build with what is here"
}

install_build_packages() {
  if in_conda_environment; then return 0; fi
  install_packages g++ cmake ninja-build libboost-graph-dev libcli11-dev libfmt-dev libhdf5-dev libtomlplusplus-dev \
    coinor-libclp-dev nlohmann-json3-dev libprotozero-dev libpugixml-dev zlib1g-dev "$@"
  local missing=()
  command -v cmake >/dev/null || missing+=("CMake 3.22 or later;")
  command -v "${CXX:-c++}" >/dev/null || missing+=("a C++20 compiler with OpenMP;")
  command -v ninja >/dev/null || command -v make >/dev/null || missing+=("Ninja or Make;")
  if ((${#missing[@]})); then
    say "missing: ${missing[*]} the build also needs Boost.Graph, CLI11, Clp, fmt, HDF5, nlohmann/json, pugixml, toml++ and zlib"
    return 1
  fi
}

install_test_packages() {
  local mpi=(libopenmpi-dev openmpi-bin)
  if command -v mpicxx >/dev/null && command -v mpirun >/dev/null; then mpi=(); fi
  install_build_packages catch2 python3-{h5py,matplotlib,pandas,pytest} "${mpi[@]}"
}

# fetch_tools FOLDER PACKAGE...: for what Debian 12 lacks.
fetch_tools() {
  local folder=$1
  shift
  command -v micromamba >/dev/null || { say "install $*, or micromamba to fetch them with" && return 1; }
  say "installing from conda-forge into $folder: $*"
  micromamba create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@" >&2
}

is_configured() { [[ -f $1/build.ninja || -f $1/Makefile ]]; }

# configure FOLDER [CMAKE ARGUMENTS]
configure() {
  local folder=$1 options=(--log-level=WARNING)
  shift
  if [[ ! -f $folder/CMakeCache.txt ]]; then
    if command -v ninja >/dev/null; then options+=(-G Ninja); fi
    if in_conda_environment; then options+=("-DCMAKE_PREFIX_PATH=$CONDA_PREFIX"); fi
  fi
  cmake -S "$root" -B "$folder" "${options[@]}" "$@" >/dev/null
}

# configure_with_clang FOLDER FLAGS [CMAKE ARGUMENTS]: for the sanitizers and libFuzzer.
configure_with_clang() {
  install_test_packages
  install_packages "${clang_packages[@]}"
  configure "$1" -DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_BUILD_TYPE=Debug \
    "-DCMAKE_CXX_FLAGS_DEBUG=-O1 -g1 -Wno-deprecated-declarations $2" -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld-19 \
    -DPODSIM_TESTS=ON "${@:3}"
}

configure_sanitized() { configure_with_clang "$root/build-sanitize" "" -DPODSIM_SANITIZE=ON "$@"; }

cores() { getconf _NPROCESSORS_ONLN; }

# build FOLDER [CMAKE ARGUMENTS]
build() {
  cmake --build "$@" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(cores)}" >&2
}
