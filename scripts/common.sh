# Shared by the scripts here: installs what is missing and builds. Sourcing it moves to the checkout's root.
# shellcheck shell=bash
set -euo pipefail

cd -P -- "$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")/.."

say() {
  printf '==> %s\n' "$*" >&2
}

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

# Prints the comment at the top of the calling script if the first argument asks for help.
help_if_asked() {
  if [[ ${1:-} == -h || ${1:-} == --help ]]; then
    sed -n '/^# shellcheck/q; 2,$s/^# \{0,1\}//p' "scripts/${0##*/}"
    exit 0
  fi
}

has_program() {
  command -v "$1" >/dev/null
}

has_apt() {
  has_program apt-get && has_program dpkg-query
}

# Succeeds if any argument is there: a Debian package, or @program.
has_any() {
  local each
  for each in "$@"; do
    if [[ $each == @* ]]; then
      has_program "${each#@}" && return 0
    elif has_apt && [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$each" 2>/dev/null) == *[ih]i* ]]; then
      return 0
    fi
  done
  return 1
}

as_root() {
  if [[ $(id -u) == 0 ]]; then "$@"; else sudo "$@"; fi
}

apt_get() {
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 "$@"
}

refresh_package_lists() {
  if [[ -z ${lists_refreshed:-} ]]; then
    apt_get update || say "Some package lists could not be refreshed; going on with the others"
    lists_refreshed=yes
  fi
}

install_packages() {
  (($#)) || return 0
  if ! has_apt; then
    say "This is not Debian or Ubuntu, so nothing is installed. Make sure that you have the equivalents of: $*"
    return 0
  fi
  if [[ $(id -u) == 0 ]]; then
    say "Installing with apt-get: $*"
  elif has_program sudo; then
    say "Installing with sudo apt-get: $*"
  else
    die "packages are missing, and there is no sudo. As root, run: apt-get install $*"
  fi
  refresh_package_lists
  apt_get install -y --no-install-recommends "$@" >/dev/null ||
    die "could not install the packages. As root, run: apt-get install $*"
}

# Installs what is missing from the named lists in scripts/needs.
need() {
  local list words missing=()
  for list in "$@"; do
    while read -r -a words; do
      if ((${#words[@]})) && [[ ${words[0]} != \#* ]] && ! has_any "${words[@]}"; then
        missing+=("${words[0]}")
      fi
    done <"scripts/needs/$list.txt"
  done
  install_packages "${missing[@]}"
}

# Installs the named lists in scripts/needs into build/venv, and puts that first on PATH.
need_python() {
  local list venv=$PWD/build/venv
  if ! "$venv/bin/python" -c 'import pip' 2>/dev/null; then
    python3 -m venv --clear "$venv"
  fi
  for list in "$@"; do
    if ! cmp -s "scripts/needs/$list.txt" "$venv/$list.installed"; then
      say "Installing into build/venv with pip: $(grep -v '^#' "scripts/needs/$list.txt" | tr '\n' ' ')"
      "$venv/bin/python" -m pip install --quiet --disable-pip-version-check -r "scripts/needs/$list.txt"
      cp "scripts/needs/$list.txt" "$venv/$list.installed"
    fi
  done
  export PATH=$venv/bin:$PATH
}

# configure FOLDER [CMAKE OPTION]...
# The generator and the launcher are chosen once, because changing either would compile everything again.
configure() {
  local folder=$1
  local options=("${@:2}")
  if [[ ! -f $folder/CMakeCache.txt ]]; then
    if has_program ninja; then options+=(-G Ninja); fi
    if has_program ccache; then options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache); fi
  fi
  if [[ -n ${WHEELWORKS_WERROR:-} ]]; then options+=("-DWHEELWORKS_WERROR=$WHEELWORKS_WERROR"); fi
  cmake -S . -B "$folder" --log-level=WARNING "${options[@]}" >/dev/null
}

# compile FOLDER [TARGET]...
compile() {
  local targets=("${@:2}")
  say "Compiling in $1/"
  cmake --build "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${targets[@]:-all}"
}

project_version() {
  sed -n 's/^project(wheelworks VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt
}

# make_debian_package FOLDER, after scripts/build.
make_debian_package() {
  cpack --config build/CPackConfig.cmake -B build/cpack >/dev/null
  cp build/cpack/wheelworks_"$(project_version)"_*.deb "$1"
}
