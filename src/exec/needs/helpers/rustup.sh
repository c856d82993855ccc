#!/bin/bash
# Stands in for rustup and its installer, which would need the network, with the tool `rust`. It acts by its name.
here=/build/wheelworks/stand-ins
cargo_home=${CARGO_HOME:-$HOME/.cargo}

# Runs the program of this name that stands later on PATH.
pass_on() {
  local program
  while IFS= read -r program; do
    [[ ${program%/*} -ef ${0%/*} ]] || exec "$program" "$@"
  done < <(type -ap "${0##*/}")
  want "${0##*/}"
}

want() {
  : >"/build/.finding.command.$1"
  kill -KILL -1
  exit 127
}

# For curl and wget: any other URL than the installer's is left to the real one.
download() {
  [[ " $* " =~ \ https://sh\.rustup\.rs/?(rustup-init\.sh)?\  ]] || pass_on "$@"
  local output=/dev/stdout
  while (($#)); do
    case $1 in
      --output | --output-document | -o | -[!-]*o | -O | -[!-]*O) [[ $2 == - || $2 == https://* ]] || output=$2 ;;
    esac
    shift
  done
  printf '#!/bin/sh\nexec %s/hidden/rustup init "$@"\n' "$here" >"$output"
}

# cargo reads these settings, and stops at the guard `rust-toolchain` if it is not the one that they choose.
choose() {
  mkdir -p "$HOME/.rustup"
  [[ $2 == none ]] || echo "$2" >"$HOME/.rustup/$1"
}

install() {
  local name
  mkdir -p "$cargo_home/bin"
  for name in cargo rustc rustup; do ln -sf "$here/hidden/rustup" "$cargo_home/bin/$name"; done
  echo "export PATH=\"$cargo_home/bin:\$PATH\"" >"$cargo_home/env"
}

rustup() {
  type -ap rustc | grep -qv "^$cargo_home/\|^/root/" || want rustc
  local words=()
  while (($#)); do
    case $1 in
      --default-toolchain) choose default "$2" && shift ;;
      --default-toolchain=*) choose default "${1#*=}" ;;
      --toolchain | --profile | --component | -c | --target | -t | --default-host) shift ;;
      [+-]*) ;;
      run) RUSTUP_TOOLCHAIN=$2 exec "${@:3}" ;;
      *) words+=("$1") ;;
    esac
    shift
  done
  case "${words[*]}" in
    init) install ;;
    default\ * | override\ set\ *) choose "${words[0]}" "${words[-1]}" ;;
    which\ *) type -p "${words[-1]}" ;;
    *) echo "[wheelworks: conda-forge's Rust stands in for rustup's]" >&2 ;;
  esac
}

case ${0##*/} in
  curl | wget) download "$@" ;;
  rustup) rustup "$@" ;;
  *) pass_on "$@" ;;
esac
